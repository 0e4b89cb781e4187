package terranix

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

// ErrComputed says that the modules compute with a reference, which terranix's JSON cannot express.
var ErrComputed = errors.New("a value is computed from a reference")

// JSON is the document that terranix makes of the modules, without white space. It needs no provider.
func (c *Configuration) JSON() ([]byte, error) {
	w := &jsonWriter{Configuration: c}
	w.strings = json.NewEncoder(&w.out)
	w.strings.SetEscapeHTML(false)
	var err error
	if w.stripNulls, err = c.stripsNulls(); err != nil {
		return nil, err
	}
	var keys []eval.Attr
	for _, key := range sortedKeys() {
		keys = append(keys, attr(key, c.pos, c.key(key)))
	}
	if err := w.set(eval.NewAttrs(keys), c.pos, config.Depth{}, true); err != nil {
		return nil, err
	}
	return w.out.Bytes(), nil
}

type jsonWriter struct {
	*Configuration
	out        bytes.Buffer
	strings    *json.Encoder
	stripNulls bool
}

func (w *jsonWriter) text(s string) {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		w.out.WriteByte('"')
		w.out.WriteString(s)
		w.out.WriteByte('"')
		return
	}
	_ = w.strings.Encode(s) // a string into a buffer cannot fail
	w.out.Truncate(w.out.Len() - len("\n"))
}

func (w *jsonWriter) value(v eval.Value, pos syntax.Pos, depth config.Depth, dropsEmpty bool) error {
	if depth.Exceeded() {
		return w.tooDeep(pos)
	}
	v, err := w.settle(v, pos)
	if err != nil {
		return err
	}
	switch v := v.(type) {
	case *eval.Unknown, *eval.Namespace:
		return ErrComputed
	case *eval.String:
		if !builtins.UsesStore(w.Ev, v) && utf8.ValidString(v.Text()) {
			w.text(v.Text())
			return nil
		}
	case *eval.List:
		w.out.WriteByte('[')
		for i, item := range v.Items() {
			if i > 0 {
				w.out.WriteByte(',')
			}
			if err := w.value(item, pos, depth.Next(), false); err != nil {
				return err
			}
		}
		return w.out.WriteByte(']')
	case *eval.Attrs:
		if !v.IsStringLike() {
			return w.set(v, pos, depth, dropsEmpty)
		}
	}
	converted, err := (&bridge.Converter{Ev: w.Ev, Root: w.Dir, Realise: w.Realise}).ToCty(v, pos)
	switch {
	case err != nil:
		return err
	case !converted.IsWhollyKnown():
		return ErrComputed
	case converted.IsNull():
		w.out.WriteString("null")
	case converted.Type() == cty.String:
		w.text(converted.AsString())
	default:
		text, err := ctyjson.Marshal(converted, converted.Type())
		w.out.Write(text)
		return err
	}
	return nil
}

// set writes an object; the whole document has depth 0. dropsEmpty is for the levels whose members
// are left out when they are empty: the keys of the engine, and the types of objects.
func (w *jsonWriter) set(set *eval.Attrs, pos syntax.Pos, depth config.Depth, dropsEmpty bool) error {
	w.out.WriteByte('{')
	opened := w.out.Len()
	for _, a := range set.Sorted() {
		name, start := a.Name.String(), w.out.Len()
		if !isWritten(name) {
			continue
		}
		if start > opened {
			w.out.WriteByte(',')
		}
		w.text(name)
		w.out.WriteByte(':')
		valueStart := w.out.Len()
		if err := w.value(a.Value, cmp.Or(a.Pos, pos), depth.Next(), depth.Level == 0 && labels[name] == 2); err != nil {
			return err
		}
		if written := w.out.Bytes()[valueStart:]; string(written) == "null" && (w.stripNulls || depth.Level == 0) || string(written) == "{}" && dropsEmpty {
			w.out.Truncate(start)
		}
	}
	return w.out.WriteByte('}')
}
