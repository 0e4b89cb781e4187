// Package preview evaluates a NixOS system before its late arguments exist. It finds the system's
// mistakes, and the units and files that each late value reaches. The real Nix still builds.
//
// Plain unknowns do not get far in NixOS: the module system tests the type of every definition, and
// one test that stops makes the names of all units late. A preview therefore has an evaluator of its
// own, which goes on by assuming (assume.go):
//
//   - Late text is a mark inside an ordinary string (marks.go). It passes through interpolation, files
//     and derivations, so the marks in a unit's store path say which late values reach the unit. Whatever
//     would look at a mark's characters stops instead, or gives a new mark (builtins.go).
//   - Where a late condition chooses between a result and an error, the result is taken. So each type
//     check passes that may pass.
//   - A late argument is not null and not empty, and a late name differs from all other names.
//   - A late value does not change the order that lib.toposort gives (lists.go).
//
// One evaluation under one set of assumptions is a world. The parts of the system are forced one by
// one (parts.go), so that a late or broken part hides no other. An error is then tried in worlds where
// the assumptions do not hold, and is only a warning if one of them is free of it (doubt.go). The
// module system's errors have no place, so the definition that they name is looked up in the user's
// files (place.go).
package preview
