package bridge_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// rule is one line of testdata/programs.txt.
type rule struct{ typ, class, template string }

func grammar() []rule { return rulesIn("testdata/programs.txt") }

func rulesIn(file string) (rules []rule) {
	for line := range strings.Lines(string(must(os.ReadFile(file)))) {
		if fields := strings.SplitN(strings.TrimSpace(line), " ", 3); len(fields) == 3 && fields[0] != "#" {
			rules = append(rules, rule{fields[0], fields[1], fields[2]})
		}
	}
	return rules
}

type generator struct {
	*rand.Rand
	rules []rule
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

var operand = regexp.MustCompile(`§.`)

// expand fills a rule's operands, now and then with one of the wrong type.
func (g generator) expand(r rule, depth int) string {
	return operand.ReplaceAllStringFunc(r.template, func(hole string) string {
		typ, atom := strings.TrimPrefix(hole, "§"), depth <= 0 || g.IntN(4) == 0
		if g.IntN(40) == 0 {
			typ = "x"
		}
		for {
			next := pick(g, g.rules...)
			if next.typ == typ && (next.class == "atom" || !atom) && (next.class != "fails" || g.IntN(8) == 0) {
				return "(" + g.expand(next, depth-1) + ")"
			}
		}
	})
}

var objectType = cty.Object(map[string]cty.Type{
	"id": cty.String, "name": cty.String, "port": cty.Number, "ratio": cty.Number, "enabled": cty.Bool,
	"list": cty.List(cty.String), "set": cty.Set(cty.String), "tags": cty.Map(cty.String),
	"rule": cty.Object(map[string]cty.Type{"name": cty.String}), "any": cty.DynamicPseudoType,
})

// world is the values of the leaves, by keys such as "one.id". Only ids are never null.
type world map[string]cty.Value

var objects = []string{"one", "two"}

func (g generator) world() world {
	w := world{}
	for _, object := range objects {
		for _, name := range attributeNames() {
			ty := objectType.AttributeType(name)
			switch w[object+"."+name] = g.value(ty); {
			case name != "id" && g.IntN(12) == 0:
				w[object+"."+name] = cty.NullVal(ty)
			case name == "port":
				w[object+"."+name] = cty.NumberIntVal(pick[int64](g, 0, 1, 2, 5, -3, 443, 1<<63-1))
			}
		}
	}
	return w
}

func attributeNames() (names []string) {
	for name := range objectType.AttributeTypes() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (g generator) value(ty cty.Type) cty.Value {
	text := func() cty.Value { return g.value(cty.String) }
	switch {
	case ty == cty.String:
		return cty.StringVal(pick(g, "a", "a", "", "b c", "e", "web-1.2", "true", "2", "é", "\u0301e", "${x}%{y}", "<\u0327&\"\\u003c\n\b\f\x01\u2028"))
	case ty == cty.Number:
		return cty.MustParseNumberVal(pick(g, "2", "0.1", "-2.5", "0.1234565", "1e19", "-9223372036854775808", "2.00000000000000000001"))
	case ty == cty.Bool:
		return cty.BoolVal(g.IntN(2) == 0)
	case ty.IsListType():
		return pick(g, cty.ListValEmpty(cty.String), cty.ListVal([]cty.Value{text(), text()}),
			cty.ListVal([]cty.Value{text(), text(), pick(g, text(), cty.NullVal(cty.String))}))
	case ty.IsSetType():
		return cty.SetVal([]cty.Value{text(), text(), text()})
	case ty.IsMapType():
		return pick(g, cty.MapVal(map[string]cty.Value{"z": text()}), cty.MapVal(map[string]cty.Value{"a": text(), "b c": text()}))
	case ty.IsObjectType():
		return cty.ObjectVal(map[string]cty.Value{"name": text()})
	}
	return g.value(pick(g, cty.String, cty.String, cty.Number, cty.Bool, cty.List(cty.String), cty.Map(cty.String)))
}

type key string

func (k key) String() string { return string(k) }

func newLeaf(name string, ty cty.Type) eval.Value {
	return eval.NewLeaf(&eval.Leaf{Source: key(name), Key: name, Type: bridge.TypeOf(ty), Shape: bridge.ShapeOf(ty), NotNull: strings.HasSuffix(name, ".id")})
}

// bench evaluates programs about the objects one and two.
type bench struct {
	ev  *eval.Evaluator
	lib eval.Value
}

// newBench takes nixpkgs' library from libDir, if that is given.
func newBench(libDir string) bench {
	ev := builtins.NewEvaluator(builtins.Options{})
	if libDir != "" {
		return bench{ev, must(lib.Load(ev, libDir))}
	}
	return bench{ev, must(lib.Builtin(ev))}
}

// load gives a program as a thunk. Its objects hold w's values, or leaves if w is nil.
func (b bench) load(t testing.TB, program string, w world) eval.Value {
	scope := map[string]eval.Value{"lib": b.lib}
	for _, object := range objects {
		var attrs []eval.Attr
		for name, ty := range objectType.AttributeTypes() {
			v := newLeaf(object+"."+name, ty)
			if w != nil {
				v = bridge.FromCty(w[object+"."+name], nil)
			}
			attrs = append(attrs, eval.Attr{Name: eval.Intern(name), Value: v})
		}
		if scope[object] = eval.NewAttrs(attrs); w == nil {
			scope[object] = namespace(eval.NewAttrs(attrs), true)
		}
	}
	const prelude = `let v = "v"; k = 1; p = two; file = b: ./files/${if b then "a" else "b"}.nix; in `
	list, err := b.ev.EvalString(prelude+"[ ("+program+") ]", "/program.nix", must(filepath.Abs("testdata")), scope)
	if err != nil {
		t.Fatalf("%s\n%v", program, err)
	}
	return list.(*eval.List).Items()[0]
}

func namespace(set *eval.Attrs, bounded bool) *eval.Namespace {
	return &eval.Namespace{
		Bounded: bounded,
		All:     func(*eval.Evaluator) (eval.Value, error) { return set, nil },
		Member: func(_ *eval.Evaluator, name string, _ syntax.Pos) (eval.Value, bool, error) {
			attr, ok := set.Get(name)
			return attr.Value, ok, nil
		},
	}
}

// knowledge knows w's leaves, and notes in asked those that it is asked for.
func (w world) knowledge(asked map[string]bool) *eval.Knowledge {
	return eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
		asked[l.Key] = true
		if v, ok := w[l.Key]; ok {
			return bridge.FromCty(v, nil), nil
		}
		return nil, nil
	})
}

func (b bench) leaves(v eval.Value, k *eval.Knowledge) (keys []string, complete bool) {
	leaves, complete := b.ev.Leaves(v, k)
	for _, leaf := range leaves {
		keys = append(keys, leaf.Source.String())
	}
	return keys, complete
}
