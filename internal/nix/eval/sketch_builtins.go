package eval

import (
	"fmt"
	"slices"

	"firn/internal/nix/syntax"
)

// signature is what is certain about a builtin.
type signature struct {
	// args are the kinds of the arguments that it always evaluates, and lazy for the others.
	args   []Kinds
	result Kinds
	rule   rule // gives more than the kinds of the result, and takes their place
}

type rule func(d *Draft, c call)

// call is a use of a builtin that got stuck.
type call struct {
	pos   syntax.Pos
	name  string
	args  []Value
	forms [][]Form // of each argument that is not lazy, those that the builtin takes
}

const lazy Kinds = 0

// signatures has the builtins that can be sketched. Any other gives anything.
var signatures map[string]signature

func init() {
	const (
		boolean, integer, number, str, text = BoolKind, IntKind, NumberKinds, StringKind, textKinds
		list, set, function, anything       = ListKind, SetKind, callableKinds, AllKinds
	)
	gives := func(result Kinds, args ...Kinds) signature { return signature{args: args, result: result} }
	by := func(r rule, args ...Kinds) signature { return signature{args: args, rule: r} }
	signatures = map[string]signature{
		"throw": by(failing(ThrownError, "%s"), lazy),
		"abort": by(failing(AbortError, "evaluation aborted with the following error message: '%s'"), lazy),

		"tryEval": by(sketchTryEval, lazy), "addErrorContext": by(lastArgument, lazy, lazy),
		"seq": by(lastArgument, anything, lazy), "deepSeq": by(lastArgument, anything, lazy),
		"trace": by(lastArgument, anything, lazy), "warn": by(lastArgument, str, lazy),

		"typeOf": by(sketchTypeOf, anything), "isNull": by(isKind(NullKind), anything),
		"isAttrs": by(isKind(set), anything), "isBool": by(isKind(boolean), anything), "isFloat": by(isKind(FloatKind), anything),
		"isFunction": by(isKind(FunctionKind), anything), "isInt": by(isKind(integer), anything), "isList": by(isKind(list), anything),
		"isPath": by(isKind(PathKind), anything), "isString": by(isKind(str), anything),

		"add": by(computed('+'), number, number), "sub": by(computed('-'), number, number),
		"mul": by(computed('*'), number, number), "div": by(computed('/'), number, number),
		"bitAnd": gives(integer, integer, integer), "bitOr": gives(integer, integer, integer), "bitXor": gives(integer, integer, integer),
		"ceil": gives(integer, number), "floor": gives(integer, number),
		"lessThan": by(func(d *Draft, c call) { d.less(c.pos, d.Of(c.args[0]), d.Of(c.args[1])) }, anything, anything),

		"length": by(sketchLength, list), "head": by(sketchElemAt, list), "elemAt": by(sketchElemAt, list, integer),
		"tail": by(sketchTail, list), "elem": by(sketchElem, lazy, list), "map": by(sketchMap, lazy, list),
		"genList": by(sketchGenList, function, integer), "filter": by(sketchFilter, lazy, list),
		"partition": by(sketchPartition, function, list), "any": by(quantified(true), function, list), "all": by(quantified(false), function, list),
		"foldl'": by(sketchFold, function, lazy, list), "concatLists": by(sketchConcatMap, list), "concatMap": by(sketchConcatMap, function, list),
		"groupBy": by(sketchGroupBy, function, list), "sort": by(sketchSort, lazy, list), "genericClosure": by(sketchClosure, set),

		"attrNames": by(listed(func(p Part) Value { return p.Name }), set), "attrValues": by(listed(func(p Part) Value { return p.Value }), set),
		"getAttr": by(sketchGetAttr, str, set), "hasAttr": by(sketchHasAttr, str, set), "removeAttrs": by(sketchRemoveAttrs, set, list),
		"listToAttrs": by(sketchListToAttrs, list), "intersectAttrs": by(sketchIntersectAttrs, set, set), "catAttrs": by(sketchCatAttrs, str, list),
		"mapAttrs": by(sketchMapAttrs, lazy, set), "zipAttrsWith": by(sketchZipAttrsWith, function, list),
		"functionArgs": gives(set, FunctionKind), "unsafeGetAttrPos": gives(set|NullKind, str, set),

		"toString":     by(func(d *Draft, c call) { d.Add(d.text(c.pos, d.Of(c.args[0]), CoerceMore|KeepPaths)...) }, anything),
		"stringLength": gives(integer, text), "substring": by(sketchSubstring, integer, integer, text),
		"concatStringsSep": by(sketchJoined, str, list), "replaceStrings": gives(str, list, list, str),
		"match":      by(func(d *Draft, _ call) { d.Add(groupsForm(), KnownForm(Null{})) }, str, str),
		"split":      by(func(d *Draft, _ call) { d.Add(listOf(FormsOf(str)[0], groupsForm())) }, str, str),
		"baseNameOf": gives(str, text), "dirOf": gives(str|PathKind, text),
		"splitVersion":    by(func(d *Draft, _ call) { d.Add(listOf(FormsOf(str)...)) }, str),
		"compareVersions": gives(integer, str, str), "parseDrvName": gives(set, str),
		"hashString": gives(str, str, str), "convertHash": gives(str, set), "placeholder": gives(str, str),
		"toJSON": by(sketchToJSON, anything), "toXML": gives(str, anything), "fromJSON": gives(anything&^(PathKind|FunctionKind), str), "fromTOML": gives(set, str),

		"hasContext": gives(boolean, str), "getContext": gives(set, str), "appendContext": gives(str, str, set),
		"unsafeDiscardStringContext": gives(str, text), "unsafeDiscardOutputDependency": gives(str, text), "addDrvOutputDependencies": gives(str, text),

		"import": gives(anything, text), "readFile": gives(str, text), "readDir": gives(set, text), "readFileType": gives(str, text),
		"pathExists": by(func(d *Draft, _ call) { d.addTest(PresenceTest, true, true) }, text), "hashFile": gives(str, str, text),
		"toPath": gives(str, text), "getEnv": gives(str, str), "toFile": gives(str, str, str), "path": gives(str, set), "derivationStrict": gives(set, set),
	}
}

// builtin sketches a call with all its arguments.
func (d *Draft) builtin(pos syntax.Pos, p *primop, args []Value) {
	run := func(args []Value) (Value, error) { return d.ev.call(pos, &Builtin{primop: p}, args) }
	v, err := run(args)
	if StoppedOn(err) == nil {
		d.Take(d.ev.outcome(v, err))
		return
	}
	sig, ok := signatures[p.name]
	if !ok || p.fromHost {
		d.Need(d.Of(StoppedOn(err)))
		d.Take(anySketch)
		return
	}
	c := call{pos: pos, name: p.name, args: args, forms: make([][]Form, len(args))}
	for i, kinds := range sig.args {
		if kinds == textKinds {
			d.text(pos, d.Of(args[i]), KeepPaths)
		}
		if kinds != lazy {
			c.forms[i] = d.expect(pos, d.Of(args[i]), kinds)
		}
	}
	switch {
	case d.failure != nil, d.tryKnown(c, run):
	case sig.rule != nil:
		sig.rule(d, c)
	default:
		d.Need(d.Of(StoppedOn(err)))
		d.Add(FormsOf(sig.result)...)
	}
}

// tryKnown runs a builtin for real if the sketches give its arguments, but for a few choices in one.
func (d *Draft) tryKnown(c call, run func([]Value) (Value, error)) bool {
	args, choice, isNew := slices.Clone(c.args), 0, false
	for i, forms := range c.forms {
		if slices.ContainsFunc(forms, func(f Form) bool { return f.Known == nil }) || len(forms) > 1 && len(c.forms[choice]) > 1 && choice != i {
			return false
		}
		if _, late := settled(args[i]).(*Unknown); late && len(forms) > 0 {
			args[i], isNew = forms[0].Known, true
			if len(c.forms[choice]) <= 1 {
				choice = i
			}
		}
	}
	// Lists and sets are joined instead, so that a function is applied once to their elements.
	if !isNew || len(c.forms[choice]) > 1 && kindsOf(c.forms[choice])&(ListKind|SetKind) != 0 {
		return false
	}
	var results []*Sketch
	for _, f := range c.forms[choice] {
		args[choice] = f.Known
		v, err := run(args)
		if StoppedOn(err) != nil {
			return false
		}
		results = append(results, d.ev.outcome(v, err))
	}
	for _, s := range results {
		switch {
		case len(results) == 1:
			d.Take(s)
		case kindsOf(c.forms[choice]) == PathKind:
			d.Branch(s) // a file that is missing is worth a doubt
		default:
			d.attempt(s)
		}
	}
	if len(results) > 1 {
		d.tested = max(d.tested, testBy(c.name))
	}
	return true
}

func testBy(builtin string) Test {
	if _, ok := typeTests[builtin]; ok && builtin != "isNull" || builtin == "hasAttr" || builtin == "typeOf" {
		return TypeTest
	} else if builtin == "pathExists" {
		return PresenceTest
	}
	return NoTest
}

func listOf(elements ...Form) Form { return ListForm([]Part{{Value: OneOf(elements...), Count: Many}}) }

// groupsForm is the list of what the groups of a regular expression matched.
func groupsForm() Form { return listOf(FormsOf(StringKind | NullKind)...) }

func lastArgument(d *Draft, c call) { d.Take(d.Of(c.args[len(c.args)-1])) }

func failing(kind ErrorKind, format string) rule {
	return func(d *Draft, c call) {
		ev := d.ev
		if ev.IsUsers(c.pos) {
			d.text(c.pos, d.Of(c.args[0]), 0)
		}
		// Libraries describe any value in their messages, with code that is endless to follow.
		err := ev.Fail(kind, c.pos, format, anyText)
		err.lateMessage = func() string { return fmt.Sprintf(format, ev.Sketch(c.args[0]).Text()) }
		d.Fail(err)
	}
}

// sketchTryEval lets nothing that happens inside count.
func sketchTryEval(d *Draft, c call) {
	value := StandIn(c.args, func(d *Draft) {
		d.Add(d.Of(c.args[0]).forms...)
		d.addTest(TypeTest, true, true)
	})
	success := StandIn(c.args, func(d *Draft) { d.addTest(TypeTest, true, true) })
	d.Add(KnownForm(NewAttrs([]Attr{{Name: Intern("success"), Value: success}, {Name: symValue, Value: value}})))
}

var typeNames = map[Kinds]string{
	NullKind: "null", BoolKind: "bool", IntKind: "int", FloatKind: "float", StringKind: "string",
	PathKind: "path", ListKind: "list", SetKind: "set", FunctionKind: "lambda",
}

func sketchTypeOf(d *Draft, c call) {
	for _, f := range c.forms[0] {
		d.Add(KnownForm(NewString(typeNames[f.Kind])))
		if f.Kind != c.forms[0][0].Kind {
			d.tested = TypeTest
		}
	}
}

func isKind(kind Kinds) rule {
	return func(d *Draft, c call) {
		if kinds := kindsOf(c.forms[0]); kind == NullKind {
			d.addBool(kinds&kind != 0, kinds != kind)
		} else {
			d.addTest(TypeTest, kinds&kind != 0, kinds != kind)
		}
	}
}

func computed(op byte) rule {
	return func(d *Draft, c call) { d.arithmetic(c.pos, op, c.forms[0], c.forms[1]) }
}

func sketchSubstring(d *Draft, c call) {
	if d.Of(c.args[1]).Known() == Int(0) {
		d.Add(Form{Kind: StringKind, Pieces: Pieces{""}}) // as lib uses it to pass on a context
	} else {
		d.Add(FormsOf(StringKind)...)
	}
}
