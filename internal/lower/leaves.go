package lower

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

func kindOf(l *eval.Leaf) graph.LeafKind {
	switch l.Source.(type) {
	case *config.Reference:
		return graph.ReferenceLeaf
	case *config.Pending:
		return graph.PendingLeaf
	case config.Job:
		return graph.JobLeaf
	}
	return graph.CodeLeaf
}

// describe gives the graph's account of a leaf. lowered is its expression, or nil if it has none.
func describe(l *eval.Leaf, lowered graph.Expr) graph.Leaf {
	described := graph.Leaf{Kind: kindOf(l), Name: l.Source.String(), Key: l.Key, Reads: config.ReadBy(l)}
	if lowered != nil && len(l.Args) > 0 {
		described.Reads = graph.Reads(lowered)
	}
	if source, ok := l.Source.(interface{ Notes() []string }); ok {
		described.Notes = source.Notes()
	}
	return described
}

func isCall(l *eval.Leaf, function string) bool {
	call, ok := l.Source.(*config.Call)
	return ok && call.Function == function && len(l.Args) == 1
}

// isSecret reports whether a leaf is a secret by declaration. The engine may know of more.
func isSecret(l *eval.Leaf) bool {
	r, ok := l.Source.(*config.Reference)
	return ok && r.Secret || isCall(l, "sensitive")
}

// isPublic reports whether e can never be a secret. The engine marks an attribute only if its schema
// says so or its argument is marked, and a plain value that only the provider sets has no argument.
func (l *lowerer) isPublic(e graph.Expr) bool {
	r, ok := e.(graph.Reference)
	if !ok || r.Secret || !r.Type.IsPrimitiveType() || r.Block.Kind != addr.Resource && r.Block.Kind != addr.Data {
		return false
	}
	described, _ := l.config.SchemaAt(r.Block) // lowering that block reports a mistake
	return described != nil && described.Attributes[r.Attribute] != nil && described.Attributes[r.Attribute].ReadOnly()
}

// avoids reports whether reading a leaf here would close a cycle.
func (d *draft) avoids(l *eval.Leaf, at site) bool {
	if r, ok := l.Source.(*config.Reference); ok && r.Instance == at.self {
		return false
	}
	return slices.ContainsFunc(config.ReadBy(l), func(b addr.Block) bool { return b == d.Address || d.avoiding[b] })
}

// leaf lowers a leaf, and records what it reads.
func (d *draft) leaf(l *eval.Leaf, at site) (graph.Expr, error) {
	switch source := l.Source.(type) {
	case *config.Reference:
		return d.reference(graph.Reference(*source), at)
	case *config.Pending:
		why := config.Decision{Missing: []string{source.Name}}
		if source.Wait != nil {
			why.After = []*config.Wait{source.Wait}
		}
		d.why = d.why.With(why)
		return graph.Null, nil
	case *config.Expression:
		for _, b := range source.Reads {
			d.read(graph.Read{Block: b, At: d.place(at.pos), Speculative: at.speculative, ByName: true})
		}
		args, err := d.values(l.Args, at, cty.NilType)
		return graph.Code{Parts: source.Parts, Args: args, Reads: source.Reads, JSON: source.Template}, err
	case *config.Call:
		if isCall(l, "sensitive") {
			return d.sensitive(l.Args[0], at.item(0))
		} else if isCall(l, "nonsensitive") {
			return d.nonsensitive(l.Args[0], at.item(0))
		}
		args, err := d.values(l.Args, at, cty.NilType)
		return graph.Call{Function: source.Function, Args: args}, err
	case *config.After:
		return d.after(source, l.Args[0], at)
	case config.Job:
		return d.callback(&Computation{Value: eval.NewLeaf(l)}, at)
	}
	return nil, d.errorf(at.pos, "%s is not known to the engine here", l.Source)
}

func (d *draft) reference(r graph.Reference, at site) (graph.Expr, error) {
	switch {
	case r.Block == d.Address && r.Instance == at.self:
		return graph.Self{Attribute: r.Attribute}, nil
	case r.Block == d.Address && r.Key() != "":
		return nil, d.errorf(at.pos, "cycle: an instance of %s reads %s, but the instances of one block cannot read each other", d.Display, r.Instance).
			WithFix("Use lib.mapAttrs in place of tf.forEach, which makes separate blocks.")
	case r.Block == d.Address:
		return nil, d.errorf(at.pos, "cycle: %s reads its own %s", d.Display, cmp.Or(r.Attribute, "value")).
			WithFix("To reuse what you wrote, bind it with let or read it from config.")
	}
	d.read(graph.Read{Block: r.Block, At: d.place(at.pos), Speculative: at.speculative})
	return r, nil
}

// sensitive lowers tf.sensitive. A callback gives its argument, so that no generated file holds that.
func (d *draft) sensitive(v eval.Value, at site) (inner graph.Expr, err error) {
	if _, err := d.config.Ev.Peek(v); err != nil {
		return nil, err
	}
	if l := d.bareLeaf(v); l != nil && len(l.Args) == 0 {
		inner, err = d.value(v, at)
	} else {
		inner, err = d.callback(&Computation{Value: v, Secret: true}, at)
	}
	return graph.Call{Function: "sensitive", Args: []graph.Expr{inner}}, err
}

// nonsensitive clears the mark of each late part of a value, since the engine's function clears only the outermost.
func (d *draft) nonsensitive(v eval.Value, at site) (graph.Expr, error) {
	marked, err := d.value(v, at)
	if err != nil {
		return nil, err
	}
	cleared := graph.RewriteElements(marked, func(e graph.Expr) graph.Expr {
		if _, known := e.(graph.Literal); known {
			return e
		}
		return graph.Call{Function: "nonsensitive", Args: []graph.Expr{e}}
	})
	return graph.Op("@", cleared), nil // it is one leaf, whatever lists and objects it is made of
}

// touchesEphemeral reports whether a value made from these blocks may be ephemeral. The engine has
// no way to ask that of a value.
func (l *lowerer) touchesEphemeral(blocks []addr.Block) bool {
	var seen map[addr.Block]bool
	for blocks = slices.Clip(blocks); len(blocks) > 0; blocks = blocks[1:] {
		switch b := blocks[0]; b.Kind {
		case addr.Ephemeral:
			return true
		case addr.Variable:
			if slices.ContainsFunc(l.config.Variables, func(v *config.Variable) bool { return v.Name == b.Name && v.Ephemeral }) {
				return true
			}
		case addr.Local:
			if seen == nil {
				seen = map[addr.Block]bool{}
			}
			if !seen[b] {
				seen[b], blocks = true, append(blocks, l.readsOfLocal(b)...)
			}
		}
	}
	return false
}

func (l *lowerer) readsOfLocal(local addr.Block) (blocks []addr.Block) {
	if written := l.config.Written(local); written != nil {
		for _, read := range written.Reads {
			blocks = append(blocks, addr.BlockOf(read))
		}
	} else if d := l.byAddress[local]; d != nil {
		for b := range d.reads {
			blocks = append(blocks, b)
		}
	}
	return blocks
}
