package graph

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// The functions of firn's own provider.
const (
	EvalFunction = "provider::firn::eval"
	// EvalKnownFunction is EvalFunction, except that the engine calls it only with wholly known arguments.
	EvalKnownFunction = "provider::firn::eval_known"
	// EvalTextFunction is EvalKnownFunction for one input that is a string and never sensitive, passed bare.
	EvalTextFunction = "provider::firn::eval_text"
	ObserveFunction  = "provider::firn::observe"
)

// Native is e in the engine's native syntax. Saved plans know their probes by this text, so the
// text of an expression must stay the same from one release to the next.
func Native(e Expr) string {
	var out strings.Builder
	e.print(&out)
	return out.String()
}

func (l Literal) print(out *strings.Builder)  { printValue(out, l.Value) }
func (c Constant) print(out *strings.Builder) { printValue(out, c.Value) }
func (k Keyword) print(out *strings.Builder)  { out.WriteString(string(k)) }
func (l List) print(out *strings.Builder)     { printAll(out, "[", l.Items, "]") }
func (c Call) print(out *strings.Builder)     { printAll(out, c.Function+"(", c.Args, ")") }

func (o Operation) print(out *strings.Builder) { printBetween(out, o.Pieces, o.Operands) }
func (c Code) print(out *strings.Builder)      { printBetween(out, c.Parts, c.Args) }

// The engine is never given a PerInstance, but passes compare them.
func (p PerInstance) print(out *strings.Builder) { printAll(out, "<", p.Values, ">") }

func printAll(out *strings.Builder, open string, items []Expr, end string) {
	out.WriteString(open)
	for i, item := range items {
		if i > 0 {
			out.WriteString(", ")
		}
		item.print(out)
	}
	out.WriteString(end)
}

func printBetween(out *strings.Builder, pieces []string, operands []Expr) {
	out.WriteString(pieces[0])
	for i, operand := range operands {
		operand.print(out)
		out.WriteString(pieces[i+1])
	}
}

func (o Object) print(out *strings.Builder) {
	out.WriteByte('{')
	for i, m := range o.Members {
		if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(Quote(cty.NormalizeString(m.Name)) + " = ")
		m.Value.print(out)
	}
	out.WriteByte('}')
}

func (p ProviderMap) print(out *strings.Builder) {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		entries = append(entries, name+" = "+p[name])
	}
	out.WriteString("{" + strings.Join(entries, ", ") + "}")
}

func (r Reference) String() string { return r.Instance + dotted(r.Attribute) }

func (r Reference) print(out *strings.Builder) { out.WriteString(r.String()) }
func (s Self) print(out *strings.Builder)      { out.WriteString("self" + dotted(s.Attribute)) }

func (s Select) print(out *strings.Builder) {
	s.Of.print(out)
	out.WriteString(dotted(s.Name))
}

func dotted(name string) string {
	if name == "" {
		return ""
	}
	return "." + name
}

func (k InstanceKey) print(out *strings.Builder) {
	if k.Counted {
		out.WriteString("count.index")
	} else {
		out.WriteString("each.key")
	}
}

func (b Batched) print(out *strings.Builder) {
	printAll(out, "local."+b.Local+"[", []Expr{b.Index}, "]")
}

// Eval is a call of firn's provider.
func Eval(key, arguments Expr) Expr {
	return Call{Function: EvalFunction, Args: []Expr{key, arguments}}
}

func (s Served) print(out *strings.Builder)   { Eval(Text(s.Key), List{}).print(out) }
func (c Callback) print(out *strings.Builder) { Eval(Text(c.Key), c.Arguments()).print(out) }

// Arguments is what the engine passes: for each input [VALUE, IS_SENSITIVE], or [] if computing it
// failed. They are one tuple, since OpenTofu never passes on a bare null.
func (c Callback) Arguments() List {
	pairs := make([]Expr, len(c.Inputs))
	for i, input := range c.Inputs {
		switch {
		case input.Value == nil:
			pairs[i] = List{}
			continue
		case input.Secret:
			pairs[i] = List{Items: []Expr{input.Value, Bool(true)}}
		default:
			pairs[i] = List{Items: []Expr{input.Value, IsSensitive(input.Value)}}
		}
		if input.MayFail {
			pairs[i] = Call{Function: "try", Args: []Expr{pairs[i], List{}}}
		}
	}
	return List{Items: pairs}
}

// IsSensitive asks the engine whether any part of e is sensitive. Its issensitive sees only the top
// level, and jsonencode brings every mark there.
func IsSensitive(e Expr) Expr {
	return Call{Function: "issensitive", Args: []Expr{Call{Function: "jsonencode", Args: []Expr{e}}}}
}

func (t Interpolation) print(out *strings.Builder) {
	out.WriteByte('"')
	t.printParts(out, escapeQuoted)
	out.WriteByte('"')
}

// Bare is the interpolation as a template with no quotes around it, and no escapes in its text.
func (t Interpolation) Bare() string {
	var out strings.Builder
	t.printParts(&out, func(text, _ string) string { return text })
	return out.String()
}

func (t Interpolation) printParts(out *strings.Builder, escape func(text, next string) string) {
	pending, hasText, values := "", false, 0
	for _, part := range t.Parts {
		if text, ok := StringOf(part); ok {
			pending, hasText = pending+text, hasText || text != ""
			continue
		}
		out.WriteString(escape(pending, "${") + "${")
		part.print(out)
		out.WriteByte('}')
		pending, values = "", values+1
	}
	out.WriteString(escape(pending, ""))
	if values == 1 && !hasText { // alone, a value would keep its type, and null would get through
		out.WriteString(`${""}`)
	}
}

// Format writes a wholly known value in the engine's native syntax, on one line. Lists and sets
// become tuples, and maps objects. It calls no function, so a .tfvars file can hold it.
func Format(v cty.Value) string { return Native(Literal{Value: v}) }

func printValue(out *strings.Builder, v cty.Value) {
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case v.IsNull():
		out.WriteString("null")
	case ty == cty.String:
		out.WriteString(Quote(v.AsString()))
	case ty == cty.Bool:
		out.WriteString(strconv.FormatBool(v.True()))
	case ty == cty.Number && v.AsBigFloat().IsInf():
		fmt.Fprintf(out, "(%d/0)", v.AsBigFloat().Sign())
	case ty == cty.Number:
		out.WriteString(v.AsBigFloat().Text('f', -1))
	default:
		keyed, brackets, separator := ty.IsObjectType() || ty.IsMapType(), "[]", ""
		if keyed {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for key, element := range v.Elements() {
			out.WriteString(separator)
			if separator = ", "; keyed {
				out.WriteString(Quote(key.AsString()) + " = ")
			}
			printValue(out, element)
		}
		out.WriteByte(brackets[1])
	}
}

// IsWord reports whether a name is an identifier of ASCII letters, digits and underscores. That tells
// the usual ones without HCL's scanner, which is slow.
func IsWord(name string) bool {
	for i, r := range name {
		isLetter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !isLetter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

// Quote is text as a string of the engine's native syntax.
func Quote(text string) string { return `"` + escapeQuoted(text, "") + `"` }

// escapeQuoted writes text for the inside of a quoted string, in which next follows it.
func escapeQuoted(text, next string) string {
	var out strings.Builder
	for i, r := range text {
		rest := text[i+1:]
		if rest == "" {
			rest = next
		}
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r < ' ' || r == 0x7f || r == '\uFEFF',
			(r == '$' || r == '%') && rest != "" && strings.IndexByte("{$%", rest[0]) >= 0:
			// Doubling is the usual escape, but has no rule for a run of these signs.
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
