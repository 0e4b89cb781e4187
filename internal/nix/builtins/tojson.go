package builtins

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var symToString, symOutPath = eval.Intern("__toString"), eval.Intern("outPath")

func toJSON(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return writeJSON(ev, pos, args[0], 0)
}

// JSON writes a value as `nix-instantiate --eval --strict --json` does.
func JSON(ev *eval.Evaluator, v eval.Value) (string, error) {
	s, err := writeJSON(ev, 0, v, 0)
	if err != nil {
		return "", err
	}
	return s.Text(), nil
}

func writeJSON(ev *eval.Evaluator, pos syntax.Pos, v eval.Value, paths eval.Coercion) (*eval.String, error) {
	w := jsonWriter{ev: ev, pos: pos, paths: paths}
	if err := w.value(v); err != nil {
		return nil, err
	}
	if w.invalid != nil { // Nix finds this only after it has forced everything
		return nil, w.invalid
	}
	return w.out.Finish(ev, pos)
}

type jsonWriter struct {
	ev      *eval.Evaluator
	pos     syntax.Pos
	paths   eval.Coercion
	out     limitedBuilder
	invalid error
}

// limitedBuilder lets a walk stop as soon as its text is past the limit.
type limitedBuilder struct {
	eval.Builder
	wanted int64
}

func (b *limitedBuilder) Add(text string) {
	b.wanted += int64(len(text))
	b.Builder.Add(text)
}

// enter counts one level of the walk. If it succeeds, call ev.LeaveContainer afterwards.
func (b *limitedBuilder) enter(ev *eval.Evaluator, pos syntax.Pos) (eval.Walk, error) {
	if err := ev.CheckStringLength(pos, b.wanted); err != nil {
		return eval.Walk{}, err
	}
	return ev.EnterContainer(pos)
}

func (w *jsonWriter) value(v eval.Value) error {
	v, err := w.ev.Force(v)
	if err != nil {
		return err
	}
	switch v := v.(type) {
	case eval.Int:
		w.out.Add(strconv.FormatInt(int64(v), 10))
	case eval.Float:
		w.out.Add(jsonFloat(float64(v)))
	case eval.Bool:
		w.out.Add(strconv.FormatBool(bool(v)))
	case eval.Null:
		w.out.Add("null")
	case *eval.String, *eval.Path:
		return w.coerced(v, w.paths)
	case *eval.List:
		return w.list(v.Items())
	case *eval.Attrs:
		return w.set(v)
	default:
		return w.ev.Fail(eval.TypeError, w.pos, "cannot convert %s to JSON", eval.TypeName(v))
	}
	return nil
}

func (w *jsonWriter) coerced(v eval.Value, how eval.Coercion) error {
	s, err := w.ev.Coerce(w.pos, v, how)
	if err == nil {
		w.out.AddContext(s.Context())
		w.quote(s.Text())
	}
	return err
}

func (w *jsonWriter) list(items []eval.Value) error {
	outer, err := w.out.enter(w.ev, w.pos)
	if err != nil {
		return err
	}
	defer w.ev.LeaveContainer(outer)
	w.out.Add("[")
	for i, item := range items {
		if i > 0 {
			w.out.Add(",")
		}
		if err := w.value(item); err != nil {
			return err
		}
	}
	w.out.Add("]")
	return nil
}

func (w *jsonWriter) set(set *eval.Attrs) error {
	if set.Find(symToString) != nil {
		return w.coerced(set, eval.KeepPaths)
	}
	outer, err := w.out.enter(w.ev, w.pos)
	if err != nil {
		return err
	}
	defer w.ev.LeaveContainer(outer)
	if attr := set.Find(symOutPath); attr != nil {
		return w.value(attr.Value)
	}
	w.out.Add("{")
	for i, attr := range set.Sorted() {
		if i > 0 {
			w.out.Add(",")
		}
		w.quote(attr.Name.String())
		w.out.Add(":")
		if err := w.value(attr.Value); err != nil {
			return err
		}
	}
	w.out.Add("}")
	return nil
}

var jsonEscapes = func() (escapes [256]string) {
	for c := range 0x20 {
		escapes[c] = fmt.Sprintf(`\u%04x`, c)
	}
	escapes['\b'], escapes['\f'], escapes['\n'], escapes['\r'], escapes['\t'] = `\b`, `\f`, `\n`, `\r`, `\t`
	escapes['"'], escapes['\\'] = `\"`, `\\`
	return escapes
}()

func (w *jsonWriter) quote(text string) {
	if w.invalid == nil && !utf8.ValidString(text) {
		w.invalid = w.ev.Errorf(w.pos, "cannot convert %.80q to JSON: it is not valid UTF-8", text)
	}
	w.out.Add(`"`)
	start := 0
	for i := range len(text) {
		if escape := jsonEscapes[text[i]]; escape != "" {
			w.out.Add(text[start:i])
			w.out.Add(escape)
			start = i + 1
		}
	}
	w.out.Add(text[start:])
	w.out.Add(`"`)
}
