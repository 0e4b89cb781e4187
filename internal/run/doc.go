// Package run is the only loop in firn: it plans and applies rounds until nothing waits.
//
// A round is one engine plan and its apply. A Loop can be stepped a round at a time with Plan and
// Apply, and Converge takes it to the end.
//
// Finding a round's plan may take several attempts (planner.go):
//
//  1. Evaluate the project with the facts so far. At first these are a guess from the state.
//  2. Ask package rounds what to hold and to select, write that, and have the engine plan it.
//  3. Compare the facts that the shapes used with those that the plan observed. If they differ,
//     go back to step 1 with the new ones.
//  4. Have package rounds review the plan. If it wants an amendment, go back to step 2.
//
// This package does the input and output, and package rounds makes the decisions.
package run
