package config

import (
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
)

// MaxDepth is how deeply a value may nest. It stops a set that contains itself.
const MaxDepth = 200

// Depth is how far a walk over a value has come. It also counts the parts that the walk has met, since
// a list that holds another twice, 40 levels deep, is shallow and still never ends. The zero Depth
// starts a walk.
type Depth struct {
	Level int
	parts *int
}

// Next is the Depth of a member.
func (d Depth) Next() Depth { return Depth{d.Level + 1, d.parts} }

// Exceeded counts one more part, and reports whether the walk is past a limit.
func (d *Depth) Exceeded() bool {
	if d.parts == nil {
		d.parts = new(int)
	}
	*d.parts++
	return d.Level > MaxDepth || *d.parts > bridge.MaxParts
}

// TooDeep is the error for a value whose Depth is exceeded.
func (c *Config) TooDeep(pos syntax.Pos) error {
	return c.Errorf(pos, "this value is nested more than %d levels deep, or has more than %d parts", MaxDepth, bridge.MaxParts).
		WithFix("Check whether it contains itself.")
}
