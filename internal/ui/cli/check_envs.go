package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/source/envs"
)

// checkEveryEnvironment gives each finding once, with the environments that have it.
func (a *app) checkEveryEnvironment(ctx context.Context, selected string, static bool) (diag.List, error) {
	if selected != "" {
		return nil, diag.Errorf(diag.Range{}, "-all-envs and -env contradict each other").WithFix("Leave out one of them.")
	}
	all, err := envs.List(a.dir)
	if err != nil {
		return nil, err
	}
	if len(all) == 1 {
		return a.check(ctx, envs.Default, static)
	}
	// A project with environments need not make sense without the files of one.
	all = slices.DeleteFunc(all, func(env *envs.Env) bool { return len(env.Files()) == 0 })

	var findings diag.List
	foundIn := map[string][]string{}
	identity := func(d *diag.Diagnostic) string { return fmt.Sprint(*d) }
	for _, env := range all {
		a.view.Notify("Checking the environment " + env.Name + ".")
		found, err := a.check(ctx, env.Name, static)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, d := range append(found, diag.From(err)...).Unique() {
			if foundIn[identity(d)] == nil {
				findings = append(findings, d)
			}
			foundIn[identity(d)] = append(foundIn[identity(d)], env.Name)
		}
	}
	for _, d := range findings {
		d.Detail = strings.TrimSpace(d.Detail + "\nEnvironment: " + strings.Join(foundIn[identity(d)], ", "))
	}
	return findings, nil
}
