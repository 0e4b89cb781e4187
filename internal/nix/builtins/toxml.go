package builtins

import (
	"strconv"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

func toXML(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return writeXML(ev, pos, args[0])
}

// XML writes a value as `nix-instantiate --eval --strict --xml --no-location` does.
func XML(ev *eval.Evaluator, v eval.Value) (string, error) {
	s, err := writeXML(ev, 0, v)
	if err != nil {
		return "", err
	}
	return s.Text(), nil
}

func writeXML(ev *eval.Evaluator, pos syntax.Pos, v eval.Value) (*eval.String, error) {
	w := xmlWriter{ev: ev, pos: pos, derivations: map[string]bool{}}
	w.out.Add("<?xml version='1.0' encoding='utf-8'?>\n")
	if err := w.element(func() error { return w.value(v) }, "expr"); err != nil {
		return nil, err
	}
	return w.out.Finish(ev, pos)
}

type xmlWriter struct {
	ev          *eval.Evaluator
	pos         syntax.Pos
	out         limitedBuilder
	depth       int
	derivations map[string]bool // each is written in full once
}

// maxXMLDepth is low because the indentation grows with the square of the depth.
const maxXMLDepth = 2000

var xmlEscapes = strings.NewReplacer(`"`, "&quot;", "<", "&lt;", ">", "&gt;", "&", "&amp;", "\n", "&#xA;")

// tag writes one line. The attributes are names and values in turn.
func (w *xmlWriter) tag(name, end string, attributes ...string) {
	w.out.Add(strings.Repeat("  ", w.depth) + "<" + name)
	for i := 0; i < len(attributes); i += 2 {
		w.out.Add(" " + attributes[i] + `="` + xmlEscapes.Replace(attributes[i+1]) + `"`)
	}
	w.out.Add(end + "\n")
}

func (w *xmlWriter) empty(name string, attributes ...string) error {
	w.tag(name, " />", attributes...)
	return nil
}

func (w *xmlWriter) element(content func() error, name string, attributes ...string) error {
	if w.depth >= maxXMLDepth {
		return w.ev.Fail(eval.LimitError, w.pos, "cannot convert to XML: the value is nested more than %d levels deep", maxXMLDepth)
	}
	outer, err := w.out.enter(w.ev, w.pos)
	if err != nil {
		return err
	}
	defer w.ev.LeaveContainer(outer)
	w.tag(name, ">", attributes...)
	w.depth++
	if err := content(); err != nil {
		return err
	}
	w.depth--
	w.tag("/"+name, ">")
	return nil
}

func (w *xmlWriter) value(v eval.Value) error {
	v, err := w.ev.Force(v)
	if err != nil {
		return err
	}
	switch v := v.(type) {
	case eval.Int:
		return w.empty("int", "value", strconv.FormatInt(int64(v), 10))
	case eval.Float:
		return w.empty("float", "value", eval.FormatFloat(float64(v)))
	case eval.Bool:
		return w.empty("bool", "value", strconv.FormatBool(bool(v)))
	case eval.Null:
		return w.empty("null")
	case *eval.String:
		w.out.AddContext(v.Context())
		return w.empty("string", "value", v.Text())
	case *eval.Path:
		return w.empty("path", "value", v.Text())
	case *eval.List:
		return w.element(func() (err error) {
			for i := 0; i < len(v.Items()) && err == nil; i++ {
				err = w.value(v.Items()[i])
			}
			return err
		}, "list")
	case *eval.Attrs:
		return w.set(v)
	case *eval.Lambda:
		return w.element(func() error { return w.parameters(v) }, "function")
	}
	return w.empty("unevaluated")
}

func (w *xmlWriter) members(set *eval.Attrs) error {
	for _, attr := range set.Sorted() {
		if err := w.element(func() error { return w.value(attr.Value) }, "attr", "name", attr.Name.String()); err != nil {
			return err
		}
	}
	return nil
}

func (w *xmlWriter) set(set *eval.Attrs) error {
	isDerivation, err := w.ev.IsDerivation(set)
	if err != nil {
		return err
	}
	if !isDerivation {
		return w.element(func() error { return w.members(set) }, "attrs")
	}
	var attributes []string
	drvPath := ""
	for _, name := range []string{"drvPath", "outPath"} {
		attr, ok := set.Get(name)
		if !ok {
			continue
		}
		v, err := w.ev.Force(attr.Value)
		if err != nil {
			return err
		}
		if s, ok := v.(*eval.String); ok {
			if attributes = append(attributes, name, s.Text()); name == "drvPath" {
				drvPath = s.Text()
			}
		}
	}
	return w.element(func() error {
		if drvPath == "" || w.derivations[drvPath] {
			return w.empty("repeated")
		}
		w.derivations[drvPath] = true
		return w.members(set)
	}, "derivation", attributes...)
}

func (w *xmlWriter) parameters(fn *eval.Lambda) error {
	names, ellipsis, isPattern := fn.Formals()
	if !isPattern {
		return w.empty("varpat", "name", fn.Param())
	}
	var attributes []string
	if ellipsis {
		attributes = append(attributes, "ellipsis", "1")
	}
	if fn.Param() != "" {
		attributes = append(attributes, "name", fn.Param())
	}
	return w.element(func() error {
		for _, name := range names {
			w.tag("attr", " />", "name", name)
		}
		return nil
	}, "attrspat", attributes...)
}
