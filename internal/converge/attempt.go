package converge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/project"
)

// attempt is one engine plan on the way to a round's.
type attempt struct {
	pass    *project.Pass
	request project.Request
	// guess is the round's first attempt, if that took values from the state.
	guess *attempt
	amendments

	layout   *lower.Layout
	targets  []string // the user's, as the engine names them
	state    *engine.State
	holding  holding
	files    *lower.Files
	planFile string
	result   *engine.Result
	// refreshed holds the resources that its plan read back.
	refreshed map[string]bool
	// usersTargets says that the engine's warnings about targeting are the user's business.
	usersTargets bool
}

// amendments are what earlier plans of the same program showed to be necessary.
type amendments struct {
	// Forced are the root blocks that must wait although firn knows no reason, with what they wait for.
	Forced map[string][]string
	// Inner are the resources in engine modules whose for_each or count is not known.
	Inner []Deferred
	// Kept are instances that their block no longer declares, held for an object that depends on them.
	Kept map[string]string
	// Released are objects that a waiting pattern matches, but that are known not to be its own.
	Released map[string]bool
	// GoFirst are held objects that are destroyed in this round.
	GoFirst []string
	// Reachable are the changes of the last plan, for where only instances can be targeted.
	Reachable []engine.Change
}

func (a *attempt) forced() map[addr.Block][]string {
	forced := map[addr.Block][]string{}
	for address, waitsFor := range a.Forced {
		forced[addr.BlockOf(address)] = waitsFor
	}
	return forced
}

// emptied lists the blocks to write without instances, so that the objects that go first do so
// under their guards.
func (a *attempt) emptied() []*lower.Unit {
	var units []*lower.Unit
	for _, address := range a.GoFirst {
		if u := a.guardsOf(addr.BlockOf(address)); u != nil && !slices.Contains(units, u) {
			units = append(units, u)
		}
	}
	return units
}

// guardsOf is a Nix unit that has the guards of a waiting block, or nil if none is known.
func (a *attempt) guardsOf(b addr.Block) *lower.Unit {
	for _, from := range []*attempt{a.guess, a} {
		if from == nil {
			continue
		}
		if u := from.pass.Program.Unit(b); u != nil && u.Block != nil && b.Kind == addr.Resource && u.GuardsKnown() {
			return u
		}
	}
	return nil
}

// write writes the attempt's files, and has the project serve their calls.
func (a *attempt) write(p *project.Project, emptied []*lower.Unit) (err error) {
	options := lower.FileOptions{Emptied: emptied, Overlapping: map[addr.Block][]addr.Block{}}
	if a.state != nil {
		for _, object := range a.state.Objects {
			if _, held := a.holding[object.Address]; held {
				options.Aliases = append(options.Aliases, providerOf(a.pass.Config, object))
			}
			if b := addr.BlockOf(object.Address); object.CreateBeforeDestroy && slices.Contains(a.GoFirst, object.Address) {
				for _, dependency := range object.Dependencies {
					if u := declared(a.pass.Program, addr.BlockOf(dependency)); u != nil && u.Address.Kind != addr.Data && a.layout.Plans(u) {
						options.Overlapping[b] = append(options.Overlapping[b], u.Address)
					}
				}
			}
		}
	}
	var others []*lower.Program
	if a.guess != nil {
		others = append(others, a.guess.pass.Program)
	}
	a.files, err = p.Use(a.layout, options, others...)
	return err
}

// runPlan has the engine plan the files last written.
func (r *run) runPlan(ctx context.Context, a *attempt, options engine.PlanOptions) (err error) {
	if a.planFile, err = r.project.TempFile(fmt.Sprintf("round-%d.tfplan", r.number)); err != nil {
		return err
	}
	options.Out, options.Common = a.planFile, r.request.Common
	options.NoRefresh = options.NoRefresh || r.request.NoRefresh
	a.usersTargets = len(r.request.Targets) > 0
	a.refreshed = map[string]bool{}
	a.result, err = r.project.Session().Plan(ctx, options, func(e engine.Event) {
		if e.Kind == engine.Refreshed {
			a.refreshed[engine.WithoutKeys(e.Address)] = true
		}
		r.ui.Event(e)
	})
	return err
}

// locate restates the engine's diagnostics at the user's own lines.
func (a *attempt) locate(reported []engine.Diagnostic) diag.List {
	var list diag.List
	for _, d := range reported {
		if a.usersTargets || !d.IsAboutTargeting() {
			list = append(list, a.files.Locate(d.Diag()))
		}
	}
	return list.Unique()
}

// flatten gives the engine's address for one that the user gave.
func (a *attempt) flatten(address string) (string, addr.Pattern, error) {
	parsed, err := addr.Parse(address)
	if err != nil {
		return "", addr.Pattern{}, err
	}
	flat := a.pass.Config.Root.Flatten(parsed)
	return flat.Address, flat.Pattern, nil
}

// replaces reports whether a round does what -replace asked for an address.
func (a *attempt) replaces(address string, round *Round) bool {
	flat, _, _ := a.flatten(address)
	return slices.ContainsFunc(round.Result.Changes, func(c engine.Change) bool {
		return c.Address == flat && (c.Action == "replace" || c.Action == "create" || c.Action == "delete")
	})
}

// deferred is the account of what waits.
func (a *attempt) deferred() []Deferred {
	held := map[*lower.Wait][]string{}
	if a.state != nil {
		for _, object := range a.state.Objects {
			if w := a.holding[object.Address]; w != nil && !object.Data && !object.Deposed && !slices.Contains(a.GoFirst, object.Address) {
				held[w] = append(held[w], object.Address)
			}
		}
	}
	followed := map[*lower.Wait]bool{}
	for _, w := range a.layout.Waits {
		for _, after := range w.After {
			followed[after] = true
		}
	}
	var list []Deferred
	for _, w := range a.layout.Waits {
		if u := w.Unit; u != nil && held[w] == nil {
			idle := !followed[w] && (u.Address.Kind == addr.Provider || u.Address.Kind == addr.Local)
			if idle || u.IsInternal() && len(w.After) > 0 {
				continue
			}
		}
		list = append(list, Deferred{Address: w.Display, Position: w.Range, WaitsFor: slices.Compact(slices.Sorted(slices.Values(w.For))), Held: held[w]})
	}
	for _, inner := range a.Inner {
		inner.Held = nil
		for _, object := range a.state.Objects {
			if !object.Data && innerHolds(inner, object) {
				inner.Held = append(inner.Held, object.Address)
			}
		}
		list = append(list, inner)
	}
	return append(list, a.behindInner()...)
}

// behindInner lists the root's resources that a plan did not reach because something in a module waits.
func (a *attempt) behindInner() []Deferred {
	if len(a.Inner) == 0 {
		return nil
	}
	reached := maps.Clone(a.refreshed)
	for _, change := range a.result.Changes {
		reached[engine.WithoutKeys(change.Address)] = true
	}
	var list []Deferred
	for _, inner := range a.Inner {
		downstream := a.layout.Downstream([]*lower.Unit{a.pass.Program.Unit(addr.BlockOf(inner.Address))})
		for _, u := range a.pass.Program.Units {
			if name := u.Address.String(); downstream[u] && u.Address.Kind == addr.Resource && !reached[name] && a.layout.Waiting(u) == nil {
				list, reached[name] = append(list, Deferred{Address: u.Display, Position: u.Range, WaitsFor: []string{inner.Address}}), true
			}
		}
	}
	return list
}

// stuck is the error for waits that no round can end.
func (a *attempt) stuck(cause string, deferred []Deferred) error {
	if loop := findLoop(a.layout); loop != nil {
		var names []string
		for _, w := range append(slices.Clip(loop), loop[0]) {
			names = append(names, w.Display)
		}
		problem := diag.Errorf(loop[0].Range, "cycle: %s", strings.Join(names, " waits for ")).
			WithFix("No round can go first. Remove one of these references, or check that the name it reads is declared.")
		for _, w := range loop {
			problem.WithNote(w.Range, "%s waits for %s", w.Display, strings.Join(w.For, ", "))
		}
		return problem
	}
	problem := diag.Errorf(deferred[0].Position, "%s waits for %s, which no round makes known", deferred[0].Address, strings.Join(deferred[0].WaitsFor, ", ")).
		WithDetail("This is a cycle of rounds: %s.", cause).
		WithFix("A shape cannot come from a value that changes with every plan, such as timestamp(). Store it in an object that stays.")
	for _, d := range deferred[1:] {
		problem.WithNote(d.Position, "%s waits for %s", d.Address, strings.Join(d.WaitsFor, ", "))
	}
	return problem
}

// findLoop gives waits of which each waits for the next and the last for the first, or nil.
func findLoop(layout *lower.Layout) []*lower.Wait {
	done := map[*lower.Wait]bool{}
	var visit func(path []*lower.Wait, w *lower.Wait) []*lower.Wait
	visit = func(path []*lower.Wait, w *lower.Wait) []*lower.Wait {
		if i := slices.Index(path, w); i >= 0 {
			return path[i:]
		} else if done[w] {
			return nil
		}
		done[w] = true
		for _, next := range layout.Blockers(w) {
			if loop := visit(append(path, w), next); loop != nil {
				return loop
			}
		}
		return nil
	}
	for _, w := range layout.Waits {
		if loop := visit(nil, w); loop != nil {
			return loop
		}
	}
	return nil
}
