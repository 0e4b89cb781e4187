package inspect

import (
	"context"
	"strings"

	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/run/folder"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

// ConsoleSource is the file name that errors in a typed expression have.
const ConsoleSource = "<console>"

// Console evaluates expressions in a project's scope, with late values from its state.
type Console struct {
	project *folder.Folder
	config  *config.Config
	facts   map[*eval.Leaf]graph.Fact
}

// NewConsole makes a console for a prepared project.
func NewConsole(p *folder.Folder, e *folder.Evaluation) *Console {
	return &Console{project: p, config: e.Config}
}

// Evaluate gives an expression's value as Nix text. A secret stays unknown to it, so none can show.
func (c *Console) Evaluate(ctx context.Context, text string) (string, error) {
	v, err := c.config.Ev.EvalString(text, ConsoleSource, c.config.Dir, c.config.Root.Args)
	if err != nil {
		return "", err
	}
	c.facts = map[*eval.Leaf]graph.Fact{}
	var out strings.Builder
	err = c.print(ctx, &out, v, config.Depth{})
	return out.String(), err
}

// resolve gives v's outermost form, and whether a secret kept it unknown.
func (c *Console) resolve(ctx context.Context, v eval.Value) (_ eval.Value, secret bool, err error) {
	cfg := c.config
	k := eval.NewKnowledge(func(l *eval.Leaf) (_ eval.Value, err error) {
		fact, asked := c.facts[l]
		if !asked {
			if fact, err = c.project.Recall(ctx, cfg, l); err != nil {
				return nil, err
			}
			c.facts[l] = fact
		}
		if secret = secret || fact.Secret; fact.Secret || !fact.Value.IsWhollyKnown() {
			return nil, nil
		}
		return bridge.FromCty(fact.Value, nil), nil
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

func (c *Console) print(ctx context.Context, out *strings.Builder, v eval.Value, depth config.Depth) error {
	if depth.Exceeded() {
		return c.config.TooDeep(0)
	}
	v, secret, err := c.resolve(ctx, v)
	if err != nil {
		return err
	}
	indent := "\n" + strings.Repeat("  ", depth.Level)
	switch v := v.(type) {
	case *eval.Unknown:
		out.WriteString(map[bool]string{false: "«known after apply»", true: "«sensitive»"}[secret])
		if ty := c.config.TypeOf(v); ty != "" && !secret {
			out.WriteString(" /* " + ty + " */")
		}
	case *eval.List:
		out.WriteString("[")
		for _, item := range v.Items() {
			out.WriteString(indent + "  ")
			if err := c.print(ctx, out, item, depth.Next()); err != nil {
				return err
			}
		}
		out.WriteString(map[bool]string{false: indent, true: " "}[len(v.Items()) == 0] + "]")
	case *eval.Attrs:
		if v.IsStringLike() {
			return c.print(ctx, out, config.AsString(v, 0), depth.Next())
		}
		out.WriteString("{")
		for _, a := range v.Sorted() {
			out.WriteString(indent + "  " + syntax.QuoteName(a.Name.String()) + " = ")
			if err := c.print(ctx, out, a.Value, depth.Next()); err != nil {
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
