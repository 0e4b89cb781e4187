package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
)

// graphOf makes blocks from words such as "a:bc", which says that a reads b and c.
func graphOf(text string) *Graph {
	address := func(name string) addr.Block { return addr.Block{Kind: addr.Local, Name: name} }
	var blocks []*Block
	for word := range strings.FieldsSeq(text) {
		name, reads, _ := strings.Cut(word, ":")
		b := &Block{Address: address(name), InNix: true}
		for _, read := range reads {
			b.Reads = append(b.Reads, Read{Block: address(string(read))})
		}
		blocks = append(blocks, b)
	}
	return new(Graph).WithBlocks(blocks)
}

func TestCycles(t *testing.T) {
	for text, want := range map[string][]string{
		"a:bc b:c c:z":            nil,
		"a:b b:a c:a":             {"ab"},
		"a:bd b:c c:d d:a":        {"ad"},
		"a:b b:ac c:d d:e e:c f:": {"cde", "ab"},
	} {
		g := graphOf(text)
		var loops []string
		for _, group := range g.Cycles() {
			names := ""
			for _, b := range g.Loop(group[0], group) {
				names += b.Address.Name
			}
			loops = append(loops, names)
		}
		if !slices.Equal(loops, want) {
			t.Errorf("%s has the loops %q, want %q", text, loops, want)
		}
	}
}

func TestPassesLeaveTheirInputAlone(t *testing.T) {
	g := graphOf("a:b b:c c: d:")
	a := g.Blocks[0]
	changed := g.Map(func(b *Block) { b.Reads = nil }).Without(func(b *Block) bool { return b.Address.Name == "b" })
	if len(g.Upstream([]*Block{a})) != 3 || len(g.Blocks) != 4 || len(changed.Block(a.Address).Reads) > 0 || changed.Block(g.Blocks[1].Address) != nil {
		t.Errorf("a reaches %d of %d blocks, and %d are left", len(g.Upstream([]*Block{a})), len(g.Blocks), len(changed.Blocks))
	}
}

func TestFactsAreComparedAsNixSeesThem(t *testing.T) {
	a, b := []cty.Value{cty.StringVal("a")}, map[string]cty.Value{"k": cty.Zero}
	for _, c := range []struct {
		x, y cty.Value
		same bool
	}{
		{cty.ListVal(a), cty.TupleVal(a), true},
		{cty.MapVal(b), cty.ObjectVal(b), true},
		{cty.NullVal(cty.String), cty.NullVal(cty.DynamicPseudoType), true},
		{cty.UnknownVal(cty.String), cty.DynamicVal, true},
		{cty.EmptyTupleVal, cty.EmptyObjectVal, false},
		{cty.StringVal("0"), cty.Zero, false},
		{cty.TupleVal(a), cty.TupleVal([]cty.Value{cty.DynamicVal}), false},
	} {
		if (Fact{Value: c.x}).Same(Fact{Value: c.y}) != c.same {
			t.Errorf("%#v and %#v: want %v", c.x, c.y, c.same)
		}
	}
}
