package cli

import (
	"context"
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"firn/internal/engine"
	"firn/internal/engine/workspace"
	"firn/internal/run/folder"
	"firn/internal/source/nclfile"
	"firn/internal/source/project"
	"firn/internal/source/tffiles"

	"github.com/spf13/cobra"
)

func init() { register(groupMain, newInitCommand) }

//go:embed starter/infra.nix
var starterProject []byte

func newInitCommand(a *app) *cobra.Command {
	var (
		options       engine.InitOptions
		backend, lock bool
		lockTimeout   time.Duration
	)
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Start a project, or install its providers and modules",
		Long: "In a folder with no project, write a starter and a .gitignore. Then install the providers and modules, " +
			"and set up the backend.\nOther commands do the second by themselves when it is needed.",
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.NoBackend, options.NoLock = !backend, !lock
			options.MigrateState = options.MigrateState || options.ForceCopy
			if lockTimeout > 0 {
				options.LockTimeout = lockTimeout.String()
			}
			return a.initialise(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Upgrade, "upgrade", false, "take the newest providers and modules that the constraints allow")
	flags.BoolVar(&backend, "backend", true, "set up the backend")
	flags.StringArrayVar(&options.BackendConfig, "backend-config", nil, "complete the backend with `KEY=VALUE`, or with a file")
	flags.BoolVar(&options.Reconfigure, "reconfigure", false, "use a changed backend, and leave the old state where it is")
	flags.BoolVar(&options.MigrateState, "migrate-state", false, "copy the state to a changed backend")
	flags.BoolVar(&options.ForceCopy, "force-copy", false, "as -migrate-state, and also over a state that is there")
	flags.StringArrayVar(&options.PluginDirs, "plugin-dir", nil, "take providers only from `DIR`")
	flags.StringVar(&options.LockFile, "lockfile", "", "with the `MODE` readonly, never change .terraform.lock.hcl")
	flags.BoolVar(&lock, "lock", true, "lock the state while it is copied")
	flags.DurationVar(&lockTimeout, "lock-timeout", 0, "wait for a lock for this long, such as 5m")
	return cmd
}

func (a *app) initialise(ctx context.Context, options engine.InitOptions) error {
	isNew := a.terranix == "" && !hasProject(a.dir)
	if isNew {
		if err := os.WriteFile(filepath.Join(a.dir, project.MainFile), starterProject, 0o644); err != nil {
			return err
		}
		a.view.Printf("Wrote infra.nix, a starter that needs no provider and no account.\n")
	}
	if changed, err := workspace.Ignore(ctx, a.dir); err != nil {
		return err
	} else if changed {
		a.view.Printf("Added generated files, states and plans to .gitignore.\n")
	}
	p, err := a.open(ctx, withoutVariables, func(o *folder.Options) { o.LockTimeout, o.NoBackend = options.LockTimeout, options.NoBackend })
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.Init(ctx, options); err != nil {
		return err
	}
	a.view.Printf("The project is ready.\n")
	if isNew && os.Getenv("TF_IN_AUTOMATION") == "" {
		a.view.Printf("Next: firn apply\n")
	}
	return nil
}

func hasProject(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		_, _, isEngines := tffiles.SplitName(entry.Name())
		return isEngines || slices.Contains([]string{project.MainFile, nclfile.Main, project.TerranixSetting}, entry.Name())
	})
}
