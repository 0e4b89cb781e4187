package convert

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/nix/layout"
)

// anchor is a stretch of a file, and the member of a list or a set that gets its comments.
type anchor struct {
	*layout.Member
	from, to int
}

// anchors are in the order of the file.
type anchors []anchor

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
				*all = append(*all, anchor{m, m.From, m.To})
			}
			all.gather(m.Value)
		}
		return false
	})
}

// around gives the next anchor after an offset, the innermost one around it, and the outermost one that
// ends last before it inside that. Each may be nil.
func (all anchors) around(offset int) (next, outer, previous *anchor) {
	i := sort.Search(len(all), func(i int) bool { return all[i].from > offset })
	for _, a := range slices.Backward(all[:i]) {
		if a.to > offset {
			outer = &a
			break
		} else if previous == nil || a.to >= previous.to {
			previous = &a
		}
	}
	if i < len(all) && (outer == nil || all[i].from < outer.to) {
		next = &all[i]
	}
	return next, outer, previous
}

// annotate gives a file's comments and blank lines to the members of its translation. It returns the
// comments that open the file.
func (p *pass) annotate(file *File, set *layout.Set) (header []string) {
	all := p.merged[file.Path]
	all.gather(set)
	if len(set.Members) > 0 && set.Members[0].To == 0 {
		all = append(all, anchor{Member: set.Members[0]}) // a list that starts at the first byte
	}
	slices.SortStableFunc(all, func(a, b anchor) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(min(a.to-a.from, 1), min(b.to-b.from, 1)))
	})
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Path, hcl.InitialPos) // it has been parsed
	opening, lifted := openingComments(tokens, file.Text), map[*layout.Member][]string{}
	for i, token := range tokens {
		start := token.Range.Start.Byte
		if token.Type != hclsyntax.TokenComment || slices.ContainsFunc(p.quoted, func(at hcl.Range) bool { return at.Filename == file.Path && at.ContainsOffset(start) }) {
			continue
		}
		lines := []string{commentInNix(token)}
		if followsBlankLine(file.Text, start) {
			lines = []string{"", lines[0]}
		}
		if i < opening || len(all) == 0 {
			header = append(header, lines...)
		} else if outer := all.place(lines, start, codeFrom(slices.Backward(tokens[:i])), codeFrom(slices.All(tokens[i:])), file.Text); outer != nil {
			lifted[outer] = append(lifted[outer], lines[len(lines)-1])
		}
	}
	for i, a := range all {
		if a.from == a.From && followsBlankLine(file.Text, a.from) && (i == 0 || all[i-1].from != a.from) {
			a.Above = append(a.Above, "")
		}
	}
	for m, comments := range lifted {
		m.Above = append(m.Above, comments...)
	}
	return header
}

// place gives a comment to the member that it touches, if there is one. A translation reorders and drops the code
// between members, so otherwise it returns the member that the comment is in. before and after are the code around it.
func (all anchors) place(lines []string, offset int, before, after hclsyntax.Token, text []byte) *layout.Member {
	next, outer, previous := all.around(offset)
	comment := lines[len(lines)-1]
	isOnLineOf := func(earlier int) bool { return !bytes.Contains(text[earlier:offset], []byte("\n")) }
	follows := previous != nil && (outer == nil || previous.to >= before.Range.End.Byte)
	precedes := next != nil && (outer == nil || next.from <= after.Range.Start.Byte)
	startsBrackets := slices.Contains([]hclsyntax.TokenType{hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen}, before.Type)
	endsBrackets := slices.Contains([]hclsyntax.TokenType{hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen}, after.Type)
	switch {
	case follows && isOnLineOf(previous.to) && previous.Beside == "" && !strings.Contains(comment, "\n"):
		previous.Beside = comment
	case precedes && (outer == nil || !isOnLineOf(before.Range.End.Byte) || startsBrackets && !isOnLineOf(outer.from)):
		next.Above = append(next.Above, lines...)
	case follows && (outer == nil || endsBrackets):
		previous.Below = append(previous.Below, lines...)
	default:
		return outer.Member
	}
	return nil
}

// codeFrom is the first of some tokens that is neither a comment nor a separator.
func codeFrom(tokens iter.Seq2[int, hclsyntax.Token]) hclsyntax.Token {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComma {
			return token
		}
	}
	return hclsyntax.Token{}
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

func followsBlankLine(text []byte, offset int) bool {
	before := bytes.TrimRight(text[:offset], " \t\r\n")
	return len(before) > 0 && bytes.Count(text[len(before):offset], []byte("\n")) > 1
}
