// Package emit turns a graph into files for the engine.
//
// It works in two steps. First the passes, which passes.go lists, give each block the one body that
// the engine wants for all its instances, and make that body cheap to plan. Each pass takes a graph
// and gives another. Then a printer writes a selection of the blocks out:
//
//   - Files is for an engine that firn runs. Blocks whose structure a schema gives are in the native
//     syntax, which the engine parses once, where it parses each JSON string some twenty times. The few
//     that only the engine can take apart, such as the terraform block, are in JSON.
//   - Export is one JSON document, for an engine that runs by itself.
//
// Both put each argument and each member of a list or an object on a line of its own. A SourceMap can
// then lead from a line that the engine complains of back to the user's file.
package emit
