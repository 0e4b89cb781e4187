// Package callback answers the engine while it runs.
//
// The generated files call the functions of firn's provider, which may be called from many goroutines.
//
// eval(KEY, ARGUMENTS) asks for a value. KEY names a computation that lowering left behind, and
// ARGUMENTS holds the values of its leaves. The answer is the computation's Nix value, resolved under
// a knowledge of those leaves. The evaluator's heap never depends on a knowledge, so calls cannot
// disturb each other. Computations with the same inputs use the same knowledge, and so share what they
// have in common, such as a costly let. The evaluator belongs to one goroutine at a time, and
// this package owns the lock that sees to that.
//
// eval_known is the same, but the engine calls it only once all of ARGUMENTS is known. eval_text is
// eval_known with one bare string in place of ARGUMENTS, which the provider turns into that form.
//
// A computation may need a job, such as a Nix build. It then notes the job and gives up. The job runs
// outside the lock, and the computation is tried again.
//
// observe(KEY, ARGUMENTS) asks for nothing. It tells an Observer the values that a plan has for probes.
package callback
