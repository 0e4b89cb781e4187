package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"

	"firn/internal/diag"
	"firn/internal/nix/heap"
	"firn/internal/run/export"
	"firn/internal/source/hclfile"

	"github.com/spf13/cobra"
)

func init() { register(groupInspect, newExportCommand) }

func newExportCommand(a *app) *cobra.Command {
	var out, compare string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print engine JSON that runs without firn",
		Long: "Print what the project's Nix declares as JSON that the engine runs by itself, or list the places that need firn.\n" +
			"*.tf files are not included: keep them beside it. With -terranix, it is the JSON that terranix makes.",
		Example: "  firn export > ../plain/main.tf.json\n  firn export -env=prod -out=../plain",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			heap.Batch()
			if cmd.Flags().Changed("compare") {
				return a.compareExport(cmd.Context(), compare)
			}
			exported, err := export.Export(cmd.Context(), a.options(cmd.Context()))
			if err != nil {
				return err
			}
			var text bytes.Buffer
			if err := json.Indent(&text, bytes.TrimSpace(exported.Main), "", "  "); err != nil {
				return err
			}
			text.WriteByte('\n')
			if out != "" {
				files := map[string][]byte{"exported.tf.json": text.Bytes()}
				maps.Copy(files, exported.Overrides)
				return writeNewFiles(hclfile.In(a.dir, out), files)
			}
			if len(exported.Overrides) > 0 {
				return diag.Errorf(diag.Range{}, "this project's overrides need files of their own").WithFix("Pass -out=DIR.")
			}
			_, err = a.view.Out.Write(text.Bytes())
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the JSON, and the override files that it needs, into `DIR`")
	cmd.Flags().StringVar(&compare, "compare", "", "print only how the project differs from the JSON in `FILE`, and exit with 2 if it does")
	cmd.MarkFlagsMutuallyExclusive("out", "compare")
	return cmd
}

func (a *app) compareExport(ctx context.Context, file string) error {
	if file == "" {
		return diag.Errorf(diag.Range{}, "-compare names no file").WithFix("Write -compare=FILE, with the JSON to compare the project with.")
	}
	differences, err := export.Compare(ctx, a.options(ctx), hclfile.In(a.dir, file))
	if err != nil {
		return err
	} else if len(differences) == 0 {
		a.view.Printf("No differences.\n")
		return nil
	}
	a.view.Printf("--- %s\n+++ firn\n", file)
	for _, d := range differences {
		if d.Theirs != "" {
			a.view.Printf("- %s = %s\n", d.Path, d.Theirs)
		}
		if d.Ours != "" {
			a.view.Printf("+ %s = %s\n", d.Path, d.Ours)
		}
	}
	return exitPending
}

// writeNewFiles writes nothing if any of the files exists.
func writeNewFiles(dir string, files map[string][]byte) error {
	for name := range files {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return diag.Errorf(diag.Range{}, "%s exists already", filepath.Join(dir, name)).WithFix("Delete the earlier export, or name another folder.")
		}
	}
	err := os.MkdirAll(dir, 0o755)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o644))
	}
	return err
}
