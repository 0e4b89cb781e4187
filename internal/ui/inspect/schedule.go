// Package inspect describes an evaluated project to people: explain, graph and console.
package inspect

import (
	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/rounds"
)

// schedule numbers the round in which each block is made when everything is applied from nothing. It
// is an upper bound: a value that a plan already knows takes no round.
type schedule struct {
	layout *rounds.Layout
	blocks map[*graph.Block]int
	waits  map[*rounds.Deferral]int
}

func newSchedule(layout *rounds.Layout) *schedule {
	return &schedule{layout: layout, blocks: map[*graph.Block]int{}, waits: map[*rounds.Deferral]int{}}
}

func (r *schedule) ofBlock(block *graph.Block) int {
	if round, ok := r.blocks[block]; ok {
		return round
	}
	r.blocks[block] = 1 // a cycle is reported elsewhere
	round := 1
	for _, needed := range r.layout.Graph.Before(block) {
		round = max(round, r.ofBlock(needed))
	}
	for _, name := range block.Needs.Probes {
		round = max(round, r.after(r.layout.Graph.Probes[name]))
	}
	if w := r.layout.DeferralOf(block); w != nil {
		round = max(round, r.ofWait(w))
	}
	r.blocks[block] = round
	return round
}

func (r *schedule) ofWait(w *rounds.Deferral) int {
	if round, ok := r.waits[w]; ok {
		return round
	}
	r.waits[w] = 1
	round := 1
	for _, probe := range w.Probes {
		round = max(round, r.after(probe))
	}
	for _, earlier := range w.After {
		next := r.ofWait(earlier)
		if w.Wait != nil { // it reads a value of what the earlier wait declares
			next++
		}
		round = max(round, next)
	}
	r.waits[w] = round
	return round
}

// after is the first round that can use a probe's value.
func (r *schedule) after(probe *graph.Probe) int {
	round := 1
	if probe == nil {
		return round
	}
	seen := map[*graph.Block]bool{}
	var visit func(*graph.Block)
	visit = func(block *graph.Block) {
		if block == nil || seen[block] {
			return
		}
		if seen[block] = true; block.Address.Kind == addr.Resource || block.Address.Kind == addr.Module {
			round = max(round, r.ofBlock(block)+1)
			return
		}
		round = max(round, r.ofBlock(block))
		for _, needed := range r.layout.Graph.Before(block) {
			visit(needed)
		}
	}
	for _, b := range probe.Reads {
		visit(r.layout.Graph.Block(b))
	}
	return round
}
