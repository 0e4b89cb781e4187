package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"firn/internal/engine"
	"firn/internal/run/conversion"
	"firn/internal/run/folder"
	"firn/internal/source/hclfile"
	"firn/internal/source/project"

	"github.com/spf13/cobra"
)

func init() { register(groupMain, newConvertCommand) }

func newConvertCommand(a *app) *cobra.Command {
	var options conversion.Options
	cmd := &cobra.Command{
		Use:   "convert",
		Short: "Turn the project's *.tf files into Nix",
		Long: "Turn the project's *.tf files into Nix with the same addresses and values, and rename them to *.tf.orig.\n" +
			"It checks the result first, overwrites nothing, and needs no credentials and no state.",
		Example: "  firn convert\n  firn convert -env=prod -keep=legacy.tf",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.open(cmd.Context(), stateless)
			if err != nil {
				return err
			}
			defer p.Close()
			c, err := conversion.Prepare(cmd.Context(), p, options)
			if err != nil {
				return err
			} else if err := c.Commit(); err != nil {
				return err
			}
			a.showConversion(c)
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&options.Keep, "keep", nil, "leave `FILE` as it is")
	cmd.Flags().StringVar(&options.RenameInfra, "rename-infra", "", "rename an existing infra.nix to `FILE`, which the new one imports")
	return cmd
}

// generateConfig is plan -generate-config-out. The plan that follows includes the new file.
func (a *app) generateConfig(ctx context.Context, p *folder.Folder, name string, common engine.Common) error {
	path := hclfile.In(p.Dir, name)
	n, err := conversion.Generate(ctx, p, path, common)
	if err != nil {
		return err
	} else if n == 0 {
		a.view.Notify(fmt.Sprintf("No import block lacks its resource, so %s was not written.", name))
		return nil
	}
	advice := "Review it, and add it to the imports of " + project.MainFile + "."
	if main := filepath.Join(p.Dir, project.MainFile); path == main {
		advice = "Review it."
	} else if _, err := os.Lstat(main); err != nil {
		advice = "Review it, and rename it to " + project.MainFile + ", or import it in one."
	}
	p.Include(path)
	a.view.Notify(fmt.Sprintf("Wrote %s, which this plan includes. %s", name, advice))
	return nil
}

func (a *app) showConversion(c *conversion.Conversion) {
	if c.Renamed != nil {
		a.view.Printf("Renamed %s to %s, which the new one imports.\n", c.Renamed.From, c.Renamed.Name)
	}
	for _, file := range c.Written {
		if file.From == "" {
			a.view.Printf("Wrote %s.\n", file.Name)
		} else {
			a.view.Printf("Wrote %s, and renamed %s to %[2]s.orig.\n", file.Name, file.From)
		}
	}
	if len(c.Expressions) > 0 {
		a.view.Printf("\n%d of %d arguments have a tf.expr:\n", c.Left, c.Arguments)
	}
	for _, left := range c.Expressions {
		a.view.Printf("  %s: %s\n", conversion.Place(left.Range), left.Reason)
	}
	if len(c.KeptBlocks) > 0 {
		a.view.Printf("\nThese blocks stay as they were, in %s:\n", c.KeptFile)
	}
	for _, kept := range c.KeptBlocks {
		a.view.Printf("  %s: %s\n", conversion.Place(kept.Range), kept.Reason)
	}
	a.view.Printf("\nThe values that are known without the engine are the same as before: %d were compared.\n"+
		"Run `firn plan` in each environment. It should show no new change.\n", c.Compared)
}
