package converge

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/engine/workspace"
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

// unknownInstances makes the blocks wait whose instances a failed plan could not tell. It gives
// nil if there is no new one.
func unknownInstances(a *attempt, modules []workspace.InstalledModule) *amendments {
	next := a.amendments
	next.Forced, next.Inner = maps.Clone(a.Forced), slices.Clone(a.Inner)
	if next.Forced == nil {
		next.Forced = map[string][]string{}
	}
	for _, d := range a.result.Diagnostics {
		if d.Kind != engine.UnknownInstances {
			continue
		}
		b := blockOfContext(d.Context)
		if dir := filepath.Dir(d.Range.File); dir != "." {
			for _, address := range innerAddresses(a, b, dir, modules) {
				if !slices.ContainsFunc(next.Inner, func(inner Deferred) bool { return inner.Address == address }) {
					waitsFor := []string{"its " + d.Subject}
					next.Inner = append(next.Inner, Deferred{Address: address, Position: a.files.Locate(d.Diag())[0].Range, WaitsFor: waitsFor})
				}
			}
		} else if u := a.pass.Program.Unit(b); u != nil {
			next.Forced[b.String()] = u.RepeatedOver()
		}
	}
	if len(next.Forced) == len(a.Forced) && len(next.Inner) == len(a.Inner) {
		return nil
	}
	if len(next.Inner) > len(a.Inner) {
		next.Reachable = a.result.Changes
	}
	return &next
}

// innerAddresses names a block of the module in dir. The engine does not say which call it meant,
// so this is each call for which the plan did not get past the block.
func innerAddresses(a *attempt, b addr.Block, dir string, modules []workspace.InstalledModule) []string {
	var all, unplanned []string
	for _, module := range modules {
		if filepath.Clean(module.Dir) != dir {
			continue
		}
		address := "module." + strings.ReplaceAll(module.Key, ".", ".module.") + "." + b.String()
		all = append(all, address)
		if !slices.ContainsFunc(a.result.Changes, func(c engine.Change) bool { return addr.Within(addr.WithoutKeys(c.Address), address) }) && !a.refreshed[address] {
			unplanned = append(unplanned, address)
		}
	}
	if len(unplanned) > 0 {
		return unplanned
	}
	return all
}
