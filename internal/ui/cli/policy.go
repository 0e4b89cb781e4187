package cli

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"time"

	"firn/internal/diag"
	"firn/internal/run"
	"firn/internal/ui/view"
)

// Vet gives each -policy-command the round as `plan -json` prints it.
func (u *humanUI) Vet(ctx context.Context, round *run.Round) error {
	commands := u.flags.request.PolicyCommands
	if len(commands) == 0 {
		return nil
	}
	u.progress.Clear()
	document, err := showDocument(ctx, u.project, round.PlanFile, u.flags.showSensitive)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := view.New(&text, u.app.view.Err, u.app.dir, true).PlanJSON(round, document); err != nil {
		return err
	}
	for _, command := range commands {
		process := exec.CommandContext(ctx, "/bin/sh", "-c", command)
		if _, err := exec.LookPath(command); err == nil { // the path of a program needs no quotes
			process = exec.CommandContext(ctx, command)
		}
		// Standard output is firn's own, which may be JSON.
		process.Stdin, process.Stdout, process.Stderr = bytes.NewReader(text.Bytes()), u.app.view.Err, u.app.view.Err
		process.Dir, process.WaitDelay = u.app.dir, 5*time.Second
		process.Env = append(os.Environ(), "FIRN_ENV="+u.project.Env.Name)
		if err := process.Run(); ctx.Err() != nil {
			return ctx.Err()
		} else if code := process.ProcessState.ExitCode(); code == 126 || code == 127 { // the shell's own
			return diag.Errorf(diag.Range{}, "the policy command cannot be run").
				WithDetail("`%s` ended with: %v. Round %d was not applied.", command, err, round.Number).WithFix("Install it, or correct its path.")
		} else if err != nil {
			return diag.Errorf(diag.Range{}, "the policy command refuses round %d", round.Number).
				WithDetail("`%s` ended with: %v. The round was not applied.", command, err)
		}
	}
	return nil
}
