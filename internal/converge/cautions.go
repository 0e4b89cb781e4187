package converge

import (
	"fmt"
	"slices"
	"strings"

	"firn/internal/diag"
)

// cautions says what a plan with held objects cannot promise.
func cautions(a *attempt) diag.List {
	if a.state == nil {
		return nil
	}
	plan := effectsOf(a.result)
	var guessed effects
	if a.guess != nil {
		guessed = effectsOf(a.guess.result)
	}
	var unchecked, notKept []string
	for _, object := range a.state.Objects {
		if object.Data || !a.isHeld(object.Address) {
			continue
		}
		goes := slices.Contains(a.GoFirst, object.Address)
		if goes && object.CreateBeforeDestroy {
			notKept = append(notKept, object.Address)
		}
		survives := a.guess != nil && !a.guess.result.Failed && a.guess.holding[object.Address] == nil && !wouldReplace(a.guess.result, guessed, object.Address)
		if !goes && !survives && slices.ContainsFunc(object.Dependencies, func(dependency string) bool { return plan.replaced[dependency] }) {
			unchecked = append(unchecked, object.Address)
		}
	}
	var warnings diag.List
	if len(notKept) > 0 {
		warnings = append(warnings, diag.Warnf(a.holding[notKept[0]].Range, "create_before_destroy cannot be kept for %s", summarize(notKept)).
			WithDetail("The replacement can only be declared in the next round, after the old object's upstream is gone.").
			WithFix("To avoid the gap, add the new upstream beside the old one first, and remove the old one afterwards."))
	}
	if len(unchecked) > 0 {
		at := diag.Range{}
		if w := a.holding[unchecked[0]]; w != nil {
			at = w.Range
		}
		warnings = append(warnings, diag.Warnf(at, "this plan replaces an object that held objects depend on: %s", summarize(unchecked)).
			WithDetail("They are not destroyed first, so their prevent_destroy and destroy provisioners are unchecked."))
	}
	return warnings
}

func summarize(addresses []string) string {
	const most = 5
	if len(addresses) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(addresses[:most], ", "), len(addresses)-most)
	}
	return strings.Join(addresses, ", ")
}
