package run

import (
	"context"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/rounds"
	"firn/internal/rounds/forecast"
	"firn/internal/run/folder"
	"firn/internal/source/project"
	"firn/internal/source/tffiles"
)

// addForecast gives each thing that a round defers its templates.
func (l *Loop) addForecast(round *Round) {
	a := round.attempt
	for i, d := range round.Deferred {
		for _, part := range d.Parts {
			round.Deferred[i].Forecast = append(round.Deferred[i].Forecast, a.foresee(l.folder, d, part)...)
		}
	}
	if round.Complete() || a.State == nil {
		return
	}
	round.AllowDestroy = l.request.AllowDestroy
	for _, object := range a.State.Objects {
		if !object.Data && round.AllowDestroy.Matches(object.Address, a.Layout.Graph.Book) && !slices.Contains(round.MayDestroy, object.Address) && !slices.Contains(round.GoFirst, object.Address) {
			round.MayDestroy = append(round.MayDestroy, object.Address)
		}
	}
}

// isShown reports whether a kind of block has changes that a plan shows.
func isShown(kind addr.Kind) bool {
	return kind == "" || kind == addr.Resource || kind == addr.Module || kind == addr.Output
}

// foresee gives the templates of one part of what is deferred.
func (a *attempt) foresee(f *folder.Folder, d rounds.Deferred, part rounds.Part) (list []forecast.Template) {
	templates, source := graph.Templates{Partial: true}, ""
	if part.Block != nil && !isShown(part.Block.Address.Kind) {
		return nil
	} else if part.Block != nil {
		source = part.Block.Source
	}
	if part.Wait != nil {
		templates = part.Wait.Templates
	} else if part.Block != nil && part.Block.InNix {
		templates = a.evaluation.TemplatesOf(part.Block.Address)
	}
	for _, t := range templates.List {
		if !isShown(t.Kind) {
			continue
		}
		foreseen := forecast.Sketched(t)
		if override := a.overrideOf(t); override != nil {
			foreseen.Arguments, foreseen.AnyKey, foreseen.Source = forecast.Value{Kind: forecast.Late}, true, new(sourceOf(f, override.At.File, ""))
		} else if t.Kind == addr.Module {
			foreseen.Source = new(sourceOf(f, t.At.File, t.Block.Source))
		}
		list = forecast.Append(list, foreseen)
	}
	for _, p := range part.Patterns {
		if templates.Partial && isShown(p.Kind) {
			unsketched := forecast.Unsketched(p, sourceOf(f, d.Position.File, source))
			if p.Kind == "" && p.Name != "" { // the prefix of a Nix module is no address that the user knows
				unsketched.Address = d.Address + ".*"
			}
			list = append(list, unsketched)
		}
	}
	return list
}

// overrideOf is a block of a *.tf file that may change what a template says, or nil.
func (a *attempt) overrideOf(t graph.Template) *graph.Block {
	g := a.Layout.Graph
	candidates := g.Blocks
	if len(t.Name) == 1 {
		candidates = g.Lookup([]addr.Block{{Kind: t.Kind, Type: t.Type, Name: t.Name[0]}})
	}
	if i := slices.IndexFunc(candidates, func(b *graph.Block) bool { return b.Written != nil && b.Written.Override && t.Matches(b.Address) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// sourceOf is the folder of a local engine module, and for anything else the file that declares it.
func sourceOf(f *folder.Folder, file, moduleSource string) forecast.Source {
	if tffiles.IsLocal(moduleSource) {
		return forecast.Source(f.ReadOfModule(moduleSource))
	}
	return forecast.Source(f.ReadOfFile(file))
}

// approval is what saying yes to a round's forecast approves.
func (r *Round) approval() *forecast.Approval {
	approval := &forecast.Approval{Remade: r.GoFirst, Outputs: r.Result.OutputChanges, Destroy: r.AllowDestroy}
	for _, d := range r.Deferred {
		approval.Templates, approval.Held = append(approval.Templates, d.Forecast...), append(approval.Held, d.Held...)
	}
	return approval
}

// outside lists the changes of a round that the approved forecast does not cover.
func (l *Loop) outside(ctx context.Context, round *Round) ([]forecast.Outside, error) {
	if len(round.Result.Changes) > 0 {
		if err := round.attempt.readDetails(ctx, l.folder); err != nil {
			return nil, err
		}
	}
	plan := forecast.Plan{Changes: round.Result.Changes, Details: round.attempt.Details, Outputs: round.Result.OutputChanges, Changed: map[forecast.Source]bool{}, Book: round.attempt.Layout.Graph.Book}
	for _, t := range l.approved.Templates {
		if t.Source == nil {
			continue
		} else if _, compared := plan.Changed[*t.Source]; !compared {
			plan.Changed[*t.Source] = l.folder.Rehash(project.Read(*t.Source)) != t.Source.Hash
		}
	}
	return l.approved.Outside(plan), nil
}
