package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// MayWaitUnseen reports whether a graph has instances of which only a plan can tell that they wait.
func MayWaitUnseen(g *graph.Graph) bool {
	return slices.ContainsFunc(g.Blocks, func(b *graph.Block) bool { return b.Address.Kind == addr.Module || len(b.RepeatedOver()) > 0 })
}

// SelectForImport is the selection for the engine's import of one object into a block. That command has
// no flag to leave anything out, and fails on unknown instances, so all else that waits is given none.
func (a *Attempt) SelectForImport(target addr.Block) *graph.Selection {
	g, forced := a.Layout.Graph, copyOf(a.Forced)
	for _, b := range a.modulesThatWait() {
		forced[b.Address.String()] = []string{"its instances"}
	}
	delete(forced, target.String())
	s, waiting := newLayout(g, Amendments{Forced: forced}).newSelector().addPlanned(), map[*graph.Block]bool{}
	for _, d := range s.All {
		if b := d.Block; b != nil && b.Address != target {
			if waiting[b] = true; !b.InNix && b.HasObjects() && b.IsDeclared() && !b.OwnProviders {
				s.empty(b)
			}
		}
	}
	s.stubWrittenValues(waiting)
	selection := s.finish()
	for _, address := range s.Stubs {
		if b := g.Block(address); address != placeholder && (address.Kind.HasType() || address.Kind == addr.Module) && (b == nil || b.InNix && !b.OwnProviders) {
			s.amend(address, func(meta *graph.Body) *graph.Body { return meta.Set("for_each", graph.Object{}) })
		}
	}
	return selection
}
