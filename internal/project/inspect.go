package project

import (
	"context"
	"errors"
	"os"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/schema"
	"firn/internal/engine/workspace"
	"firn/internal/nix/builtins"
	"firn/internal/source/envs"
)

// Inspection is a project as an editor sees it: with no lock, no engine process and no writing,
// and so with only the providers and modules that earlier runs installed.
type Inspection struct{ project *Project }

// Inspect looks at the project in o.Dir, which must be absolute and free of links.
func Inspect(ctx context.Context, o Options) (*Inspection, error) {
	o.NoBackend, o.VariablesOptional, o.Prompt = true, true, nil
	o.Notify, o.Warn = func(string) {}, func(*diag.Diagnostic) {}
	env, err := envs.Select(o.Dir, o.Env, os.Environ())
	if err != nil {
		return nil, err
	}
	found, err := engine.Find(ctx, o.Notify)
	if err != nil {
		return nil, err
	}
	return &Inspection{&Project{
		Options: o, Env: env, workspace: workspace.Inspect(o.Dir, env, found), values: map[string]cty.Value{}, said: map[string]bool{},
	}}, nil
}

// Schemas gives those of the project's schemas that are cached.
func (i *Inspection) Schemas() *schema.Set {
	session := i.project.Session()
	return schema.Cached(session.DataDir, i.project.workspace.LockFile(), session.Engine.Release)
}

// Evaluate evaluates and checks the project with unsaved texts in place of Nix files. Mistakes in
// the configuration are in the pass.
func (i *Inspection) Evaluate(ctx context.Context, unsaved map[string]string) (*Pass, error) {
	p := i.project
	p.schemas = i.Schemas()
	p.ev = builtins.NewEvaluator(builtins.Options{Trace: p.Notify, Notify: p.Notify, ReadFile: func(file string) (string, bool) {
		text, ok := unsaved[file]
		return text, ok
	}})
	if err := p.readFiles(p.Session().Engine.Release); err != nil {
		return nil, err
	}
	if err := errors.Join(p.findModules(), p.findNickel(true)); err != nil {
		return nil, err
	}
	pass, _, err := p.evaluateOnce(ctx, Request{})
	if err != nil {
		return nil, err
	}
	pass.checkContracts()
	return pass, nil
}
