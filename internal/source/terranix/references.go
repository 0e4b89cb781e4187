package terranix

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
)

// To terranix a reference is the text "${a.b}", and existing code relies on that: it pastes the text
// into strings and JSON, beside templates that are written out. To firn it is an unknown. Both hold
// here. A reference is an unknown, and a value that depends on it is resolved twice: with that text,
// and with a probe that almost any computation would alter, and that refuses to be compared. If the
// results differ only by the substitution, the code just pasted the reference, and terranix's text
// stands. Otherwise the code computes with it, and the value stays a real unknown.

const (
	probeStart, probeEnd = "\uf8f0", "\uf8f1"
	probeBody            = " aZ\t!\"#$&%'()*+,-./:;<=>?@[\\]^_`|{}~\n"
)

var (
	errInspected = errors.New("the content of a reference is needed")
	jsonEscaper  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)
)

type references struct {
	ev      *eval.Evaluator
	realise func(*eval.String, syntax.Pos) error

	asText, asProbe *eval.Knowledge
	// asMeekProbe lets itself be compared. It shows which templates in a value were written out.
	asMeekProbe *eval.Knowledge
	texts       []string       // by the number in the probe
	numbers     map[string]int // the reverse
}

func newReferences(host Host) *references {
	r := &references{ev: host.Ev, realise: host.Realise, numbers: map[string]int{}}
	knowledge := func(stand func(text string) string) *eval.Knowledge {
		k := eval.NewKnowledge(func(l *eval.Leaf) (eval.Value, error) {
			if text := textOf(l); text != "" {
				return eval.NewString(stand(text)), nil
			}
			return nil, nil
		})
		k.Quiet = true
		return k
	}
	r.asText, r.asProbe, r.asMeekProbe = knowledge(func(text string) string { return text }), knowledge(r.probe), knowledge(r.probe)
	r.asProbe.Inspect = func(s *eval.String) error {
		if strings.Contains(s.Text(), probeStart) || strings.Contains(s.Text(), probeEnd) {
			return errInspected
		}
		return nil
	}
	return r
}

// reference is the unknown for the expression prefix+code.
func (r *references) reference(prefix string, code eval.Value, pos syntax.Pos) (eval.Value, error) {
	code, err := r.settle(code, pos)
	if err != nil {
		return nil, err
	}
	s, err := r.ev.CoerceString(pos, code)
	if err == nil {
		err = r.build(s, pos)
	}
	if err != nil {
		return nil, err
	}
	text := prefix + s.Text()
	reads, err := tffiles.References(text)
	if err != nil { // a fragment, which may yet be pasted into something whole
		return eval.NewString("${" + text + "}"), nil
	}
	key := "expression (" + text + ")"
	expression := &config.Expression{Parts: []string{strings.TrimPrefix(key, "expression ")}, Template: "${" + text + "}"}
	for _, address := range reads {
		expression.Reads = append(expression.Reads, addr.BlockOf(address))
	}
	return eval.NewLeaf(&eval.Leaf{Source: expression, Key: key, Pos: pos}), nil
}

// build puts what s refers to into the store, before s loses its context.
func (r *references) build(s *eval.String, pos syntax.Pos) error {
	if r.realise == nil || !builtins.UsesStore(r.ev, s) {
		return nil
	}
	return r.realise(s, pos)
}

// textOf is a leaf as a template, or "" if it has no such form.
func textOf(l *eval.Leaf) string {
	switch source := l.Source.(type) {
	case *config.Reference:
		return "${" + source.String() + "}"
	case *config.Expression:
		if source.Template == "" && len(l.Args) == 0 {
			return "${" + source.Parts[0] + "}"
		}
		return source.Template
	}
	return ""
}

func (r *references) probe(text string) string {
	number, ok := r.numbers[text]
	if !ok {
		number, r.numbers[text], r.texts = len(r.texts), len(r.texts), append(r.texts, text)
	}
	return probeStart + strconv.Itoa(number) + probeBody + probeEnd
}

// unprobe puts each reference's text in the place of its probe, escaped as often as toJSON has
// escaped that. A probe that was altered in any other way stays.
func (r *references) unprobe(s string) string {
	pieces := strings.Split(s, probeStart)
	for i, piece := range pieces[1:] {
		pieces[i+1] = probeStart + piece
		digits, _, _ := strings.Cut(piece, " ")
		number, err := strconv.Atoi(digits)
		if err != nil || number < 0 || number >= len(r.texts) {
			continue
		}
		for body, text := probeBody, r.texts[number]; len(body) < len(piece); body, text = jsonEscaper.Replace(body), jsonEscaper.Replace(text) {
			if rest, ok := strings.CutPrefix(piece, digits+body+probeEnd); ok {
				pieces[i+1] = text + rest
				break
			}
		}
	}
	return strings.Join(pieces, "")
}

// outline is v's weak head normal form, as far as pasting decides it. A string made by pasting stays
// unknown, so that later code can still compute with it. computed says that v needs a real value.
func (r *references) outline(v eval.Value, pos syntax.Pos) (_ eval.Value, computed bool, err error) {
	v, err = r.ev.Peek(v)
	if ns, ok := v.(*eval.Namespace); ok && ns.Tag == nil {
		v, err = r.ev.Peek(eval.Suspend(pos, []eval.Value{ns}, func(ev *eval.Evaluator) (eval.Value, error) { return ev.Force(ns) }))
	}
	u, ok := v.(*eval.Unknown)
	if !ok {
		return v, false, err
	}
	if leaf := u.Leaf(); leaf != nil {
		return u, textOf(leaf) == "", nil
	}
	text, textErr := r.ev.Resolve(u, r.asText)
	probed, probeErr := r.ev.Resolve(u, r.asProbe)
	if textErr != nil || probeErr != nil {
		return u, true, nil
	}
	switch text := text.(type) {
	case *eval.String:
		probed, ok := probed.(*eval.String)
		return u, !ok || r.unprobe(probed.Text()) != text.Text(), nil
	case *eval.List:
		if probed, ok := probed.(*eval.List); ok && len(probed.Items()) == len(text.Items()) {
			items := make([]eval.Value, len(text.Items()))
			for i := range items {
				items[i] = r.element(u, i, pos)
			}
			return eval.NewList(items), false, nil
		}
	case *eval.Attrs:
		if probed, ok := probed.(*eval.Attrs); ok && r.sameNames(text, probed) {
			members := slices.Clone(text.Unordered())
			for i, a := range members {
				members[i].Value = r.member(u, a.Name.String(), pos)
			}
			return eval.NewAttrs(members), false, nil
		}
	case eval.Int, eval.Float, eval.Bool, eval.Null, *eval.Path:
		if same, _ := r.ev.Equal(text, probed); same {
			return text, false, nil
		}
	}
	return u, true, nil
}

func (r *references) sameNames(text, probed *eval.Attrs) bool {
	return text.Len() == probed.Len() && !slices.ContainsFunc(probed.Unordered(), func(a eval.Attr) bool {
		_, ok := text.Get(r.unprobe(a.Name.String()))
		return !ok
	})
}

// member is set.name, where name may hold pasted references.
func (r *references) member(set eval.Value, name string, pos syntax.Pos) eval.Value {
	return eval.Suspend(pos, []eval.Value{set}, func(ev *eval.Evaluator) (eval.Value, error) {
		members, err := ev.ForceAttrs(pos, set)
		if err != nil {
			return nil, err
		}
		if a, ok := members.Get(name); ok {
			return ev.Peek(a.Value)
		}
		for _, a := range members.Unordered() {
			if r.unprobe(a.Name.String()) == name {
				return ev.Peek(a.Value)
			}
		}
		return nil, ev.MissingAttr(pos, members, name)
	})
}

func (r *references) element(list eval.Value, index int, pos syntax.Pos) eval.Value {
	return eval.Suspend(pos, []eval.Value{list}, func(ev *eval.Evaluator) (eval.Value, error) {
		items, err := ev.ForceList(pos, list)
		if err != nil {
			return nil, err
		}
		if index >= len(items) {
			return nil, ev.Errorf(pos, "this list is shorter with the real value of a reference than with its text")
		}
		return ev.Peek(items[index])
	})
}

// settle is outline, with pasted strings as terranix's text. Only a computed value stays unknown.
func (r *references) settle(v eval.Value, pos syntax.Pos) (eval.Value, error) {
	v, computed, err := r.outline(v, pos)
	u, ok := v.(*eval.Unknown)
	switch {
	case !ok:
		return v, err
	case !computed && u.Leaf() != nil:
		return eval.NewString(textOf(u.Leaf())), nil
	case !computed:
		return r.ev.Resolve(u, r.asText)
	case !r.holdsTemplate(u, config.Depth{}):
		return u, nil
	}
	// A computed value is plain text, so its templates would be lost. If the computation leaves every
	// reference whole, as indenting a script does, the text still means what it meant to terranix.
	text, _ := r.ev.Resolve(u, r.asText)
	probed, _ := r.ev.Resolve(u, r.asMeekProbe)
	if s, ok := text.(*eval.String); ok {
		if probed, ok := probed.(*eval.String); ok && r.keepsReferences(s.Text(), probed.Text()) {
			return s, nil
		}
	}
	return nil, diag.Errorf(r.ev.Range(pos), "this value is computed from a reference, and also holds the text of a template").
		WithDetail("A computed value is known only after apply, too late for the engine to expand ${…} in it.").
		WithFix(`Write "\${a.b}" as lib.tfRef "a.b" here.`)
}

func (r *references) keepsReferences(text, probed string) bool {
	pieces := strings.Split(probed, probeStart)[1:]
	return len(pieces) > 0 && !slices.ContainsFunc(pieces, func(piece string) bool {
		number, err := strconv.Atoi(piece[:len(piece)-len(strings.TrimLeft(piece, "0123456789"))])
		return err != nil || number >= len(r.texts) || !strings.Contains(text, r.texts[number])
	})
}

// holdsTemplate reports whether a template is written out anywhere in v.
func (r *references) holdsTemplate(v eval.Value, depth config.Depth) bool {
	v, err := r.ev.Resolve(v, r.asMeekProbe)
	if err != nil || depth.Exceeded() {
		return false
	}
	switch v := v.(type) {
	case *eval.String:
		return isTemplate(v.Text())
	case *eval.List:
		return slices.ContainsFunc(v.Items(), func(item eval.Value) bool { return r.holdsTemplate(item, depth.Next()) })
	case *eval.Attrs:
		return !v.IsStringLike() && slices.ContainsFunc(v.Unordered(), func(a eval.Attr) bool { return r.holdsTemplate(a.Value, depth.Next()) })
	}
	return false
}

func isTemplate(s string) bool { return tffiles.IsTemplate(s) }
