package lower

import (
	"slices"

	"firn/internal/addr"
)

// Moves lists what the moved and removed blocks of this round do, from Nix and from *.tf files,
// and apart from them the moves that are put off because their destination waits.
func (l *Layout) Moves() (now []Move, later map[Move]*Wait) {
	later = map[Move]*Wait{}
	for _, u := range l.Program.Units {
		for _, m := range u.Moves {
			if w := l.moveWaits(u, m); w != nil {
				later[m] = w
			} else {
				now = append(now, m)
			}
		}
	}
	for _, m := range l.Program.Config.Files.Moves {
		now = append(now, Move{From: m.From, To: m.To})
	}
	for _, from := range l.Program.Config.Files.Removed {
		now = append(now, Move{From: from})
	}
	return now, later
}

func (l *Layout) moveWaits(u *Unit, m Move) *Wait {
	if l.waiting[u] != nil || m.To == "" {
		return l.waiting[u]
	}
	to := addr.BlockOf(m.To)
	// In a chain of moves, the last destination decides.
	for range l.Program.Units {
		next := to
		for _, other := range l.Program.moved {
			if addr.BlockOf(other.From) == to && other.To != "" && l.Program.units[to] == nil {
				next = addr.BlockOf(other.To)
			}
		}
		if next == to {
			break
		}
		to = next
	}
	if unit := l.Program.units[to]; unit != nil {
		return l.waiting[unit]
	}
	for _, w := range l.all {
		if slices.ContainsFunc(w.Patterns, func(pattern addr.Pattern) bool { return pattern.Matches(to) }) {
			return w
		}
	}
	// Nothing declares the destination, so a held object may need the source kept, and the engine
	// refuses to move what is left out of a plan.
	if len(l.Waits) > 0 {
		return l.Waits[0]
	}
	return nil
}
