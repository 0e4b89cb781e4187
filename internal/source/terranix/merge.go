package terranix

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

var (
	symType    = eval.Intern("_type")
	symFunctor = eval.Intern("__functor")
)

// definition is one value that a module gives for one place.
type definition struct {
	value           eval.Value
	pos             syntax.Pos
	priority, order int64
}

func define(v eval.Value, pos syntax.Pos) definition {
	return definition{value: v, pos: pos, priority: 100, order: 1000}
}

// place is a path below one of the engine's keys.
type place struct {
	parent *place
	name   string
	depth  int // 0 for the key itself
}

func (p *place) child(name string) *place { return &place{p, name, p.depth + 1} }

func (p *place) at(depth int) string {
	for p.depth > depth {
		p = p.parent
	}
	return p.name
}

func (p *place) String() string {
	if p.parent == nil {
		return p.name
	}
	return p.parent.String() + "." + p.name
}

func (c *Configuration) mergeKey(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	key, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	values, err := ev.ForceList(pos, args[1])
	if err != nil {
		return nil, err
	}
	defs := make([]definition, len(values))
	for i, v := range values {
		defs[i] = define(v, c.pos)
	}
	merged, _, err := c.merge(&place{name: key}, defs)
	if err != nil {
		return nil, err
	}
	return ev.Peek(merged)
}

// merge gives nil if no definition applies, and otherwise the place of one that does.
func (c *Configuration) merge(at *place, defs []definition) (eval.Value, syntax.Pos, error) {
	if at.depth > config.MaxDepth {
		return nil, 0, c.tooDeep(defs[0].pos)
	}
	left, decided, err := c.winners(defs, c.outline)
	switch {
	case err != nil || decided && len(left) == 0:
		return nil, 0, err
	case decided && len(left) == 1 && isAtom(left[0].value):
		return left[0].value, left[0].pos, nil
	case decided:
		return eval.Suspend(left[0].pos, valuesOf(left), func(*eval.Evaluator) (eval.Value, error) { return c.combine(at, left) }), left[0].pos, nil
	}
	// Whoever reads this through `config` gets an unknown. firn gets the definitions, and merges them itself.
	forced := func(v eval.Value, _ syntax.Pos) (eval.Value, bool, error) {
		v, err := c.Ev.Force(v)
		return v, false, err
	}
	v, err := c.Ev.Peek(eval.Suspend(defs[0].pos, valuesOf(defs), func(*eval.Evaluator) (eval.Value, error) {
		left, _, err := c.winners(defs, forced)
		if err != nil || len(left) == 0 {
			return eval.Null{}, err
		}
		return c.combine(at, left)
	}))
	if u, ok := v.(*eval.Unknown); ok {
		c.undecided[u] = defs
	}
	return v, defs[0].pos, err
}

func (c *Configuration) tooDeep(pos syntax.Pos) error {
	return diag.Errorf(c.Ev.Range(pos), "this value is nested more than %d deep, or has too many parts", config.MaxDepth).WithFix("Check whether it contains itself.")
}

func valuesOf(defs []definition) []eval.Value {
	values := make([]eval.Value, len(defs))
	for i, d := range defs {
		values[i] = d.value
	}
	return values
}

func isAtom(v eval.Value) bool {
	switch v := v.(type) {
	case *eval.List:
		return false
	case *eval.Attrs:
		return v.IsStringLike()
	}
	return true
}

// controlOf names the field that says what each kind of wrapper does.
var controlOf = map[string]string{"if": "condition", "merge": "contents", "override": "priority", "order": "priority"}

// wrapperOf is the kind of mkIf, mkMerge, mkOverride or mkOrder that v is, or "".
func (r *references) wrapperOf(v eval.Value) (kind string, set *eval.Attrs) {
	if set, _ = v.(*eval.Attrs); set == nil || set.Find(symType) == nil {
		return "", nil
	}
	tag, _ := r.ev.Resolve(set.Find(symType).Value, r.asText)
	if s, ok := tag.(*eval.String); ok && controlOf[s.Text()] != "" {
		return s.Text(), set
	}
	return "", nil
}

func field(set *eval.Attrs, name string) eval.Value {
	if a, ok := set.Get(name); ok {
		return a.Value
	}
	return eval.Null{}
}

// opener evaluates a value as far as it can, and says whether it needs a real value to go on.
type opener func(eval.Value, syntax.Pos) (_ eval.Value, computed bool, _ error)

// winners takes the wrappers off definitions, and gives those that count, in their order.
func (r *references) winners(defs []definition, open opener) (left []definition, decided bool, err error) {
	d := discharger{references: r, open: open}
	for _, def := range defs {
		if err := d.add(def); err != nil {
			return nil, false, err
		}
	}
	if len(d.left) > 1 {
		best := int64(9999) // among several, nixpkgs ignores what is weaker still
		for _, def := range d.left {
			best = min(best, def.priority)
		}
		d.left = slices.DeleteFunc(d.left, func(def definition) bool { return def.priority != best })
	}
	if d.overridden && !d.undecided { // what mkOverride holds is evaluated only if it wins
		for i := range d.left {
			d.left[i].priority = 100
		}
		return r.winners(d.left, open)
	}
	slices.SortStableFunc(d.left, func(a, b definition) int { return cmp.Compare(a.order, b.order) })
	return d.left, !d.undecided, nil
}

type discharger struct {
	*references
	open                  opener
	left                  []definition
	undecided, overridden bool
}

func (d *discharger) add(def definition) error {
	if err := d.ev.Enter(def.pos); err != nil {
		return err
	}
	defer d.ev.Leave()
	v, computed, err := d.open(def.value, def.pos)
	if err != nil {
		return err
	}
	def.value, d.undecided = v, d.undecided || computed
	kind, set := d.wrapperOf(v)
	if kind == "" {
		d.left = append(d.left, def)
		return nil
	}
	control, computed, err := d.open(field(set, controlOf[kind]), def.pos)
	if _, unknown := control.(*eval.Unknown); err != nil || computed || unknown {
		d.undecided = true
		return err
	}
	def.value = field(set, "content")
	switch kind {
	case "if":
		if holds, err := d.ev.ForceBool(def.pos, control); !holds {
			return err
		}
	case "order":
		if def.order, err = d.ev.ForceInt(def.pos, control); err != nil {
			return err
		}
	case "override":
		def.priority, err = d.ev.ForceInt(def.pos, control)
		d.left, d.overridden = append(d.left, def), true
		return err
	case "merge":
		items, err := d.ev.ForceList(def.pos, control)
		for i := 0; err == nil && i < len(items); i++ {
			def.value = items[i]
			err = d.add(def)
		}
		return err
	}
	return d.add(def)
}

// combine merges definitions that all count: sets by name, lists end to end, the rest if they are equal.
func (c *Configuration) combine(at *place, defs []definition) (eval.Value, error) {
	first := defs[0]
	for _, d := range defs[1:] {
		same := !isAtom(first.value) && !isAtom(d.value) && eval.TypeName(first.value) == eval.TypeName(d.value)
		if !same {
			var err error
			if same, err = c.sameAtoms(first, d); err != nil {
				return nil, err
			}
		}
		if !same {
			return nil, diag.Errorf(c.Ev.Range(d.pos), "%s is defined more than once, with different values", at).
				WithNote(c.Ev.Range(first.pos), "it is also defined here").
				WithFix("Remove one, or say which wins with lib.mkForce or lib.mkDefault.")
		}
	}
	if isAtom(first.value) {
		return first.value, nil
	}
	if _, ok := first.value.(*eval.Attrs); ok {
		return c.combineSets(at, defs)
	}
	var items []eval.Value
	for _, d := range defs {
		for _, item := range d.value.(*eval.List).Items() {
			v, _, err := c.merge(at.child("*"), []definition{define(item, d.pos)})
			if err != nil {
				return nil, err
			}
			if v != nil {
				items = append(items, v)
			}
		}
	}
	return eval.NewList(items), nil
}

func (c *Configuration) sameAtoms(a, b definition) (bool, error) {
	x, err := c.settle(a.value, a.pos)
	if err != nil {
		return false, err
	}
	y, err := c.settle(b.value, b.pos)
	if err != nil {
		return false, err
	}
	return c.Ev.Equal(x, y)
}

func (c *Configuration) combineSets(at *place, defs []definition) (eval.Value, error) {
	all := make([]eval.Attr, 0, defs[0].value.(*eval.Attrs).Len()+1)
	for _, d := range defs {
		for _, a := range d.value.(*eval.Attrs).Unordered() {
			if a.Pos = cmp.Or(a.Pos, d.pos); a.Name != symFunctor {
				all = append(all, a)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b eval.Attr) int { return cmp.Compare(a.Name, b.Name) })
	members := all[:0] // each is written behind the definitions that it is made from
	for len(all) > 0 {
		name := all[0].Name
		if len(all) == 1 || all[1].Name != name {
			// Most members are one plain value, and need no merge.
			if v, computed, err := c.outline(all[0].Value, all[0].Pos); err == nil && !computed && isAtom(v) {
				members, all = append(members, eval.Attr{Name: name, Pos: all[0].Pos, Value: v}), all[1:]
				continue
			}
		}
		var own []definition
		for ; len(all) > 0 && all[0].Name == name; all = all[1:] {
			own = append(own, define(all[0].Value, all[0].Pos))
		}
		v, pos, err := c.merge(at.child(name.String()), own)
		if err != nil {
			return nil, err
		}
		if v != nil {
			members = append(members, eval.Attr{Name: name, Pos: pos, Value: v})
		}
	}
	if at.depth == 2 && labels[at.at(0)] == 2 {
		// config.resource.TYPE.NAME "attribute"
		members = append(members, eval.Attr{Name: symFunctor, Value: eval.NewBuiltin("reference", 2,
			func(_ *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
				return c.reference(strings.TrimPrefix(at.String(), "resource.")+".", args[1], pos)
			})})
	}
	return eval.NewAttrs(members), nil
}
