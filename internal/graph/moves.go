package graph

import (
	"slices"

	"firn/internal/addr"
)

// Move is one pair of engine addresses. To is empty for what a removed block removes.
type Move struct{ From, To string }

// Moves lists what all moved and removed blocks do.
func (g *Graph) Moves() (all []Move) {
	for _, b := range g.Blocks {
		all = append(all, b.Moves...)
	}
	return append(all, g.WrittenMoves...)
}

// Destination is where a list of moves takes an address, and whether a removed block names it.
func Destination(address string, moves []Move) (_ string, removed bool) {
	for range moves {
		i := slices.IndexFunc(moves, func(m Move) bool {
			// A move to one instance of the same block applies once.
			return addr.Within(address, m.From) && (m.To == "" || !addr.Within(m.To, m.From) || address == m.From)
		})
		if i < 0 {
			break
		} else if moves[i].To == "" {
			return address, true
		}
		address = moves[i].To + address[len(moves[i].From):]
	}
	return address, false
}
