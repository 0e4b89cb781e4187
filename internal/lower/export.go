package lower

import (
	"encoding/json"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// Obstacle is a place that the engine cannot evaluate without firn.
type Obstacle struct {
	*diag.Diagnostic
	// Reads are the blocks and variables that it depends on.
	Reads []addr.Block
}

// Obstacles lists the callbacks, and the shapes that need a round.
func (p *Program) Obstacles() []Obstacle {
	var obstacles []Obstacle
	for _, u := range p.Units {
		for _, late := range u.Lates {
			if late.Tier == Callback {
				obstacles = append(obstacles, p.callbackObstacle(u, late))
			}
		}
	}
	for _, shape := range p.Config.Shapes {
		o := Obstacle{Diagnostic: p.errorf(shape.Pos, "%s needs firn: its shape depends on a late value", shape.Display).
			WithFix(`Take it from known values, or use the engine's own for_each or count, with tf.expr "each.value" in the body.`)}
		inRounds := len(shape.Missing) > 0
		for _, name := range shape.Used {
			if probe := p.Probes[name]; probe != nil && !probe.OfProvider {
				o.Reads, inRounds = append(o.Reads, probe.Reads...), true
			}
		}
		if inRounds {
			obstacles = append(obstacles, o)
		}
	}
	return obstacles
}

func (p *Program) callbackObstacle(u *Unit, late Late) Obstacle {
	o := Obstacle{Diagnostic: p.errorf(late.Pos, "%s needs firn: Nix computes it from a late value", late.Path).
		WithFix(`Compute it with the engine's functions: tf.call "NAME" [ … ], or tf.expr "…".`)}
	for _, l := range late.Leaves {
		o.Reads = append(o.Reads, p.readsWithin(l)...)
	}
	switch cb := p.callbacks[late.Path]; {
	case u.IsInternal():
		o.Summary = "a condition of " + u.Display + " needs firn: it reads a late value"
		o.Fix = "Move it to a lifecycle.precondition of a resource that uses the value."
	case slices.ContainsFunc(late.Leaves, func(l *eval.Leaf) bool { _, ok := l.Source.(config.Job); return ok }):
		o.Summary = late.Path + " needs firn: it is a Nix build"
		o.Fix = "Build it beforehand, and pass its path in a variable."
	case cb != nil && cb.secret:
		o.Summary = late.Path + " needs firn: tf.sensitive keeps its value out of files"
		o.Fix = "Pass the secret in a variable with sensitive = true."
	}
	return o
}

// Validations gives a root variable's validation blocks as JSON, or nil if it has none that reads it.
// ok is false if one has no form in the engine's language.
func (p *Program) Validations(v *config.Variable) (blocks json.RawMessage, ok bool) {
	a, set := v.Body.Arg("validation")
	if !set {
		return nil, true
	}
	u := &Unit{reads: map[addr.Block]edge{}}
	n, err := p.coreBlocks(a.Value, "validation", site{unit: u, path: "var." + v.Name, pos: a.Pos})
	if err != nil || u.failed || u.Why.IsLate() || slices.ContainsFunc(u.Lates, func(late Late) bool { return late.Tier != Native }) {
		return nil, false
	}
	if n == nil {
		return nil, true
	}
	// The engine refuses a condition that is a constant, and that one has been checked already.
	n.items = slices.DeleteFunc(n.items, func(block *node) bool { return block.get("condition").kind == literalNode })
	if len(n.items) == 0 {
		return nil, true
	}
	return encode(n).out, true
}
