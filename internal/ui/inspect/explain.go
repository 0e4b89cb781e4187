package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// explainer writes where each argument comes from. It never shows a value, so it shows no secret.
type explainer struct {
	strings.Builder
	layout *lower.Layout
	config *config.Config
	rounds *rounds
	place  func(diag.Range) string
	filter string
	names  []string
}

// Explain describes the blocks within an address, or all if it is empty. place names a range.
func Explain(layout *lower.Layout, address string, place func(diag.Range) string) (string, error) {
	e := &explainer{layout: layout, config: layout.Program.Config, rounds: newRounds(layout), place: place, filter: address}
	for _, v := range e.config.Variables {
		e.variable(v)
	}
	for _, b := range e.config.Blocks {
		for _, call := range b.Instances {
			if b.IsNixCall && call.Scope() != nil && e.wanted(call.Display()) {
				e.line(0, "%s  %s", call.Display(), e.place(e.config.Ev.Range(call.Pos)))
				e.arguments(nil, call, 1)
			}
		}
	}
	for _, u := range layout.Program.Units {
		if !u.IsInternal() {
			e.unit(u)
		}
	}
	for _, w := range layout.AllWaits() {
		matches := slices.ContainsFunc(w.Patterns, func(p addr.Pattern) bool {
			return p.Matches(addr.BlockOf(address)) && layout.Program.Unit(addr.BlockOf(address)) == nil
		})
		if w.Unit == nil && (e.wanted(w.Display) || matches) {
			e.line(0, "%s  %s  round %d", w.Display, e.place(w.Range), e.rounds.ofWait(w))
			e.line(1, "its names wait for %s (tier: round)", strings.Join(w.For, ", "))
		}
	}
	if e.Len() == 0 && address != "" {
		return "", diag.Errorf(diag.Range{}, "%s is not declared", address).
			WithFix("%s", cmp.Or(diag.DidYouMean(address, e.names), "Run `firn explain` for all that is."))
	}
	return e.String(), nil
}

// wanted reports whether any of the names of something lies in the address asked for, or holds it.
func (e *explainer) wanted(names ...string) bool {
	e.names = append(e.names, names[0])
	return e.filter == "" || slices.ContainsFunc(names, func(name string) bool {
		return addr.Within(name, e.filter) || strings.HasPrefix(e.filter, name+"[")
	})
}

func (e *explainer) line(depth int, format string, args ...any) {
	if depth == 0 && e.Len() > 0 {
		e.WriteByte('\n')
	}
	fmt.Fprintf(e, strings.Repeat("  ", depth)+format+"\n", args...)
}

func (e *explainer) variable(v *config.Variable) {
	if !e.wanted("var." + v.Name) {
		return
	}
	e.line(0, "var.%s  %s", v.Name, e.place(v.Range))
	if v.Source == "" {
		e.line(1, "has no value")
	} else {
		e.line(1, "from %s", v.Source)
	}
	if v.IsSecret() {
		e.line(1, "a secret: Nix code sees it as known after apply")
	}
}

func (e *explainer) unit(u *lower.Unit) {
	if !e.wanted(u.Display, u.Address.String()) {
		return
	}
	at := u.Range
	if u.Address.Kind == addr.Local && u.Written != nil {
		at = u.Written.Range
	}
	e.line(0, "%s  %s  round %d", u.Display, e.place(at), e.rounds.ofUnit(u))
	if u.Display != u.Address.String() && u.Address.Name != "" {
		e.line(1, "in the state as %s", u.Address)
	}
	if w := e.layout.Waiting(u); w != nil {
		e.line(1, "waits for %s (tier: round)", strings.Join(w.For, ", "))
	} else if len(u.Why.Used) > 0 {
		e.line(1, "its shape comes from %s (tier: round)", strings.Join(e.decidedBy(u), ", "))
	}
	if u.Block != nil {
		for _, instance := range u.Block.Instances {
			if u.Block.Repeat == config.Single {
				e.arguments(u, instance, 1)
			} else if e.wanted(instance.Display(), instance.Address()) {
				e.line(1, "%s", instance.Display())
				e.arguments(u, instance, 2)
			}
		}
	}
	if u.Written != nil {
		for _, setting := range u.Written.Settings {
			e.setting(u, setting)
		}
	}
}

func (e *explainer) decidedBy(u *lower.Unit) []string {
	var names []string
	for _, name := range u.Why.Used {
		if probe := e.layout.Program.Probes[name]; probe != nil && probe.Reference != nil {
			names = append(names, e.layout.Program.Display(name))
		} else if probe != nil {
			for _, b := range probe.Reads {
				names = append(names, e.layout.Program.Display(b.String()))
			}
		}
	}
	return names
}

// arguments lists what Nix sets in an instance. u is nil for the call of a Nix module.
func (e *explainer) arguments(u *lower.Unit, instance *config.Instance, depth int) {
	for _, a := range instance.Body().Sorted() {
		name := a.Name.String()
		if u != nil && u.Written != nil {
			if _, overridden := u.Written.Setting(name); overridden {
				continue
			}
		}
		e.line(depth, "%s  %s", name, e.place(e.config.Ev.Range(a.Pos)))
		for _, pos := range instance.Definitions(name) {
			if pos != a.Pos {
				e.line(depth+1, "also defined at %s", e.place(e.config.Ev.Range(pos)))
			}
		}
		if u == nil {
			continue
		}
		path := instance.Address() + "." + name
		if u.Address.Kind == addr.Local {
			path = instance.Address()
		}
		for _, late := range u.Lates {
			if addr.Within(late.Path, path) && !late.Inner {
				e.late(late, name+strings.TrimPrefix(late.Path, path), depth+1)
			}
		}
	}
}

func (e *explainer) late(late lower.Late, path string, depth int) {
	var needs []string
	for _, l := range late.Leaves {
		if name := e.layout.Program.Display(l.Source.String()); !slices.Contains(needs, name) {
			needs = append(needs, name)
		}
	}
	e.line(depth, "%s is known after apply (tier: %s): it needs %s", path, late.Tier, cmp.Or(strings.Join(needs, ", "), "nothing"))
	for _, l := range late.Leaves {
		e.notes(l, depth+1)
	}
}

// notes lists what a leaf has to say of itself, such as the values that nix.public dropped.
func (e *explainer) notes(l *eval.Leaf, depth int) {
	if source, ok := l.Source.(interface{ Notes() []string }); ok {
		for _, note := range source.Notes() {
			e.line(depth, "%s", note)
		}
	}
}

func (e *explainer) setting(u *lower.Unit, s tffiles.Setting) {
	e.line(1, "%s  %s", s.Name, e.place(s.Range))
	replaced := s.Replaced
	if u.Block != nil && len(u.Block.Instances) > 0 {
		if a, ok := u.Block.Instances[0].Arg(s.Name); ok {
			replaced = append([]diag.Range{e.config.Ev.Range(a.Pos)}, replaced...)
		}
	}
	for _, at := range replaced {
		e.line(2, "replaces %s", e.place(at))
	}
	if reads := slices.Compact(slices.Sorted(slices.Values(s.Reads))); len(reads) > 0 {
		e.line(2, "reads %s", strings.Join(reads, ", "))
	}
}
