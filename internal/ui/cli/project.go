package cli

import (
	"context"

	"firn/internal/converge"
	"firn/internal/project"
	"firn/internal/source/envs"
)

// options are the project's options as the global flags set them.
func (a *app) options(ctx context.Context) project.Options {
	return project.Options{
		Dir: a.dir, Env: a.env, LibDir: a.libDir, Terranix: a.terranix,
		Vars: a.variables, LocalFiles: a.localFiles, OverrideFiles: a.overrideFiles,
		Prompt: a.variablePrompt(ctx), Notify: a.view.Notify, Warn: a.warn, ShowTrace: a.showTrace,
	}
}

// open opens the project. The caller closes it.
func (a *app) open(ctx context.Context, adjust ...func(*project.Options)) (*project.Project, error) {
	options := a.options(ctx)
	for _, change := range adjust {
		change(&options)
	}
	return project.Open(ctx, options)
}

// withoutVariables is for the commands that only read or edit the state.
func withoutVariables(o *project.Options) { o.VariablesOptional, o.Prompt = true, nil }

// prepare opens the project and makes it ready for the engine's own commands. The caller closes it.
func (a *app) prepare(ctx context.Context, adjust ...func(*project.Options)) (*project.Project, *converge.Prepared, error) {
	p, err := a.open(ctx, adjust...)
	if err != nil {
		return nil, nil, err
	}
	prepared, err := converge.Prepare(ctx, p)
	if err != nil {
		p.Close()
		return nil, nil, err
	}
	return p, prepared, nil
}

// openSaved opens the project as a saved plan needs it. The caller closes it.
func (a *app) openSaved(ctx context.Context, path, lockTimeout string) (*project.Project, *converge.Saved, error) {
	saved, err := converge.ReadSaved(path)
	if err != nil {
		return nil, nil, err
	}
	options, err := saved.Options(a.options(ctx))
	if err != nil {
		return nil, nil, err
	}
	options.LockTimeout = lockTimeout
	p, err := project.Open(ctx, options)
	return p, saved, err
}

// nameEnvironment heads a plan for any environment but the default one.
func (a *app) nameEnvironment(p *project.Project) {
	if p.Env.Name != envs.Default {
		a.view.Printf("Environment: %s\n", p.Env.Name)
	}
}
