package graph

import (
	"slices"
	"strings"

	"firn/internal/addr"
)

// Former is a block that a repeated call of a Nix module has in each of its instances. It supplies the
// guards of the objects in an instance that is no longer declared.
type Former struct {
	// Name is what the names of such blocks have in common.
	Name Pieces
	// Declared are the prefixes of the instances that the call does declare. What these lack has been
	// taken out of the module's code, and has no guards.
	Declared []string
	// Block has the kind and type, the guards, and the least body that is valid.
	Block *Block
}

// Pieces is a text of which only parts are known. Anything may stand between each two.
type Pieces []string

// Fits reports whether a text has the pieces.
func (p Pieces) Fits(text string) bool {
	if len(p) == 1 {
		return text == p[0]
	}
	rest, ok := strings.CutPrefix(text, p[0])
	for _, piece := range p[1 : len(p)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, p[len(p)-1])
}

// Former is the block that an address had while its module's instance was declared, or nil. If
// several could have been there, it has the strongest of their guards.
func (g *Graph) Former(address addr.Block) (found *Block) {
	for _, f := range g.Formers {
		if !f.Name.Fits(address.Name) || slices.ContainsFunc(f.Declared, func(prefix string) bool { return strings.HasPrefix(address.Name, prefix) }) {
			continue
		}
		if b := f.Block.Renamed(address); b != nil && found != nil {
			found.Guards = found.Guards.Or(b.Guards)
		} else if b != nil {
			found = b
		}
	}
	return found
}
