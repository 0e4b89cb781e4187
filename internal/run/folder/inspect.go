package folder

import (
	"context"
	"slices"

	"firn/internal/check"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/source/nixarg"
	"firn/internal/source/project"
)

// Inspection is a project as an editor sees it: with no lock, no engine process and no writing,
// and so with only the providers and modules that earlier runs installed.
type Inspection struct{ folder *Folder }

// Inspect looks at the project in o.Dir.
func Inspect(ctx context.Context, o project.Options) (*Inspection, error) {
	o.VariablesOptional, o.Prompt, o.Notify, o.Warn = true, nil, nil, nil
	p, err := project.New(o)
	if err != nil {
		return nil, err
	}
	found, err := engine.Find(ctx, p.Notify)
	if err != nil {
		return nil, err
	}
	f := &Folder{Project: p, NoBackend: true, workspace: workspace.Inspect(p.Dir, p.Env, found)}
	f.nixArgument = nixarg.New(nil, f.newPreviewer())
	f.nixArgument.Previewer.ReadOnly = true
	return &Inspection{f}, nil
}

// HasSystems reports whether the evaluation has met a NixOS system.
func (i *Inspection) HasSystems() bool { return i.folder.nixArgument.HasSystems() }

// Preview gives the mistakes and warnings in the NixOS systems of an evaluation.
func (i *Inspection) Preview(ctx context.Context, e *Evaluation) (diag.List, error) {
	_, found, err := i.folder.Preview(ctx, e)
	return found, err
}

// Schemas gives those of the project's schemas that are cached.
func (i *Inspection) Schemas() *schema.Set {
	session := i.folder.Session()
	return schema.Cached(session.DataDir, i.folder.workspace.LockFile(), session.Engine.Release)
}

// Evaluate evaluates and checks the project with unsaved texts in place of Nix files. Mistakes in
// the configuration are in the evaluation.
func (i *Inspection) Evaluate(ctx context.Context, unsaved map[string]string) (*Evaluation, error) {
	f := i.folder
	f.schemas = i.Schemas()
	if err := f.Read(ctx, project.Reader{Engine: f.Session().Engine.Release, Schemas: f.cachedSchemas, Editing: true, Unsaved: unsaved}); err != nil {
		return nil, err
	}
	e, err := f.EvaluateUnchecked(ctx, Request{})
	if err == nil {
		e.Diagnostics = check.All(e.Config, e.Graph, slices.Concat(e.Diagnostics, e.Judge.Findings(e.Config)))
	}
	return e, err
}
