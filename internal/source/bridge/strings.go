package bridge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/graph"
	"firn/internal/nix/eval"
)

// joiner joins text and strings into one interpolation.
type joiner struct {
	parts   []code
	pending string // text that is not a part yet, since more may follow
	// Joining normal strings gives a normal one unless a mark meets what it combines with.
	abnormal, endsOpen bool
}

// inert are characters that combine with no mark after them.
const inert = " \n\t!\"#$%&'()*+,-./0123456789:;?@[\\]^_`{|}~"

func (b *joiner) addText(text string) {
	if text == "" {
		return
	}
	b.abnormal = b.abnormal || cty.NormalizeString(text) != text || b.endsOpen && text[0] >= utf8.RuneSelf
	b.endsOpen = strings.IndexByte(inert, text[len(text)-1]) < 0
	b.pending += text
}

func (b *joiner) add(f *form) {
	b.abnormal, b.endsOpen = b.abnormal || !f.normal || b.endsOpen, true
	b.flush()
	b.parts = append(b.parts, f.code)
}

func (b *joiner) flush() {
	if b.pending != "" {
		b.parts, b.pending = append(b.parts, quoted(b.pending)), ""
	}
}

func (b *joiner) form() *form {
	b.flush()
	parts, size := unpack(b.parts)
	return &form{code: code{graph.Interpolation{Parts: parts}, size}, typ: eval.StringType, notNull: true, normal: !b.abnormal}
}

func (w *writer) interpolation(parts []*eval.Term) *form {
	var b joiner
	if !w.addParts(&b, parts) {
		return nil
	}
	return b.form()
}

func (w *writer) addParts(b *joiner, parts []*eval.Term) bool {
	for _, part := range parts {
		if part.Op == eval.TermInterpolate {
			if !w.addParts(b, part.Args) {
				return false
			}
			continue
		}
		s, isText := part.Value.(*eval.String)
		if !isText {
			f := w.as(part, eval.StringType)
			if f == nil {
				return false
			}
			b.add(f)
			continue
		}
		if !utf8.ValidString(s.Text()) || s.Context() != nil && w.branches > 0 {
			return false
		}
		written := w.text(s)
		if _, isText := graph.StringOf(written.Expr); isText {
			b.addText(s.Text())
		} else {
			b.add(&form{code: written})
		}
	}
	return true
}

func text(c code, normal bool) *form {
	return &form{code: c, typ: eval.StringType, notNull: true, normal: normal}
}

// plainText is the text of a known string that refers to nothing.
func plainText(t *eval.Term) (string, bool) {
	s, ok := t.Value.(*eval.String)
	if !ok || s.Context() != nil {
		return "", false
	}
	return s.Text(), true
}

// normalString is a string that the engine holds byte for byte as Nix does.
func (w *writer) normalString(t *eval.Term) *form {
	if f := w.as(t, eval.StringType); f != nil && f.normal {
		return f
	}
	return nil
}

func (w *writer) stringCall(t *eval.Term) *form {
	first, last := t.Args[0], t.Args[len(t.Args)-1]
	switch t.Name {
	case "toString":
		return w.toString(w.term(first))
	case "concatStringsSep":
		return w.join(first, last)
	case "replaceStrings":
		return w.replace(first, t.Args[1], w.normalString(last))
	case "hashString":
		algorithm, _ := plainText(first)
		if s := w.normalString(last); s != nil && slices.Contains([]string{"md5", "sha1", "sha256", "sha512"}, algorithm) {
			return text(op(algorithm+"(@)", s.code), true)
		}
	case "stringLength":
		// Nix counts bytes, and the engine characters. Four digits of base64 are three bytes.
		if s := w.normalString(first); s != nil && w.wide {
			return count(op(`floor(length(replace(base64encode(@), "=", "")) * 3 / 4)`, s.code))
		}
	case "toJSON":
		var b joiner
		if w.wide && w.json(&b, first) {
			return b.form().onlyNormalIf(false)
		}
	}
	return nil
}

func (w *writer) toString(f *form) *form {
	switch {
	case f == nil:
	case f.typ == eval.StringType && f.notNull:
		return f
	case f.typ == eval.StringType:
		return text(op(`(@ == null ? "" : @)`, f.code, f.code), f.normal)
	case f.typ == eval.BoolType:
		return text(op(`(@ == true ? "1" : "")`, f.code), true)
	case f.typ == eval.NumberType:
		return w.numberText(f)
	}
	return nil
}

func (w *writer) join(separator, list *eval.Term) *form {
	if _, ok := plainText(separator); !ok {
		return nil
	}
	if list.Op == eval.TermList {
		var parts []*eval.Term
		for _, item := range list.Args {
			parts = append(parts, separator, item)
		}
		return w.interpolation(parts[min(1, len(parts)):])
	}
	switch s, l := w.term(separator), w.ordered(list); {
	case s == nil || l == nil:
	case l.ofStrings:
		return text(op("join(@, @)", s.code, l.code), false)
	case l.typ == eval.AnyType && w.asList(l).typ == eval.ListType: // the engine would convert a number
		return text(op("join(@, [for s in @ : [for v in [s] : v if v == tostring(v)][0]])", s.code, w.asList(l).code), false)
	}
	return nil
}

// replace does in several passes what Nix does in one. That is the same if there is one pattern; or
// if each is one character, and no pass changes or joins what a later one looks for.
func (w *writer) replace(from, to *eval.Term, s *form) *form {
	if s == nil || from.Op != eval.TermList || to.Op != eval.TermList || len(from.Args) != len(to.Args) || len(from.Args) == 0 {
		return nil
	}
	expr, several, written := s.code, len(from.Args) > 1, ""
	for i := range from.Args {
		pattern, _ := plainText(from.Args[i])
		replacement, ok := plainText(to.Args[i])
		isRegexp := len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/'
		if !ok || pattern == "" || isRegexp || !isASCII(pattern+replacement) ||
			several && (!w.wide || len(pattern) > 1 || replacement == "" || strings.Contains(written, pattern)) {
			return nil
		}
		expr, written = op("replace(@, @, @)", expr, quoted(pattern), quoted(replacement)), written+replacement
	}
	return text(expr, false)
}

// jsonString encodes the string in the variable s. The engine's jsonencode escapes five characters
// that Nix does not, and older engines write two others differently, so those go round it.
const jsonString = `s == null ? "null" : "\"${join("", [for p in regexall("([<>&\u2028\u2029]*)(\u0008?)(\u000c?)([^<>&\u2028\u2029\u0008\u000c]*)", s) : ` +
	`"${p[0]}${p[1] == "" ? "" : "\\b"}${p[2] == "" ? "" : "\\f"}${trimsuffix(trimprefix(jsonencode(p[3]), "\""), "\"")}"])}\""`

func (w *writer) json(b *joiner, t *eval.Term) bool {
	if t.Op == eval.TermList || t.Op == eval.TermSet {
		return w.jsonCollection(b, t)
	}
	f := w.term(t)
	switch {
	case f == nil:
		return false
	case f.constant != nil:
		if s, ok := plainText(t); ok {
			b.addText(jsonQuote(s))
		} else {
			b.addText(graph.Native(f.code.Expr))
		}
	case f.typ == eval.BoolType:
		b.add(text(op("jsonencode(@)", f.code), true))
	case f.isWhole():
		b.add(w.numberText(f))
	case f.typ == eval.StringType:
		b.add(text(op("[for s in [@] : "+jsonString+"][0]", f.code), false))
	case f.ofStrings:
		b.add(text(op(`[for l in [@] : l == null ? "null" : "[${join(",", [for s in l : `+jsonString+`])}]"][0]`, f.code), false))
	default:
		return false
	}
	return true
}

func (w *writer) jsonCollection(b *joiner, t *eval.Term) bool {
	brackets := "[]"
	if t.Op == eval.TermSet {
		brackets = "{}"
	}
	b.addText(brackets[:1])
	for i, member := range t.Args {
		if i > 0 {
			b.addText(",")
		}
		if t.Op == eval.TermSet {
			if !utf8.ValidString(t.Names[i]) {
				return false
			}
			b.addText(jsonQuote(t.Names[i]) + ":")
		}
		if !w.json(b, member) {
			return false
		}
	}
	b.addText(brackets[1:])
	return true
}

// jsonQuote escapes only what JSON requires, as Nix does.
func jsonQuote(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case strings.ContainsRune("\"\\\b\f\n\r\t", r):
			out.WriteString(strings.TrimSuffix(strconv.Quote(string(r))[1:], `"`))
		case r < ' ':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
