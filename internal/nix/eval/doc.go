// Package eval evaluates Nix, including values that are known only later.
//
// A parsed file is compiled to a tree of nodes whose variables are (level, slot) pairs, and the tree
// is then run. The vocabulary:
//
//   - A thunk is code and a scope. Forcing it overwrites it with its value.
//   - A leaf is a value that only the host can supply. It is the simplest unknown.
//   - When evaluation needs the content of an unknown it stops: an error that tryEval cannot catch
//     unwinds to the thunk being forced, which becomes an opaque unknown that keeps its code and scope.
//   - Thunks are always forced that way, symbolically, so the heap never depends on what is known.
//   - Knowledge gives values for leaves. Resolve reruns an opaque unknown under it, and keeps the
//     results in the knowledge.
//   - The look-ahead (Leaves) lists the leaves that resolving a value could ask for.
//   - A term is an unknown restated as operations on leaves, which the host can evaluate itself.
//   - A sketch is what is certain about an unknown without its value: its forms, or that it fails.
//   - A stand-in is an unknown that has only a sketch, such as any element of a late list.
//
// Builtins know nothing of all this: they call Force and pass errors up.
//
// An Evaluator and its values belong to one goroutine at a time.
package eval
