package inspect

import (
	"context"
	"strings"

	"firn/internal/bridge"
	"firn/internal/config"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/project"

	"github.com/zclconf/go-cty/cty"
)

// ConsoleSource is the file name that errors in a typed expression have.
const ConsoleSource = "<console>"

// Console evaluates expressions in a project's scope, with late values from its state.
type Console struct {
	project *project.Project
	program *lower.Program
	facts   map[string]lower.Fact
	// wanted is a leaf that the last try lacked. The engine may call back, so it is asked between tries.
	wanted *lower.Probe
}

// NewConsole makes a console for a prepared project.
func NewConsole(p *project.Project, pass *project.Pass) *Console {
	return &Console{project: p, program: pass.Program, facts: map[string]lower.Fact{}}
}

// Evaluate gives an expression's value as Nix text. No secret is ever read, so none can show.
func (c *Console) Evaluate(ctx context.Context, text string) (string, error) {
	cfg := c.program.Config
	v, err := cfg.Ev.EvalString(text, ConsoleSource, cfg.Dir, cfg.Root.Args)
	if err != nil {
		return "", err
	}
	for {
		var out strings.Builder
		if err := c.print(&out, v, 0); err != nil || c.wanted == nil {
			return out.String(), err
		}
		probe := c.wanted
		c.wanted = nil
		if c.facts[probe.Name], err = c.project.Fact(ctx, cfg, probe); err != nil {
			return "", err
		}
	}
}

// resolve gives v's outermost form, and whether a secret kept it unknown.
func (c *Console) resolve(v eval.Value) (_ eval.Value, secret bool, err error) {
	cfg := c.program.Config
	k := eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		if _, pending := l.Source.(*config.Pending); pending {
			return nil, nil
		}
		probe, err := c.program.Probe(l)
		if err != nil {
			return nil, err
		}
		fact, asked := c.facts[probe.Name]
		switch {
		case probe.Fact.Secret || fact.Secret:
			secret = true
		case !asked:
			c.wanted = probe
		case fact.Value.IsWhollyKnown():
			return bridge.FromCty(fact.Value, func(cty.Path, cty.Type) eval.Value { return nil }), nil
		}
		return nil, nil
	})
	if v, err = cfg.Ev.Resolve(v, k); err == nil {
		if ns, ok := v.(*eval.Namespace); ok {
			if v, err = cfg.Members(ns, 0); err == nil {
				v, err = cfg.Ev.Resolve(v, k)
			}
		}
	}
	return v, secret, err
}

func (c *Console) print(out *strings.Builder, v eval.Value, depth int) error {
	if depth > config.MaxDepth {
		return c.program.Config.TooDeep(0)
	}
	v, secret, err := c.resolve(v)
	if err != nil {
		return err
	}
	indent := "\n" + strings.Repeat("  ", depth)
	switch v := v.(type) {
	case *eval.Unknown:
		out.WriteString(map[bool]string{false: "«known after apply»", true: "«sensitive»"}[secret])
	case *eval.List:
		out.WriteString("[")
		for _, item := range v.Items() {
			out.WriteString(indent + "  ")
			if err := c.print(out, item, depth+1); err != nil {
				return err
			}
		}
		out.WriteString(map[bool]string{false: indent, true: " "}[len(v.Items()) == 0] + "]")
	case *eval.Attrs:
		if v.IsStringLike() {
			return c.print(out, config.AsString(v, 0), depth+1)
		}
		out.WriteString("{")
		for _, a := range v.Sorted() {
			out.WriteString(indent + "  " + syntax.QuoteName(a.Name.String()) + " = ")
			if err := c.print(out, a.Value, depth+1); err != nil {
				return err
			}
			out.WriteString(";")
		}
		out.WriteString(map[bool]string{false: indent, true: " "}[v.Len() == 0] + "}")
	default:
		out.WriteString(eval.Show(v))
	}
	return nil
}
