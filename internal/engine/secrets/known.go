// Package secrets hides the text of known secrets in text from elsewhere, such as the engine's errors.
package secrets

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Known is the secrets whose text a run has seen, so that it can hide them in text from elsewhere.
// It is safe for concurrent use, and a nil one hides nothing.
type Known struct {
	mu    sync.Mutex
	plain map[string]bool
	forms map[string]bool
}

// Placeholder stands where a secret was.
const Placeholder = "(sensitive value)"

// A short secret would match by chance inside other words, and the match itself would give it away.
const (
	shortestTraced = 8 // from this length, a secret is hidden anywhere
	shortestWord   = 4 // from this one, where it is a word of its own; below it, only between quotes
)

// Add takes note of the strings and numbers in a secret value.
func (k *Known) Add(v cty.Value) { EachText(v, k.AddText) }

// AddJSON is Add for a value in JSON.
func (k *Known) AddJSON(text []byte) {
	var v ctyjson.SimpleJSONValue
	if v.UnmarshalJSON(text) == nil {
		k.Add(v.Value)
	}
}

// AddText takes note of a secret, in the forms in which programs quote one.
func (k *Known) AddText(secret string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if strings.TrimSpace(secret) == "" || k.plain[secret] {
		return
	}
	if k.plain == nil {
		k.plain, k.forms = map[string]bool{}, map[string]bool{}
	}
	k.plain[secret] = true
	if len(secret) < shortestWord {
		k.forms[strconv.Quote(secret)] = true
		return
	}
	asGo := strconv.Quote(secret)
	asJSON, _ := json.Marshal(secret)
	for _, form := range []string{
		secret, asGo[1 : len(asGo)-1], string(asJSON[1 : len(asJSON)-1]),
		url.QueryEscape(secret), url.PathEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret)),
	} {
		k.forms[strings.TrimSpace(form)] = true
	}
	// A provisioner's output comes one line at a time.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestTraced {
			k.forms[line] = true
		}
	}
}

// Derive takes note of a result if what it was computed from holds a known secret.
func (k *Known) Derive(from, result cty.Value) {
	if k.IsEmpty() {
		return
	}
	derived := false
	EachText(from, func(text string) {
		k.mu.Lock()
		defer k.mu.Unlock()
		derived = derived || k.plain[text]
	})
	if derived {
		k.Add(result)
	}
}

// IsEmpty reports whether no secret is known.
func (k *Known) IsEmpty() bool {
	if k == nil {
		return true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.forms) == 0
}

// Hide is text with a placeholder for each known secret, also one that the engine broke across lines.
func (k *Known) Hide(text string) string {
	if k.IsEmpty() {
		return text
	}
	k.mu.Lock()
	forms := slices.Collect(maps.Keys(k.forms))
	k.mu.Unlock()
	// All places are found first, so that secrets which overlap leave nothing of each other.
	var spans []span
	for _, form := range forms {
		spans = append(spans, occurrences(text, form)...)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var hidden strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			hidden.WriteString(text[done:s.start] + Placeholder)
		}
		done = max(done, s.end)
	}
	return hidden.String() + text[done:]
}

type span struct{ start, end int }

// occurrences finds the words of form in text, with any white space between them.
func occurrences(text, form string) (found []span) {
	words := strings.Fields(form)
	for from := 0; len(form) <= len(text); from++ {
		i := strings.Index(text[from:], words[0])
		if i < 0 {
			break
		}
		from += i
		rest, matches := text[from+len(words[0]):], true
		for _, word := range words[1:] {
			if rest, matches = strings.CutPrefix(strings.TrimLeftFunc(rest, isGap), word); !matches {
				break
			}
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(rest)
		if matches && (len(form) >= shortestTraced || !isWordPart(before) && !isWordPart(after)) {
			found = append(found, span{from, len(text) - len(rest)})
		}
	}
	return found
}

// isGap includes the bar with which the engine frames an error.
func isGap(r rune) bool { return unicode.IsSpace(r) || r == '│' }

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// EachText visits the strings of a value, and those of its numbers that could tell anything.
func EachText(v cty.Value, visit func(string)) {
	v, _ = v.UnmarkDeep()
	_ = cty.Walk(v, func(_ cty.Path, part cty.Value) (bool, error) {
		switch {
		case !part.IsKnown() || part.IsNull():
		case part.Type() == cty.String:
			visit(part.AsString())
		case part.Type() == cty.Number:
			// Small numbers are everywhere, and tell nothing.
			if text := part.AsBigFloat().Text('f', -1); len(text) >= shortestWord {
				visit(text)
			}
		}
		return true, nil
	})
}
