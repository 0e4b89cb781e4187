package rounds

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
)

// moves is what the moved and removed blocks do, from Nix and from *.tf files.
type moves struct {
	all, now []graph.Move
	// later are put off, because their destination waits.
	later map[graph.Move]*Deferral
}

// allMoves lists every move, whether this round makes it or not.
func (l *Layout) allMoves() []graph.Move { return l.moves().all }

func (l *Layout) moves() moves {
	if l.movesOnce == nil {
		l.movesOnce = new(l.sortMoves())
	}
	return *l.movesOnce
}

func (l *Layout) sortMoves() moves {
	all := l.Graph.Moves()
	m := moves{all: all, later: map[graph.Move]*Deferral{}}
	for _, b := range l.Graph.Blocks {
		for _, move := range b.Moves {
			if d := l.deferralOfMove(b, move, all); d != nil {
				m.later[move] = d
			} else {
				m.now = append(m.now, move)
			}
		}
	}
	m.now = append(m.now, l.Graph.WrittenMoves...)
	return m
}

func (l *Layout) deferralOfMove(b *graph.Block, move graph.Move, all []graph.Move) *Deferral {
	if l.ofBlock[b] != nil || move.To == "" || len(l.All) == 0 {
		return l.ofBlock[b]
	}
	to := addr.BlockOf(move.To)
	// In a chain of moves, the last destination decides.
	for range all {
		i := slices.IndexFunc(all, func(next graph.Move) bool {
			return next.To != "" && addr.BlockOf(next.From) == to && addr.BlockOf(next.To) != to
		})
		if i < 0 || l.Graph.Block(to) != nil {
			break
		}
		to = addr.BlockOf(all[i].To)
	}
	if destination := l.Graph.Block(to); destination != nil {
		return l.ofBlock[destination]
	}
	if i := slices.IndexFunc(l.All, func(d *Deferral) bool { return d.matches(to) }); i >= 0 {
		return l.All[i]
	}
	// Nothing declares the destination. A held object may need the source kept, and the engine
	// refuses to move what is left out of a plan.
	if len(l.Relevant) > 0 {
		return l.Relevant[0]
	}
	return nil
}
