package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// shownPlan is what a reviewer can read in `plan -json`.
type shownPlan struct {
	Changes []struct {
		Address  string
		Previous string `json:"previous_address"`
		Change   struct{ Actions []string }
	} `json:"resource_changes"`
	Firn struct {
		First    []string `json:"destroyed_first"`
		Deferred []struct {
			Held     []string
			Forecast []shownTemplate
		}
	}
}

type shownTemplate struct {
	Kind, Type string
	Name, Key  []string
	AnyKey     bool `json:"any_key"`
	Arguments  shownValue
	Source     *struct{}
}

type shownValue struct {
	Value  json.RawMessage
	Pieces []string
	Parts  []struct {
		Name  []string
		Value shownValue
	}
}

// applyForecast saves a plan and applies it with its forecast. It checks each change against what that
// plan showed, with none of firn's code.
func (h *history) applyForecast(destroys, allowing bool) (code int, stopped bool) {
	args, before := []string{"plan", "-json", "-out=plan"}, objectsIn(h.t, h.firn)
	if allowing {
		args = append(args, "-allow-destroy=*")
	}
	planned := h.firn.try(args...)
	var plan shownPlan
	if h.output = planned.String(); planned.code != 0 {
		return planned.code, false
	} else if err := json.Unmarshal([]byte(planned.stdout), &plan); err != nil {
		h.t.Fatal(err)
	}
	applied := h.firn.try("apply", "-json", "-approve-forecast", "plan")
	h.output = planned.stderr + applied.String()
	after := objectsIn(h.t, h.firn)
	for _, name := range before.goneFrom(after) {
		if !allowing && !plan.does("delete", before[name].address) {
			h.t.Errorf("%s was destroyed, which the plan neither showed nor allowed", before[name].address)
		}
	}
	for name, object := range after {
		old := before[name]
		switch {
		case old.id != object.id && !plan.does("create", object.address) && !slices.Contains(plan.Firn.First, object.address) && !plan.foresees(name, object):
			h.t.Errorf("%v was made, and no template fits it", object)
		case old.id == object.id && old.label != object.label && !plan.does("update", old.address) && (!plan.holds(old.address) || !plan.foresees(name, object)):
			h.t.Errorf("%v became %v, which the plan did not show", old, object)
		}
	}
	if !destroys {
		h.notes["forecasts without destruction"] = true
	}
	if applied.code == 2 && (!destroys || allowing) {
		h.notes["needed another approval"] = true
		h.t.Logf("not covered: %s", regexp.MustCompile(`does not cover[^\n]*`).FindString(h.output))
	}
	return applied.code, applied.code == 2
}

func (p shownPlan) does(action, address string) bool {
	for _, c := range p.Changes {
		if (c.Address == address || c.Previous == address) && slices.Contains(c.Change.Actions, action) {
			return true
		}
	}
	return false
}

func (p shownPlan) holds(address string) bool {
	for _, d := range p.Firn.Deferred {
		if slices.Contains(d.Held, address) {
			return true
		}
	}
	return false
}

// foresees reports whether a template has an object's address, and the known pieces of its input.
func (p shownPlan) foresees(name string, object towerObject) bool {
	for _, d := range p.Firn.Deferred {
		for _, t := range d.Forecast {
			input := t.Arguments.member("input")
			if t.addresses().MatchString(object.address) && input.member("name").allows(name) && input.member("label").allows(object.label) {
				return true
			}
		}
	}
	return false
}

func (t shownTemplate) addresses() *regexp.Regexp {
	key := ""
	if t.AnyKey {
		key = `(\[.*\])?`
	} else if t.Key != nil {
		key = `\["?` + withGaps(t.Key) + `"?\]`
	}
	if t.Kind == "module" {
		return regexp.MustCompile(`^module\.` + withGaps(t.Name) + key + `\.`)
	}
	return regexp.MustCompile(`^terraform_data\.` + withGaps(t.Name) + key + `$`)
}

func withGaps(pieces []string) string {
	var quoted []string
	for _, piece := range pieces {
		quoted = append(quoted, regexp.QuoteMeta(piece))
	}
	return strings.Join(quoted, ".*")
}

func (v shownValue) member(name string) shownValue {
	for _, part := range v.Parts {
		if slices.Equal(part.Name, []string{name}) {
			return part.Value
		}
	}
	return shownValue{}
}

func (v shownValue) allows(text string) bool {
	if v.Value != nil {
		return string(v.Value) == `"`+text+`"`
	}
	return v.Pieces == nil || regexp.MustCompile("^"+withGaps(v.Pieces)+"$").MatchString(text)
}
