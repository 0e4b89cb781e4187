package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/rounds"
	"firn/internal/source/config"
)

type shape uint8

const (
	objectShape shape = iota
	valueShape
	noteShape    // a variable of a Nix module
	waitingShape // not known yet
)

type vertex struct {
	label string
	shape shape
	round int // 0 for one that belongs to none
}

// Graph is a project's objects, with an arrow from each to what it needs.
type Graph struct {
	vertices map[string]vertex
	arrows   map[[2]string]bool // true for one that decides a shape
}

// NewGraph draws a project.
func NewGraph(layout *rounds.Layout, c *config.Config) *Graph {
	g := &Graph{vertices: map[string]vertex{}, arrows: map[[2]string]bool{}}
	program, schedule := layout.Graph, newSchedule(layout)
	for _, block := range program.Blocks {
		v := vertex{label: block.Display, round: schedule.ofBlock(block)}
		switch kind := block.Address.Kind; {
		case block.IsInternal() || block.Address.Name == "":
			continue
		case layout.DeferralOf(block) != nil:
			v.shape = waitingShape
		case !kind.HasType() && kind != addr.Module:
			v.shape = valueShape
		}
		g.vertices[block.Display] = v
		for _, needed := range program.Before(block) {
			g.arrow(block.Display, needed.Display, false)
		}
		for _, name := range block.Needs.Probes {
			g.decides(program, block.Display, program.Probes[name])
		}
	}
	for _, w := range layout.All {
		if w.Block == nil {
			g.vertices[w.Display] = vertex{label: w.Display, shape: waitingShape, round: schedule.ofWait(w)}
		}
		for _, probe := range w.Probes {
			g.decides(program, nameOf(w), probe)
		}
		for _, earlier := range w.After {
			g.arrow(nameOf(w), nameOf(earlier), w.Wait != nil)
		}
	}
	for _, b := range c.Blocks {
		for _, call := range b.Instances {
			if b.IsNixCall && call.Scope() != nil {
				g.addVariables(program, call.Scope())
			}
		}
	}
	return g
}

func nameOf(w *rounds.Deferral) string {
	if w.Block != nil {
		return w.Block.Display
	}
	return w.Display
}

func (g *Graph) arrow(from, to string, decides bool) {
	if from != to {
		g.arrows[[2]string{from, to}] = g.arrows[[2]string{from, to}] || decides
	}
}

func (g *Graph) decides(program *graph.Graph, name string, probe *graph.Probe) {
	if probe != nil {
		for _, b := range probe.Reads {
			g.arrow(name, program.Display(b.String()), true)
		}
	}
}

// addVariables draws a module's variables, with what their values need.
func (g *Graph) addVariables(program *graph.Graph, scope *config.Scope) {
	for _, v := range scope.Variables {
		name := scope.Path + ".var." + v.Name
		g.vertices[name] = vertex{label: name, shape: noteShape}
		var add func(eval.Value)
		add = func(value eval.Value) {
			leaves, _ := scope.Config().Ev.Leaves(value, nil)
			for _, l := range leaves {
				for _, b := range config.ReadBy(l) {
					g.arrow(name, program.Display(b.String()), false)
				}
				add(eval.NewList(l.Args))
			}
		}
		add(v.Value)
	}
}

// each visits the vertices by round, and then the arrows between them.
func (g *Graph) each(cluster func(round int, vertices func()), node func(id string, v vertex), arrow func(from, to string, decides bool)) {
	names := slices.Sorted(maps.Keys(g.vertices))
	id := func(name string) string {
		i, _ := slices.BinarySearch(names, name)
		return fmt.Sprint("n", i)
	}
	byRound := map[int][]string{}
	for _, name := range names {
		byRound[g.vertices[name].round] = append(byRound[g.vertices[name].round], name)
	}
	for _, round := range slices.Sorted(maps.Keys(byRound)) {
		vertices := func() {
			for _, name := range byRound[round] {
				node(id(name), g.vertices[name])
			}
		}
		if round == 0 {
			vertices()
		} else {
			cluster(round, vertices)
		}
	}
	for _, ends := range slices.SortedFunc(maps.Keys(g.arrows), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		_, hasStart := g.vertices[ends[0]]
		if _, hasEnd := g.vertices[ends[1]]; hasStart && hasEnd {
			arrow(id(ends[0]), id(ends[1]), g.arrows[ends])
		}
	}
}

// DOT is the graph in Graphviz's language.
func (g *Graph) DOT() string {
	var out strings.Builder
	styles := map[shape]string{objectShape: "shape=box", valueShape: "shape=ellipse", noteShape: "shape=note", waitingShape: "shape=box, style=dashed"}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	out.WriteString("digraph {\n  rankdir=RL\n")
	g.each(func(round int, vertices func()) {
		fmt.Fprintf(&out, "  subgraph cluster_round_%d {\n  label=\"round %[1]d\"\n", round)
		vertices()
		out.WriteString("  }\n")
	}, func(id string, v vertex) {
		fmt.Fprintf(&out, "    %s [label=\"%s\", %s]\n", id, escape.Replace(v.label), styles[v.shape])
	}, func(from, to string, decides bool) {
		fmt.Fprintf(&out, "  %s -> %s%s\n", from, to, map[bool]string{true: ` [style=dashed, label="shape"]`}[decides])
	})
	return out.String() + "}\n"
}

// Mermaid is the graph as a Mermaid flowchart.
func (g *Graph) Mermaid() string {
	var out strings.Builder
	forms := map[shape]string{objectShape: `["%s"]`, valueShape: `(["%s"])`, noteShape: `>"%s"]`, waitingShape: `{{"%s"}}`}
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "*", "#42;", "%", "#37;")
	out.WriteString("flowchart RL\n")
	g.each(func(round int, vertices func()) {
		fmt.Fprintf(&out, "  subgraph round%d [\"round %[1]d\"]\n", round)
		vertices()
		out.WriteString("  end\n")
	}, func(id string, v vertex) {
		fmt.Fprintf(&out, "    %s"+forms[v.shape]+"\n", id, escape.Replace(v.label))
	}, func(from, to string, decides bool) {
		fmt.Fprintf(&out, "  %s %s %s\n", from, map[bool]string{false: "-->", true: "-. shape .->"}[decides], to)
	})
	return out.String()
}
