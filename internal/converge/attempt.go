package converge

import (
	"context"
	"fmt"
	"slices"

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
	Kept map[string]bool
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
			a.refreshed[addr.WithoutKeys(e.Address)] = true
		}
		r.ui.Event(e)
	})
	return err
}

// locate restates the engine's diagnostics at the user's own lines.
func (a *attempt) locate(reported []engine.Diagnostic) diag.List {
	var list diag.List
	for _, d := range reported {
		if a.usersTargets || d.Kind != engine.Targeting {
			list = append(list, d.Diag())
		}
	}
	return a.files.Locate(list...)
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
