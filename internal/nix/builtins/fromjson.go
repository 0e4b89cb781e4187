package builtins

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

const byteOrderMark = "\uFEFF"

var errNul = errors.New("a Nix string cannot hold a null byte")

func fromJSON(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	text, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	v, err := parseJSON(text)
	if err != nil {
		return nil, ev.Errorf(pos, "cannot read JSON: %v", err)
	}
	return v, nil
}

func parseJSON(text string) (eval.Value, error) {
	text = strings.TrimPrefix(text, byteOrderMark)
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not valid UTF-8")
	}
	if !json.Valid([]byte(text)) {
		err := json.Unmarshal([]byte(text), new(json.RawMessage))
		if at, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(0, at.Offset-1)], "\n"), err)
		}
		return nil, err
	}
	r := jsonReader{rest: text}
	v := r.value()
	return v, r.err
}

// jsonReader builds values from text that is known to be JSON. Decoding with encoding/json would
// take several times as long, and would repair the strings that Nix refuses.
type jsonReader struct {
	rest string
	err  error
}

// next skips blanks and separators, and gives the byte after them.
func (r *jsonReader) next() byte {
	for r.rest[0] <= ' ' || r.rest[0] == ',' || r.rest[0] == ':' {
		r.rest = r.rest[1:]
	}
	return r.rest[0]
}

func (r *jsonReader) take(n int) (taken string) {
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *jsonReader) value() eval.Value {
	switch r.next() {
	case '"':
		return piece(r.text(), nil)
	case '[':
		items := make([]eval.Value, 0, fewItems)
		for r.take(1); r.next() != ']'; {
			items = append(items, r.value())
		}
		r.take(1)
		return eval.NewList(slices.Clone(items))
	case '{':
		var members []eval.Attr
		for r.take(1); r.next() != '}'; {
			members = append(members, member(r.text(), r.value()))
		}
		r.take(1)
		slices.Reverse(members) // the last of a repeated name wins
		return eval.NewAttrs(members)
	case 't':
		r.take(len("true"))
		return eval.Bool(true)
	case 'f':
		r.take(len("false"))
		return eval.Bool(false)
	case 'n':
		r.take(len("null"))
		return eval.Null{}
	}
	return r.number(r.take(len(r.rest) - len(strings.TrimLeft(r.rest, "+-.0123456789eE"))))
}

func (r *jsonReader) number(text string) eval.Value {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return eval.NewInt(n)
		}
		if _, err := strconv.ParseUint(text, 10, 64); err == nil {
			r.err = fmt.Errorf("the number %s is outside the range of a Nix integer", text)
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		r.err = fmt.Errorf("the number %s is outside the range of a float", text)
	}
	return eval.Float(f)
}

func (r *jsonReader) text() string {
	r.take(1)
	var decoded []byte
	for {
		plain := r.take(strings.IndexAny(r.rest, `"\`))
		if r.take(1) == `\` {
			decoded = utf8.AppendRune(append(decoded, plain...), r.escape())
		} else if decoded == nil {
			return plain
		} else {
			return string(decoded) + plain
		}
	}
}

// escape reads what follows a backslash.
func (r *jsonReader) escape() rune {
	if i := strings.Index(`"\/bfnrt`, r.take(1)); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i])
	}
	unit := func() rune {
		n, _ := strconv.ParseUint(r.take(4), 16, 16)
		return rune(n)
	}
	c := unit()
	if c == 0 {
		r.err = errNul
	}
	if !utf16.IsSurrogate(c) {
		return c
	}
	var low rune
	if strings.HasPrefix(r.rest, `\u`) {
		r.take(2)
		low = unit()
	}
	if c = utf16.DecodeRune(c, low); c == utf8.RuneError {
		r.err = errors.New(`a \u escape is half of a surrogate pair`)
	}
	return c
}
