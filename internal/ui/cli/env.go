package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"firn/internal/run/folder"
	"firn/internal/source/envs"
	"firn/internal/ui/inspect"

	"github.com/spf13/cobra"
)

func init() { register(groupInspect, newEnvCommand) }

func newEnvCommand(a *app) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the environments and their files", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.listEnvironments() },
	}
	var detailed bool
	diff := &cobra.Command{
		Use: "diff A B", Short: "Show how the configurations of two environments differ", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, names []string) error {
			left, err := a.describeEnvironment(cmd.Context(), names[0])
			if err != nil {
				return err
			}
			right, err := a.describeEnvironment(cmd.Context(), names[1])
			if err != nil {
				return err
			}
			lines := differences(left, right)
			if len(lines) == 0 {
				a.view.Printf("No differences.\n")
				return nil
			}
			a.view.Printf("--- %s\n+++ %s\n%s\n", names[0], names[1], strings.Join(lines, "\n"))
			if detailed {
				return exitCode(2)
			}
			return nil
		},
	}
	diff.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if they differ")
	cmd := &cobra.Command{Use: "env", Short: "List and compare environments", Args: cobra.NoArgs, RunE: list.RunE}
	cmd.AddCommand(list, diff)
	return cmd
}

func (a *app) listEnvironments() error {
	all, err := envs.List(a.dir)
	if err != nil {
		return err
	}
	selected, width := cmp.Or(a.env, os.Getenv("FIRN_ENV")), 0
	for _, env := range all {
		width = max(width, len(env.Name))
	}
	for _, env := range all {
		mark := " "
		if env.Name == selected || selected == "" && len(all) == 1 {
			mark = "*"
		}
		line := fmt.Sprintf("%s %-*s ", mark, width, env.Name)
		for _, file := range env.Files() {
			line += " " + a.view.Path(file)
		}
		a.view.Printf("%s\n", strings.TrimRight(line, " "))
	}
	return nil
}

func (a *app) describeEnvironment(ctx context.Context, env string) (inspect.Description, error) {
	o := a.options(ctx)
	o.Env, o.NoBackend, o.VariablesOptional, o.Decrypt = env, true, true, true
	p, err := folder.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	description, err := inspect.Describe(ctx, p)
	return description, errors.Join(err, p.Close())
}

// differences gives, for each block that differs, an empty line and then its settings that do.
func differences(left, right inspect.Description) (lines []string) {
	for _, block := range namesIn(left, right) {
		var changed []string
		add := func(sign string, side inspect.Description, path string) {
			if s, ok := side[block][path]; ok {
				changed = append(changed, sign+block+path+" = "+strings.ReplaceAll(s.Text, "\n", "\n"+sign))
			}
		}
		if left[block] == nil && len(right[block]) == 0 {
			changed = append(changed, "+ "+block)
		} else if right[block] == nil && len(left[block]) == 0 {
			changed = append(changed, "- "+block)
		}
		for _, path := range namesIn(left[block], right[block]) {
			if !left[block][path].Same(right[block][path]) {
				add("- ", left, path)
				add("+ ", right, path)
			}
		}
		if len(changed) > 0 {
			lines = append(append(lines, ""), changed...)
		}
	}
	return lines
}

func namesIn[V any](a, b map[string]V) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
