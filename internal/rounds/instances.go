package rounds

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
)

// A for_each or count in the engine's own language is only known to wait when a plan fails on it.

var quotedWord = regexp.MustCompile(`"([^"]*)"`)

// blockOfContext reads `resource "a" "b"`, or resource.a.b as the engine writes it for JSON.
func blockOfContext(context string) addr.Block {
	if kind, labels, native := strings.Cut(context, " "); native {
		context = kind
		for _, label := range quotedWord.FindAllStringSubmatch(labels, -1) {
			context += "." + label[1]
		}
	}
	return addr.BlockOf(context)
}

// Module is an engine module that init has installed.
type Module struct {
	Key string // the names of the calls that lead to it, joined by dots
	Dir string // relative to the project
}

// AwaitInstances makes the blocks wait whose instances a failed plan could not tell. It gives nil if
// there is no new one. place gives a diagnostic's place in the user's files.
func (a *Attempt) AwaitInstances(modules []Module, place func(engine.Diagnostic) diag.Range) *Amendments {
	next := a.clone()
	for _, d := range a.Result.Diagnostics {
		if d.Kind != engine.UnknownInstances {
			continue
		}
		address := blockOfContext(d.Context)
		if dir := filepath.Dir(d.Range.File); dir != "." {
			for _, inner := range a.innerAddresses(address, dir, modules) {
				if !slices.ContainsFunc(next.Inner, func(known Deferred) bool { return known.Address == inner }) {
					next.Inner = append(next.Inner, Deferred{Address: inner, Position: place(d), WaitsFor: []string{"its " + d.Subject}})
					next.Reachable = a.Result.Changes
				}
			}
		} else if b := a.Layout.Graph.Block(address); b != nil {
			var names []string
			for _, leaf := range b.RepeatedOver() {
				names = append(names, leaf.Name)
			}
			if next.Forced[address.String()] = names; len(names) == 0 {
				next.Forced[address.String()] = []string{"its for_each or count"}
			}
		}
	}
	for _, call := range a.modulesThatWait() {
		if a.movesInto(call) { // the engine moves no object that is left out, so the move must wait with all of the module
			next.Forced[call.Address.String()] = []string{"the instances in it"}
			next.Inner = slices.DeleteFunc(next.Inner, func(inner Deferred) bool { return addr.BlockOf(inner.Address) == call.Address })
		}
	}
	if len(next.Forced) == len(a.Forced) && len(next.Inner) == len(a.Inner) {
		return nil
	}
	return next
}

// movesInto reports whether an object of the state is about to move into a block.
func (a *Attempt) movesInto(b *graph.Block) bool {
	return slices.ContainsFunc(a.objects(), func(object engine.Object) bool {
		moved, _ := graph.Destination(object.Address, a.Layout.moves().now)
		return moved != object.Address && addr.BlockOf(moved) == b.Address
	})
}

// innerAddresses names a block of the module in dir. The engine does not say which call it meant,
// so this is each call for which the plan did not get past the block.
func (a *Attempt) innerAddresses(b addr.Block, dir string, modules []Module) []string {
	var all, unplanned []string
	for _, module := range modules {
		if filepath.Clean(module.Dir) != dir {
			continue
		}
		address := "module." + strings.ReplaceAll(module.Key, ".", ".module.") + "." + b.String()
		all = append(all, address)
		if !slices.ContainsFunc(a.Result.Changes, func(c engine.Change) bool { return addr.Within(addr.WithoutKeys(c.Address), address) }) && !a.Refreshed[address] {
			unplanned = append(unplanned, address)
		}
	}
	if len(unplanned) > 0 {
		return unplanned
	}
	return all
}
