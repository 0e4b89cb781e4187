package view

import (
	"fmt"
	"strings"

	"firn/internal/engine"
	"firn/internal/rounds"
	"firn/internal/run"

	"github.com/charmbracelet/x/ansi"
)

// Plan writes a round: the engine's diff, which is "" if nothing changes, and then what waits.
func (v *View) Plan(round *run.Round, diff string) {
	ink := v.outInk
	if round.Number > 1 && (round.Result.HasChanges || !round.Complete()) {
		v.Printf("\n%s\n", ink.bold(fmt.Sprintf("Round %d", round.Number)))
	}
	v.mayDestroy(round)
	diff = tidyDiff(diff, round.Complete())
	switch {
	case diff != "":
		v.Printf("\n%s\n", diff)
	case round.Complete() && round.Number <= 1:
		v.Printf("%s The infrastructure matches the configuration.\n", ink.colored(ansi.Green, "No changes."))
	}
	if !round.Complete() && !engine.HasPlanSummary(ansi.Strip(diff)) {
		v.Printf("\n%s %s\n", ink.bold("Plan:"), counts(round.Result))
	}
	if len(round.GoFirst) > 0 {
		v.Printf("\n%s\n", ink.colored(ansi.Red, "Destroyed now, created again next round if still declared:"))
		for _, address := range round.GoFirst {
			v.Printf("  %s\n", printable(round.Display(address)))
		}
	}
	v.nixos(round)
	v.Waiting(round.Deferred)
}

// tidyDiff drops what the engine says that is untrue while something waits.
func tidyDiff(diff string, complete bool) string {
	diff = strings.Trim(diff, "\n")
	if !complete && engine.SaysNoChanges(ansi.Strip(diff)) {
		return ""
	}
	return diff
}

func counts(r *engine.Result) string {
	text := fmt.Sprintf("%d to add, %d to change, %d to destroy", r.Added, r.Changed, r.Destroyed)
	if r.Imported > 0 {
		text = fmt.Sprintf("%d to import, %s", r.Imported, text)
	}
	if r.Forgotten > 0 {
		text += fmt.Sprintf(", %d to forget", r.Forgotten)
	}
	return text + "."
}

const (
	waitingHeading = "Later rounds"
	waitingReason  = "These wait for values that are known after apply."
	heldWarning    = "Held objects stay as they are for now. A later round may change or delete them, and shows that first."
)

// Waiting writes one entry for each definition that waits.
func (v *View) Waiting(deferred []rounds.Deferred) {
	if len(deferred) == 0 {
		return
	}
	ink, anyHeld := v.outInk, false
	v.Printf("\n%s %s\n", ink.colored(ansi.Cyan, waitingHeading+":"), waitingReason)
	for _, d := range deferred {
		shown := d.ForPeople()
		v.Printf("\n  %s %s", ink.colored(ansi.Cyan, "?"), ink.bold(printable(shown.Address)))
		if !d.Position.IsZero() {
			v.Printf(" %s", ink.faint("("+v.Place(d.Position)+")"))
		}
		v.Printf("\n%s%s%s", labelled("waits for", shown.WaitsFor), forecastText(d, "      "), labelled("holds", shown.Held))
		anyHeld = anyHeld || len(d.Held) > 0
	}
	if anyHeld {
		v.Printf("\n%s\n", heldWarning)
	}
}

func labelled(label string, items []string) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintf(&text, "      %-9s %s\n", label, printable(item))
		label = ""
	}
	return text.String()
}

// Totals adds up the rounds of an apply.
type Totals struct {
	engine.Result
	Rounds int // those that changed something
}

// Add counts one more round, and takes its outputs.
func (t *Totals) Add(round *run.Round, r *engine.Result) {
	t.Added += r.Added
	t.Changed += r.Changed
	t.Destroyed += r.Destroyed
	t.Imported += r.Imported
	t.Forgotten += round.Result.Forgotten // only the plan of every engine lists them
	t.Outputs = r.Outputs
	if round.Result.HasChanges {
		t.Rounds++
	}
}

func (t *Totals) String() string {
	text := fmt.Sprintf("%d added, %d changed, %d destroyed", t.Added, t.Changed, t.Destroyed)
	if t.Imported > 0 {
		text = fmt.Sprintf("%d imported, %s", t.Imported, text)
	}
	if t.Forgotten > 0 {
		text += fmt.Sprintf(", %d forgotten", t.Forgotten)
	}
	if t.Rounds > 1 {
		text += fmt.Sprintf(", in %d rounds", t.Rounds)
	}
	return text
}

// Applied ends an apply or a destroy that did all that it was approved to do.
func (v *View) Applied(totals *Totals, destroy bool, waiting []rounds.Deferred) error {
	switch {
	case len(waiting) > 0:
		v.Printf("\n%s Resources: %s.\n", v.outInk.colored(ansi.Yellow, "The plan is applied, but more is left to do."), totals)
		v.Waiting(waiting)
		v.Printf("\nPlan and apply again. With -approve-forecast, a saved plan goes on by itself through the rounds that it showed.\n")
		return nil
	case destroy:
		v.Printf("\n%s Resources: %d destroyed.\n", v.outInk.colored(ansi.Green, "Destroy complete!"), totals.Destroyed)
		return nil
	}
	v.Printf("\n%s Resources: %s.\n", v.outInk.colored(ansi.Green, "Apply complete!"), totals)
	if len(totals.Outputs) > 0 {
		v.Printf("\n%s\n\n", v.outInk.colored(ansi.Green, "Outputs:"))
	}
	return v.Outputs(totals.Outputs, false)
}
