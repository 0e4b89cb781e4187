// Package export writes a project's Nix part as files that the engine runs by itself.
//
// It lowers the project with every exact form that the engine has, however long, and leaves as many
// variables as it can to the engine. Whatever still needs a callback or a round is an obstacle.
package export

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/emit"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/rounds"
	"firn/internal/run/folder"
	"firn/internal/source/bridge"
	"firn/internal/source/project"
)

// Exported is the files of an export.
type Exported struct {
	Main []byte
	// Overrides are the files for what .tflocals and .tfoverride files change, and Main cannot hold.
	Overrides map[string][]byte
}

// goal leaves the validations of the root's variables to the engine.
var goal = &folder.Goal{
	Terms: bridge.WideTerm,
	Passes: func(g *graph.Graph, _ folder.Known) *graph.Graph {
		return emit.PrepareExport(g.Without(func(b *graph.Block) bool { return b.ValidatesRoot }))
	},
	Dispensable: folder.ToApply.Dispensable,
}

// exporter is one export.
type exporter struct {
	*folder.Folder
	request folder.Request
}

// Export evaluates the project for an engine that runs without firn. Its error lists what needs firn.
func Export(ctx context.Context, o folder.Options) (*Exported, error) {
	p, err := project.New(o.Options)
	if err != nil {
		return nil, err
	}
	p.Realises = true
	if text, err := p.TerranixJSON(ctx); text != nil || err != nil {
		return &Exported{Main: text}, err
	}
	return lowered(ctx, o)
}

// lowered exports the graph that a plan starts from.
func lowered(ctx context.Context, o folder.Options) (_ *Exported, err error) {
	o.NoBackend, o.VariablesOptional, o.Decrypt = true, true, true
	f, err := folder.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	f.Realises = true // the store paths that it mentions must exist, although no state is read
	x := &exporter{Folder: f, request: folder.Request{Goal: goal}}
	if err := x.check(ctx); err != nil {
		return nil, err
	}
	e, err := x.openVariables(ctx)
	if err != nil {
		return nil, err
	} else if err := refusal(e.Graph); err != nil {
		return nil, err
	}
	return x.files(e)
}

// check installs what the project needs and checks it. It goes on without the providers or modules
// that cannot be installed.
func (x *exporter) check(ctx context.Context) error {
	e, cause := x.Evaluate(ctx, x.request)
	if e != nil || errors.Is(cause, engine.ErrInterrupted) {
		return cause
	}
	x.request.Untyped = true
	e, err := x.EvaluateUnchecked(ctx, x.request)
	if err != nil || !e.Uninstalled && len(e.EngineModules()) == 0 {
		return cause
	} else if err := x.Check(e); err != nil {
		return err
	}
	x.Warn(diag.Warnf(diag.Range{}, "exporting without schemas, so names and types of arguments are not checked").
		WithDetail("%s", diag.From(cause)[0].Summary))
	return nil
}

func (x *exporter) files(e *folder.Evaluation) (*Exported, error) {
	g := e.Graph.WithBlocks(e.Graph.Blocks)
	g.Variables = x.variables(e)
	layout := rounds.NewLayout(g)
	if len(layout.All) > 0 {
		d := layout.All[0]
		return nil, diag.Errorf(d.At, "%s cannot be exported: it waits for %s", d.Display, strings.Join(d.For, ", "))
	}
	selection := layout.Select()
	overrides, err := x.Layers(selection)
	if err != nil {
		return nil, err
	}
	if locals, onlyAdds := x.Files.AddedLocals(); onlyAdds {
		overrides = nil
		for _, name := range slices.Sorted(maps.Keys(locals)) {
			body := (&graph.Body{}).Set("value", graph.Code{Parts: []string{locals[name]}})
			selection.Blocks = append(selection.Blocks, &graph.Block{Address: addr.Block{Kind: addr.Local, Name: name}, Body: body})
		}
	}
	return &Exported{Main: emit.Export(selection, x.Session().Engine.Can(engine.EvaluateSettings)), Overrides: overrides}, nil
}
