package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
)

// twin is one value, written in Nix and in the engine's JSON syntax.
type twin struct{ nix, json string }

func sameInBoth(text string) twin { return twin{text, text} }

func twinList(items ...twin) twin {
	var nix, json []string
	for _, item := range items {
		nix, json = append(nix, item.nix), append(json, item.json)
	}
	return twin{"[ " + strings.Join(nix, " ") + " ]", "[" + strings.Join(json, ", ") + "]"}
}

func twinSet(members map[string]twin) twin {
	var nix, json []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		nix = append(nix, fmt.Sprintf("%q = %s;", name, members[name].nix))
		json = append(json, fmt.Sprintf("%q: %s", name, members[name].json))
	}
	return twin{"{ " + strings.Join(nix, " ") + " }", "{" + strings.Join(json, ", ") + "}"}
}

// lateTypes are the types of the variables that stand for late values.
var lateTypes = []string{"string", "number", "bool", "list(string)", "set(number)", "map(string)"}

// twists are the ways to vary a body. Some make it wrong and some may not: the engine decides.
var twists = []string{
	"none", "unknown name", "missing argument", "null argument", "other type", "late value", "read-only",
	"more blocks", "fewer blocks", "block as a value", "dynamic block",
}

// bodyMaker makes a body that obeys its schema, except for one twist in one place.
type bodyMaker struct {
	*rand.Rand
	twist   string
	twisted bool
}

func (m *bodyMaker) now(twist string) bool {
	if m.twisted || m.twist != twist || m.IntN(3) > 0 {
		return false
	}
	m.twisted = true
	return true
}

func (m *bodyMaker) body(block *schema.Block, depth int) twin {
	members := map[string]twin{}
	wanted := func(member schema.Member) bool { return member.Required() || depth < 3 && m.IntN(3+2*depth) == 0 }
	for _, member := range block.Members() {
		a := member.Attribute
		switch {
		case a == nil:
			if wanted(member) {
				m.blocks(members, member, depth)
			}
		case a.ReadOnly():
			if m.now("read-only") {
				members[member.Name] = m.value(a.Type, a.Nested, depth)
			}
		case a.Required && m.now("missing argument"), !wanted(member):
		case m.now("null argument"):
			members[member.Name] = sameInBoth("null")
		default:
			members[member.Name] = m.value(a.Type, a.Nested, depth)
		}
	}
	if m.now("unknown name") {
		members["no_such_name"] = sameInBoth("1")
	}
	return twinSet(members)
}

func (m *bodyMaker) blocks(members map[string]twin, member schema.Member, depth int) {
	nested, count := member.Inner, max(member.Inner.MinItems, 1)
	switch {
	case nested.MaxItems < 6 && m.now("more blocks"):
		count = max(nested.MaxItems, count) + 1
	case m.now("fewer blocks"):
		count--
	case m.now("block as a value"):
		members[member.Name] = sameInBoth(`"text"`)
		return
	case m.now("dynamic block"):
		content := map[string]twin{"for_each": {"var.late3", `"${var.late3}"`}, "content": m.body(nested.Block, depth+1)}
		members["dynamic"] = twinSet(map[string]twin{member.Name: twinSet(content)})
		return
	}
	bodies := make([]twin, count)
	for i := range bodies {
		bodies[i] = m.body(nested.Block, depth+1)
	}
	if members[member.Name] = twinList(bodies...); count == 1 && m.IntN(2) == 0 {
		members[member.Name] = bodies[0]
	}
	if nested.Nesting == schema.NestingMap {
		members[member.Name] = twinSet(map[string]twin{"key": members[member.Name]})
	}
}

func (m *bodyMaker) value(ty cty.Type, nested *schema.NestedBlock, depth int) twin {
	pick := func(texts ...string) twin { return sameInBoth(texts[m.IntN(len(texts))]) }
	switch {
	case m.now("late value"):
		name := fmt.Sprint("var.late", m.IntN(len(lateTypes)))
		return twin{name, `"${` + name + `}"`}
	case m.now("other type"):
		scalar := pick(`"text"`, `"12"`, `"true"`, `"1e3"`, `""`, "7", "1.5", "true")
		return []twin{scalar, scalar, twinList(scalar), twinSet(map[string]twin{"key": scalar})}[m.IntN(4)]
	case ty == cty.Number:
		return pick("1", `"2"`)
	case ty == cty.Bool:
		return pick("true", `"false"`, `"1"`)
	case ty.IsListType(), ty.IsSetType():
		return twinList(m.value(ty.ElementType(), nested, depth))
	case ty.IsMapType():
		return twinSet(map[string]twin{"key": m.value(ty.ElementType(), nested, depth)})
	case ty.IsObjectType() && nested != nil:
		return m.body(nested.Block, depth+1)
	case ty.IsObjectType():
		fields := map[string]twin{}
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			fields[name] = m.value(ty.AttributeType(name), nil, depth+1)
		}
		return twinSet(fields)
	}
	return pick(`"text"`, `"text"`, "3", "true")
}
