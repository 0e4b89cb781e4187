package rounds

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
)

// code is what the configuration says of an object in the state, though it may not declare it now.
type code struct {
	// block can stand at the object's address with no instances. It is nil if Nix has none to offer.
	block    *graph.Block
	guards   graph.Guards
	triggers []trigger
	// reads are the blocks that its body uses. If readsKnown is false, it may use any.
	reads      []addr.Block
	readsKnown bool
}

func (c code) mayBeProtected() bool { return c.guards.PreventDestroy || c.guards.MayPreventDestroy }

// codeOf looks an object up. The guess comes first, since it has whole bodies where this attempt has
// only templates. An object that is about to move has the code of its destination.
func (a *Attempt) codeOf(object engine.Object) code {
	if known, ok := a.codes[object.Resource]; ok {
		return known
	}
	found := code{guards: graph.Guards{Unseen: true}}
	for _, from := range []*Attempt{a.Guess, a} {
		if from == nil || !found.guards.Unseen {
			continue
		}
		address, _ := graph.Destination(object.Address, from.Layout.allMoves())
		if b := blockAt(from.Layout.Graph, addr.BlockOf(address)); b != nil {
			found = codeIn(b, addr.WithoutKeys(address))
		}
	}
	if home := addr.BlockOf(object.Address); found.block != nil && found.block.Address != home {
		found.block = found.block.Renamed(home)
	}
	if a.codes == nil {
		a.codes = map[string]code{}
	}
	a.codes[object.Resource] = found
	return found
}

// blockAt is the block that is declared at an address, or that was or will be. It may be nil.
func blockAt(g *graph.Graph, address addr.Block) *graph.Block {
	if b := g.Declared(address); b != nil {
		return b
	}
	former, foreseen := g.Former(address), g.Foreseen(address)
	if former != nil && foreseen != nil {
		former.BodyReads = foreseen.BodyReads // only a wait knows what its instances' values come from
	}
	return cmp.Or(former, foreseen)
}

// codeIn is the code of a resource that a block declares, itself or in the engine module that it calls.
func codeIn(b *graph.Block, resource string) code {
	c := code{guards: b.Guards, reads: b.BodyReads, readsKnown: !b.Guards.Unseen}
	if b.InNix && (b.Address.Kind == addr.Resource || b.FixedValue("source") != nil) {
		c.block = b
	}
	triggers, module := b.Triggers, ""
	if b.Address.Kind == addr.Module {
		inner := b.Inside[strings.TrimPrefix(resource, b.Address.String()+".")]
		c.guards, triggers = inner.Guards, inner.Triggers
		c.guards.Unseen = b.Inside == nil
		names := strings.Split(resource, ".")
		module = strings.Join(slices.Clip(names[:len(names)-2]), ".") + "."
	}
	for _, t := range triggers {
		c.triggers = append(c.triggers, trigger{resource: module + t.Block.String(), expr: t.Expr, partial: t.Partial})
	}
	return c
}
