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
	parts *parts
}

type parts struct{ all, deep int }

// Large data is shallow. Many deep parts come only of sharing, and so are refused early.
const deepLevel, maxDeepParts = 20, 100_000

// Next is the Depth of a member.
func (d Depth) Next() Depth { return Depth{d.Level + 1, d.parts} }

// Exceeded counts one more part, and reports whether the walk is past a limit.
func (d *Depth) Exceeded() bool {
	if d.parts == nil {
		d.parts = &parts{}
	}
	if d.parts.all++; d.Level > deepLevel {
		d.parts.deep++
	}
	return d.Level > MaxDepth || d.parts.all > bridge.MaxParts || d.parts.deep > maxDeepParts
}

// TooDeep is the error for a value whose Depth is exceeded.
func (c *Config) TooDeep(pos syntax.Pos) error {
	return c.Errorf(pos, "this value is nested more than %d levels deep, or has too many parts", MaxDepth).
		WithDetail("It may have %d parts, and %d of them below level %d.", bridge.MaxParts, maxDeepParts, deepLevel).
		WithFix("Check whether it contains itself.")
}
