package cli

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/workspace"
	"firn/internal/run/folder"
	"firn/internal/source/nclfile"
	"firn/internal/source/project"
	"firn/internal/source/tffiles"
	"firn/templates"

	"github.com/spf13/cobra"
)

func init() { register(groupMain, newInitCommand) }

func newInitCommand(a *app) *cobra.Command {
	var (
		options       engine.InitOptions
		backend, lock bool
		lockTimeout   time.Duration
		template      string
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
			return a.initialise(cmd.Context(), template, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&template, "template", "", "start from the template `NAME`: "+strings.Join(templates.Names(), ", "))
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

// writeStarter gives nil if the folder has a project already.
func (a *app) writeStarter(template string) (*templates.Starter, error) {
	starter, err := templates.Find(cmp.Or(template, templates.Default))
	if err != nil {
		return nil, err
	}
	if a.terranix != "" || hasProject(a.dir) {
		if template == "" {
			return nil, nil
		}
		return nil, diag.Errorf(diag.Range{}, "this folder has a project already").WithFix("Leave out -template, or start in an empty folder.")
	}
	written, err := starter.Write(a.dir)
	if err != nil {
		return nil, err
	}
	a.view.Printf("Wrote %s, %s.\n", strings.Join(written, ", "), starter.About)
	return &starter, nil
}

func (a *app) initialise(ctx context.Context, template string, options engine.InitOptions) error {
	starter, err := a.writeStarter(template)
	if err != nil {
		return err
	}
	if changed, err := workspace.Ignore(ctx, a.dir); err != nil {
		return err
	} else if changed {
		a.view.Printf("Added generated files, states and plans to .gitignore.\n")
	}
	if starter != nil && starter.NeedsFlake {
		a.view.Printf("Next, with the address of firn's flake as URL: nix flake lock --override-flake firn URL\nIn a git repository, add the files first.\n")
		return nil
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
	if starter != nil && os.Getenv("TF_IN_AUTOMATION") == "" {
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
