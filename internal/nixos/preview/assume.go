package preview

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"firn/internal/nix/eval"
)

// The limits on trying both branches of late conditions, which a recursion would double with each level.
const (
	maxChoicesAtSite = 3
	maxChoiceNesting = 24
	maxChoices       = 200_000
)

// assumption is that a late argument is not null, or else that it is not empty.
type assumption struct {
	argument string
	notNull  bool
}

// premises say how a world differs from the first.
type premises struct {
	// denied are the assumptions that do not hold: those arguments are null or empty.
	denied []assumption
	// noLateNames makes a set with a late name late as a whole.
	noLateNames bool
	// dropped leaves out each argument that nix.public may drop.
	dropped    bool
	conditions conditions
}

// conditions says what becomes of a late condition that gives a list or else an empty one, as lib.mkIf does.
type conditions uint8

const (
	stayLate conditions = iota
	allHold
	noneHolds
)

// world is the eval.Assumer of one evaluation of a system.
type world struct {
	premises
	*marks
	ev *eval.Evaluator

	texts map[*eval.Unknown]*eval.String
	// used are the assumptions that have decided something, the latest last. recent are those of the current part.
	used, recent []assumption
	// lateNames are the names with late text, and missedName says that a set with one has lacked another name.
	lateNames  []eval.Symbol
	missedName bool
	// doubts are the mistakes in branches that a late condition may choose.
	doubts []*eval.Error

	choosing         map[any]int
	nesting, choices int
	askingAgain      bool // see asksEach
	// passed is the last condition that was taken to avoid an error, and passes counts those.
	passed *origin
	passes int
}

func (w *world) stop(on *origin) error {
	_, err := w.ev.Force(on.leaf(eval.AnyType))
	return err
}

func (w *world) use(o *origin, notNull bool) {
	if a := (assumption{o.String(), notNull}); o.itself && (o.mayBeNull || !notNull) {
		for _, list := range []*[]assumption{&w.used, &w.recent} {
			*list = append(slices.DeleteFunc(*list, func(other assumption) bool { return other == a }), a)
		}
	}
}

// Text implements eval.Assumer.
func (w *world) Text(u *eval.Unknown) *eval.String {
	if w.texts[u] == nil {
		from := originOf(u)
		if u.Leaf() == nil {
			from = joined(from)
		}
		w.texts[u] = eval.NewString(w.add(from))
	}
	return w.texts[u]
}

// Read implements eval.Assumer.
func (w *world) Read(text string) error {
	if isLate(text) {
		return w.stop(w.in(text))
	}
	return nil
}

// Name implements eval.Assumer.
func (w *world) Name(text string) error {
	if w.noLateNames {
		return w.Read(text)
	}
	if isLate(text) && !slices.Contains(w.lateNames, eval.Intern(text)) {
		w.lateNames = append(w.lateNames, eval.Intern(text))
	}
	return nil
}

// Absent implements eval.Assumer.
func (w *world) Absent(set eval.Value, name eval.Symbol) error {
	attrs, ok := set.(*eval.Attrs)
	if w.lateNames == nil || !ok || name == typeName {
		return nil
	} else if !slices.Contains(w.lateNames, name) {
		w.missedName = w.missedName || slices.ContainsFunc(w.lateNames, func(late eval.Symbol) bool { return attrs.Find(late) != nil })
		return nil
	}
	wanted := piecesOf(name.String())
	for _, a := range attrs.Unordered() {
		if wanted.Overlaps(piecesOf(a.Name.String())) {
			return w.Read(name.String())
		}
	}
	return nil
}

var typeName = eval.Intern("_type")

// Lacks implements eval.Assumer. The engine's data has no _type, __functor or their like.
func (w *world) Lacks(_ *eval.Leaf, name eval.Symbol) bool {
	return name == typeName || strings.HasPrefix(name.String(), "__")
}

// Equal implements eval.Assumer.
func (w *world) Equal(a, b eval.Value) (equal, decided bool, err error) {
	if !mayBeLate(a) {
		if a, b = b, a; !mayBeLate(a) {
			return false, false, nil
		}
	}
	late, isText := a.(*eval.String)
	if !isText {
		if a.(*eval.Unknown).Leaf() == nil {
			return false, false, nil
		}
		late = w.Text(a.(*eval.Unknown))
	}
	origins, pieces := w.each(late.Text()), piecesOf(late.Text())
	other, otherIsText := b.(*eval.String)
	switch {
	case b == eval.Null{}:
		if len(origins) == 1 && strings.Join(pieces, "") == "" {
			w.use(origins[0], true)
		}
		return false, true, nil
	case !otherIsText:
		return false, false, nil
	case other.Text() == "" && strings.Join(pieces, "") == "":
		if i := slices.IndexFunc(origins, func(o *origin) bool { return o.itself }); i >= 0 {
			w.use(origins[i], false)
			return false, true, nil
		}
	}
	if !isText {
		return false, false, nil
	} else if equal = late.Text() == other.Text(); equal || !pieces.Overlaps(piecesOf(other.Text())) {
		return equal, true, nil
	}
	return false, false, w.Read(late.Text() + other.Text())
}

func mayBeLate(v eval.Value) bool {
	s, ok := v.(*eval.String)
	return ok && isLate(s.Text()) || eval.IsUnknown(v)
}

// branch is the outcome of one side of a conditional.
type branch struct {
	value eval.Value
	err   error
}

// fails reports whether the branch ends in an error whenever it is taken.
func (b branch) fails() bool { return b.err != nil && eval.FaultOf(b.err) != eval.Unsure }

// Choose implements eval.Assumer.
func (w *world) Choose(on *eval.Unknown, site any, then, otherwise func() (eval.Value, error)) (eval.Value, error) {
	condition := originOf(on)
	if otherwise == nil {
		w.passed, w.passes = condition, w.passes+1
		return then()
	}
	if w.choices++; w.choosing[site] >= maxChoicesAtSite || w.nesting >= maxChoiceNesting || w.choices > maxChoices {
		return nil, w.stop(joined(condition))
	}
	var yes, no branch
	w.choosing[site]++
	w.nesting++
	yes.value, yes.err = then()
	no.value, no.err = otherwise()
	w.nesting--
	w.choosing[site]--
	switch {
	case yes.fails() && no.fails():
		return nil, yes.err
	case yes.fails():
		return w.avoid(condition, yes, no)
	case no.fails():
		return w.avoid(condition, no, yes)
	}
	return w.either(condition, yes, no)
}

// avoid takes the branch that may succeed.
func (w *world) avoid(condition *origin, failing, other branch) (eval.Value, error) {
	w.passed, w.passes = condition, w.passes+1
	if e, ok := errors.AsType[*eval.Error](failing.err); ok && e.IsWorthDoubting() {
		w.doubts = append(w.doubts, e)
	}
	if other.err != nil && eval.StoppedOn(other.err) == nil {
		return nil, w.stop(joined(condition)) // a cycle, say, which the condition may rule out
	}
	return other.value, other.err
}

// either gives what is certain about a choice between two branches that may both succeed.
func (w *world) either(condition *origin, yes, no branch) (eval.Value, error) {
	from, texts, empty := []*origin{condition}, 0, 0
	for _, b := range []branch{yes, no} {
		if u := cmp.Or(eval.StoppedOn(b.err), eval.AsUnknown(b.value)); u != nil {
			from = append(from, originOf(u))
		} else if s, ok := b.value.(*eval.String); ok {
			from, texts = append(from, w.in(s.Text())), texts+1
		} else if list, ok := b.value.(*eval.List); ok && len(list.Items()) == 0 {
			empty++
		}
	}
	switch list, _ := no.value.(*eval.List); {
	case yes.err == nil && no.err == nil && yes.value == no.value, empty == 2:
		return yes.value, nil
	case texts == 2:
		return eval.NewString(w.add(joined(from...))), nil
	case list == nil || len(list.Items()) > 0:
	case w.conditions == allHold && yes.err == nil:
		return yes.value, nil
	case w.conditions == noneHolds:
		return list, nil
	}
	for _, b := range []branch{yes, no} {
		if b.err == nil {
			from = append(from, w.lateIn(b.value, maxListNesting)...)
		}
	}
	// Unlike a stop, a leaf with a type passes the module system, so the definitions beside it stay known.
	if t := yes.typeOf(); t != eval.AnyType && t == no.typeOf() {
		return joined(from...).leaf(t), nil
	}
	return nil, w.stop(joined(from...))
}

// typeOf is AnyType for all but a list, a Boolean and a number.
func (b branch) typeOf() eval.Type {
	switch v := b.value.(type) {
	case *eval.List:
		return eval.ListType
	case eval.Bool:
		return eval.BoolType
	case eval.Int, eval.Float:
		return eval.NumberType
	case *eval.Unknown:
		if l := v.Leaf(); l != nil && l.Type != eval.SetType && !originOf(v).mayBeNull {
			return l.Type
		}
	}
	return eval.AnyType
}

// maxDataNesting ends the walk of data that has no end.
const maxDataNesting = 32

// reach evaluates data with all that is in it, and gives the origin of what is late there.
func (w *world) reach(values ...eval.Value) (*origin, error) {
	var found []*origin
	seen := map[eval.Value]bool{}
	var walk func(v eval.Value, depth int) error
	walk = func(v eval.Value, depth int) error {
		v, err := w.ev.Peek(v)
		if err != nil || seen[v] || depth > maxDataNesting {
			return err
		}
		seen[v] = true
		var parts []eval.Value
		switch v := v.(type) {
		case *eval.Unknown:
			found = append(found, originOf(v))
		case *eval.String:
			found = append(found, w.each(v.Text())...)
		case *eval.List:
			parts = v.Items()
		case *eval.Attrs:
			if v.IsStringLike() {
				parts = append(parts, eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) { return ev.Coerce(0, v, eval.KeepPaths) }))
				break
			}
			for _, a := range v.Sorted() {
				found, parts = append(found, w.each(a.Name.String())...), append(parts, a.Value)
			}
		}
		for i := 0; i < len(parts) && err == nil; i++ {
			err = walk(parts[i], depth+1)
		}
		return err
	}
	err := walk(eval.NewList(values), 0)
	return joined(found...), err
}

// argument makes the Nix value of an argument at a path.
func (w *world) argument(v Value, path string) eval.Value {
	from := &origin{arguments: []string{path}, itself: true, mayBeNull: v.MayBeNull}
	if slices.Contains(w.denied, assumption{path, true}) || w.dropped && v.MayBeDropped {
		return eval.Null{}
	} else if slices.Contains(w.denied, assumption{path, false}) {
		return eval.NewString(strings.Join(v.Pieces, ""))
	}
	switch v.Kind {
	case Bool:
		return eval.Bool(v.Bool)
	case Int:
		return eval.Int(v.Int)
	case Float:
		return eval.Float(v.Float)
	case String:
		text := v.Pieces[0]
		for _, piece := range v.Pieces[1:] {
			text += w.add(from) + piece
		}
		return eval.NewString(text)
	case List:
		items := make([]eval.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = w.argument(item, ItemPath(path, i))
		}
		return eval.NewList(items)
	case Set:
		var attrs []eval.Attr
		for name, member := range v.Members {
			if !w.dropped || !member.MayBeDropped {
				attrs = append(attrs, eval.Attr{Name: eval.Intern(name), Value: w.argument(member, MemberPath(path, name))})
			}
		}
		return eval.NewAttrs(attrs)
	case Late:
		return from.leaf(v.Type)
	}
	return eval.Null{}
}
