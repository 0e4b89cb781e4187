package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/run/folder"
	"firn/internal/source/nickel/contracts"
	"firn/internal/ui/schemadoc"

	"github.com/spf13/cobra"
)

func init() { register(groupInspect, newSchemaCommand) }

func newSchemaCommand(a *app) *cobra.Command {
	var nickelDir string
	cmd := &cobra.Command{
		Use:   "schema [TYPE[.PATH] | WORD...]",
		Short: "Show what a type takes, or search the types",
		Long: "Show a type's documentation and a Nix skeleton, or list the types whose names hold every WORD.\n" +
			"It knows the project's providers and the engine's own blocks.",
		Example: "  firn schema aws_instance\n  firn schema data.aws_ami.filter\n  firn schema backend.s3\n" +
			"  firn schema s3 policy\n  firn schema -nickel contracts",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("nickel") && (len(args) > 0 || nickelDir == "") {
				return diag.Errorf(diag.Range{}, "-nickel takes one folder, and writes every type").WithFix("Run `firn schema -nickel DIR`.")
			}
			set, err := a.schemas(cmd.Context())
			switch {
			case err != nil:
				return err
			case nickelDir != "":
				return a.writeNickel(set, nickelDir)
			case len(args) == 0:
				a.view.Printf("%s", schemadoc.Overview(set))
				return nil
			}
			return a.showTopic(set, args)
		},
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			var names []string
			dir, _ := os.Getwd()
			for _, name := range schemadoc.Index(a.cachedSchemas(cmd.Context(), dir)) {
				if name = strings.TrimPrefix(name, "resource."); strings.HasPrefix(name, typed) {
					names = append(names, name)
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	cmd.Flags().StringVar(&nickelDir, "nickel", "", "write a Nickel contract for each type into `DIR`")
	_ = cmd.MarkFlagDirname("nickel")
	return cmd
}

// schemas gives the project's schemas, which are the same in every environment.
func (a *app) schemas(ctx context.Context) (*schema.Set, error) {
	p, err := a.open(ctx, stateless, anyEnvironment, func(o *folder.Options) { o.LockTimeout = "1s" })
	if err != nil {
		// The project may be locked by a long apply, which is no reason to withhold its documentation.
		if set := a.cachedSchemas(ctx, a.dir); slices.ContainsFunc(set.Sources(), schema.NeedsInstalling) {
			return set, nil
		}
		return nil, err
	}
	defer p.Close()
	return p.Schemas(ctx)
}

// cachedSchemas gives what the cache has of a project's schemas. Whatever stands in the way of that
// shows when the project is evaluated.
func (a *app) cachedSchemas(ctx context.Context, dir string) *schema.Set {
	inspection, err := a.inspect(ctx, dir)
	if err != nil {
		return &schema.Set{}
	}
	return inspection.Schemas()
}

// anyEnvironment lets a command that changes nothing do without -env.
func anyEnvironment(o *folder.Options) {
	if o.Env == "" && os.Getenv("FIRN_ENV") == "" {
		o.Env = "default"
	}
}

func (a *app) showTopic(set *schema.Set, words []string) error {
	if len(words) == 1 {
		topic, err := schemadoc.Find(set, words[0])
		if err != nil {
			return err
		}
		if topic != nil {
			a.view.Printf("%s", topic.Page())
			return nil
		}
	}
	names, err := schemadoc.Search(set, words)
	for _, name := range names {
		a.view.Printf("%s\n", name)
	}
	return err
}

func (a *app) writeNickel(set *schema.Set, dir string) error {
	files, err := contracts.Folder(set)
	if err == nil {
		err = contracts.Write(dir, files)
	}
	if err == nil {
		a.view.Printf("Wrote %d files to %s. Its schema.ncl has the top contract.\n", len(files), dir)
	}
	return err
}
