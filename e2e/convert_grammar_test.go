package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// randomVariables are the inputs of random expressions: each type, and values for it. Any may also be null.
var randomVariables = []struct {
	name, ty string
	values   []string
}{
	{"s", "string", []string{`"a"`, `""`, `"1"`, `"true"`, `"Grüße <&>"`, `"a,b"`, `"x\n''$${y}"`}},
	{"t", "string", []string{`"b"`, `"a"`, `"0"`, `"2.50"`, `"false"`}},
	{"n", "number", []string{"0", "1", "2", "0.1", "-3", "2.5", "1000000"}},
	{"m", "number", []string{"1", "3", "0.2", "7", "0.000001"}},
	{"b", "bool", []string{"true", "false"}},
	{"ls", "list(string)", []string{"[]", `["b", "a", "b"]`, `["10", "9"]`, `["a", null]`, `["", "c"]`}},
	{"ln", "list(number)", []string{"[]", "[3, 1, 2]", "[0.1, 0.2]", "[1, null]"}},
	{"ss", "set(string)", []string{"[]", `["b", "a"]`, `["10", "9", "B"]`}},
	{"sn", "set(number)", []string{"[]", "[10, 9, 0.5]"}},
	{"ms", "map(string)", []string{"{}", `{ a = "x", b = "y" }`, `{ "0" = "zero", "a b" = null }`, `{ in = "1", a = "" }`}},
	{"mn", "map(number)", []string{"{}", "{ a = 1, b = 0.5 }", "{ b = null }"}},
	{"o", `object({ a = string, n = optional(number), l = optional(list(string), ["d"]) })`, []string{`{ a = "x" }`, `{ a = null, n = 2, l = [] }`, `{ a = "y", n = 0.5, l = ["p", "q"] }`}},
	{"lo", "list(object({ a = string, n = number }))", []string{"[]", `[{ a = "x", n = 1 }, { a = "y", n = null }]`, `[{ a = "x", n = 2 }, { a = "x", n = 0.5 }]`}},
	{"ma", "map(any)", []string{"{}", `{ a = 1, b = "x" }`, `{ a = [], b = ["x"] }`, "{ a = true }"}},
	{"x", "any", []string{`"1"`, "2", "true", `["a", 1]`, `{ a = 1, b = "x" }`, "[]", `{ a = { a = "deep" } }`, `[{ a = "x" }]`}},
}

// randomObjects give late values, with types from a schema and without.
const randomObjects = `
resource "random_integer" "typed" {
  min     = 3
  max     = 3
  keepers = { a = "kept" }
}
resource "terraform_data" "late" {
  input = { s = var.s, n = var.n, b = var.b, ls = var.ls, ss = var.ss, ms = var.ms, x = var.x }
}
resource "terraform_data" "counted" {
  count = 2
  input = "c${count.index}"
}
resource "terraform_data" "keyed" {
  for_each = toset(["a", "b"])
  input    = upper(each.key)
}
variable "sure" {
  type     = bool
  nullable = false
}
`

// randomGrammar has, for each sort of value, its leaves and then its other forms. <S> stands for a
// random expression of sort S, and <v:S> for one in which the iterators k and v can be read.
var randomGrammar = map[string][2][]string{
	"string": {
		{`"a"`, `"b"`, `""`, `"1"`, `"$${x}%%{y}$"`, "var.s", "var.t", "var.o.a", "path.module", "terraform.workspace", "random_integer.typed.id", "terraform_data.late.output.s"},
		{
			`"${<string>}-${<primitive>}"`, `"${"$"}${<primitive>}"`, `"%{ if <bool> }y${<primitive>}%{ else }n%{ endif }"`, `"%{ if <bool> }y%{ endif }"`,
			`"%{ for k, v in <collection> }${k}=${v},%{ endfor }"`, `"%{ for v in <strings> ~} ${v} %{~ endfor }"`,
			"(<<-EOT\n    a '' ${<primitive>}\n      b '${<string>}' $${c}\n    EOT\n)", "(<<EOT\n  ${<string>}\n\tx \\n'\nEOT\n)",
			"(<bool> ? <string> : <primitive>)", "(<bool> ? <primitive> : <string>)", "(<bool> ? <string> : null)",
			"upper(<primitive>)", `join("-", <list>)`, "jsonencode(<any>)", "yamlencode(<any>)", `format("%s:%v", <string>, <any>)`, `format("%d", <number>)`,
			"tostring(<primitive>)", "coalesce(<string>, <primitive>)", "element(<strings>, <index>)", "<strings>[<index>]", "<map>[<key>]", "<map>.a",
			"lookup(<map>, <key>, <primitive>)", "lookup(<map>, <key>, null)", "try(<string>, <string>)", `try(var.ms.a, var.x.a.a, <string>)`,
			`replace(<string>, "a", <string>)`, `replace(<string>, "/[ab]/", "-")`, `trimprefix(<string>, <string>)`, `trimsuffix(<string>, "b")`, "one(<strings>)",
			`terraform_data.keyed[<key>].output`, "terraform_data.counted[<index>].output", "var.lo[<index>].a", "md5(<string>)",
		},
	},
	"number": {
		{"1", "2", "0.5", "7", "0.1", "100000000000000000000", "var.n", "var.m", "var.o.n", "random_integer.typed.result", "terraform_data.late.output.n"},
		{
			"(<number> + <number>)", "(<number> - <number>)", "(<number> * 3)", "(<number> * 0.1)", "(<number> / 2)", "(<index> % 2)", "(<number> % 3)", "(<index> - <index>)",
			"(<number> + var.t)", "(-(1 + <index>))", "length(<collection>)", "length(<string>)", "max(<number>, <number>)", "min(<numbers>...)", "sum(<numbers>)",
			"floor(<number> / 3)", "(<bool> ? <number> : <number>)", "tonumber(<string>)", "try(<number>, <index>)", "lookup(var.mn, <key>, <primitive>)", "<numbers>[<index>]",
		},
	},
	"index": {{"0", "1", "2"}, {"length(<list>)", "(<bool> ? 1 : 0)", "(<index> + 1)"}},
	"key":   {{`"a"`, `"b"`, `"a b"`, "var.s", "var.t"}, {"<string>"}},
	"bool": {
		{"true", "false", "var.b", "var.sure", "var.sure", "terraform_data.late.output.b"},
		{
			"(<any> == <any>)", "(<primitive> != <primitive>)", "(<any> == null)", "(<list> == [])", "(<number> < <number>)", "(<number> >= <primitive>)", "(!<bool>)",
			"(var.sure && <bool>)", "(var.s != null || <bool>)", "can(<any>)", "contains(<strings>, <string>)", "contains(<numbers>, <number>)", "startswith(<string>, <string>)",
			"alltrue([for v in <list> : <v:bool>])", "tobool(<string>)", `can(regex("^a", <string>))`,
		},
	},
	"strings": {
		{"[]", `["b", "a"]`, "var.ls", "var.ss", "var.o.l", "terraform_data.late.output.ls", "terraform_data.late.output.ss", "terraform_data.counted[*].output"},
		{
			"[<string>, <string>]", "[for v in <collection> : <v:string>]", "[for k, v in <collection> : <kv:string> if <kv:bool>]", "[for v in <strings> : v if <v:bool>]",
			"concat(<strings>, <list>)", `split(",", <string>)`, "keys(<map>)", "values(<map>)", "toset(<strings>)", "tolist(<strings>)", "sort(<list>)", "distinct(<strings>)",
			"compact(<strings>)", "flatten([<strings>, <strings>])", "coalescelist(<strings>, <strings>)", "setunion(<strings>, <strings>)", "setsubtract(<strings>, <strings>)",
			"(<bool> ? <strings> : <strings>)", "(<bool> ? [<string>] : [])", "(<bool> ? <strings> : [])", "var.lo[*].a", "<string>[*]", "var.o[*].a", "reverse(<strings>)",
			"values(terraform_data.keyed)[*].output", "try(<strings>, [])", `formatlist("%s!", <list>)`, "slice(<strings>, 0, 1)",
		},
	},
	"numbers": {
		{"[2, 1]", "var.ln", "var.sn"},
		{"[<number>, <number>]", "range(<index>)", "[for k, v in <numbers> : k + v]", "var.lo.*.n", "concat(<numbers>, <numbers>)", "toset(<numbers>)"},
	},
	"map": {
		{"{}", `{ a = "x", b = 2 }`, "var.ms", "var.mn", "var.ma", "random_integer.typed.keepers", "terraform_data.late.output.ms"},
		{
			"{ a = <primitive>, in = <primitive> }", "{ a = <string>, (<key>) = <primitive> }", `{ "${<key>}x" = <any> }`, "merge(<map>, <map>)", "merge(<map>, { a = <primitive> })",
			"merge([for v in <strings> : { (v) = <v:primitive> }]...)", "{ for k, v in <map> : k => <kv:primitive> }", "{ for k, v in <collection> : k => v if <kv:bool> }",
			"{ for v in <strings> : v => <v:any> }", `{ for k, v in <collection> : "${v}" => k... }`, "(<bool> ? <map> : <map>)", "(<bool> ? <map> : {})", "tomap(<map>)",
			"zipmap(<strings>, <list>)", "{ for k, v in terraform_data.keyed : k => v.output }", "try(<map>, {})",
		},
	},
	"primitive":  {nil, {"<string>", "<string>", "<number>", "<bool>"}},
	"list":       {nil, {"<strings>", "<strings>", "<numbers>"}},
	"collection": {nil, {"<list>", "<list>", "<map>", "<map>", "var.x"}},
	"any": {
		{"null", "var.x", "var.o", "var.lo", "terraform_data.late.output.x"},
		{
			"<primitive>", "<primitive>", "<primitive>", "<collection>", "<collection>", "<collection>", "[<any>, <any>]", "{ a = <any> }", "(<bool> ? <any> : <any>)", "try(<any>, <any>)",
			"var.x.a", "var.x[*]", "[<any>, <any>][<index>]", "{ a = <any>, b = <any> }.a", "jsondecode(jsonencode(<any>))", "setproduct(<list>, <list>)", "[for k, v in <collection> : [k, v]]",
			"lookup(<map>, <key>, <any>)", "coalesce(<any>, <any>)",
		},
	},
}

var hole = regexp.MustCompile(`<(?:(k?v):)?([a-z]+)>`)

// randomCode makes random expressions, and the locals that they read.
type randomCode struct {
	*rand.Rand
	locals []string
}

func (r *randomCode) pick(choices []string) string { return choices[r.IntN(len(choices))] }

func (r *randomCode) expression(sort string, depth int, iterators []string) string {
	leaves, others := randomGrammar[sort][0], randomGrammar[sort][1]
	switch {
	case leaves == nil:
		depth++
	case len(iterators) > 0 && slices.Contains([]string{"string", "number", "any"}, sort) && r.IntN(3) == 0:
		return r.pick(iterators)
	case len(iterators) == 0 && depth > 0 && r.IntN(12) == 0: // a local that fails would fail the whole run
		local := fmt.Sprintf("try(%s, %s)", r.expression(sort, depth-1, nil), r.pick(leaves[:1]))
		r.locals = append(r.locals, fmt.Sprintf("  l%d = %s\n", len(r.locals), local))
		return fmt.Sprint("local.l", len(r.locals)-1)
	case depth <= 0 || r.IntN(5) == 0:
		return r.pick(leaves)
	}
	return hole.ReplaceAllStringFunc(r.pick(others), func(text string) string {
		match := hole.FindStringSubmatch(text)
		return r.expression(match[2], depth-1, slices.Concat(iterators, strings.Split(match[1], "")))
	})
}
