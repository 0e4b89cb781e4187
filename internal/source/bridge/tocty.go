package bridge

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// The limits on one value that goes to the engine.
const (
	MaxDepth = 500
	MaxParts = 2_000_000
)

// Converter turns Nix values into the engine's.
type Converter struct {
	Ev        *eval.Evaluator
	Knowledge *eval.Knowledge // nil to leave every unknown unknown
	Root      string          // paths become relative to it
	// Realise makes the store objects that a string refers to exist.
	Realise func(s *eval.String, pos syntax.Pos) error
	// Given, if set, is asked first for the engine's form of each part.
	Given func(eval.Value) (cty.Value, bool)
}

// ToCty converts v deeply. Unknown parts are cty.DynamicVal, and sets that turn into strings, such
// as derivations, are strings. Errors point at the nearest attribute, or else at pos.
func (c *Converter) ToCty(v eval.Value, pos syntax.Pos) (cty.Value, error) {
	converted, err := (&conversion{Converter: c}).value(v, pos)
	return converted, eval.Within(err, pos)
}

type conversion struct {
	*Converter
	depth, parts int
}

func (c *conversion) value(v eval.Value, pos syntax.Pos) (cty.Value, error) {
	if c.parts++; c.parts > MaxParts || c.depth > MaxDepth {
		return cty.NilVal, c.Ev.Fail(eval.LimitError, pos, "this value is too large for the engine: the limits are %d levels and %d parts", MaxDepth, MaxParts).
			WithFix("Look for a value that contains itself or never ends.")
	}
	c.depth++
	defer func() { c.depth-- }()
	v, err := c.Ev.Resolve(v, c.Knowledge)
	if err != nil {
		return cty.NilVal, eval.Within(err, pos)
	}
	if c.Given != nil {
		if given, ok := c.Given(v); ok {
			return given, nil
		}
	}
	switch v := v.(type) {
	case *eval.Unknown:
		return cty.DynamicVal, nil
	case eval.Null:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case eval.Bool:
		return cty.BoolVal(bool(v)), nil
	case eval.Int:
		return cty.NumberIntVal(int64(v)), nil
	case eval.Float:
		return c.float(float64(v), pos)
	case *eval.String:
		return c.string(v, pos)
	case *eval.Path:
		// A flake input's file exists only once it is realised.
		if stored := builtins.StorePath(v.Text()); stored != nil && !strings.HasPrefix(v.Text()+"/", c.Root+"/") {
			return c.string(stored, pos)
		}
		return c.string(eval.NewString(c.relative(v.Text())), pos)
	case *eval.List:
		return c.list(v, pos)
	case *eval.Namespace:
		return c.value(eval.Suspend(pos, nil, v.All), pos)
	case *eval.Attrs:
		if v.IsStringLike() {
			coerce := func(ev *eval.Evaluator) (eval.Value, error) { return ev.CoerceString(pos, v) }
			return c.value(eval.Suspend(pos, nil, coerce), pos)
		}
		return c.attrs(v, pos)
	}
	return cty.NilVal, c.Ev.Fail(eval.TypeError, pos, "cannot give %s to the engine", eval.TypeName(v)).
		WithFix("Apply it to its remaining arguments.")
}

// float goes through the shortest decimal, so that it is the number that the same literal gives the engine.
func (c *conversion) float(f float64, pos syntax.Pos) (cty.Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return cty.NilVal, c.Ev.Errorf(pos, "cannot give the number %s to the engine", eval.FormatFloat(f))
	}
	return cty.ParseNumberVal(strconv.FormatFloat(f, 'g', -1, 64))
}

func (c *conversion) string(s *eval.String, pos syntax.Pos) (cty.Value, error) {
	if !utf8.ValidString(s.Text()) {
		return cty.NilVal, c.invalidText(pos)
	}
	if c.Realise != nil && builtins.UsesStore(c.Ev, s) {
		if err := c.Realise(s, pos); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.StringVal(s.Text()), nil
}

func (c *conversion) invalidText(pos syntax.Pos) error {
	return c.Ev.Errorf(pos, "this string is not valid UTF-8, which the engine requires").
		WithFix("Pass binary data in base64. Note that substring counts bytes, and can cut a character in two.")
}

// relative keeps a path absolute if it shares no folder with the project: /etc/hosts is the same on
// every machine, and the way there from the project is not.
func (c *conversion) relative(path string) string {
	top := func(path string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		return name
	}
	relative, err := filepath.Rel(c.Root, path)
	if err != nil || top(c.Root) != "" && top(path) != top(c.Root) {
		return path
	}
	return relative
}

func (c *conversion) list(list *eval.List, pos syntax.Pos) (_ cty.Value, err error) {
	elements := make([]cty.Value, len(list.Items()))
	for i, item := range list.Items() {
		if elements[i], err = c.value(item, pos); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.TupleVal(elements), nil
}

func (c *conversion) attrs(set *eval.Attrs, outer syntax.Pos) (_ cty.Value, err error) {
	members := make(map[string]cty.Value, set.Len())
	for _, attr := range set.Sorted() {
		pos := outer
		if attr.Pos != 0 {
			pos = attr.Pos
		}
		if !utf8.ValidString(attr.Name.String()) {
			return cty.NilVal, c.invalidText(pos)
		}
		name := cty.NormalizeString(attr.Name.String())
		if _, taken := members[name]; taken {
			return cty.NilVal, c.Ev.Errorf(pos, "two attributes are both named %q once the engine normalizes their Unicode", name).
				WithFix("Remove or rename one of the two.")
		}
		if members[name], err = c.value(attr.Value, pos); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(members), nil
}
