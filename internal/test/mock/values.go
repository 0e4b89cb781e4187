package mock

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
)

const onlyConfigured = "This is an argument, which only the configuration sets."

// place is a body within an object: the mocks that name it, and the seed of its stable values.
type place struct {
	mocks []*Node
	seed  string
}

func (p place) into(name string) place { return place{members(p.mocks, name), p.seed + "." + name} }

// chooser gives the value of a computed attribute that the configuration leaves null.
type chooser func(*schema.Attribute, place) cty.Value

func unknown(a *schema.Attribute, _ place) cty.Value { return cty.UnknownVal(a.Type) }

// state is an object with its computed attributes set. own holds the values that the provider has
// in place of stable ones.
func (t *Table) state(address addr.Address, seed string, described *schema.Block, config cty.Value, own map[string]cty.Value) cty.Value {
	t.lock.Lock()
	defer t.lock.Unlock()
	byPlace := map[string]cty.Value{}
	for name, v := range own {
		byPlace[seed+"."+name] = v
	}
	return complete(described, config, place{t.forObject(address, described), seed}, func(a *schema.Attribute, at place) cty.Value {
		chosen, ok := byPlace[at.seed]
		if !ok {
			chosen = stable(a.Type, at.seed)
		}
		for _, n := range slices.Backward(at.mocks) {
			if address.Key != cty.NilVal && n.isSet() && (a.Type.IsPrimitiveType() || a.Type.IsListType() || a.Type.IsSetType()) {
				continue // the mock of an instance whose key is also the name of an attribute
			}
			v, err := conform(n, a.Type, at.seed)
			if n.taken = true; err == nil {
				chosen = v
			}
			t.mistakes = append(t.mistakes, diag.From(err)...)
		}
		return chosen
	})
}

// complete gives a body with the values that choose has for it, at every depth.
func complete(described *schema.Block, config cty.Value, at place, choose chooser) cty.Value {
	if config.IsNull() || !config.IsKnown() {
		return config
	}
	values := config.AsValueMap()
	for name, a := range described.Attributes {
		switch inner := at.into(name); {
		case a.WriteOnly:
			values[name] = cty.NullVal(a.Type)
			explain(inner.mocks, "The attribute is write-only.")
		case a.Computed && values[name].IsNull():
			values[name] = choose(a, inner)
		case a.Nested != nil:
			values[name] = completeEach(a.Nested, values[name], inner, choose)
		case a.Computed:
			explain(inner.mocks, "The configuration sets this attribute, and a mock gives only what the provider would.")
		default:
			explain(inner.mocks, onlyConfigured)
		}
	}
	for name, nested := range described.Blocks {
		values[name] = completeEach(nested, values[name], at.into(name), choose)
	}
	return cty.ObjectVal(values)
}

func explain(mocks []*Node, why string) {
	for _, n := range mocks {
		if !n.isSet() || len(n.offered) == 0 { // else it is the mock of an instance too
			n.why = why
		}
	}
}

// completeEach completes the nested blocks of one name. A mock that is a set is for each of them.
func completeEach(nested *schema.NestedBlock, config cty.Value, at place, choose chooser) cty.Value {
	if nested.Nesting == schema.NestingSingle || nested.Nesting == schema.NestingGroup {
		return complete(nested.Block, config, at, choose)
	} else if config.IsNull() || !config.IsKnown() || config.LengthInt() == 0 {
		return config
	}
	var items []cty.Value
	byKey := map[string]cty.Value{}
	for key, element := range config.Elements() {
		inner := at
		if nested.Nesting != schema.NestingSet { // the order of a set changes as its values become known
			inner = place{append(members(at.mocks, keyName(key)), at.mocks...), at.seed + "." + keyName(key)}
		} else if config.LengthInt() == 1 {
			inner.mocks = append(members(at.mocks, "0"), at.mocks...)
		}
		items = append(items, complete(nested.Block, element, inner, choose))
		if nested.Nesting == schema.NestingMap {
			byKey[key.AsString()] = items[len(items)-1]
		}
	}
	return collect(config.Type(), items, byKey)
}

// collect makes a collection like ty, of items or of members. Elements that differ in type stay apart.
func collect(ty cty.Type, items []cty.Value, byKey map[string]cty.Value) cty.Value {
	switch {
	case len(items) == 0:
		return stable(ty, "")
	case ty.IsListType() && cty.CanListVal(items):
		return cty.ListVal(items)
	case ty.IsSetType() && cty.CanSetVal(items):
		return cty.SetVal(items)
	case ty.IsMapType() && cty.CanMapVal(byKey):
		return cty.MapVal(byKey)
	case ty.IsMapType() || ty.IsObjectType():
		return cty.ObjectVal(byKey)
	}
	return cty.TupleVal(items)
}

// stable is the value of what no mock names. A string has only letters, so that it can name a block.
func stable(ty cty.Type, seed string) cty.Value {
	switch {
	case ty == cty.String:
		sum := sha256.Sum256([]byte(seed))
		letters := sum[:8]
		for i, b := range letters {
			letters[i] = 'a' + b%26
		}
		return cty.StringVal("mock" + string(letters))
	case ty == cty.Number:
		return cty.Zero
	case ty == cty.Bool:
		return cty.False
	case ty.IsListType():
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	case ty.IsMapType():
		return cty.MapValEmpty(ty.ElementType())
	case ty.IsObjectType():
		values := map[string]cty.Value{}
		for name, member := range ty.AttributeTypes() {
			values[name] = stable(member, seed+"."+name)
		}
		return cty.ObjectVal(values)
	}
	return cty.NullVal(ty)
}

// conform gives a mock's value in the type of its attribute. An object's missing members get stable values.
func conform(n *Node, ty cty.Type, seed string) (_ cty.Value, err error) {
	switch {
	case n.Value.IsNull():
		return cty.NullVal(ty), nil
	case ty == cty.DynamicPseudoType || ty.IsPrimitiveType() && ty == n.Value.Type():
		return n.Value, nil
	case ty.IsObjectType() && n.isSet():
		values := stable(ty, seed).AsValueMap()
		for _, name := range slices.Sorted(maps.Keys(n.Members)) {
			if member := n.Members[name]; !ty.HasAttribute(name) {
				return cty.NilVal, diag.Errorf(member.At, "%s has no attribute %q", n.Path, name).
					WithFix("%s", cmp.Or(diag.DidYouMean(name, slices.Collect(maps.Keys(values))), "`firn schema TYPE` lists the attributes."))
			} else if values[name], err = conform(member, ty.AttributeType(name), seed+"."+name); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.ObjectVal(values), nil
	case ty.IsMapType() && n.isSet(), (ty.IsListType() || ty.IsSetType()) && n.isList():
		var items []cty.Value
		byKey := map[string]cty.Value{}
		for key := range n.Value.Elements() {
			name := keyName(key)
			if byKey[name], err = conform(n.Members[name], ty.ElementType(), seed+"."+name); err != nil {
				return cty.NilVal, err
			}
			items = append(items, byKey[name])
		}
		return collect(ty, items, byKey), nil
	case ty.IsTupleType() && n.isList() && ty.Length() == len(n.Members):
		items := make([]cty.Value, ty.Length())
		for i := range items {
			if items[i], err = conform(n.Members[strconv.Itoa(i)], ty.TupleElementType(i), seed+"."+strconv.Itoa(i)); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.TupleVal(items), nil
	}
	return cty.NilVal, diag.Errorf(n.At, "%s must be of the type %s, but it is %s", n.Path, schema.TypeName(ty), kindOf(n.Value)).
		WithFix("Give a value that the provider could give. `firn schema TYPE` lists the attributes.")
}

// kindOf names a mock's value as Nix does.
func kindOf(v cty.Value) string {
	switch ty := v.Type(); {
	case v.IsNull():
		return "null"
	case ty.IsObjectType():
		return "a set"
	case ty.IsTupleType():
		return "a list"
	case ty == cty.Bool:
		return "a Boolean"
	default:
		return "a " + ty.FriendlyName()
	}
}
