package bridge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
)

// templateBuilder joins text and strings into one quoted template.
type templateBuilder struct {
	out     strings.Builder
	pending string // text that is not written yet, since its escaping depends on what follows
	pieces  int
	// Joining normal strings gives a normal one unless a mark meets what it combines with.
	abnormal, endsOpen bool
}

// inert are characters that combine with no mark after them.
const inert = " \n\t!\"#$%&'()*+,-./0123456789:;?@[\\]^_`{|}~"

func (b *templateBuilder) addText(text string) {
	if text == "" {
		return
	}
	b.abnormal = b.abnormal || cty.NormalizeString(text) != text || b.endsOpen && text[0] >= utf8.RuneSelf
	b.endsOpen = strings.IndexByte(inert, text[len(text)-1]) < 0
	b.pending += text
}

func (b *templateBuilder) add(f *form) {
	b.abnormal, b.endsOpen = b.abnormal || !f.normal || b.endsOpen, true
	b.flush("${")
	b.out.WriteString("${" + f.text + "}")
	b.pieces++
}

func (b *templateBuilder) flush(next string) {
	if b.pending != "" {
		b.out.WriteString(escapeQuoted(b.pending, next))
		b.pending, b.pieces = "", b.pieces+2
	}
}

func (b *templateBuilder) form() *form {
	if b.flush(""); b.pieces == 1 {
		// Alone, an interpolation would keep the type of its value, and let null through.
		b.out.WriteString(`${""}`)
	}
	return &form{text: `"` + b.out.String() + `"`, typ: eval.StringType, notNull: true, normal: !b.abnormal}
}

func (w *writer) template(parts []*eval.Term) *form {
	var b templateBuilder
	if !w.addParts(&b, parts) {
		return nil
	}
	return b.form()
}

func (w *writer) addParts(b *templateBuilder, parts []*eval.Term) bool {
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
		if written := w.text(s); written == quote(cty.NormalizeString(s.Text())) {
			b.addText(s.Text())
		} else {
			b.add(&form{text: written})
		}
	}
	return true
}

func text(expr string, normal bool) *form {
	return &form{text: expr, typ: eval.StringType, notNull: true, normal: normal}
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
			return text(algorithm+"("+s.text+")", true)
		}
	case "stringLength":
		// Nix counts bytes, and the engine characters. Four digits of base64 are three bytes.
		if s := w.normalString(first); s != nil && w.wide {
			return count("floor(length(replace(base64encode(" + s.text + `), "=", "")) * 3 / 4)`)
		}
	case "toJSON":
		var b templateBuilder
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
		return text("("+f.text+` == null ? "" : `+f.text+")", f.normal)
	case f.typ == eval.BoolType:
		return text("("+f.text+` == true ? "1" : "")`, true)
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
		return w.template(parts[min(1, len(parts)):])
	}
	if s, l := w.term(separator), w.ordered(list); s != nil && l != nil && l.ofStrings {
		return text("join("+s.text+", "+l.text+")", false)
	}
	return nil
}

// replace does in several passes what Nix does in one. That is the same if there is one pattern; or
// if each is one character, and no pass changes or joins what a later one looks for.
func (w *writer) replace(from, to *eval.Term, s *form) *form {
	if s == nil || from.Op != eval.TermList || to.Op != eval.TermList || len(from.Args) != len(to.Args) || len(from.Args) == 0 {
		return nil
	}
	expr, several, written := s.text, len(from.Args) > 1, ""
	for i := range from.Args {
		pattern, _ := plainText(from.Args[i])
		replacement, ok := plainText(to.Args[i])
		isRegexp := len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/'
		if !ok || pattern == "" || isRegexp || !isASCII(pattern+replacement) ||
			several && (!w.wide || len(pattern) > 1 || replacement == "" || strings.Contains(written, pattern)) {
			return nil
		}
		expr, written = "replace("+expr+", "+quote(pattern)+", "+quote(replacement)+")", written+replacement
	}
	return text(expr, false)
}

// jsonString encodes the string that it is formatted with. The engine's jsonencode escapes five
// characters that Nix does not, and older engines write two others differently, so those go round it.
const jsonString = `"\"${join("", [for p in regexall("([<>&\u2028\u2029]*)(\u0008?)(\u000c?)([^<>&\u2028\u2029\u0008\u000c]*)", %s) : ` +
	`"${p[0]}${p[1] == "" ? "" : "\\b"}${p[2] == "" ? "" : "\\f"}${trimsuffix(trimprefix(jsonencode(p[3]), "\""), "\"")}"])}\""`

func (w *writer) json(b *templateBuilder, t *eval.Term) bool {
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
			b.addText(f.text)
		}
	case f.typ == eval.BoolType:
		b.add(text("jsonencode("+f.text+")", true))
	case f.isWhole():
		b.add(w.numberText(f))
	case f.typ == eval.StringType:
		b.add(text("[for s in ["+f.text+`] : s == null ? "null" : `+fmt.Sprintf(jsonString, "s")+"][0]", false))
	case f.ofStrings:
		item := `s == null ? "null" : ` + fmt.Sprintf(jsonString, "s")
		b.add(text("[for l in ["+f.text+`] : l == null ? "null" : "[${join(",", [for s in l : `+item+`])}]"][0]`, false))
	default:
		return false
	}
	return true
}

func (w *writer) jsonCollection(b *templateBuilder, t *eval.Term) bool {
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
