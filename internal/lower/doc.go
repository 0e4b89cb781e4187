// Package lower turns the Nix values of a configuration into a graph.
//
// Each block is lowered by itself, into a draft. The draft walks the block's arguments, and for each
// value picks the cheapest way to get it to the engine:
//
//   - A known value becomes a literal.
//   - An unknown that the engine can compute exactly as Nix would becomes an expression of the engine.
//   - Any other unknown becomes a callback. The evaluator's look-ahead lists the leaves that it could
//     need, the engine passes their values, and firn runs the Nix code then. The code itself stays
//     behind as a Computation, since a graph holds no Nix values.
//   - A value that the engine needs before it can plan, such as a meta-argument, is a shape. It is
//     decided with the facts at hand. If these are not enough, the block is marked as lacking them.
//
// Every leaf that a shape asked for becomes a probe, so that a plan can report its value.
//
// When all blocks are drafted, those in a cycle are drafted once more. This time a branch that
// would close the cycle is decided first, as a shape, since it may never be taken.
//
// Users' saved plans call callbacks by their keys, pass their inputs in order, and know probes by
// their names. None of the three may change for a configuration that an earlier release accepted.
package lower
