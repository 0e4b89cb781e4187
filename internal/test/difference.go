package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
)

const (
	mostDifferences = 20
	widestValue     = 80
	hidden          = "«sensitive»"
	absent          = "«nothing»"
)

// differences describes each place at which two values differ. Both are made of objects and tuples.
// isSecret tells which parts of the actual one must not be shown.
func differences(expected, actual cty.Value, isSecret func(path cty.Path, whole bool) bool) []string {
	c := comparison{isSecret: isSecret}
	c.compare("expr", nil, expected, actual)
	if c.found > mostDifferences {
		return append(c.lines, fmt.Sprintf("… and %d more", c.found-mostDifferences))
	}
	return c.lines
}

type comparison struct {
	isSecret func(cty.Path, bool) bool
	lines    []string
	found    int
}

// compare takes cty.NilVal for a member that one side lacks.
func (c *comparison) compare(name string, path cty.Path, expected, actual cty.Value) {
	both := expected != cty.NilVal && actual != cty.NilVal
	switch {
	case both && expected.RawEquals(actual):
	case both && expected.Type().IsObjectType() && actual.Type().IsObjectType() && !c.isSecret(path, false):
		want, got, names := expected.AsValueMap(), actual.AsValueMap(), map[string]cty.Value{}
		maps.Copy(names, want)
		maps.Copy(names, got)
		for _, key := range slices.Sorted(maps.Keys(names)) {
			c.compare(name+"."+syntax.QuoteName(key), path.IndexString(key), want[key], got[key])
		}
	case both && expected.Type().IsTupleType() && actual.Type().IsTupleType() && expected.LengthInt() == actual.LengthInt() && !c.isSecret(path, false):
		got := actual.AsValueSlice()
		for i, want := range expected.AsValueSlice() {
			c.compare(fmt.Sprintf("%s[%d]", name, i), path.IndexInt(i), want, got[i])
		}
	default:
		if c.found++; c.found <= mostDifferences {
			c.describe(name, path, expected, actual)
		}
	}
}

func (c *comparison) describe(name string, path cty.Path, expected, actual cty.Value) {
	shown := show(actual)
	if actual != cty.NilVal && c.isSecret(path, true) {
		shown = hidden
	} else if want, got := linesOf(expected), linesOf(actual); len(want) > 1 && len(got) > 1 {
		// Of long texts, the first line that differs tells more than the whole.
		i := 0
		for i < len(want)-1 && i < len(got)-1 && want[i] == got[i] {
			i++
		}
		name, expected, shown = fmt.Sprintf("%s, line %d", name, i+1), cty.StringVal(want[i]), syntax.Quote(got[i])
	}
	c.lines = append(c.lines, name, labelled("  expected: ", show(expected)), labelled("  actual:   ", shown))
}

func labelled(label, text string) string {
	return label + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(label)))
}

func linesOf(v cty.Value) []string {
	if v == cty.NilVal || v.Type() != cty.String {
		return nil
	}
	return strings.SplitAfter(v.AsString(), "\n")
}

// show writes a value as Nix. A set or a list that is too wide gets a line for each member.
func show(v cty.Value) string {
	var parts []string
	opening, closing := "[", "]"
	switch {
	case v == cty.NilVal:
		return absent
	case v.Type() == cty.Number: // Nix would round it to six digits
		return v.AsBigFloat().Text('f', -1)
	case v.Type().IsObjectType():
		opening, closing = "{", "}"
		for name, member := range v.Elements() {
			parts = append(parts, syntax.QuoteName(name.AsString())+" = "+show(member)+";")
		}
	case v.Type().IsTupleType():
		for _, item := range v.Elements() {
			parts = append(parts, show(item))
		}
	default:
		return eval.Show(bridge.FromCty(v, nil))
	}
	if line := strings.Join(slices.Concat([]string{opening}, parts, []string{closing}), " "); len(line) <= widestValue {
		return line
	}
	return opening + "\n" + labelled("  ", strings.Join(parts, "\n")) + "\n" + closing
}
