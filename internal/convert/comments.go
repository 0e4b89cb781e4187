package convert

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/nix/layout"
)

// anchors are the members of a file's lists and sets that know where they come from, in that order.
type anchors []*layout.Member

// gather leaves out strings and attribute paths, which are printed on one line.
func (all *anchors) gather(n layout.Node) {
	layout.Walk(n, func(n layout.Node) bool {
		var members []*layout.Member
		switch n := n.(type) {
		case *layout.String:
		case *layout.Select:
			if all.gather(n.Of); n.Default != nil {
				all.gather(n.Default)
			}
		case *layout.List:
			members = n.Members
		case *layout.Set:
			members = n.Members
		default:
			return true
		}
		for _, m := range members {
			if m.To > 0 || m.From > 0 {
				*all = append(*all, m)
			}
			all.gather(m.Value)
		}
		return false
	})
}

// around gives the next member after an offset, the innermost one around it, and the outermost one that
// ends last before it inside that. Each may be nil.
func (all anchors) around(offset int) (next, outer, previous *layout.Member) {
	i := sort.Search(len(all), func(i int) bool { return all[i].From > offset })
	for _, m := range slices.Backward(all[:i]) {
		if m.To > offset {
			outer = m
			break
		} else if previous == nil || m.To >= previous.To {
			previous = m
		}
	}
	if i < len(all) && (outer == nil || all[i].From < outer.To) {
		next = all[i]
	}
	return next, outer, previous
}

// annotate gives a file's comments and blank lines to the members of its translation. It returns the
// comments that open the file.
func (p *pass) annotate(file *File, set *layout.Set) (header []string) {
	var all anchors
	all.gather(set)
	if len(set.Members) > 0 && set.Members[0].To == 0 {
		all = append(all, set.Members[0]) // a list that starts at the first byte
	}
	slices.SortStableFunc(all, func(a, b *layout.Member) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(min(a.To-a.From, 1), min(b.To-b.From, 1)))
	})
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Path, hcl.InitialPos) // it has been parsed
	opening := openingComments(tokens, file.Text)
	for i, token := range tokens {
		start := token.Range.Start.Byte
		if token.Type != hclsyntax.TokenComment || slices.ContainsFunc(p.quoted, func(at hcl.Range) bool { return at.Filename == file.Path && at.ContainsOffset(start) }) {
			continue
		}
		comment := commentInNix(token)
		lines := []string{comment}
		if followsBlankLine(file.Text, start) {
			lines = []string{"", comment}
		}
		switch next, outer, previous := all.around(start); {
		case i < opening || len(all) == 0:
			header = append(header, lines...)
		case previous != nil && previous.Beside == "" && !bytes.Contains(file.Text[previous.To:start], []byte("\n")) && !strings.Contains(comment, "\n"):
			previous.Beside = comment
		case next != nil && (outer == nil || startsLine(file.Text, start) || previous != nil):
			next.Above = append(next.Above, lines...)
		case previous != nil:
			previous.Below = append(previous.Below, lines...)
		default:
			outer.Above = append(outer.Above, comment)
		}
	}
	for i, m := range all {
		if followsBlankLine(file.Text, m.From) && (i == 0 || all[i-1].From != m.From) {
			m.Above = append(m.Above, "")
		}
	}
	return header
}

// openingComments counts the comments at the start of a file, if a blank line sets them apart.
func openingComments(tokens hclsyntax.Tokens, text []byte) (count int) {
	for i, token := range tokens {
		if i > 0 && followsBlankLine(text, token.Range.Start.Byte) && token.Type != hclsyntax.TokenNewline {
			return i
		} else if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			break
		}
	}
	return 0
}

// commentInNix gives a comment of any style as lines that start with #.
func commentInNix(token hclsyntax.Token) string {
	// To Nix a lone carriage return ends a comment.
	text := strings.NewReplacer("\r\n", "\n", "\r", " ").Replace(strings.TrimRight(string(token.Bytes), " \t\r\n"))
	block, isBlock := strings.CutPrefix(text, "/*")
	if rest, slashes := strings.CutPrefix(text, "//"); slashes {
		return "#" + rest
	} else if !isBlock {
		return text
	}
	lines := strings.Split(strings.Trim(strings.TrimSuffix(block, "*/"), "* \t\n"), "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "*" || strings.HasPrefix(line, "* ") {
			line = strings.TrimPrefix(line[1:], " ")
		}
		lines[i] = strings.TrimSuffix("# "+line, " ")
	}
	return strings.Join(lines, "\n")
}

func startsLine(text []byte, offset int) bool {
	before := bytes.TrimRight(text[:offset], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

func followsBlankLine(text []byte, offset int) bool {
	before := bytes.TrimRight(text[:offset], " \t\r\n")
	return len(before) > 0 && bytes.Count(text[len(before):offset], []byte("\n")) > 1
}
