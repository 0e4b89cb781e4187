package lower

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/addr"
)

// Needs lists the units that the engine must evaluate before u.
func (p *Program) Needs(u *Unit) []*Unit {
	var needed []*Unit
	for _, b := range u.Reads() {
		if other := p.units[b]; other != nil {
			needed = append(needed, other)
		}
	}
	for _, name := range u.Providers {
		if other := p.units[addr.Block{Kind: addr.Provider, Name: name}]; other != nil {
			needed = append(needed, other)
		}
	}
	return needed
}

// cycles finds the groups of units that need each other (Tarjan). The engine looks inside modules
// and may find no cycle there, so it is left to judge those.
func (p *Program) cycles() [][]*Unit {
	index, low := map[*Unit]int{}, map[*Unit]int{}
	var stack []*Unit
	var groups [][]*Unit
	const finished = int(^uint(0) >> 1)
	var visit func(u *Unit)
	visit = func(u *Unit) {
		index[u] = len(index) + 1
		low[u] = index[u]
		depth := len(stack)
		stack = append(stack, u)
		for _, next := range p.Needs(u) {
			if next.Address.Kind == addr.Module {
				continue
			}
			if index[next] == 0 {
				visit(next)
			}
			low[u] = min(low[u], low[next])
		}
		if low[u] == index[u] {
			if len(stack) > depth+1 {
				groups = append(groups, slices.Clone(stack[depth:]))
			}
			for _, done := range stack[depth:] {
				low[done] = finished
			}
			stack = stack[:depth]
		}
	}
	for _, u := range p.Units {
		if index[u] == 0 {
			visit(u)
		}
	}
	return groups
}

// breakCycles lowers again the units whose cycle may lie in a branch that is not taken, so that
// they learn the branch first, and reports the cycles that remain.
func (p *Program) breakCycles() {
	groups := p.cycles()
	for _, group := range groups {
		for _, u := range group {
			for _, other := range group {
				if u.reads[other.Address].speculative && u.Block != nil {
					if u.avoiding == nil {
						u.avoiding = map[addr.Block]bool{}
					}
					u.avoiding[other.Address] = true
				}
			}
			if u.avoiding != nil {
				p.lowerUnit(u)
			}
		}
	}
	if len(groups) == 0 {
		return
	}
	for _, group := range p.cycles() {
		if i := slices.IndexFunc(group, func(u *Unit) bool { return u.Block != nil }); i >= 0 {
			p.reportCycle(p.loopFrom(group[i], group))
		}
	}
}

// loopFrom is a shortest way from start back to itself.
func (p *Program) loopFrom(start *Unit, group []*Unit) []*Unit {
	previous := map[*Unit]*Unit{}
	for queue := []*Unit{start}; previous[start] == nil; queue = queue[1:] {
		for _, next := range p.Needs(queue[0]) {
			if previous[next] == nil && slices.Contains(group, next) {
				previous[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	loop := []*Unit{start}
	for u := previous[start]; u != start; u = previous[u] {
		loop = append(loop, u)
	}
	slices.Reverse(loop[1:])
	return loop
}

func (p *Program) reportCycle(loop []*Unit) {
	var names []string
	for _, u := range append(slices.Clip(loop), loop[0]) {
		names = append(names, u.Display)
	}
	problem := p.errorf(cmp.Or(loop[0].reads[loop[1].Address].pos, loop[0].Block.Pos), "cycle: %s", strings.Join(names, " needs ")).
		WithFix("Remove one of these references. To reuse a value that you wrote, bind it with let or read it from config.")
	for i, u := range loop[1:] {
		next, at := loop[(i+2)%len(loop)], u.Range
		if pos := u.reads[next.Address].pos; pos != 0 {
			at = p.ev.Range(pos)
		}
		problem.WithNote(at, "%s needs %s", u.Display, next.Display)
	}
	p.report(problem)
}
