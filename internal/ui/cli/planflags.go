package cli

import (
	"slices"
	"strings"
	"time"

	"firn/internal/diag"
	"firn/internal/rounds/forecast"
	"firn/internal/run"
	"firn/internal/run/folder"

	"github.com/spf13/cobra"
)

// planFlags are the flags that plan, apply and destroy share.
type planFlags struct {
	request       run.Request
	lock, refresh bool
	lockTimeout   time.Duration
	json          bool
	showSensitive bool
}

// shapingFlags decide what a plan holds, so a saved plan cannot take them.
var shapingFlags = []string{"destroy", "refresh-only", "refresh", "target", "exclude", "replace", "allow-destroy"}

func (f *planFlags) bind(cmd *cobra.Command, a *app) {
	flags, r := cmd.Flags(), &f.request
	if cmd.Name() == "destroy" {
		r.Destroy = true
	} else {
		flags.BoolVar(&r.Destroy, "destroy", false, "destroy every object")
		flags.BoolVar(&r.RefreshOnly, "refresh-only", false, "only bring the state up to date with the real objects")
		flags.StringArrayVar(&r.Replace, "replace", nil, "replace the object at `ADDRESS`")
		flags.StringArrayVar((*[]string)(&r.AllowDestroy), "allow-destroy", nil, "let the forecast cover deleting or replacing the objects that match `PATTERN`")
	}
	flags.StringArrayVar(&r.Targets, "target", nil, "act only on `ADDRESS` and on what it needs")
	flags.StringArrayVar(&r.Excludes, "exclude", nil, "leave out `ADDRESS` and what depends on it")
	flags.BoolVar(&f.refresh, "refresh", true, "read the real objects first")
	flags.IntVar(&r.Common.Parallelism, "parallelism", 10, "run at most `N` operations at once")
	flags.BoolVar(&f.lock, "lock", true, "lock the state")
	flags.DurationVar(&f.lockTimeout, "lock-timeout", 0, "wait for a lock for this long, such as 5m")
	flags.StringArrayVar(&r.PolicyCommands, "policy-command", nil, "give each round's plan as JSON to `PROGRAM`, which stops the run by failing")
	flags.BoolVar(&f.json, "json", false, "write JSON for programs")
	flags.BoolVar(&f.showSensitive, "show-sensitive", false, "show secrets in the plan")
	flags.BoolVar(&a.compactWarnings, "compact-warnings", false, "show each warning as one line")
}

// finish checks the flags against each other, and completes the request.
func (f *planFlags) finish() error {
	r := &f.request
	r.NoRefresh, r.Common.NoLock = !f.refresh, !f.lock
	if f.lockTimeout > 0 {
		r.Common.LockTimeout = f.lockTimeout.String()
	}
	for _, conflict := range []struct {
		both bool
		text string
	}{
		{len(r.Targets) > 0 && len(r.Excludes) > 0, "-target and -exclude"},
		{r.Destroy && r.RefreshOnly, "-destroy and -refresh-only"},
		{r.Destroy && len(r.Replace) > 0, "-destroy and -replace"},
		{r.RefreshOnly && len(r.Replace) > 0, "-refresh-only and -replace"},
		{r.RefreshOnly && r.NoRefresh, "-refresh-only and -refresh=false"},
	} {
		if conflict.both {
			return diag.Errorf(diag.Range{}, "%s cannot be used together", conflict.text).WithFix("Leave one of them out.")
		}
	}
	if i := slices.IndexFunc(r.AllowDestroy, forecast.IsMalformed); i >= 0 {
		return diag.Errorf(diag.Range{}, "-allow-destroy needs a pattern that an address can match, not %q", r.AllowDestroy[i]).
			WithFix(`Give one address in which * stands for any text, in single quotes for the shell: 'aws_instance.web["old-*"]'.`)
	}
	if slices.ContainsFunc(r.PolicyCommands, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return diag.Errorf(diag.Range{}, "-policy-command is empty").WithFix("Name a program, or leave the flag out.")
	}
	if r.Common.Parallelism < 1 {
		return diag.Errorf(diag.Range{}, "-parallelism must be 1 or more")
	}
	return nil
}

func (f *planFlags) waitForLock(o *folder.Options) { o.LockTimeout = f.request.Common.LockTimeout }
