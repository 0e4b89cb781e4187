package functions_test

import (
	"math/rand/v2"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// signatures say which kinds of argument each function is tried on. A kind that ends in * repeats.
var signatures = map[string]string{
	"abs ceil floor signum": "number", "log pow": "number number", "max min": "number*", "range": "small*",
	"parseint": "digits base", "sum": "numbers", "alltrue anytrue": "bools",
	"base64encode base64sha256 base64sha512 md5 sha1 sha256 sha512 chomp lower upper title strrev trimspace urlencode urldecode basename dirname": "text",
	"endswith startswith strcontains trim trimprefix trimsuffix":                                                                                  "text piece", "split": "piece text", "join": "piece texts*",
	"indent": "small text", "substr": "text small small", "replace": "text replaced piece", "regex regexall": "pattern text",
	"base64decode": "base64", "textencodebase64": "text encoding", "textdecodebase64": "base64 encoding", "uuidv5": "namespace text",
	"format formatlist": "format any*", "templatestring": "template vars",
	"formatdate": "layout time", "timeadd": "time duration", "timecmp": "time time",
	"cidrhost": "network number", "cidrnetmask": "network", "cidrsubnet": "network bits number", "cidrsubnets": "network bits*", "cidrcontains": "network address",
	"csvdecode": "csv", "jsondecode": "json", "yamldecode": "yaml",
	"jsonencode yamlencode length tobool tonumber tostring": "any", "coalesce": "scalar*",
	"compact sort": "texts", "distinct flatten one reverse tolist toset": "list", "chunklist element": "list small", "slice": "list small small",
	"coalescelist concat setintersection setproduct setunion": "list*", "setsubtract": "list list", "contains index": "list scalar",
	"keys values tomap": "map", "merge": "map*", "lookup": "map key scalar*", "zipmap": "texts list", "matchkeys": "pair pair texts", "transpose": "table",
}

var (
	pieces = []string{
		"", "a", "b", "ab", "A", " ", "-", ",", "/", ".", "..", "\n", "\r\n", "\t", "1", "07", "true", "null", "é", "e\u0301", "ß", "İ", "ǆ", "🇩🇪", "👩‍👧", "क्षि", "\u00a0", "\u2028",
		"%20", "%", "+", "<&>", `"`, `\`, "${x}", "$1", ": ", "#", "yes", "~", "1e3", strings.Repeat("long line ", 12),
	}
	numbers = []string{"0", "1", "2", "3", "5", "10", "255", "256", "-1", "-2", "0.5", "-1.5", "0.1", "1e-7", "1e21", "4294967296", "9007199254740993", "18446744073709551616"}
	samples = map[string][]string{
		"key":    {"a", "b", "c", "a b"},
		"digits": {"10", "-ff", "FF", "zz", "0x1f", "1_0", "+7", "", "99999999999999999999999"},
		"network": {
			"10.0.0.0/16", "10.1.2.3/8", "192.168.1.0/24", "0.0.0.0/0", "255.255.255.255/32", "010.001.0.00/016", "10.0.0.0", "10.0.0.0/33", "300.0.0.0/8", " 10.0.0.0/8",
			"fd00::/48", "FD00:00aB::1/64", "00000fd00::/56", "::/0", "::ffff:10.0.0.0/112", "fe80::1%eth0/64",
		},
		"address":   {"10.0.3.4", "10.0.0.0/24", "10.0.0.0/7", "010.0.0.01", "192.168.1.255", "fd00::1", "fd00::/64", "::ffff:10.0.0.1", "x", "10.0.0.0/99"},
		"pattern":   {"a", "[a-z]+", `(\d)(x)?`, `(?P<first>.)(?P<rest>b)?`, "^$", ".*", `\pL`, "(a)(?P<b>b)", "(", `(?i)A|\s`, ""},
		"replaced":  {"a", "", "/", "//", "/[a-z]/", "/(.)b/", "/(/", " ", "/a"},
		"base64":    {"", "aGk=", "aGk", "w6k=", "ZcyB", "/w==", "aABpAA==", "//5oAA==", "aG\nk=", "77+9", "_w=="},
		"encoding":  {"UTF-8", "UTF-16LE", "UTF-16", "utf-16be", "ISO-8859-1", "windows-1252", "Shift_JIS", "GB18030", "US-ASCII", "UTF-7", "nothing"},
		"namespace": {"dns", "url", "oid", "x500", "6ba7b810-9dad-11d1-80b4-00c04fd430c8", "DNS"},
		"format":    {"%s", "%v", "%#v", "%d", "%05.1f", "%q", "%t", "%x", "%e", "%g", "%b", "%-4s|", "%.1s", "%s=%v", "%[2]v %[1]v", "%%", "plain", "%", "%+d"},
		"template": {
			"plain", "${a}", "${a}-${b}", "$${a}", "${upper(a)}!", "%{ for x in [a, b] ~} ${x},%{ endfor }", "%{ if a == b }same%{ else }${c}%{ endif }",
			"${jsonencode(a)}", `${try(a.b, "none")}`, "${", "${[a]}", "${null}", "${1 + 1}",
		},
		"time":     {"2024-02-29T23:59:59Z", "2024-03-01T01:59:59+02:00", "1969-12-31T00:00:00.5-08:00", "2023-02-29T00:00:00Z", "2024-01-01", "2024-01-01T1:00:00Z", "2024-01-01t00:00:00z", "2024-01-01T00:00:00,5Z", "2024-01-01T00:00:00+24:00"},
		"duration": {"1h", "-90m", "1.5s", "0", "1d", "8760h"},
		"layout":   {"YYYY-MM-DD", "EEEE, D MMMM YY", "hh:mm:ss ZZZ", "H AA Z", "ZZZZZ 'at' ''", "Q", "EEE MMM"},
		"csv":      {"a,b\n1,2\n3,4", "a,b", "a,a\n1,2", "a\r\n\"x,\"\"y\"\r\n", "a,b\n1", "", "\ufeffa\n1"},
		"json":     {`{"a": [1, "b", null], "c": {}}`, "1.10", "123456789012345678901234567890", `"e\u0301"`, "null", "[]", "[1,]", `{"a": 1, "a": 2}`, `{"a": 1, "a": "x"}`, "1 2", "", `"\ud800"`},
		"yaml": {
			"a: 1\nb: [x, true, ~]", "- yes\n- No\n- on\n- y", "0o17", "017", "0x1F", "1_000", "+1", "1e3", ".5", ".inf", ".nan", "1:30", "2001-12-14", "2001-12-14 21:59:43.10 -5", "", "# nothing", "---",
			"a: &x {k: 1}\nb: *x", "a: &x {k: 1}\nb: {<<: *x, j: 2}", "a: &x {k: 1}\nb: &y {k: 2, j: 3}\nc: {<<: [*x, *y]}", "&x [*x]", "a: 1\na: 2", "1: a\ntrue: b", "? [a]\n: b",
			"a: |\n  x\n  y\nb: >-\n  x\n  y", "!!binary aGk=", "!!str 1", "!Ref x", "a: 1\n---\nb: 2", "a: [", "\ufeffa: 1\r\n",
		},
	}
)

type generator struct{ *rand.Rand }

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

// arguments mostly follows a signature, and at times breaks it.
func (g generator) arguments(signature string) (args []cty.Value) {
	for kind := range strings.FieldsSeq(signature) {
		kind, repeats := strings.CutSuffix(kind, "*")
		count := 1
		if repeats {
			count = []int{0, 1, 1, 1, 2, 2, 3}[g.IntN(7)]
		} else if g.IntN(100) == 0 {
			count = 2 * g.IntN(2)
		}
		for range count {
			if g.IntN(16) == 0 {
				args = append(args, g.value("any", 0))
			} else {
				args = append(args, g.value(kind, 0))
			}
		}
	}
	return args
}

func (g generator) value(kind string, depth int) cty.Value {
	if depth > 0 && g.IntN(25) == 0 {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	switch kind {
	case "any", "scalar":
		if kind == "any" && depth < 3 && g.IntN(2) == 0 {
			return g.value(g.pick("list", "map"), depth)
		}
		return g.value(g.pick("text", "piece", "key", "key", "number", "small", "bool", "null"), depth)
	case "null":
		return cty.NullVal([]cty.Type{cty.DynamicPseudoType, cty.String, cty.List(cty.String)}[g.IntN(3)])
	case "bool":
		return cty.BoolVal(g.IntN(3) > 0)
	case "number":
		return cty.MustParseNumberVal(g.pick(numbers...))
	case "small":
		return cty.NumberIntVal(int64(g.IntN(6) - 1))
	case "bits", "base":
		return cty.MustParseNumberVal(g.pick("0", "1", "2", "8", "8", "10", "16", "16", "36", "64", "-1"))
	case "piece":
		return cty.StringVal(g.pick(pieces...))
	case "text":
		return cty.StringVal(g.pick(pieces...) + g.pick(pieces...) + g.pick(pieces...))
	case "texts":
		return g.list(g.pick("key", "piece"), g.IntN(4), depth)
	case "pair":
		return g.list(g.pick("key", "key", "small"), 2, depth)
	case "numbers", "bools":
		return g.list(strings.TrimSuffix(kind, "s"), g.IntN(4), depth)
	case "list":
		return g.list(g.pick("key", "key", "small", "any", "texts"), g.IntN(4), depth)
	case "map":
		return g.object(g.pick("key", "small", "any"), depth)
	case "table":
		return g.object("texts", depth)
	case "vars":
		return cty.ObjectVal(map[string]cty.Value{"a": g.value(g.pick("text", "any"), 1), g.pick("b", "b", "b", "c", "a b"): g.value("scalar", 1)})
	}
	return cty.StringVal(g.pick(samples[kind]...))
}

func (g generator) list(kind string, length, depth int) cty.Value {
	elements := make([]cty.Value, length)
	for i := range elements {
		elements[i] = g.value(kind, depth+1)
	}
	return g.perhaps(cty.TupleVal(elements), cty.List(cty.DynamicPseudoType), cty.Set(cty.DynamicPseudoType), cty.List(cty.String))
}

func (g generator) object(kind string, depth int) cty.Value {
	members := map[string]cty.Value{}
	for range g.IntN(4) {
		members[g.pick(samples["key"]...)] = g.value(kind, depth+1)
	}
	return g.perhaps(cty.ObjectVal(members), cty.Map(cty.DynamicPseudoType), cty.Map(cty.String))
}

// perhaps converts half of the values to one of the types, as the result of another call may have it.
func (g generator) perhaps(v cty.Value, types ...cty.Type) (result cty.Value) {
	defer func() {
		if recover() != nil { // cty does that for some mixed tuples
			result = v
		}
	}()
	if converted, err := convert.Convert(v, types[g.IntN(len(types))]); err == nil && g.IntN(2) == 0 {
		return converted
	}
	return v
}
