package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/run"
	"firn/internal/run/folder"
	"firn/internal/ui/view"
)

// humanUI shows rounds to a person, and asks for their approval.
type humanUI struct {
	app         *app
	project     *folder.Folder
	flags       *planFlags
	autoApprove bool
	progress    *view.Progress
	totals      view.Totals
	applying    bool // the engine has begun to change something
}

func (a *app) newHumanUI(p *folder.Folder, flags *planFlags) *humanUI {
	if _, err := os.Stat(filepath.Join(a.dir, "errored.tfstate")); err == nil {
		a.warn(diag.Warnf(diag.Range{File: "errored.tfstate"}, "an earlier apply could not save its state").
			WithDetail("Until that state is in the backend, a plan can create objects that exist already.").
			WithFix("Restore it as that apply said, usually with `firn state push errored.tfstate`, and then delete the file."))
	}
	return &humanUI{app: a, project: p, flags: flags, progress: a.view.Progress()}
}

func (u *humanUI) Event(e engine.Event) {
	u.applying = u.applying || e.Kind == engine.Started && e.Action != "read"
	u.progress.Event(e)
}

func (u *humanUI) Warn(d *diag.Diagnostic) { u.app.warn(d) }

func (u *humanUI) Planned(ctx context.Context, round *run.Round) error {
	u.progress.Clear()
	diff, err := roundText(ctx, u.project, round, u.app.view.Color(), u.flags.showSensitive)
	if err != nil {
		return err
	}
	u.app.view.Plan(round, diff)
	for _, d := range round.Warnings {
		u.Warn(d)
	}
	return nil
}

func (u *humanUI) Compared(round *run.Round) { u.app.view.Compared(round) }

func (u *humanUI) Approve(ctx context.Context, round *run.Round) (run.Answer, error) {
	if u.autoApprove {
		if !u.flags.json {
			u.app.view.Printf("\n")
		}
		return run.ThisRound, nil
	}
	answer, err := "", io.EOF
	if u.app.input && !u.flags.json {
		answer, err = u.app.ask(ctx, u.question(round), false)
	}
	switch answer = strings.TrimSpace(answer); {
	case errors.Is(err, io.EOF) && len(round.Outside) > 0:
		return run.Unanswered, nil
	case errors.Is(err, io.EOF):
		return run.Declined, diag.Errorf(diag.Range{}, "this plan needs approval, and nobody can be asked").
			WithDetail("%s", u.whatWasDone()).WithFix("Pass -auto-approve, or save a plan with `firn plan -out` and apply that.")
	case answer == "yes":
		return run.ThisRound, err
	case answer == "all" && !u.flags.request.Destroy && !u.flags.request.RefreshOnly:
		return run.AllCovered, err
	}
	return run.Declined, err
}

func (u *humanUI) question(round *run.Round) string {
	question, answers := "Apply these changes to the environment %q?", "Only 'yes' approves"
	switch request := u.flags.request; {
	case request.Destroy:
		question = "Destroy these objects in the environment %q? This cannot be undone."
	case request.RefreshOnly:
		question = "Record these changes in the state of the environment %q?"
	case !round.Complete():
		answers = "With 'yes', you will be asked again for the next round.\n  With 'all', only for a round that does more than is shown above.\n  Only 'yes' or 'all' approves"
	}
	return fmt.Sprintf("\n"+question+"\n  %s: ", u.project.Env.Name, answers)
}

func (u *humanUI) Applied(round *run.Round, result *engine.Result) {
	u.progress.Clear()
	u.totals.Add(round, result)
}

func (u *humanUI) whatWasDone() string {
	if u.totals.Rounds == 0 {
		return "Nothing was changed."
	}
	return fmt.Sprintf("What earlier rounds did stays: %s.", &u.totals)
}

// silentUI writes nothing on standard output.
type silentUI struct{ *humanUI }

func (silentUI) Planned(context.Context, *run.Round) error { return nil }

func (u silentUI) Event(e engine.Event) {
	if e.Kind == engine.Stopping || e.Kind == engine.Notice {
		u.humanUI.Event(e)
	}
}

// documentUI is `plan -json`: one document, and nothing else on standard output.
type documentUI struct{ silentUI }

func (u documentUI) Planned(ctx context.Context, round *run.Round) error {
	for _, d := range round.Warnings {
		u.Warn(d)
	}
	document, err := showDocument(ctx, u.project, round.PlanFile, u.flags.showSensitive)
	if err != nil {
		return err
	}
	return u.app.view.PlanJSON(round, document)
}

// streamUI is `apply -json`: one line for each thing that happens.
type streamUI struct {
	*humanUI
	stream view.Stream
}

func (u streamUI) Event(e engine.Event)    { u.stream.Event(e) }
func (u streamUI) Warn(d *diag.Diagnostic) { u.stream.Diagnostic(d) }

func (u streamUI) Compared(round *run.Round) { u.stream.Compared(round) }

func (u streamUI) Planned(_ context.Context, round *run.Round) error {
	u.stream.Plan(round)
	for _, d := range round.Warnings {
		u.Warn(d)
	}
	return nil
}
