package graph

import (
	"slices"

	"firn/internal/diag"
)

// NoTier is the limit that allows no late value at all.
const NoTier Tier = "none"

// Tiers are the values of a limit, the strictest first.
var Tiers = []Tier{NoTier, NativeTier, CallbackTier, RoundTier}

// Limit is a maxTier. The zero Limit bans nothing.
type Limit struct {
	Max Tier
	At  diag.Range
}

// Bans reports whether a tier is dearer than the limit allows.
func (l Limit) Bans(tier Tier) bool {
	return l.Max != "" && slices.Index(Tiers, tier) > slices.Index(Tiers, l.Max)
}

// Stricter is the one of two limits that bans more.
func (l Limit) Stricter(other Limit) Limit {
	if l.Max == "" || other.Bans(l.Max) {
		return other
	}
	return l
}

// Refuse is the error for something that the limit bans.
func (l Limit) Refuse(at diag.Range, format string, args ...any) *diag.Diagnostic {
	problem := diag.Errorf(at, format, args...).WithNote(l.At, "maxTier is set here")
	problem.Summary += ", but maxTier is \"" + string(l.Max) + "\""
	return problem
}
