// Package graph is a project's configuration as plain data. Lowering makes a graph from Nix values
// and *.tf files; the later stages read it, and none of them sees the evaluator.
//
// A Graph holds blocks and waits:
//
//   - A Block is one top-level block of the engine, or one local. It has an address, the bodies of
//     its instances, their meta-arguments, its guards, and the other blocks that it reads.
//   - A Wait is a definition whose shape is unknown. It has patterns for the addresses that it could
//     declare, and says what it needs first.
//   - A Probe is a late value that some shape asked for. A plan reports its value, which is a Fact.
//   - An Expr is a tree. Whatever a stage wants to know of a value, such as what it reads or whether it
//     uses self, it learns by walking that tree. Printed text is only ever output.
//
// A graph is never changed once it is made. A pass copies what it alters and shares the rest, so
// the graph of an earlier plan stays valid beside that of the next.
//
// A Selection is the part of a graph that one run of the engine is given, in its final form.
package graph
