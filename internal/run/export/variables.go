package export

import (
	"context"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/run/folder"
	"firn/internal/source/config"
)

// openVariables evaluates with as many variables as possible left to the engine. One that Nix needs the
// value of keeps the value that it has now.
func (x *exporter) openVariables(ctx context.Context) (*folder.Evaluation, error) {
	open := map[string]bool{}
	for name := range x.Values() {
		open[name] = true
	}
	x.request.OpenVariables = open
	for {
		e, err := x.EvaluateUnchecked(ctx, x.request)
		if err != nil {
			return nil, err
		}
		before := len(open)
		for _, b := range neededByNix(e.Graph) {
			if b.Kind == addr.Variable {
				delete(open, b.Name)
			}
		}
		if len(open) == before && e.Diagnostics.HasErrors() {
			clear(open)
		}
		if len(open) == before {
			return e, e.Diagnostics.Err()
		}
	}
}

// neededByNix lists what the obstacles read, and what the terraform block does. Terraform allows no variable there.
func neededByNix(g *graph.Graph) (reads []addr.Block) {
	for _, o := range obstaclesIn(g) {
		reads = append(reads, o.reads...)
	}
	if settings := g.Settings(); settings != nil {
		for _, late := range settings.Lates {
			for _, l := range late.Leaves {
				if l.Kind == graph.ReferenceLeaf {
					reads = append(reads, l.Reads...)
				}
			}
		}
	}
	return reads
}

// variables gives each variable from Nix its validations, and today's value as its default. If Nix has
// used that value, the variable allows no other.
func (x *exporter) variables(e *folder.Evaluation) (blocks []*graph.Block) {
	for _, v := range e.Config.Variables {
		value, known := x.Values()[v.Name]
		known = known && !v.IsSecret()
		fixed := known && !x.request.OpenVariables[v.Name]
		if fixed {
			x.Warn(diag.Warnf(v.Range, "var.%s is fixed at its present value, because Nix needs that value", v.Name).WithFix("To change it, export again."))
		}
		i := slices.IndexFunc(e.Graph.Variables, func(b *graph.Block) bool { return b.Address.Name == v.Name })
		if i < 0 {
			continue
		}
		b := *e.Graph.Variables[i]
		if b.Body = b.Body.Clone(); known {
			b.Body.Set("default", graph.Constant{Value: value})
		}
		if fixed {
			same := graph.Op("jsonencode(@) == jsonencode(@)", graph.Keyword(b.Address.String()), graph.Literal{Value: value})
			b.Body.Add(graph.One("validation", (&graph.Body{}).Set("condition", same).
				Set("error_message", graph.Text("This variable was fixed when the configuration was exported."))))
		} else {
			b.Body.Add(x.validations(e, v))
		}
		blocks = append(blocks, &b)
	}
	return blocks
}

func (x *exporter) validations(e *folder.Evaluation, v *config.Variable) graph.Nested {
	group, ok := lower.Validations(e.Config, v)
	if !ok {
		x.Warn(diag.Warnf(v.Range, "the validations of var.%s are left out, because they need firn", v.Name).
			WithFix(`To keep them, write each condition as tf.expr "…".`))
	}
	return group
}
