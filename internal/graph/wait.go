package graph

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Wait is a definition whose shape is unknown.
type Wait struct {
	// Patterns match the blocks that it could declare.
	Patterns []addr.Pattern
	// Display is the same, as the user would write it.
	Display string
	At      diag.Range
	Needs   Needs
	// Templates are the blocks that it may declare.
	Templates Templates
}

// Matches reports whether the wait could declare a block.
func (w *Wait) Matches(b addr.Block) bool {
	return slices.ContainsFunc(w.Patterns, func(p addr.Pattern) bool { return p.Matches(b) })
}

// MayDeclare is Matches, for those blocks only that fit a template.
func (w *Wait) MayDeclare(b addr.Block) bool {
	return w.Matches(b) && (w.Templates.Partial || slices.ContainsFunc(w.Templates.List, func(t Template) bool { return t.Matches(b) }))
}

// Needs is what a shape depends on.
type Needs struct {
	// Probes names the late values that it asked for, known or not.
	Probes []string
	// Missing is what it could not get, as the user would write it.
	Missing []string
	// After are the waits whose declarations it read.
	After []*Wait
	// Ahead are the blocks that it may go on to read, once it has what it lacks.
	Ahead []addr.Block
}

// Shape is a place whose shape depends on late values, whether these are known by now or not.
type Shape struct {
	Display string
	At      diag.Range
	// Patterns match the blocks whose existence it decides.
	Patterns []addr.Pattern
	Needs    Needs
	// Limit is the maxTier that holds there.
	Limit Limit
}
