package preview

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"firn/internal/nix/eval"
)

// A mark is a number between two characters that Unicode reserves for a program's own use. JSON, XML
// and shell quoting leave them as they are.
const markStart, markEnd = "\uFDD0", "\uFDD1"

var markPattern = regexp.MustCompile(markStart + `([0-9]+)` + markEnd)

func isLate(text string) bool {
	return strings.Contains(text, markStart) && markPattern.MatchString(text)
}

func piecesOf(text string) eval.Pieces { return markPattern.Split(text, -1) }

// origin says where something late comes from. It is the source of every leaf in a preview.
type origin struct {
	// arguments are the paths of the late arguments that it is computed from, sorted.
	arguments []string
	// itself says that it is that one argument, and nothing computed from it.
	itself, mayBeNull bool
}

func (o *origin) String() string { return strings.Join(o.arguments, ", ") }

// joined is the origin of what is computed from others.
func joined(origins ...*origin) *origin {
	var all []string
	for _, o := range origins {
		all = append(all, o.arguments...)
	}
	slices.Sort(all)
	return &origin{arguments: slices.Compact(all)}
}

func (o *origin) leaf(t eval.Type) *eval.Unknown {
	return eval.NewLeaf(&eval.Leaf{Source: o, Type: t, NotNull: true})
}

func originOf(u *eval.Unknown) *origin { return u.StuckOn().Source.(*origin) }

// marks is the table of all marks. Equal marks are equal texts, so a text that may differ gets a new one.
type marks struct {
	origins []*origin
	derived map[string]string
}

func (m *marks) add(o *origin) string {
	m.origins = append(m.origins, o)
	return markStart + strconv.Itoa(len(m.origins)-1) + markEnd
}

// derive gives the mark for the result of the computation that key describes.
func (m *marks) derive(key string, from *origin) string {
	if m.derived[key] == "" {
		m.derived[key] = m.add(from)
	}
	return m.derived[key]
}

// each gives the origins of the marks in a text.
func (m *marks) each(text string) (origins []*origin) {
	if !strings.Contains(text, markStart) {
		return nil
	}
	for _, match := range markPattern.FindAllStringSubmatch(text, -1) {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(m.origins) {
			origins = append(origins, m.origins[i])
		}
	}
	return origins
}

func (m *marks) in(text string) *origin { return joined(m.each(text)...) }

// shown is a message with the names of the late arguments in place of marks.
func (m *marks) shown(text string) string {
	return markPattern.ReplaceAllStringFunc(text, func(mark string) string { return "‹" + m.in(mark).String() + "›" })
}
