package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/rounds"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// explainer writes where each argument comes from. It never shows a value, so it shows no secret.
type explainer struct {
	strings.Builder
	layout   *rounds.Layout
	config   *config.Config
	schedule *schedule
	place    func(diag.Range) string
	filter   string
	names    []string
}

// Explain describes the blocks within an address, or all if it is empty. place names a range.
func Explain(layout *rounds.Layout, c *config.Config, address string, place func(diag.Range) string) (string, error) {
	e := &explainer{layout: layout, config: c, schedule: newSchedule(layout), place: place, filter: address}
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
	for _, b := range layout.Graph.Blocks {
		if !b.IsInternal() {
			e.block(b)
		}
	}
	for _, w := range layout.All {
		matches := slices.ContainsFunc(w.Patterns, func(p addr.Pattern) bool {
			return p.Matches(addr.BlockOf(address)) && layout.Graph.Block(addr.BlockOf(address)) == nil
		})
		if w.Block == nil && (e.wanted(w.Display) || matches) {
			e.line(0, "%s  %s  round %d", w.Display, e.place(w.At), e.schedule.ofWait(w))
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

func (e *explainer) block(b *graph.Block) {
	if !e.wanted(b.Display, b.Address.String()) {
		return
	}
	at, inNix, written := b.At, e.source(b), e.config.Written(b.Address)
	if b.Address.Kind == addr.Local && written != nil {
		at = written.Range
	}
	e.line(0, "%s  %s  round %d", b.Display, e.place(at), e.schedule.ofBlock(b))
	if b.Display != b.Address.String() && b.Address.Name != "" {
		e.line(1, "in the state as %s", b.Address)
	}
	if w := e.layout.DeferralOf(b); w != nil {
		e.line(1, "waits for %s (tier: round)", strings.Join(w.For, ", "))
	} else if len(b.Needs.Probes) > 0 {
		e.line(1, "its shape comes from %s (tier: round)", strings.Join(e.decidedBy(b), ", "))
	}
	if inNix != nil {
		for _, instance := range inNix.Instances {
			if inNix.Repeat == config.Single {
				e.arguments(b, instance, 1)
			} else if e.wanted(instance.Display(), instance.Address()) {
				e.line(1, "%s", instance.Display())
				e.arguments(b, instance, 2)
			}
		}
	}
	if written != nil {
		for _, setting := range written.Settings {
			e.setting(b, setting)
		}
	}
}

func (e *explainer) decidedBy(b *graph.Block) []string {
	var names []string
	g := e.layout.Graph
	for _, probe := range g.ProbesOf(b.Needs) {
		if _, isReference := probe.Reference(); isReference {
			names = append(names, g.Display(probe.Name))
			continue
		}
		for _, read := range probe.Reads {
			names = append(names, g.Display(read.String()))
		}
	}
	return names
}

// arguments lists what Nix sets in an instance. b is nil for the call of a Nix module.
func (e *explainer) arguments(b *graph.Block, instance *config.Instance, depth int) {
	for _, a := range instance.Body().Sorted() {
		name := a.Name.String()
		if b != nil && b.Written != nil {
			if _, overridden := e.config.Written(b.Address).Setting(name); overridden {
				continue
			}
		}
		e.line(depth, "%s  %s", name, e.place(e.config.Ev.Range(a.Pos)))
		for _, pos := range instance.Definitions(name) {
			if pos != a.Pos {
				e.line(depth+1, "also defined at %s", e.place(e.config.Ev.Range(pos)))
			}
		}
		if b == nil {
			continue
		}
		path := instance.Address() + "." + name
		if b.Address.Kind == addr.Local {
			path = instance.Address()
		}
		for _, late := range b.Lates {
			if addr.Within(late.Path, path) && !late.Inner {
				e.late(late, name+strings.TrimPrefix(late.Path, path), depth+1)
				if ty := e.config.TypeOf(e.partAt(a.Value, path, late.Path)); ty != "" {
					e.line(depth+2, "it is %s", ty)
				}
			}
		}
	}
}

// partAt is the part of the value at path that stands at the path want. It is anything if there is none.
func (e *explainer) partAt(v eval.Value, path, want string) eval.Value {
	if path == want {
		return v
	}
	v, _ = e.config.Plain(v, 0) // what fails has no parts
	switch v := v.(type) {
	case *eval.List:
		for i, item := range v.Items() {
			if inner := fmt.Sprintf("%s[%d]", path, i); addr.Within(want, inner) {
				return e.partAt(item, inner, want)
			}
		}
	case *eval.Attrs:
		for _, a := range v.Sorted() {
			if inner := lower.MemberPath(path, a.Name.String()); addr.Within(want, inner) {
				return e.partAt(a.Value, inner, want)
			}
		}
		if only := path + "[0]"; addr.Within(want, only) { // one nested block stands for a list of them
			return e.partAt(v, only, want)
		}
	}
	return eval.Anything()
}

func (e *explainer) late(late graph.Late, path string, depth int) {
	var needs []string
	for _, l := range late.Leaves {
		if name := e.layout.Graph.Display(l.Name); !slices.Contains(needs, name) {
			needs = append(needs, name)
		}
	}
	e.line(depth, "%s is known after apply (tier: %s): it needs %s", path, late.Tier, cmp.Or(strings.Join(needs, ", "), "nothing"))
	for _, l := range late.Leaves {
		for _, note := range l.Notes {
			e.line(depth+1, "%s", note)
		}
	}
}

// source is the Nix block behind a block of the graph, or nil. One without a name is found by its place.
func (e *explainer) source(b *graph.Block) *config.Block {
	if b.Address.Name != "" || !b.InNix {
		return e.config.Loaded(b.Address)
	}
	return e.config.Blocks[slices.IndexFunc(e.config.Blocks, func(other *config.Block) bool {
		return other.Address == b.Address && e.config.Ev.Range(other.Pos) == b.At
	})]
}

func (e *explainer) setting(b *graph.Block, s tffiles.Setting) {
	e.line(1, "%s  %s", s.Name, e.place(s.Range))
	replaced := s.Replaced
	if inNix := e.config.Loaded(b.Address); inNix != nil && len(inNix.Instances) > 0 {
		if a, ok := inNix.Instances[0].Arg(s.Name); ok {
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
