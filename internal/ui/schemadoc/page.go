package schemadoc

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mitchellh/go-wordwrap"

	"firn/internal/engine/schema"
)

const pageWidth = 100

// Summary gives a member's type and rules in a few words.
func Summary(m schema.Member) string {
	a := m.Attribute
	if a == nil {
		return strings.Join(withFlag([]string{blockCount(m.Inner)}, m.Deprecated(), "deprecated"), ", ")
	}
	words := []string{schema.TypeName(a.Type)}
	if len(a.Choices) > 0 {
		words[0] = `"` + strings.Join(a.Choices, `" or "`) + `"`
	}
	words = withFlag(words, a.Required, "required")
	words = withFlag(words, a.Optional && !a.Computed, "optional")
	words = withFlag(words, a.Optional && a.Computed, "optional, known after apply if not set")
	words = withFlag(words, a.ReadOnly(), "read-only, known after apply")
	words = withFlag(words, a.Sensitive, "sensitive")
	words = withFlag(words, a.WriteOnly, "write-only")
	return strings.Join(withFlag(words, a.Deprecated, "deprecated"), ", ")
}

func withFlag(words []string, set bool, word string) []string {
	if set {
		return append(words, word)
	}
	return words
}

func blockCount(n *schema.NestedBlock) string {
	switch {
	case n.Nesting == schema.NestingMap:
		return "blocks by name"
	case n.HoldsOne() && n.MinItems > 0:
		return "block, required"
	case n.HoldsOne():
		return "block, optional"
	case n.MaxItems > 0:
		return fmt.Sprintf("blocks, %d to %d", n.MinItems, n.MaxItems)
	case n.MinItems > 0:
		return fmt.Sprintf("blocks, at least %d", n.MinItems)
	}
	return "blocks, any number"
}

// Page is the topic's documentation as plain text.
func (t *Topic) Page() string {
	var page strings.Builder
	page.WriteString(strings.Join(t.Path, "."))
	if t.Source != "" {
		fmt.Fprintf(&page, "  (%s)", t.Source)
	}
	page.WriteString("\n")
	if len(t.Path) > t.depth {
		page.WriteString(Summary(t.Member) + "\n")
	} else if t.Member.Deprecated() {
		page.WriteString("deprecated\n")
	}
	if text := t.Member.Description(); text != "" {
		page.WriteString("\n" + paragraph(text, ""))
	}
	if t.Member.Inner != nil {
		t.writeMembers(&page)
	}
	if skeleton := t.Skeleton(); skeleton != "" {
		page.WriteString("\nSkeleton:\n" + indent(skeleton, "  "))
	}
	return page.String()
}

func (t *Topic) writeMembers(page *strings.Builder) {
	headings := []string{"Required", "Optional", "Read-only"}
	members := t.Member.Inner.Members()
	for rank, heading := range headings {
		heading = "\n" + heading + ":\n"
		for _, m := range members {
			if Rank(m) == rank {
				fmt.Fprintf(page, "%s  %s  (%s)\n", heading, m.Name, Summary(m))
				page.WriteString(paragraph(m.Description(), "      "))
				heading = ""
			}
		}
	}
	if i := slices.IndexFunc(members, func(m schema.Member) bool { return m.Inner != nil }); i >= 0 {
		fmt.Fprintf(page, "\nTo look inside a member: firn schema %s.%s\n", strings.Join(t.Path, "."), members[i].Name)
	}
}

// Rank orders members for a reader: 0 for the required ones, 1 for the optional, 2 for the read-only.
func Rank(m schema.Member) int {
	switch {
	case m.Required():
		return 0
	case m.ReadOnly():
		return 2
	}
	return 1
}

// paragraph wraps a provider's text, which gets no say over the terminal.
func paragraph(text, margin string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.TrimSpace(text))
	return indent(wordwrap.WrapString(text, uint(pageWidth-len(margin))), margin)
}

func indent(text, margin string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimRight(margin+line, " \t\n") + "\n")
	}
	return out.String()
}

// Overview lists the providers and the engine's own blocks.
func Overview(set *schema.Set) string {
	var page strings.Builder
	page.WriteString("Providers:\n")
	for _, source := range set.Sources() {
		var counts []string
		for _, kind := range schema.Kinds {
			count := len(set.Names(source, kind))
			counts = withFlag(counts, count > 0, fmt.Sprintf("%d %s", count, kind))
		}
		fmt.Fprintf(&page, "  %-12s %s (%s)\n", path.Base(source), source, cmp.Or(strings.Join(counts, ", "), "no types"))
	}
	core := slices.DeleteFunc(Index(set), func(name string) bool { return strings.Contains(name, ".") })
	page.WriteString("\nThe engine's own blocks:\n" + paragraph(strings.Join(core, ", "), "  "))
	page.WriteString("\nRun `firn schema TYPE` for one of them, or `firn schema WORD` to search.\n")
	return page.String()
}
