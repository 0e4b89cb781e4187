package nixarg

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

// A job gets its arguments in the engine's types, which normalise text and do not tell 1.0 from 1.
// Values that would change travel as a set with one of these keys, which no Nix string can hold.
const (
	textInHex  = "\x00text"
	wholeFloat = "\x00float"
)

func tagged(key, text string) eval.Value {
	return eval.NewAttrs([]eval.Attr{attr(key, 0, eval.NewString(text))})
}

func exactText(text string) eval.Value {
	if utf8.ValidString(text) && cty.NormalizeString(text) != text {
		return tagged(textInHex, hex.EncodeToString([]byte(text)))
	}
	return eval.NewString(text)
}

// lazily gives change(v) once v is known. A bare leaf is in the engine's types already.
func (h helpers) lazily(v eval.Value, pos syntax.Pos, change func(eval.Value) (eval.Value, error)) eval.Value {
	return eval.Suspend(pos, []eval.Value{v}, func(ev *eval.Evaluator) (eval.Value, error) {
		peeked, err := ev.Peek(v)
		if err != nil {
			return nil, err
		} else if u := eval.AsUnknown(peeked); u != nil && u.Leaf() != nil {
			return h.withoutWarning(u), nil
		}
		forced, err := ev.Force(v)
		if err != nil {
			return nil, err
		}
		return change(forced)
	})
}

// withoutWarning reads a deprecated attribute so that the engine does not warn of it, if no code names
// the attribute: it is only there because a whole object is passed.
func (h helpers) withoutWarning(u *eval.Unknown) eval.Value {
	l := u.Leaf()
	if l == nil || l.Pos != 0 {
		return u
	}
	r, ok := l.Source.(*config.Reference)
	if !ok || r.Secret {
		return u
	}
	if described, _ := h.SchemaAt(r.Block); described == nil { // lowering that block reports a mistake
		return u
	} else if member, ok := described.Member(r.Attribute); !ok || !member.Deprecated() {
		return u
	}
	// Terraform follows the value itself, so its warning is left out later.
	h.Unnamed = append(h.Unnamed, addr.WithoutKeys(r.Instance)+"."+r.Attribute)
	quiet, code := *l, "("+r.Instance+")."+r.Attribute
	quiet.Source, quiet.Key = &config.Expression{Parts: []string{code}, Reads: config.ReadBy(l)}, "expression "+code
	return eval.NewLeaf(&quiet)
}

// exactly is v as a build is to get it: a path is copied to the store, as in a derivation.
func (h helpers) exactly(v eval.Value, pos syntax.Pos) eval.Value {
	return h.lazily(v, pos, func(v eval.Value) (eval.Value, error) {
		switch v := v.(type) {
		case *eval.Path:
			return h.Ev.CoerceString(pos, v)
		case *eval.String:
			if v.Context() == nil {
				return exactText(v.Text()), nil
			}
		case eval.Float:
			if f := float64(v); f == math.Trunc(f) && !math.IsInf(f, 0) {
				return tagged(wholeFloat, strconv.FormatFloat(f, 'e', -1, 64)), nil
			}
		case *eval.Attrs:
			if v.IsStringLike() {
				return v, nil
			}
		}
		return mapParts(v, func(part eval.Value) eval.Value { return h.exactly(part, pos) }), nil
	})
}

// source is the flake or the file as text. A path stays where it is: the builder makes its own copy.
func (h helpers) source(name string, v eval.Value, pos syntax.Pos) eval.Value {
	return h.lazily(v, pos, func(v eval.Value) (eval.Value, error) {
		switch v := v.(type) {
		case *eval.Path:
			if inStore := builtins.StorePath(v.Text()); inStore != nil {
				return inStore, nil
			}
			builtins.ObserveSource(h.Ev, v.Text())
			return exactText(v.Text()), nil
		case *eval.String:
			return v, nil
		case *eval.Attrs:
			if v.IsStringLike() {
				return h.Ev.CoerceString(pos, v)
			}
		}
		return nil, h.Errorf(pos, "%s must be a path or a string, not %s", name, eval.TypeName(v))
	})
}

// untag gives what a tagged value stands for: a string, or a json.Number.
func untag(v cty.Value) (any, bool) {
	switch {
	case !v.Type().IsObjectType():
	case v.Type().HasAttribute(wholeFloat):
		return json.Number(v.GetAttr(wholeFloat).AsString()), true
	case v.Type().HasAttribute(textInHex):
		text, err := hex.DecodeString(v.GetAttr(textInHex).AsString())
		return string(text), err == nil
	}
	return nil, false
}

// plain converts a known value to the Go values that encoding/json writes.
func plain(v cty.Value) (any, error) {
	ty := v.Type()
	switch {
	case v.IsNull():
		return nil, nil
	case ty == cty.String:
		return v.AsString(), nil
	case ty == cty.Bool:
		return v.True(), nil
	case ty == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == 0 {
			return n, nil
		}
		f, _ := v.AsBigFloat().Float64()
		if math.IsInf(f, 0) {
			return nil, errors.New("a number is too large for Nix")
		}
		return json.Number(strconv.FormatFloat(f, 'e', -1, 64)), nil
	}
	if original, ok := untag(v); ok {
		return original, nil
	}
	list, set := []any{}, map[string]any{}
	isSet := ty.IsObjectType() || ty.IsMapType()
	for key, element := range v.Elements() {
		converted, err := plain(element)
		if err != nil {
			return nil, err
		}
		if isSet {
			set[key.AsString()] = converted
		} else {
			list = append(list, converted)
		}
	}
	if isSet {
		return set, nil
	}
	return list, nil
}
