// Package forecast says what later rounds may do, and whether a later round's plan keeps to that. It does
// no input or output.
//
// A forecast is made of the graph's templates. Its types are also those of the JSON output and of saved
// plans, so the name and the meaning of a field never change.
package forecast
