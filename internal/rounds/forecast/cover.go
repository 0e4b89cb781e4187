package forecast

import (
	"fmt"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
)

// Approval is all that a plan has shown of its later rounds.
type Approval struct {
	Templates []Template
	// Held are the objects that were listed as held, and Remade those shown as destroyed now and made again.
	Held, Remade []string
	// Outputs are those that the plan itself showed as changing.
	Outputs []string
	Destroy Allowed
}

// Plan is a later round's plan.
type Plan struct {
	Changes []engine.Change
	Details []engine.Detail
	Outputs []string
	// Changed holds the sources that no longer have the hash of the forecast.
	Changed map[Source]bool
	Book    *addr.Book
}

// Outside is a change that an approval does not cover.
type Outside struct {
	Address string `json:"address"`
	Action  string `json:"action"`
	Reason  string `json:"reason"`
}

// Outside lists the changes of a plan that the approval does not cover.
func (a Approval) Outside(plan Plan) (outside []Outside) {
	c := checker{Approval: a, plan: plan, details: map[string]engine.Detail{}, held: map[string]bool{}, byName: map[string][]Template{}}
	for _, d := range plan.Details {
		if d.Action != "delete" { // a deposed object has the address of the current one
			c.details[d.Address] = d
		}
	}
	for _, address := range a.Held {
		c.held[address] = true
	}
	for _, t := range a.Templates {
		c.byName[indexOf(t)] = append(c.byName[indexOf(t)], t)
	}
	for _, change := range plan.Changes {
		if reason := c.objection(change); reason != "" {
			outside = append(outside, Outside{change.Address, change.Action, reason})
		}
	}
	for _, name := range plan.Outputs {
		if address := (addr.Block{Kind: addr.Output, Name: name}).String(); !slices.Contains(a.Outputs, name) && len(c.declaring(address)) == 0 {
			outside = append(outside, Outside{address, "change", "the plan did not name this output"})
		}
	}
	return outside
}

type checker struct {
	Approval
	plan    Plan
	details map[string]engine.Detail
	held    map[string]bool
	byName  map[string][]Template
}

// indexOf is the name of a template's block, or "" if that is partly late.
func indexOf(t Template) string {
	if len(t.Name) > 1 {
		return ""
	}
	return t.Name[0]
}

func (c checker) declaring(address string) []Template {
	return slices.DeleteFunc(slices.Concat(c.byName[addr.BlockOf(address).Name], c.byName[""]), func(t Template) bool { return !t.Declares(address) })
}

// objection says why a change is not covered, or gives "".
func (c checker) objection(change engine.Change) string {
	wasHeld := c.held[change.Address] || c.held[change.PreviousAddress]
	switch action := change.Action; {
	case c.details[change.Address].Importing:
		return "a forecast covers no import"
	case action == "read", action == "noop" && change.PreviousAddress == "":
		return ""
	case action == "delete" || action == "replace" || action == "forget":
		if !c.Destroy.Matches(change.Address, c.plan.Book) && (change.PreviousAddress == "" || !c.Destroy.Matches(change.PreviousAddress, c.plan.Book)) {
			return "no -allow-destroy of the plan matches it"
		} else if action == "replace" && len(c.declaring(change.Address)) > 0 {
			return c.misfit(change.Address)
		}
		return ""
	case action == "create" && slices.Contains(c.Remade, change.Address):
		return ""
	case action != "create" && !wasHeld:
		return "the plan did not list it as held"
	case action == "create" || action == "update":
		return c.misfit(change.Address)
	case change.PreviousAddress != "":
		return "" // it only moves
	}
	return "a forecast covers no such change"
}

// misfit says why an object fits no template, or gives "".
func (c checker) misfit(address string) string {
	detail, found := c.details[address]
	reason := "no template has its address"
	for _, t := range c.declaring(address) {
		switch argument := t.misfit(detail.Before, detail.After); {
		case !found:
			reason = "the engine did not give its values"
		case t.Source != nil && c.plan.Changed[*t.Source]:
			reason = fmt.Sprintf("%s has changed since the plan", t.Source.Name)
		case argument != "":
			reason = fmt.Sprintf("its %s is not as the forecast of %s showed it", argument, t.Address)
		default:
			return ""
		}
	}
	return reason
}
