package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/nix/layout"
)

// moduleArguments are those that a translation may read, in the order in which a file names them.
var moduleArguments = []string{"resource", "data", "ephemeral", "module", "var", "local", "env", "lib", "tf"}

// reserved are the other names that a translation reads.
var reserved = []string{"builtins", "map", "toString", "true", "false", "null"}

// scope is what an expression can read beside the project's blocks. It is never changed.
type scope struct {
	// iterators go by the traversal that reads them: NAME, or NAME.PART for each, count and dynamic blocks.
	iterators map[string]value
	// taken are the names that Nix has for them.
	taken []string
	// item is the element of the innermost splat.
	item value
	// self is the object of a provisioner or a postcondition, if Nix can name it.
	self *value
	// strict says that a failure is caught, and so must not be lost.
	strict bool
	// inCallback says that the code runs for each element of a late collection, and so in firn.
	inCallback bool
	// unstored says that no state has the value, as is so for credentials.
	unstored bool
	// inEngine are the iterators of the engine's own for_each, count and dynamic.
	inEngine []string
}

func (s scope) with(name string, v value) *scope {
	s.iterators = maps.Collect(maps.All(s.iterators))
	s.iterators[name] = v
	return &s
}

func (s scope) strictly() *scope {
	s.strict = true
	return &s
}

// fresh gives a name for Nix that is like the wanted one, and hides no other.
func (s scope) fresh(wanted string) (string, *scope) {
	name := strings.Map(func(r rune) rune {
		if r > 'z' {
			return '_'
		}
		return r
	}, wanted)
	for name == "_" || !layout.CanBind(name) || slices.Contains(slices.Concat(moduleArguments, reserved, s.taken), name) {
		name += "'"
	}
	s.taken = append(slices.Clip(s.taken), name)
	return name, &s
}

// withPair binds NAME.key and NAME.value, and NAME for the two together.
func (s scope) withPair(name string, key, element value) *scope {
	pair := value{typ: typ{kind: objectKind, notNull: true, parts: map[string]typ{"key": key.typ, "value": element.typ}}, total: true, typesItself: true}
	pair.nix = func(n need) layout.Node {
		return &layout.Set{Members: []*layout.Member{bind("key", key.write(n)), bind("value", element.write(n))}}
	}
	return s.with(name, pair).with(name+".key", key).with(name+".value", element)
}

// withPlain binds a name, which hides any pair of that name.
func (s scope) withPlain(name string, v value) *scope {
	inner := s.with(name, v)
	maps.DeleteFunc(inner.iterators, func(other string, _ value) bool { return strings.HasPrefix(other, name+".") })
	return inner
}

// isClosed reports whether an expression reads no iterator that only Nix has.
func (s *scope) isClosed(e hclsyntax.Expression) bool {
	for root := e; root != nil; {
		switch step := root.(type) {
		case *hclsyntax.AnonSymbolExpr:
			return false
		case *hclsyntax.RelativeTraversalExpr:
			root = step.Source
		case *hclsyntax.IndexExpr:
			root = step.Collection
		case *hclsyntax.SplatExpr:
			root = step.Source
		default:
			root = nil
		}
	}
	return len(s.iterators) == 0 || !reads(e, slices.Collect(maps.Keys(s.iterators))...)
}

// reads reports whether an expression has a traversal that starts with one of the names.
func reads(e hclsyntax.Expression, names ...string) bool {
	return slices.ContainsFunc(e.Variables(), func(t hcl.Traversal) bool { return slices.Contains(names, t.RootName()) })
}
