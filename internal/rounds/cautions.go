package rounds

import (
	"fmt"
	"slices"
	"strings"

	"firn/internal/diag"
)

// Cautions says what a plan with held objects cannot promise.
func (a *Attempt) Cautions() diag.List {
	if a.State == nil {
		return nil
	}
	plan := effectsOf(a.Result)
	var guessed effects
	if a.Guess != nil {
		guessed = effectsOf(a.Guess.Result)
	}
	var unchecked, notKept []string
	for _, object := range a.objects() {
		if object.Data || !a.IsHeld(object.Address) {
			continue
		}
		goes := slices.Contains(a.GoFirst, object.Address)
		if goes && object.CreateBeforeDestroy {
			notKept = append(notKept, object.Address)
		}
		survives := a.Guess != nil && !a.Guess.Result.Failed && a.Guess.held[object.Address] == nil && !wouldReplace(a.Guess.Result, guessed, object.Address)
		if !goes && !survives && slices.ContainsFunc(object.Dependencies, func(dependency string) bool { return plan.replaced[dependency] }) {
			unchecked = append(unchecked, object.Address)
		}
	}
	var warnings diag.List
	if len(notKept) > 0 {
		warnings = append(warnings, diag.Warnf(a.placeOfHolder(notKept[0]), "create_before_destroy cannot be kept for %s", summarize(notKept)).
			WithDetail("The replacement can only be declared in the next round, after the old object's upstream is gone.").
			WithFix("To avoid the gap, add the new upstream beside the old one first, and remove the old one afterwards."))
	}
	if len(unchecked) > 0 {
		warnings = append(warnings, diag.Warnf(a.placeOfHolder(unchecked[0]), "this plan replaces an object that held objects depend on: %s", summarize(unchecked)).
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
