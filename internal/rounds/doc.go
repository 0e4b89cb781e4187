// Package rounds decides what each round may do. It does no input or output: every result is a
// function of a graph, the state, and what the engine's plans have reported.
//
// The measure for all of it is the engine's own apply of the same project, with the late shapes
// written in. That is one plan, in which the engine sees every guard and every dependency. Rounds cut
// that plan into pieces, and these rules keep the pieces as safe as the whole:
//
//  1. What waits is deferred, and so is all that depends on it (layout.go). Its objects are held, and
//     so are the undeclared objects that it could declare or that held objects depend on (hold.go).
//  2. An early round changes only what a shape needs, or what cannot affect anything held. The rest is
//     postponed to the round in which the engine sees it together with what it affects (postpone.go).
//  3. What a shape needs cannot be postponed. If that replaces an object or fires a trigger, the held
//     objects that the engine would destroy first go first, under their guards (first.go).
//  4. An object is destroyed only under the guards that its code has, also when its instance is no
//     longer declared (guards.go).
//  5. An object changes at most once in an apply (once.go).
//
// Where these cannot be kept because something is not known, the plan is refused if a guard is at
// stake, and otherwise has a warning (cautions.go).
//
// An Attempt is one engine plan. Select gives the blocks to write and Flags the objects to leave out.
// Review reads the resulting plan and either accepts it or gives the amendments for the next attempt.
// Learning follows the facts from one attempt to the next.
package rounds
