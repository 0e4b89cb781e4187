package folder

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"firn/internal/addr"
	"firn/internal/callback"
	"firn/internal/diag"
	"firn/internal/emit"
	"firn/internal/engine"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
)

// Files is a selection that has been written into the folder.
type Files struct {
	*callback.Observer
	evaluation *Evaluation
	lines      emit.SourceMap
}

var ownProviders = graph.Providers{{Name: "firn", Source: schema.FirnSource}, {Name: "terraform", Source: schema.BuiltinSource}}

// Write writes a selection of an evaluation's graph for the engine, and answers its calls from then
// on. The others are asked for the callbacks that the evaluation itself lacks.
func (f *Folder) Write(e *Evaluation, s *graph.Selection, others ...*Evaluation) (*Files, error) {
	var kept []string
	if g := e.Graph; len(g.Waits)+len(g.Targets) > 0 || slices.ContainsFunc(g.Blocks, func(b *graph.Block) bool { return len(b.Needs.Missing) > 0 }) {
		kept = f.workspace.LockedProviders() // what is not evaluated yet may need any of them
	}
	return f.write(e, s, kept, others)
}

func (f *Folder) write(e *Evaluation, s *graph.Selection, kept []string, others []*Evaluation) (*Files, error) {
	if f.around.Pass != nil {
		s = f.around.Pass(s)
	}
	contents, lines := emit.Files(s, emit.Options{
		Header: tffiles.Marker + ". Do not edit: each run of firn replaces it.", Own: ownProviders, Kept: kept,
		SettingsAreTemplates: f.Session().Engine.Can(engine.EvaluateSettings),
	})
	layers, err := f.Layers(s)
	if err != nil {
		return nil, err
	}
	maps.Copy(contents, layers)
	files := &Files{Observer: callback.NewObserver(s.Carriers), evaluation: e, lines: lines}
	f.server.SetHandler(func(ctx context.Context, function, key string, args cty.Value) (cty.Value, error) {
		if function == "observe" {
			files.Observe(key, args)
			return cty.True, nil
		}
		table := e.Callbacks
		for _, other := range others {
			if !table.Serves(key) && other.Callbacks.Serves(key) {
				table = other.Callbacks
			}
		}
		result, err := table.Eval(ctx, key, args)
		if err == nil {
			f.Session().Secrets.Derive(args, result)
		}
		return result, err
	})
	return files, f.workspace.Write(contents)
}

// Layers gives the files through which the engine sees the .tflocals and .tfoverride files, beside a selection.
func (f *Folder) Layers(s *graph.Selection) (map[string][]byte, error) {
	has := s.Has()
	isSelected := func(address string) bool { return has(addr.BlockOf(address)) }
	return f.Files.Layers(isSelected, func(address string) bool {
		b := s.Graph.Block(addr.BlockOf(address))
		return !isSelected(address) && (b != nil && b.InNix || s.Graph.WaitFor(addr.BlockOf(address)) != nil)
	})
}

// ForgetLines is for a plan that holds files in an earlier layout. An error in those is placed at its block.
func (w *Files) ForgetLines() {
	for name := range w.lines {
		w.lines[name] = nil
	}
}

// Locate restates diagnostics of the engine in terms of the user's own files. Each gives one or more.
func (w *Files) Locate(reported ...engine.Diagnostic) (located diag.List) {
	for _, d := range reported {
		// The engine names no address for a check, and the instances of a Nix module share its place.
		if b := w.evaluation.Graph.Block(addr.BlockOf(d.Context)); d.Address == "" && b != nil && b.Address.Kind == addr.Check && b.Module != "" {
			d.Address = b.Display
		}
		located = append(located, w.locate(d.Diag(), d.Kind)...)
	}
	return located.Unique()
}

func (w *Files) locate(d *diag.Diagnostic, kind engine.Kind) (located diag.List) {
	e := w.evaluation
	line, generated := w.lines.At(d.Range)
	var failures diag.List
	if failure := e.Callbacks.FailureIn(d.Detail); failure != nil {
		failures = diag.List{failure}
	} else if kind == engine.MissingIndex { // the engine does not say which result of a batch is missing
		failures = e.Callbacks.FailuresOf(line.Batched)
		if generated && line.IsZero() {
			failures = e.Callbacks.Failures()
		}
	}
	for _, failure := range failures {
		restated := *failure
		restated.Severity, restated.Address = d.Severity, e.Graph.Display(d.Address)
		located = append(located, &restated)
	}
	if len(located) > 0 {
		return located
	}
	if generated {
		d.Range = line.For(d.Address)
	} else if at, copied := e.Config.Files.Locate(d.Range); copied {
		d.Range = at
	} else if d.Range.File != "" && !filepath.IsAbs(d.Range.File) {
		d.Range.File = filepath.Join(e.Config.Dir, d.Range.File)
	}
	if b := e.Graph.Block(addr.BlockOf(d.Address)); d.Range.IsZero() && b != nil {
		d.Range = b.At
	}
	d.Address = e.Graph.Display(d.Address)
	return diag.List{d}
}
