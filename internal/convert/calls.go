package convert

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/functions"
	"firn/internal/nix/layout"
)

var (
	// blind are the functions whose result is the same to Nix whichever types of the engine their arguments have.
	blind = []string{
		"element", "flatten", "jsonencode", "keys", "length", "merge", "nonsensitive", "one", "reverse", "sensitive", "slice",
		"tobool", "tonumber", "tostring", "values", "yamlencode", "zipmap",
	}
	// unifying are the functions that are blind as long as their arguments hold only strings, or only numbers.
	unifying = []string{
		"chunklist", "coalesce", "concat", "contains", "distinct", "index", "setintersection", "setsubtract", "setunion", "sum",
		"tolist", "tomap", "toset",
	}
)

// call is a call of a function.
type call struct {
	*pass
	code *hclsyntax.FunctionCallExpr
	name string
	args []value
	// expands says that the last argument holds the remaining ones.
	expands bool
	scope   *scope
}

func (p *pass) call(e *hclsyntax.FunctionCallExpr, s *scope) value {
	c := call{pass: p, code: e, name: functions.Bare(e.Name), expands: e.ExpandFinal, scope: s}
	if c.name == "convert" || c.name == "templatestring" {
		return p.unsupported("%s looks at how its argument is written", c.name)
	}
	for _, arg := range e.Args {
		if c.name == "try" || c.name == "can" {
			c.args = append(c.args, p.value(arg, s.strictly()))
		} else {
			c.args = append(c.args, p.value(arg, s))
		}
	}
	v := value{typ: c.result(), failure: failsUntyped}
	idiom := c.idiom()
	for _, arg := range c.args {
		if idiom != nil && slices.Contains(structural, c.name) {
			v.typ = v.after(arg.typ)
		} else {
			v.typ = v.from(arg)
		}
	}
	if idiom == nil && !slices.Contains(functions.Pure(), c.name) && c.name != "try" && c.name != "can" {
		v.typ = v.after(fromEngine)
	}
	if c.name == "sensitive" || c.name == "nonsensitive" {
		v.marked = c.name == "sensitive"
		v.typ = v.throughout(func(part *typ) { part.secret = v.marked })
	} else {
		v.typesItself = !slices.ContainsFunc(c.args, func(arg value) bool { return !arg.keepsType() })
	}
	v.nix = func(n need) layout.Node {
		if idiom != nil && (n < typed || v.isStructure() && !v.late && c.name != "try") {
			return idiom(n)
		} else if c.name == "sensitive" && n == typed {
			return p.giveUp(typeIsLost)
		}
		return c.write(n)
	}
	return v
}

// write writes the call for the engine's own function.
func (c call) write(n need) layout.Node {
	list := &layout.List{}
	for i, arg := range c.args {
		var written layout.Node
		if wanted := c.needOf(i, n); wanted < typed {
			written = arg.write(wanted)
		} else if c.expands && i == len(c.args)-1 && arg.late {
			return c.giveUp(typeIsLost)
		} else {
			written = arg.argument(c.scope)
		}
		list.Members = append(list.Members, placed(&layout.Member{Value: written}, c.code.Args[i].Range()))
	}
	var args layout.Node = list
	if last := len(list.Members) - 1; c.expands && last == 0 {
		args = list.Members[0].Value
	} else if c.expands {
		args = &layout.Binary{Left: &layout.List{Members: list.Members[:last]}, Op: "++", Right: list.Members[last].Value}
	} else if last == 0 && (c.name == "sensitive" || c.name == "nonsensitive") {
		return helper(c.name, list.Members[0].Value)
	}
	return helper("call", layout.Quoted(c.name), args)
}

// argument writes a value with its type, for a call. One that firn computes in a callback sees no type of a late value.
func (v value) argument(s *scope) layout.Node {
	if s.inCallback {
		v.typ = v.uncarried()
	}
	return v.write(typed)
}

// needOf is what the function needs of one argument, if n is needed of its result.
func (c call) needOf(i int, n need) need {
	arg := c.args[i]
	format, formatIsKnown := c.args[0].constantText()
	switch param := functions.Parameter(c.name, i); {
	case c.name == "try":
		return n
	case c.name == "can":
		return converted
	case !param.HasDynamicTypes() && !c.expands:
		return converted
	case n == typed && c.result().name() == "":
		return typed
	case c.scope.strict && (arg.kind == setKind || !slices.Contains(blind, c.name)): // a set has no first element, for one
		return typed
	case n == typed && !c.result().isPrimitive(), n == typed && !c.result().notNull:
		return typed
	case slices.Contains(blind, c.name), slices.Contains(unifying, c.name) && c.isUniform():
		return same
	case c.name == "format" || c.name == "formatlist":
		// Only %v takes a null, and then only one that has a type.
		if arg.notNull && arg.isPrimitive() || formatIsKnown && !strings.Contains(verbsOf(format), "v") {
			return same
		}
	case c.name == "templatefile":
		if arg.throughout(func(part *typ) { part.notNull = part.notNull || part.isPrimitive() }).keepsType() {
			return same
		}
	case arg.isPrimitive() && c.name != "coalesce":
		return same
	}
	return typed
}

// verbsOf gives the letter of each verb of a format.
func verbsOf(format string) (verbs string) {
	for _, piece := range strings.Split(format, "%")[1:] {
		if rest := strings.TrimLeft(piece, "#+-0123456789.[] "); rest != "" {
			verbs += rest[:1]
		}
	}
	return verbs
}

// isUniform reports whether all the arguments, or their elements, are primitives of one type.
func (c call) isUniform() bool {
	all := nothing
	for i, arg := range c.args {
		switch {
		case !functions.Parameter(c.name, i).HasDynamicTypes():
		case arg.isContainer():
			all = either(all, arg.element())
		default:
			all = either(all, arg.typ)
		}
	}
	return all.isPrimitive() && (c.name != "coalesce" || !slices.ContainsFunc(c.args, value.isContainer))
}

// fixedResult is the type of a function's result, if that is always the same.
func (c call) fixedResult() typ {
	result, err := functions.Call(c.name, slices.Repeat([]cty.Value{cty.DynamicVal}, len(c.args)))
	if err != nil {
		return typ{}
	}
	return declared(result.Type(), nil).throughout(func(part *typ) { part.notNull = part.kind != anyKind })
}
