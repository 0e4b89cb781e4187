package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/source/config"
)

// checkWrittenAddresses refuses the moved, removed and import blocks of *.tf files that name a Nix module.
// The engine reads those itself. It would find no such module, and destroy the objects that they are meant to keep.
func (l *lowerer) checkWrittenAddresses() (mistakes diag.List) {
	c := l.config
	if len(c.Modules) == 0 {
		return nil
	}
	check := func(kind addr.Kind, text string, at diag.Range, isInNix func(addr.Address) bool) {
		if parsed, err := addr.Parse(text); err == nil && len(parsed.Modules) > 0 && isInNix(parsed) {
			mistakes = append(mistakes, diag.Errorf(at, "this %s block of a *.tf file cannot name %s, because that is a Nix module", kind, addr.BlockOf(text)).
				WithFix("Write the block in Nix: %s = [ { … } ];", kind))
		}
	}
	isDeclared := func(a addr.Address) bool {
		return slices.ContainsFunc(c.Blocks, func(b *config.Block) bool { return b.IsNixCall && b.Address == addr.BlockOf(a.String()) })
	}
	isStored := func(a addr.Address) bool {
		flat := c.Root.FlattenStored(a)
		return flat.Address != a.String() && len(l.inAnyInstance(a, ""))+len(l.storedWhere(func(b addr.Block) bool { return c.Book().Matches(flat.Pattern, b) })) > 0
	}
	for _, move := range c.Files.Moves {
		check(addr.Moved, move.From, c.Files.Places[move.From], isStored)
		check(addr.Moved, move.To, c.Files.Places[move.To], isDeclared)
	}
	for _, from := range c.Files.Removed {
		check(addr.Removed, from, c.Files.Places[from], isStored)
	}
	for _, b := range c.Files.Blocks {
		if b.Kind == string(addr.Import) {
			check(addr.Import, b.Address, b.Range, isDeclared)
		}
	}
	return mistakes
}
