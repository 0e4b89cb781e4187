package cli

import (
	"context"

	"firn/internal/run"
	"firn/internal/run/folder"
	"firn/internal/source/envs"
	"firn/internal/source/project"
)

// options are the project's options as the global flags set them.
func (a *app) options(ctx context.Context) folder.Options {
	return folder.Options{Options: project.Options{
		Dir: a.dir, Env: a.env, LibDir: a.libDir, Terranix: a.terranix,
		Vars: a.variables, LocalFiles: a.localFiles, OverrideFiles: a.overrideFiles,
		Prompt: a.variablePrompt(ctx), Notify: a.view.Notify, Warn: a.warn, ShowTrace: a.showTrace,
	}}
}

// open opens the project. The caller closes it.
func (a *app) open(ctx context.Context, adjust ...func(*folder.Options)) (*folder.Folder, error) {
	options := a.options(ctx)
	for _, change := range adjust {
		change(&options)
	}
	return folder.Open(ctx, options)
}

// withoutVariables is for the commands that only read or edit the state.
func withoutVariables(o *folder.Options) { o.VariablesOptional, o.Prompt = true, nil }

// prepare opens the project and makes it ready for the engine's own commands. The caller closes it.
func (a *app) prepare(ctx context.Context, adjust ...func(*folder.Options)) (*folder.Folder, *run.Prepared, error) {
	p, err := a.open(ctx, adjust...)
	if err != nil {
		return nil, nil, err
	}
	prepared, err := run.Prepare(ctx, p)
	if err != nil {
		p.Close()
		return nil, nil, err
	}
	return p, prepared, nil
}

// openSaved opens the project as a saved plan needs it. The caller closes it.
func (a *app) openSaved(ctx context.Context, path, lockTimeout string) (*folder.Folder, *run.Saved, error) {
	saved, err := run.ReadSaved(path)
	if err != nil {
		return nil, nil, err
	}
	options, err := saved.Options(a.options(ctx).Options)
	if err != nil {
		return nil, nil, err
	}
	p, err := folder.Open(ctx, folder.Options{Options: options, LockTimeout: lockTimeout})
	return p, saved, err
}

// nameEnvironment heads a plan for any environment but the default one.
func (a *app) nameEnvironment(p *folder.Folder) {
	if p.Env.Name != envs.Default {
		a.view.Printf("Environment: %s\n", p.Env.Name)
	}
}
