package rounds

import (
	"maps"
	"slices"

	"firn/internal/engine"
	"firn/internal/graph"
)

// maxRefutations is how many plans may refute a guess before the round starts over without any.
const maxRefutations = 4

// Learning is what the plans of one round have shown so far.
type Learning struct {
	Facts graph.Facts
	// Guessing says that the state is asked for what Facts lacks.
	Guessing bool

	// doubtful says that the last plan was made from a fact that it refuted, so its own facts may be wrong too.
	doubtful    bool
	refutations int
}

// StartLearning is the beginning of a round, at which everything is guessed.
func StartLearning() Learning { return Learning{Guessing: true} }

// WithoutGuess starts over from nothing. From then on each fact comes from a plan whose own facts were right.
func (l Learning) WithoutGuess() Learning { return Learning{refutations: l.refutations} }

// MayHaveCaused reports whether a wrong guess could be to blame for the mistakes in a graph.
func (l Learning) MayHaveCaused(g *graph.Graph) bool {
	return l.Guessing && (l.doubtful || g.Guessed())
}

// Learn compares the facts that an attempt used with those that its plan observed. It reports whether
// they differ, so that the project must be evaluated again.
func (l Learning) Learn(a *Attempt, observed graph.Facts) (_ Learning, differ bool) {
	// A plan that could not even start says nothing about the guess.
	if a.Result.Failed && len(observed) == 0 && slices.ContainsFunc(a.Result.Diagnostics, engine.OfKind(engine.StateLocked)) {
		return l, false
	}
	facts, refuted := graph.Facts{}, false
	maps.Copy(facts, l.Facts)
	kept := a.blocksWithKept()
	for _, probe := range a.Layout.Asked {
		fact, seen := observed[probe.Name]
		// A block that is read as a whole shows the instances that are only kept, and the plan before did not.
		if len(kept) > 0 && slices.ContainsFunc(slices.Collect(maps.Keys(a.Layout.Graph.Upstream(a.Layout.Graph.Lookup(probe.Reads)))), func(b *graph.Block) bool { return kept[b] }) {
			fact, seen = probe.Fact, true
		}
		// An earlier plan saw it, and this one has postponed what it reads, or failed before it got there.
		if !seen && (len(a.Postponed) > 0 || a.Result.Failed && !l.doubtful && !probe.Guessed) {
			fact = probe.Fact
		} else if !seen {
			fact = graph.NoFact
		}
		if facts[probe.Name] = fact; !fact.Same(probe.Fact) {
			differ, refuted = true, refuted || probe.Fact.Value.IsKnown()
		}
	}
	if !differ {
		return l, false
	}
	if l.Facts, l.doubtful = facts, refuted; refuted {
		l.refutations++
	}
	if refuted && l.refutations == maxRefutations && l.Guessing {
		return l.WithoutGuess(), true
	}
	return l, true
}
