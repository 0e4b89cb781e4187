package view

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"firn/internal/engine"
	"firn/internal/run"
)

// A comment on GitHub holds 65,536 characters. These shares, in bytes, keep a plan of any size within that.
const listBudget, forecastBudget, diffBudget = 6_000, 12_000, 27_000

// Markdown writes a plan as a comment for a pull request. Text from the project appears only inside
// code, where it cannot be markup, a link or a mention.
func (v *View) Markdown(round *run.Round, environment, diff string) {
	v.Printf("### Plan for %s\n\n", code(environment))
	if len(round.AllowDestroy) > 0 {
		v.Printf("**%s** (%s):\n", mayDestroyHeading, code("-allow-destroy="+strings.Join(round.AllowDestroy, ", ")))
		items := []string{noneToDestroy}
		if len(round.MayDestroy) > 0 {
			items = codes(displayed(round, round.MayDestroy))
		}
		v.markdownList(items)
		v.Printf("\n")
	}
	switch {
	case !round.Complete():
		v.Printf("**%s** More follows in a later round.\n", counts(round.Result))
	case round.Result.HasChanges:
		v.Printf("**%s**\n", counts(round.Result))
	default:
		v.Printf("**No changes.** The infrastructure matches the configuration.\n")
	}
	v.markdownList(changeItems(round))
	diffShare := diffBudget - min(len(nixosText(round)), nixosBudget)
	if warnings := v.warningItems(round); len(warnings) > 0 {
		v.Printf("\n#### Warnings\n")
		v.markdownList(warnings)
		diffShare -= listBudget
	}
	v.nixosMarkdown(round)
	if !round.Complete() {
		v.Printf("\n#### %s\n\n%s\n", waitingHeading, waitingReason)
		var waits, held []string
		var foreseen strings.Builder
		for _, d := range round.Deferred {
			shown := d.ForPeople()
			waits = append(waits, fmt.Sprintf("%s (%s) waits for %s", code(shown.Address), code(v.Place(d.Position)), code(strings.Join(shown.WaitsFor, ", "))))
			held = append(held, codes(shown.Held)...)
			foreseen.WriteString(forecastText(d, ""))
		}
		if v.markdownList(waits); foreseen.Len() > 0 {
			v.Printf("\n%s\n", fenced(strings.TrimSuffix(foreseen.String(), "\n"), forecastBudget))
		}
		if len(held) > 0 {
			v.Printf("\n%s\n", heldWarning)
			v.markdownList(held)
		}
	}
	if diff = printable(tidyDiff(diff, round.Complete())); diff != "" {
		v.Printf("\n<details><summary>Details</summary>\n\n%s\n\n</details>\n", fenced(diff, diffShare))
	}
}

func (v *View) warningItems(round *run.Round) (items []string) {
	for _, warning := range round.AllWarnings() {
		item := code(warning.Summary)
		if !warning.Range.IsZero() {
			item += " (" + code(v.Place(warning.Range)) + ")"
		}
		items = append(items, item)
	}
	return items
}

// fenced is a diff as a block of code, cut to a budget.
func fenced(diff string, budget int) string {
	if len(diff) > budget {
		diff = diff[:strings.LastIndexByte(diff[:budget], '\n')+1] + "… cut here; `firn show` prints all of it"
	}
	fence := longerRun(diff, 3)
	return fence + "diff\n" + changeMark.ReplaceAllString(diff, "$2$1 ") + "\n" + fence
}

func displayed(round *run.Round, addresses []string) (written []string) {
	for _, address := range addresses {
		written = append(written, round.Display(address))
	}
	return written
}

func codes(texts []string) (spans []string) {
	for _, text := range texts {
		spans = append(spans, code(text))
	}
	return spans
}

// changeMark finds the sign that must start its line for the diff to be coloured.
var changeMark = regexp.MustCompile(`(?m)^( +)([-+~]) `)

// changeItems lists the changes, with those that destroy first, so that a cut never hides them.
func changeItems(round *run.Round) []string {
	var destructive, others []string
	for _, c := range round.Result.Changes {
		if c.Action == "delete" || c.Action == "replace" {
			destructive = append(destructive, fmt.Sprintf("**%s** %s%s", c.Action, code(round.Display(c.Address)), changeNote(round, c)))
		} else {
			others = append(others, fmt.Sprintf("%s %s%s", c.Action, code(round.Display(c.Address)), changeNote(round, c)))
		}
	}
	for _, name := range round.Result.OutputChanges {
		others = append(others, "output "+code(name))
	}
	return append(destructive, others...)
}

func changeNote(round *run.Round, c engine.Change) string {
	switch {
	case slices.Contains(round.GoFirst, c.Address):
		return ": destroyed now, created again next round if still declared"
	case c.PreviousAddress != "":
		return ", moved from " + code(round.Display(c.PreviousAddress))
	}
	return ""
}

func (v *View) markdownList(items []string) {
	if len(items) > 0 {
		v.Printf("\n")
	}
	size := 0
	for i, item := range items {
		if size += len("- \n") + len(item); size > listBudget {
			v.Printf("- and %d more\n", len(items)-i)
			return
		}
		v.Printf("- %s\n", item)
	}
}

// code is text as a code span.
func code(text string) string {
	text = strings.ReplaceAll(printable(text), "\n", " ")
	ticks := longerRun(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

var backticks = regexp.MustCompile("`+")

// longerRun is a run of at least n backticks that text does not hold, so that text cannot close it.
func longerRun(text string, n int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}
