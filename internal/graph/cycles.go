package graph

import (
	"math"
	"slices"

	"firn/internal/addr"
)

// Cycles finds the groups of blocks that need each other, by Tarjan's algorithm. The engine looks
// inside modules and may find no cycle there, so it is left to judge those.
func (g *Graph) Cycles() (groups [][]*Block) {
	index, low := map[*Block]int{}, map[*Block]int{}
	var stack []*Block
	var visit func(b *Block)
	visit = func(b *Block) {
		index[b] = len(index) + 1
		low[b] = index[b]
		depth := len(stack)
		stack = append(stack, b)
		for _, next := range g.Before(b) {
			if next.Address.Kind == addr.Module {
				continue
			}
			if index[next] == 0 {
				visit(next)
			}
			low[b] = min(low[b], low[next])
		}
		if low[b] == index[b] {
			if len(stack) > depth+1 {
				groups = append(groups, slices.Clone(stack[depth:]))
			}
			for _, done := range stack[depth:] {
				low[done] = math.MaxInt
			}
			stack = stack[:depth]
		}
	}
	for _, b := range g.Blocks {
		if index[b] == 0 {
			visit(b)
		}
	}
	return groups
}

// Loop is a shortest way from start back to itself, within one of the groups of Cycles.
func (g *Graph) Loop(start *Block, group []*Block) []*Block {
	previous := map[*Block]*Block{}
	for queue := []*Block{start}; previous[start] == nil; queue = queue[1:] {
		for _, next := range g.Before(queue[0]) {
			if previous[next] == nil && slices.Contains(group, next) {
				previous[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	loop := []*Block{start}
	for b := previous[start]; b != start; b = previous[b] {
		loop = append(loop, b)
	}
	slices.Reverse(loop[1:])
	return loop
}
