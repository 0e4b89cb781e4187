package config

import (
	"context"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

// The sources of leaves. Each says how the engine, or firn, comes by the leaf's value.

// Reference is a block, one of its instances, or one attribute of an instance.
type Reference struct {
	Block     addr.Block
	Instance  string // the block's address, with the instance key if one was selected
	Attribute string // "" for the whole of Instance
	Type      cty.Type
	Secret    bool // sensitive or ephemeral by declaration
}

func (r *Reference) String() string {
	if r.Attribute == "" {
		return r.Instance
	}
	return r.Instance + "." + r.Attribute
}

// Leaf is the unknown that stands for the reference.
func (r *Reference) Leaf(pos syntax.Pos, notNull bool) *eval.Unknown {
	return eval.NewLeaf(&eval.Leaf{Source: r, Key: r.String(), Type: bridge.TypeOf(r.Type), Shape: bridge.ShapeOf(r.Type), NotNull: notNull, Pos: pos})
}

// Expression is code in the engine's language. The leaf's Args stand between its Parts.
type Expression struct {
	Parts []string
	Reads []addr.Block
	// Template, if set, is the same expression as a string of the engine's JSON syntax.
	Template string

	// IsOutline says that firn wrote it to learn the parts of another value, and isPart that it is one of these.
	IsOutline, isPart bool
	// name is what messages call either, and instancesOf the block whose instances an outline lists, if any.
	name        string
	instancesOf *Reference
}

func (e *Expression) String() string { return strings.Join(e.Parts, "…") }

// With is the code with the given code in the places of the leaf's Args.
func (e *Expression) With(args []string) string {
	code := e.Parts[0]
	for i, arg := range args {
		code += arg + e.Parts[i+1]
	}
	return code
}

// IsInstanceKey reports whether an expression has a meaning only inside one instance of a block.
func IsInstanceKey(e *Expression) bool {
	root, _, _ := strings.Cut(e.Parts[0], ".")
	return root == "each" || root == "count" || root == "self"
}

// Call is an engine or provider function of the leaf's Args.
type Call struct{ Function string }

func (c *Call) String() string { return c.Function + "(…)" }

// Job is work that firn itself does once the leaf's Args are known, such as a Nix build. Run gets
// them as a tuple.
type Job interface {
	String() string
	Run(ctx context.Context, args cty.Value) (cty.Value, error)
}

// Pending is whatever is read from a declaration that waits. It never has a value: a later Config
// has the declaration itself in its place.
type Pending struct {
	Name string // what was read
	Wait *Wait  // nil if it waits for an installation, not for a value
}

func (p *Pending) String() string { return p.Name }

func pendingLeaf(name string, wait *Wait, pos syntax.Pos) *eval.Unknown {
	return eval.NewLeaf(&eval.Leaf{Source: &Pending{Name: name, Wait: wait}, Key: "pending " + name, Pos: pos})
}

// stopOn stops the evaluation that asked for name, because a waiting declaration decides the answer.
func (c *Config) stopOn(name string, wait *Wait, pos syntax.Pos) error {
	_, err := c.Ev.Force(pendingLeaf(name, wait, pos))
	return err
}

// Sensitive is v with the engine's mark.
func Sensitive(v eval.Value, pos syntax.Pos) eval.Value {
	return eval.NewLeaf(&eval.Leaf{Source: &Call{Function: "sensitive"}, Args: []eval.Value{v}, Pos: pos})
}

// ReadBy lists the blocks that a leaf refers to by itself, apart from its Args.
func ReadBy(l *eval.Leaf) []addr.Block {
	switch source := l.Source.(type) {
	case *Reference:
		return []addr.Block{source.Block}
	case *Expression:
		return source.Reads
	}
	return nil
}

// nameOf is what messages call a leaf.
func nameOf(l *eval.Leaf) string {
	if code, ok := l.Source.(*Expression); ok && code.name != "" {
		return code.name
	}
	return l.Source.String()
}
