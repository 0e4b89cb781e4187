package bridge

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/graph"
	"firn/internal/nix/eval"
)

// Parts writes the parts of a term that are not operations.
type Parts struct {
	Leaf func(*eval.Leaf) (graph.Expr, error)
	// Text writes a known string. If it is nil, each is written as it is.
	Text func(*eval.String) (graph.Expr, error)
}

// TermWriter writes an unknown as an expression of the engine. It gives nil unless the engine
// computes exactly Nix's value, and fails wherever Nix does.
type TermWriter func(*eval.Unknown, Parts) (graph.Expr, error)

// Term is the TermWriter with the forms that are short to read.
func Term(u *eval.Unknown, parts Parts) (graph.Expr, error) { return (&writer{Parts: parts}).top(u) }

// WideTerm is Term with more forms, for when there can be no callback. They are just as exact, but
// long to read, and where they fail the engine's message says less than Nix's.
func WideTerm(u *eval.Unknown, parts Parts) (graph.Expr, error) {
	return (&writer{Parts: parts, wide: true}).top(u)
}

// form is a term in the engine's language, with what is certain about its value. Methods take and
// give nil for a term that has no exact form.
type form struct {
	code     code
	typ      eval.Type
	constant eval.Value
	notNull  bool

	// The engine normalizes every string to NFC. That is harmless in a result, but comparing,
	// hashing or searching a string is exact only if it was normal already. For a list, it says that
	// the engine made it.
	normal bool
	// ofStrings says that a list's elements are strings or null.
	ofStrings bool
	// bound is positive for an integer that is never null, and is above its magnitude.
	bound float64
	// split is set for a number that may be an integer or a float.
	split *split
}

type writer struct {
	Parts
	wide bool
	err  error
	// branches counts the conditionals around what is being written. A store object in one would be
	// built even if its branch is not taken.
	branches int
}

func (w *writer) top(u *eval.Unknown) (graph.Expr, error) {
	t := u.Term()
	if t == nil {
		return nil, nil
	}
	if t.Op == eval.TermLeaf {
		return w.Leaf(t.Leaf)
	}
	// A first pass decides, so that the caller hears only of the leaves and values that are written.
	dry := writer{wide: w.wide, Parts: Parts{Leaf: func(*eval.Leaf) (graph.Expr, error) { return graph.Self{}, nil }}}
	if dry.term(t) == nil {
		return nil, nil
	}
	f := w.term(t)
	if f == nil || w.err != nil {
		return nil, w.err
	}
	return f.code.Expr, nil
}

func (w *writer) term(t *eval.Term) *form {
	f := w.form(t)
	if f == nil || f.code.size > maxExpression {
		return nil
	}
	return f
}

func (w *writer) form(t *eval.Term) *form {
	switch t.Op {
	case eval.TermLeaf:
		return w.leafForm(t)
	case eval.TermValue:
		return w.constant(t.Value)
	case eval.TermList:
		return w.list(t.Args)
	case eval.TermSelect:
		return w.selection(t)
	case eval.TermHas:
		if set := w.term(t.Args[0]); set != nil && w.wide && set.typ == eval.SetType && isASCII(t.Name) {
			return boolean(op("(@ == null ? false : contains(keys(@), @))", set.code, set.code, quoted(t.Name)))
		}
	case eval.TermIf:
		return w.conditional(t)
	case eval.TermInterpolate:
		return w.interpolation(t.Args)
	case eval.TermCall:
		return w.call(t)
	case eval.TermSet:
	}
	return nil
}

func (w *writer) leafForm(t *eval.Term) *form {
	leaf, err := w.Leaf(t.Leaf)
	if err != nil {
		w.err = err
		return nil
	}
	f := fromEngine(operand(leaf), t)
	f.notNull = t.Leaf.NotNull
	return f
}

// fromEngine is the form of a leaf or a part of one.
func fromEngine(c code, t *eval.Term) *form {
	f := &form{code: c, typ: t.Type, normal: true}
	if s, ok := t.Shape.(shape); ok && (s.ty.IsListType() || s.ty.IsSetType()) {
		f.ofStrings = s.ty.ElementType() == cty.String
	}
	if t.Type == eval.NumberType {
		f.split = splitNumber(c)
	}
	return f
}

func boolean(c code) *form { return &form{code: c, typ: eval.BoolType, notNull: true} }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func (w *writer) constant(v eval.Value) *form {
	f := &form{constant: v, notNull: true}
	switch v := v.(type) {
	case eval.Null:
		f.code, f.notNull = codeOf(graph.Null), false
	case eval.Bool:
		f.code, f.typ = codeOf(graph.Bool(bool(v))), eval.BoolType
	case eval.Int:
		f.code, f.typ, f.bound = codeOf(graph.Literal{Value: cty.NumberIntVal(int64(v))}), eval.NumberType, math.Abs(float64(v))+1
	case *eval.String:
		if v.Context() != nil || !utf8.ValidString(v.Text()) {
			return nil
		}
		f.code, f.typ, f.normal = w.text(v), eval.StringType, cty.NormalizeString(v.Text()) == v.Text()
	default:
		return nil
	}
	return f
}

func (w *writer) text(s *eval.String) code {
	if w.Text == nil {
		return quoted(s.Text())
	}
	written, err := w.Text(s)
	if err != nil {
		w.err = err
		return quoted("")
	}
	return code{written, len(s.Text())}
}

var conversions = map[eval.Type]string{eval.StringType: "tostring", eval.NumberType: "tonumber", eval.BoolType: "tobool"}

// as is a term where Nix fails on any type but this one. The engine would convert, so a value of
// unknown type is checked.
func (w *writer) as(t *eval.Term, want eval.Type) *form {
	f := w.term(t)
	switch {
	case f == nil || f.typ == want:
		return f
	case f.typ != eval.AnyType || f.constant != nil || !w.wide || conversions[want] == "":
		return nil
	}
	return fromEngine(op("[for v in [@] : v if v == "+conversions[want]+"(v)][0]", f.code), &eval.Term{Type: want}).onlyNormalIf(f.normal)
}

func (f *form) onlyNormalIf(normal bool) *form {
	f.normal = f.normal && normal
	return f
}

func (w *writer) selection(t *eval.Term) *form {
	set := w.term(t.Args[0])
	switch {
	case set == nil:
	case isAllInstances(set.code.Expr) && isASCII(t.Name): // the engine would take .NAME for an attribute
		return fromEngine(op("@[@]", set.code, quoted(t.Name)), t)
	case attributeName.MatchString(t.Name):
		return fromEngine(code{graph.Select{Of: set.code.Expr, Name: t.Name}, set.code.size + len(t.Name)}, t)
	case set.typ == eval.SetType && isASCII(t.Name): // on a list, the engine would take "0" for an index
		return fromEngine(op("@[@]", set.code, quoted(t.Name)), t)
	}
	return nil
}

// isAllInstances reports whether e is a resource or data source whose instances only the engine knows.
func isAllInstances(e graph.Expr) bool {
	r, ok := e.(graph.Reference)
	return ok && r.Block.Kind.HasType() && r.Attribute == "" && r.Key() == "" && r.Type == cty.DynamicPseudoType
}

// ordered is a list term whose elements have positions, which those of the engine's sets have not.
func (w *writer) ordered(t *eval.Term) *form {
	f := w.term(t)
	if f == nil || f.typ != eval.ListType || t.Op == eval.TermList || t.Op == eval.TermIf || t.Op == eval.TermCall && t.Name == "++" {
		return f
	}
	if s, ok := t.Shape.(shape); !ok {
		f.code = op("[for v in @ : v]", f.code)
	} else if s.ty.IsSetType() {
		f.code = op("tolist(@)", f.code)
	}
	return f
}

// asList is a form where Nix fails on anything but a list. The engine would go through a map too, so a
// value of unknown type is checked.
func (w *writer) asList(f *form) *form {
	if f == nil || f.typ != eval.AnyType || f.constant != nil || !w.wide {
		return f
	}
	return &form{code: op("[for l in [@] : [for v in l : v] if !can(keys(l))][0]", f.code), typ: eval.ListType, notNull: true, normal: f.normal}
}

// list takes only strings, since the engine converts the elements of a list to one type.
func (w *writer) list(items []*eval.Term) *form {
	codes := make([]code, len(items))
	for i, item := range items {
		f := w.term(item)
		if f == nil || f.typ != eval.StringType {
			return nil
		}
		codes[i] = f.code
	}
	exprs, size := unpack(codes)
	return &form{code: code{graph.List{Items: exprs}, size}, typ: eval.ListType, notNull: true, ofStrings: true}
}

// conditional needs branches of one type, since the engine converts both to a common one.
func (w *writer) conditional(t *eval.Term) *form {
	w.branches++
	defer func() { w.branches-- }()
	cond, then, otherwise := w.as(t.Args[0], eval.BoolType), w.ordered(t.Args[1]), w.ordered(t.Args[2])
	if cond == nil || then == nil || otherwise == nil {
		return nil
	}
	f := &form{
		code: op("(@ ? @ : @)", cond.code, then.code, otherwise.code),
		typ:  t.Type, notNull: then.notNull && otherwise.notNull, normal: t.Type != eval.ListType, ofStrings: t.Type == eval.ListType,
	}
	for _, branch := range []*form{then, otherwise} {
		if branch.constant == (eval.Null{}) {
			continue
		}
		if branch.typ != t.Type || conversions[t.Type] == "" && !branch.ofStrings {
			return nil
		}
		f.onlyNormalIf(branch.normal)
	}
	if then.bound > 0 && otherwise.bound > 0 {
		f.bound = max(then.bound, otherwise.bound)
	}
	return f
}

func (w *writer) call(t *eval.Term) *form {
	args := t.Args
	switch t.Name {
	case "!":
		if f := w.as(args[0], eval.BoolType); f != nil {
			return boolean(op("(!@)", f.code))
		}
	case "==":
		return equal(w.term(args[0]), w.term(args[1]))
	case "isNull":
		return equal(w.term(args[0]), w.constant(eval.Null{}))
	case "elem":
		return w.elem(args[0], args[1])
	case "lessThan":
		return less(w.as(args[0], eval.NumberType), w.as(args[1], eval.NumberType))
	case "+":
		if args[1].Type == eval.StringType {
			return w.interpolation(args)
		}
		if args[1].Type == eval.NumberType {
			return w.arithmetic("add", args)
		}
	case "add", "sub", "mul", "div":
		return w.arithmetic(t.Name, args)
	case "elemAt":
		list, index := w.asList(w.ordered(args[0])), w.term(args[1])
		if list != nil && list.typ == eval.ListType && index != nil && !isNegative(index.constant) {
			return fromEngine(op("@[@]", list.code, index.code), t)
		}
	case "length":
		if list := w.engineList(args[0]); list != nil {
			return count(op("length(@)", list.code))
		}
	case "++":
		if a, b := w.ordered(args[0]), w.ordered(args[1]); a != nil && b != nil && a.ofStrings && b.ofStrings {
			return &form{code: op("concat(@, @)", a.code, b.code), typ: eval.ListType, notNull: true, ofStrings: true}
		}
	default:
		return w.stringCall(t)
	}
	return nil
}

func isNegative(v eval.Value) bool {
	n, ok := v.(eval.Int)
	return ok && n < 0
}

// engineList is a list that is a leaf or a part of one. The engine would evaluate the elements of
// any other, where Nix need not.
func (w *writer) engineList(t *eval.Term) *form {
	if f := w.asList(w.term(t)); f != nil && f.typ == eval.ListType && f.normal {
		return f
	}
	return nil
}

// equal needs a side on which the two languages' equality agrees whatever the other side is.
func equal(a, b *form) *form {
	// The engine would evaluate the elements of a list that Nix built, where Nix need not.
	isBuilt := func(f *form) bool { return f.typ == eval.ListType && !f.normal }
	decides := func(f, other *form) bool {
		return f.typ == eval.StringType && f.normal && other.normal || f.typ == eval.BoolType || f.constant == (eval.Null{}) ||
			f.isWhole() && other.typ != eval.NumberType && other.typ != eval.AnyType
	}
	switch {
	case a == nil || b == nil || isBuilt(a) || isBuilt(b):
	case decides(a, b) || decides(b, a):
		return boolean(op("(@ == @)", a.code, b.code))
	case a.isWhole():
		return equalNumber(a, b)
	case b.isWhole():
		return equalNumber(b, a)
	}
	return nil
}

func (w *writer) elem(item, list *eval.Term) *form {
	x := w.term(item)
	if list.Op != eval.TermList {
		if l := w.engineList(list); l != nil && l.ofStrings && x != nil && x.constant != nil && x.normal {
			return boolean(op("contains(@, @)", l.code, x.code))
		}
		return nil
	}
	var tests []code
	for _, candidate := range list.Args {
		test := equal(x, w.term(candidate))
		if test == nil || candidate.Op != eval.TermValue {
			return nil
		}
		tests = append(tests, test.code)
	}
	if tests == nil {
		return nil
	}
	return boolean(op("(@"+strings.Repeat(" || @", len(tests)-1)+")", tests...))
}
