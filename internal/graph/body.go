package graph

import "slices"

// Body is the inside of a block. A nil body is empty.
type Body struct {
	// Label is set if the body is one of a labelled Nested.
	Label     string
	At        Origin
	Arguments []Member
	Nested    []Nested
}

// Nested is all the nested blocks of one type in a body.
type Nested struct {
	Type     string
	At       Origin
	Labelled bool
	Bodies   []*Body
	// Late stands in place of Bodies where one unknown value gives them all. It is a collection of
	// objects that have the given Fields.
	Late   Expr
	Fields *Fields
}

// Fields is the names that the bodies of a dynamic block set.
type Fields struct {
	Labelled  bool
	Arguments []string // in order
	Nested    map[string]*Fields
}

// The types of the engine's own nested blocks that several stages look at.
const (
	DynamicBlock     = "dynamic"
	LifecycleBlock   = "lifecycle"
	ProvisionerBlock = "provisioner"
	ConnectionBlock  = "connection"
	// EscapeBlock holds those of a provider's arguments that have the name of a meta-argument.
	EscapeBlock = "_"
)

// Argument is the value of an argument, or nil.
func (b *Body) Argument(name string) Expr {
	m, _ := b.Member(name)
	return m.Value
}

// Member is an argument with its place.
func (b *Body) Member(name string) (Member, bool) {
	if b != nil {
		if i := slices.IndexFunc(b.Arguments, func(m Member) bool { return m.Name == name }); i >= 0 {
			return b.Arguments[i], true
		}
	}
	return Member{}, false
}

// Group is the nested blocks of one type.
func (b *Body) Group(blockType string) (Nested, bool) {
	if b != nil {
		if i := slices.IndexFunc(b.Nested, func(n Nested) bool { return n.Type == blockType }); i >= 0 {
			return b.Nested[i], true
		}
	}
	return Nested{}, false
}

// First is the first nested block of a type, or nil.
func (b *Body) First(blockType string) *Body {
	if group, _ := b.Group(blockType); len(group.Bodies) > 0 {
		return group.Bodies[0]
	}
	return nil
}

// Clone is a copy whose own arguments and groups may be changed.
func (b *Body) Clone() *Body {
	if b == nil {
		return &Body{}
	}
	return &Body{Label: b.Label, At: b.At, Arguments: slices.Clone(b.Arguments), Nested: slices.Clone(b.Nested)}
}

// Set gives an argument to a body that is being built, in place of any of that name.
func (b *Body) Set(name string, value Expr) *Body {
	b.Arguments = append(slices.DeleteFunc(b.Arguments, func(m Member) bool { return m.Name == name }), Member{Name: name, Value: value})
	return b
}

// Add gives nested blocks to a body that is being built, after any of the same type.
func (b *Body) Add(group Nested) *Body {
	if i := slices.IndexFunc(b.Nested, func(n Nested) bool { return n.Type == group.Type }); i >= 0 {
		b.Nested[i].Bodies = slices.Concat(b.Nested[i].Bodies, group.Bodies)
	} else if len(group.Bodies) > 0 || group.Late != nil {
		b.Nested = append(b.Nested, group)
	}
	return b
}

// Without is a copy that lacks the arguments and nested blocks of the given names.
func (b *Body) Without(names ...string) *Body {
	b = b.Clone()
	b.Arguments = slices.DeleteFunc(b.Arguments, func(m Member) bool { return slices.Contains(names, m.Name) })
	b.Nested = slices.DeleteFunc(b.Nested, func(n Nested) bool { return slices.Contains(names, n.Type) })
	return b
}

// One is a group of one unlabelled block.
func One(blockType string, body *Body) Nested {
	return Nested{Type: blockType, At: body.At, Bodies: []*Body{body}}
}

// Map is a copy with change applied to the value of each argument, at every depth, in order.
func (b *Body) Map(change func(Expr) Expr) *Body {
	if b == nil {
		return nil
	}
	changed := &Body{Label: b.Label, At: b.At, Arguments: mapMembers(b.Arguments, change), Nested: slices.Clone(b.Nested)}
	for i := range changed.Nested {
		group := &changed.Nested[i]
		if group.Late != nil {
			group.Late = change(group.Late)
		}
		group.Bodies = slices.Clone(group.Bodies)
		for j, inner := range group.Bodies {
			group.Bodies[j] = inner.Map(change)
		}
	}
	return changed
}

// Rewrite is Map with Rewrite on each value.
func (b *Body) Rewrite(change func(Expr) Expr) *Body {
	return b.Map(func(e Expr) Expr { return Rewrite(e, change) })
}

// Values lists the value of each argument, at every depth, in the order of Map.
func (b *Body) Values() (values []Expr) {
	if b == nil {
		return nil
	}
	for _, m := range b.Arguments {
		values = append(values, m.Value)
	}
	for _, group := range b.Nested {
		if group.Late != nil {
			values = append(values, group.Late)
		}
		for _, inner := range group.Bodies {
			values = append(values, inner.Values()...)
		}
	}
	return values
}

// Contains reports whether any part of any value in the body passes a test.
func (b *Body) Contains(test func(Expr) bool) bool { return Contains(List{Items: b.Values()}, test) }

// Equal reports whether two bodies say the same, wherever they were written.
func (b *Body) Equal(other *Body) bool {
	if b == nil || other == nil {
		return b == other
	}
	return b.Label == other.Label && slices.EqualFunc(b.Nested, other.Nested, Nested.Equal) &&
		slices.EqualFunc(b.Arguments, other.Arguments, func(x, y Member) bool { return x.Name == y.Name && Equal(x.Value, y.Value) })
}

// Equal reports whether two groups say the same.
func (n Nested) Equal(other Nested) bool {
	return n.Type == other.Type && Equal(n.Late, other.Late) && slices.EqualFunc(n.Bodies, other.Bodies, (*Body).Equal)
}
