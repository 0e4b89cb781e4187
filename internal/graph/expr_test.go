package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"firn/internal/addr"
)

func idOf(block string) Reference {
	return Reference{Block: addr.BlockOf(block), Instance: block, Attribute: "id"}
}

// Saved plans know their probes by these texts.
func TestNative(t *testing.T) {
	a := idOf("x_y.a")
	for want, e := range map[string]Expr{
		`[null, true, -1, 0.5, "a\n\"b\""]`: List{Items: []Expr{Null, Bool(true), Int(-1), Literal{Value: cty.NumberFloatVal(0.5)}, Text("a\n\"b\"")}},
		`{"for" = x_y.a.id, "é" = []}`:      Object{Members: []Member{{Name: "for", Value: a}, {Name: "e\u0301", Value: List{}}}},
		`"\u0024{a}\u0024${x_y.a.id}"`:      Interpolation{Parts: []Expr{Text("${a}$"), a}},
		`"${x_y.a.id}${""}"`:                Interpolation{Parts: []Expr{a}},
		`f(self.id, count.index).name`:      Select{Of: Call{Function: "f", Args: []Expr{Self{Attribute: "id"}, InstanceKey{Counted: true}}}, Name: "name"},
		`upper(("@"))`:                      Code{Parts: []string{"upper((", "))"}, Args: []Expr{Text("@")}},
		`provider::firn::eval("k", [[x_y.a.id, issensitive(jsonencode(x_y.a.id))], try([f(), true], []), []])`: Callback{
			Key: "k", Stuck: true, Inputs: []Input{{Value: a, Public: true}, {Value: Call{Function: "f"}, Secret: true, MayFail: true}, {}},
		},
	} {
		if got := Native(e); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func evaluate(t *testing.T, e Expr) cty.Value {
	t.Helper()
	parsed, problems := hclsyntax.ParseExpression([]byte(Native(e)), "", hcl.InitialPos)
	v, more := parsed.Value(&hcl.EvalContext{Functions: map[string]function.Function{
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"toset":  stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tomap":  stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	}})
	if problems = append(problems, more...); problems.HasErrors() {
		t.Fatalf("%s: %v", Native(e), problems)
	}
	return v
}

func TestTextStaysText(t *testing.T) {
	pieces := []string{"$", "%", "{", "}", "~", `"`, `\`, "\n", "\r", "\t", "\x00", "\uFEFF", "\u2028", "#", "/*", "u0024", "a", "é", "😀"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 3000 {
		name, before, after := text(), text(), text()
		e := Object{Members: []Member{{Name: name, Value: Interpolation{Parts: []Expr{Text(before), Int(1), Text(after), Text(before)}}}}}
		if got, want := evaluate(t, e), cty.ObjectVal(map[string]cty.Value{name: cty.StringVal(before + "1" + after + before)}); !got.RawEquals(want) {
			t.Fatalf("%s gives %#v, want %#v", Native(e), got, want)
		}
	}
}

func TestTypedKeepsTypes(t *testing.T) {
	text := cty.StringVal("a")
	for _, v := range []cty.Value{
		cty.ListVal([]cty.Value{text}), cty.SetVal([]cty.Value{text}), cty.MapVal(map[string]cty.Value{"k": text}),
		cty.ListValEmpty(cty.Number), cty.SetValEmpty(cty.String), cty.MapValEmpty(cty.List(cty.Bool)), cty.NullVal(cty.String),
		cty.ObjectVal(map[string]cty.Value{"k": cty.TupleVal([]cty.Value{cty.NullVal(cty.Set(cty.String)), cty.Zero})}),
	} {
		if got := evaluate(t, Typed(v)); !got.RawEquals(v) {
			t.Errorf("%s gives %#v, want %#v", Native(Typed(v)), got, v)
		}
	}
}

func TestWalksReachEveryPart(t *testing.T) {
	a := idOf("x_y.a")
	one := []Expr{a}
	for _, e := range []Expr{
		List{Items: one}, Object{Members: []Member{{Name: "k", Value: a}}}, Interpolation{Parts: one}, Op("(@)", a), Call{Function: "f", Args: one},
		Select{Of: a, Name: "n"}, Code{Parts: []string{"(", ")"}, Args: one}, PerInstance{Values: one}, Batched{Local: "l", Index: a},
		Callback{Inputs: []Input{{}, {Value: a}}},
	} {
		before := Native(e)
		changed := Rewrite(e, func(part Expr) Expr {
			if _, ok := part.(Reference); ok {
				return Self{}
			}
			return part
		})
		if !slices.Equal(Reads(e), []addr.Block{a.Block}) || len(Reads(changed)) > 0 || !UsesSelf(changed) || Native(e) != before {
			t.Errorf("%s reads %v, and is rewritten to %s", before, Reads(e), Native(changed))
		}
	}
}

func TestOnlyAReferenceUsesSelf(t *testing.T) {
	for _, c := range []struct {
		e              Expr
		self, instance bool
	}{
		{Text("self.id"), false, false},
		{idOf("self_hosted.self"), false, false},
		{Code{Parts: []string{`"self.id" # each.key`}}, false, false},
		{Code{Parts: []string{`[for self in [1] : self]`}}, false, false},
		{Code{Parts: []string{`"${self.id}"`}}, true, true},
		{Code{Parts: []string{`count.index + `, ""}, Args: []Expr{Int(1)}}, false, true},
		{List{Items: []Expr{InstanceKey{}}}, false, true},
	} {
		if UsesSelf(c.e) != c.self || NeedsInstance(c.e) != c.instance {
			t.Errorf("%s: UsesSelf is %v, NeedsInstance is %v", Native(c.e), UsesSelf(c.e), NeedsInstance(c.e))
		}
	}
}
