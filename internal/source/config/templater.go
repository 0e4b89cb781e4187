package config

import (
	"cmp"
	"slices"
	"strconv"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// templater walks the sketches of a definition down to the bodies of its blocks, as loading walks values.
type templater struct {
	*Config
	// anyKey says that a repeated block's body is wanted for any key, not for those that it may have now.
	anyKey bool
	// key, if it is set, is the one key that stands for any.
	key *string
	out *Templates
}

// place is a node: the top of a module if it has no kind.
type place struct {
	scope    *Scope
	kind     addr.Kind
	typeName string
	isModule bool // the definition is a whole module, which may have a config key
	// members are those of the sets on the way here.
	members []memberIndex
}

// memberIndex is one member of one set. Two members of a set never have the same name, however late it is.
type memberIndex struct {
	set   *[]eval.Part
	index int
}

func (at place) in(set *[]eval.Part, index int) place {
	at.members = append(slices.Clip(at.members), memberIndex{set, index})
	return at
}

// maxTemplates is how many one definition may have, and maxKeys how many keys of a block are kept apart.
const (
	maxTemplates = 5000
	maxKeys      = 32
)

// note records the mistakes in a value that decides a shape.
func (w *templater) note(s *eval.Sketch, odds Odds, pos syntax.Pos) {
	for _, doubt := range s.Doubts() {
		if doubt.ForEachElement {
			w.out.Findings = append(w.out.Findings, w.finding(doubt.Err, odds.Times(eval.Many), pos)...)
		}
	}
	w.out.Findings = append(w.out.Findings, w.Findings(s, odds, pos)...)
	w.out.Partial = w.out.Partial || s.Failure() != nil && s.Failure().Fault() != eval.Deliberate
}

func (w *templater) outcomes(defs []definition, odds Odds) []outcome {
	return unwrapper{w.Config, func(s *eval.Sketch, own Odds, pos syntax.Pos) { w.note(s, odds.and(own), pos) }}.outcomes(defs)
}

// expect gives the forms of some kinds, and records a mistake if there are only others. message takes those.
func (w *templater) expect(forms []eval.Form, kinds eval.Kinds, odds Odds, pos syntax.Pos, message string) []eval.Form {
	var got eval.Kinds
	for _, f := range forms {
		got |= f.Kind
	}
	if got != 0 && got&kinds == 0 {
		fault := eval.Misfit
		if got != eval.NullKind {
			got, fault = got&^eval.NullKind, eval.LateMisfit
		}
		w.out.Findings = append(w.out.Findings, w.finding(eval.AsFault(fault, w.Errorf(pos, "%s, not %s", message, got)), odds, pos)...)
	}
	return eval.Only(forms, kinds)
}

// setOf joins the sets that an outcome may be. Where it may be null, it is there only on some runs.
func (w *templater) setOf(o *outcome, odds Odds, message string) (eval.Form, bool) {
	sets := eval.Only(w.expect(o.forms, eval.SetKind|eval.NullKind, odds.and(o.odds), o.pos, message), eval.SetKind)
	if len(sets) == 0 {
		return eval.Form{}, false
	}
	if len(eval.Only(o.forms, eval.NullKind)) > 0 && !o.sketch.IsFromLeaf() && !o.isVague() {
		o.odds = o.odds.chosenBy(o.sketch)
	}
	return w.Ev.Join(sets), true
}

// node walks a definition above the blocks.
func (w *templater) node(at place, d definition, outer Odds) {
	for _, o := range w.outcomes([]definition{d}, outer) {
		set, ok := w.setOf(&o, outer, "this definition must be a set")
		if !ok {
			continue
		}
		parts := w.Ev.AsParts(set)
		for i, part := range parts {
			odds := outer.and(o.odds).Times(part.Count)
			if part.Count == eval.Optional {
				odds = odds.chosenBy(o.sketch)
			}
			member, name := w.member(o.definition, eval.Attr{Pos: part.Pos, Value: part.Value}), w.Ev.Sketch(part.Name).Text()
			inner := place{scope: at.scope, kind: at.kind, members: at.members}
			switch {
			case at.kind != "" && (at.typeName != "" || !at.kind.HasType()):
				w.block(at.in(&parts, i), name, []definition{member}, odds)
			case len(name) > 1:
				w.out.Partial = true
			case at.kind != "":
				inner.typeName = name[0]
				w.node(inner, member, odds)
			case name[0] == "config" && at.isModule:
				w.node(inner, member, odds)
			case isList(kindOfKey[name[0]]) || name[0] == "provider":
				w.out.Partial = true
			case kindOfKey[name[0]] != "":
				inner.kind = kindOfKey[name[0]]
				w.node(inner, member, odds)
			}
		}
	}
}

// hasTemplates reports whether blocks of a kind in a scope are the engine's, and have a body of arguments.
func hasTemplates(kind addr.Kind, scope *Scope) bool {
	return kind.HasType() || kind == addr.Module || kind == addr.Check || kind == addr.Output && scope.Parent == nil
}

// block walks the definitions of one block.
func (w *templater) block(at place, name eval.Pieces, defs []definition, odds Odds) {
	if !hasTemplates(at.kind, at.scope) {
		w.out.Partial = w.out.Partial || at.kind == addr.Provider
		return
	}
	var shared, repeated []outcome
	single := true
	for _, o := range w.outcomes(defs, odds) {
		plain := o
		plain.forms = nil
		for _, f := range o.forms {
			if !w.propertyIn(f).repeats() {
				plain.forms = append(plain.forms, f)
				continue
			}
			one := o
			if one.forms = []eval.Form{f}; len(o.forms) > 1 {
				one.odds, plain.odds = o.odds.chosenBy(o.sketch), o.odds.chosenBy(o.sketch)
			}
			repeated, single = append(repeated, one), single && !one.isSure()
		}
		if len(plain.forms) > 0 {
			shared = append(shared, plain)
		}
	}
	for _, o := range repeated {
		w.instances(at, name, o, shared, odds.and(o.odds))
	}
	if single {
		w.body(at, Step{Name: name}, shared, nil, odds)
	}
}

// instances walks a tf.forEach or a tf.count.
func (w *templater) instances(at place, name eval.Pieces, o outcome, shared []outcome, odds Odds) {
	p := w.propertyIn(o.forms[0])
	add := func(at place, step Step, count eval.Count, args ...eval.Value) {
		odds := odds.Times(count)
		w.body(at, step, w.outcomes([]definition{define(w.Ev.Apply(p.field("body"), args...), o.pos)}, odds), shared, odds)
	}
	over, anyText := w.Ev.Sketch(p.field("over")), eval.Pieces{"", ""}
	if w.key != nil {
		anyText = eval.Pieces{*w.key}
	}
	w.note(over, odds, o.pos)
	if p.kind == countTag {
		w.expect(over.Forms(), eval.IntKind, odds, o.pos, "the number of instances must be an integer")
		index := eval.OneOf(eval.Form{Kind: eval.IntKind})
		if w.key != nil {
			n, err := strconv.Atoi(*w.key)
			if index = eval.Int(n); err != nil {
				return
			}
		} else if w.anyKey && at.kind != addr.Module {
			index = instanceKey("count.index", eval.NumberType, o.pos)
		}
		add(at, Step{name, Count, anyText}, eval.Many, index)
		return
	}
	if w.anyKey {
		// A set stands for the functions too. That keeps the value apart from one that sketching gave up on.
		key, value := instanceKey("each.key", eval.StringType, o.pos), eval.OneOf(eval.FormsOf(eval.AllKinds&^eval.FunctionKind)...)
		if w.key != nil {
			key = eval.NewString(*w.key)
		} else if at.kind == addr.Module { // the blocks of a Nix module have no each.key
			key = eval.OneOf(eval.FormsOf(eval.StringKind)...)
		}
		if over.Kinds()&eval.SetKind == 0 {
			value = key
		}
		add(at, Step{name, ForEach, anyText}, eval.Many, key, value)
		return
	}
	entries := w.entries(over, odds, o.pos)
	for i, entry := range entries {
		add(at.in(&entries, i), Step{name, ForEach, w.Ev.Sketch(entry.Name).Text()}, entry.Count, entry.Name, entry.Value)
	}
}

// entries is Entries for a sketch.
func (w *templater) entries(over *eval.Sketch, odds Odds, pos syntax.Pos) (entries []eval.Part) {
	forms := w.expect(over.Forms(), eval.SetKind|eval.ListKind, odds, pos, "instances are made from a set or a list of strings")
	sets, lists := eval.Only(forms, eval.SetKind), eval.Only(forms, eval.ListKind)
	if len(sets) > 0 {
		entries = w.Ev.AsParts(w.Ev.Join(sets))
	}
	if len(lists) > 0 {
		for _, part := range w.Ev.Join(lists).Elements() {
			item := w.Ev.Sketch(part.Value)
			w.note(item, odds.Times(part.Count), pos)
			if names := w.expect(item.Forms(), eval.StringKind, odds.Times(part.Count), pos, "a list of instance keys may hold only strings"); len(names) > 0 {
				part.Name = eval.Narrowed(part.Value, names)
				entries = append(entries, eval.Part{Name: part.Name, Value: part.Name, Count: part.Count})
			}
		}
	}
	if len(entries) > maxKeys || len(sets) > 0 && len(lists) > 0 && len(entries) > 0 {
		return []eval.Part{eval.Pool(entries)}
	}
	return eval.Pooled(entries)
}

// body adds the template of a block or an instance, which exists if one of own applies.
func (w *templater) body(at place, step Step, own, shared []outcome, odds Odds) {
	t := &Template{Kind: at.kind, Type: at.typeName, Step: step, Modules: at.scope.steps(), chancy: map[string]bool{}, members: at.members}
	local := addr.Block{Kind: at.kind, Type: at.typeName, Name: starred(step.Name)}
	b := &Block{Address: at.scope.engineAddress(local), Local: local, Scope: at.scope, Repeat: step.Repeat}
	t.Body = &Instance{Block: b, args: map[string][]definition{}, template: t}
	var exists *Odds
	for i, o := range slices.Concat(own, shared) {
		before := len(w.out.Findings)
		set, ok := w.setOf(&o, odds, b.Display()+" must be a set of arguments")
		for _, finding := range w.out.Findings[before:] {
			finding.Fix = cmp.Or(finding.Fix, argumentsFix(b))
		}
		if !ok {
			continue
		}
		if i < len(own) && (exists == nil || o.isSure()) {
			exists, t.Pos = &o.odds, cmp.Or(t.Pos, o.pos)
		}
		for _, part := range w.Ev.AsParts(set) {
			name := w.Ev.Sketch(part.Name).Text()
			if len(name) > 1 {
				t.Open = true
				continue
			}
			t.chancy[name[0]] = (t.chancy[name[0]] || t.Body.args[name[0]] == nil) && (part.Count != eval.One || part.Pos == 0)
			t.Body.args[name[0]] = append(t.Body.args[name[0]], w.memberOf(o, part, o.isSure() || i == 0 && len(own) == 1))
		}
	}
	if exists == nil {
		return
	}
	t.Odds, b.Pos, t.Body.Pos = odds.and(*exists), t.Pos, t.Pos
	if at.kind == addr.Module {
		w.moduleCall(t)
		return
	}
	if at.kind.HasType() {
		w.findProvider(t)
		b.Instances = []*Instance{t.Body}
		var why Decision
		t.Open = w.applyPerResource(b, &why) != nil || why.IsLate() || t.Open
		w.findProvider(t)
	}
	w.add(t)
}

func (w *templater) add(t *Template) {
	if len(w.out.List) == maxTemplates {
		w.out.Partial = true
		return
	}
	w.out.List = append(w.out.List, t)
}

func (w *templater) findProvider(t *Template) {
	name := addr.ImpliedProvider(t.Type)
	if a, ok := t.Body.Arg("provider"); ok {
		switch v := w.Ev.Sketch(a.Value).Known().(type) {
		case *eval.String:
			name = v.Text()
		case eval.Null:
		default:
			t.Provider = ""
			return
		}
	}
	t.Provider = t.Body.Block.Scope.ProviderFor(name)
	t.Body.Block.Provider = t.Provider
}

// openOverlapping marks the templates that may be one block, whose arguments are then merged.
func (w *templater) openOverlapping() {
	overlaps := func(a, b Step) bool {
		return a.Name.Overlaps(b.Name) && (a.Key == nil || b.Key == nil || a.Key.Overlaps(b.Key))
	}
	areApart := func(a, b *Template) bool {
		return slices.ContainsFunc(a.members, func(ours memberIndex) bool {
			return slices.ContainsFunc(b.members, func(theirs memberIndex) bool { return ours.set == theirs.set && ours.index != theirs.index })
		})
	}
	for i, t := range w.out.List {
		for _, other := range w.out.List[:i] {
			if t.Kind == other.Kind && t.Type == other.Type && t.Body.Block.Scope == other.Body.Block.Scope && overlaps(t.Step, other.Step) && !areApart(t, other) {
				t.Open, other.Open = true, true
			}
		}
	}
}
