// Package convert translates the engine's language to Nix. It does no input or output.
//
// The rule is that wherever the original gives a value, the translation gives the same one. Where the
// original fails, the translation may give a value, since Nix is lazy; but not inside try or can, where
// a failure is a value too. Code in there is called strict.
//
// The two languages agree on few operations unless the types of the operands are known. So each
// expression is first analysed into a value: what is certain of its type, from the variables'
// declarations and the providers' schemas, and a function that writes its Nix. That function is told
// what its reader needs:
//
//   - converted: the reader converts to a type of its own, as most arguments of a resource do, so a
//     number may stand for its digits.
//   - same: the same value, as Nix sees it.
//   - typed: also the same type in the engine, where a list is no tuple and a null has a type. An output
//     and a terraform_data store the type, and some functions depend on it.
//
// Each construct takes the plainest form that meets the need: Nix's own syntax or lib, or else tf.call.
// If there is none, it gives up, and the smallest expression around it that reads no iterator becomes a
// tf.expr. If there is no such expression, the block gets the engine's own for_each, count and dynamic.
// A block that Nix cannot declare at all stays in the engine's language.
//
// Giving up changes what is known of a value, and so does a reader that needs more of a local. Such
// decisions are only ever added to, and the translation is repeated until a pass adds none.
package convert
