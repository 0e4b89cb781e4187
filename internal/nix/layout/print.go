package layout

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const width = 100

// Module prints a file: its opening comments, and a set as a function of those arguments that it reads.
func Module(header, arguments []string, body *Set) string {
	lines := slices.Clone(header)
	arguments = slices.DeleteFunc(slices.Clone(arguments), func(name string) bool { return !Reads(body, name) })
	switch all := append(arguments, "..."); {
	case len(arguments) > 2:
		lines = append(lines, "{\n"+indent(strings.Join(all, ",\n"))+"\n}:")
	case len(arguments) > 0:
		lines = append(lines, "{ "+strings.Join(all, ", ")+" }:")
	}
	return strings.Join(append(lines, spreadSet(body)), "\n") + "\n"
}

func indent(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "  " + line
		}
	}
	return strings.Join(lines, "\n")
}

func size(text string) int { return utf8.RuneCountInString(text) }

// mustSpread reports whether a node takes several lines however short it is.
func mustSpread(n Node) (spread bool) {
	Walk(n, func(part Node) bool {
		var members []*Member
		switch part := part.(type) {
		case *String:
			spread = spread || part.isIndented()
			return false
		case *List:
			members = part.Members
		case *Set:
			members = part.Members
			spread = spread || len(members) == 1 && isFilledSet(members[0].Value)
		case *If:
			_, chained := part.Else.(*If)
			spread = spread || chained
		case *Let:
			spread = true
		}
		spread = spread || len(members) > 1 || len(members) == 1 && members[0].HasNotes()
		return !spread
	})
	return spread
}

func isFilledSet(n Node) bool {
	set, ok := n.(*Set)
	return ok && len(set.Members) > 0
}

// fitting gives a node on one line, if that fits beside what is there already.
func fitting(n Node, least, used int) (string, bool) {
	if mustSpread(n) {
		return "", false
	}
	text := lineAt(n, least)
	return text, used+size(text) <= width
}

// isBracket reports whether a node can open at the end of a line.
func isBracket(n Node) bool {
	switch n := n.(type) {
	case *List:
		return len(n.Members) > 0
	case *String:
		return n.isIndented()
	}
	return isFilledSet(n)
}

// text prints a node, with used characters of its line taken. It gets parentheses below the least precedence.
func text(n Node, least, used int) string {
	if line, ok := fitting(n, least, used); ok {
		return line
	} else if precedence(n) < least {
		return parenthesized(n, used)
	}
	switch n := n.(type) {
	case *String:
		if n.isIndented() {
			return n.indented()
		}
	case *List:
		return spread("[", n.Members, "]", func(m *Member) string { return text(m.Value, term, 0) })
	case *Set:
		return spreadSet(n)
	case *Select:
		path := "." + pathText(n.Path)
		if n.Default == nil {
			return text(n.Of, term, used) + path
		}
		return text(n.Of, term, used) + path + " or " + text(n.Default, withDefault, 0)
	case *Apply:
		if hugged, ok := n.hug(used); ok {
			return hugged
		}
		lines := make([]string, len(n.Args))
		for i, arg := range n.Args {
			lines[i] = text(arg, term, 0)
		}
		return Line(n.Function) + "\n" + indent(strings.Join(lines, "\n"))
	case *Lambda:
		if isBracket(n.Body) {
			return n.head() + " " + text(n.Body, open, width)
		}
		return n.head() + "\n" + text(n.Body, open, 0)
	case *Binary:
		operands, least := n.operands()
		return text(operands[0], least, used) + continued(n)
	case *Unary:
		return n.Op + text(n.Operand, withDefault, used+1)
	case *If:
		return n.spread()
	case *Let:
		return spread("let", n.Members, "in\n", binding) + text(n.Body, open, 0)
	}
	return Line(n)
}

func parenthesized(n Node, used int) string {
	switch n := n.(type) {
	case *Lambda:
		if isBracket(n.Body) {
			return "(" + text(n, open, width) + ")"
		}
	case *Apply:
		if _, fitsAlone := fitting(n, open, 0); !fitsAlone {
			if hugged, ok := n.hug(used + 1); ok {
				return "(" + hugged + ")"
			}
		}
	}
	return "(\n" + indent(text(n, open, 0)) + "\n)"
}

// hug prints a call in which one argument opens on the first line and closes on the last.
func (n *Apply) hug(used int) (string, bool) {
	opens := func(arg Node) bool { return isBracket(arg) || precedence(arg) < term }
	at := slices.IndexFunc(n.Args, mustSpread)
	for i := len(n.Args) - 1; at < 0 && i >= 0; i-- {
		if opens(n.Args[i]) {
			at = i
		}
	}
	if at < 0 || !opens(n.Args[at]) || slices.ContainsFunc(n.Args[at+1:], mustSpread) {
		return "", false
	}
	before, after := joinLines(n.parts()[:at+1], term, " ")+" ", joinLines(n.Args[at+1:], term, " ")
	if used+size(before) >= width || size(after) >= width {
		return "", false
	}
	if after != "" {
		return before + text(n.Args[at], term, width) + " " + after, true
	} else if call, isCall := n.Args[at].(*Apply); isCall && len(call.Args) > 1 {
		return before + "(\n" + indent(text(call, open, 0)) + "\n)", true
	}
	return before + text(n.Args[at], term, width), true
}

func (n *If) spread() string {
	head := "if\n" + indent(text(n.Cond, open, 0)) + "\nthen"
	if cond, ok := fitting(n.Cond, open, len("if  then")); ok {
		head = "if " + cond + " then"
	}
	head += "\n" + indent(text(n.Then, open, 0)) + "\nelse"
	if chained, ok := n.Else.(*If); ok {
		return head + " " + chained.spread()
	}
	return head + "\n" + indent(text(n.Else, open, 0))
}

func spreadSet(n *Set) string { return spread("{", n.Members, "}", binding) }

func spread(opening string, members []*Member, closing string, text func(*Member) string) string {
	if len(members) == 0 {
		return opening + " " + closing
	}
	var lines []string
	for _, m := range members {
		lines = append(lines, m.Above...)
		lines = append(append(lines, strings.TrimSuffix(text(m)+" "+m.Beside, " ")), m.Below...)
	}
	return opening + "\n" + indent(strings.Trim(strings.Join(lines, "\n"), "\n")) + "\n" + closing
}

func binding(m *Member) string {
	head := pathText(m.Path) + " = "
	used := size(head) + 1
	if line, ok := fitting(m.Value, open, used); ok && !isFilledSet(m.Value) {
		return head + line + ";"
	}
	switch value := m.Value.(type) {
	case *Set:
		return head + spreadSet(value) + ";"
	case *Apply:
		if hugged, ok := value.hug(used); ok {
			return head + hugged + ";"
		}
	case *Binary:
		operands, least := value.operands()
		if isBracket(operands[0]) {
			return head + text(operands[0], least, width) + continued(value) + ";"
		} else if left, ok := fitting(value.Left, least, used+len(" // {")); ok && isBracket(value.Right) {
			return head + left + " " + value.Op + " " + text(value.Right, open, width) + ";"
		}
	default:
		if precedence(value) == term {
			return head + text(value, open, used) + ";"
		}
	}
	return strings.TrimSuffix(head, " ") + "\n" + indent(text(m.Value, open, 0)) + ";"
}

// continued is a line for each operand of a chain but the first.
func continued(n *Binary) (lines string) {
	operands, least := n.operands()
	for _, operand := range operands[1:] {
		lines += "\n" + n.Op + " " + text(operand, least, len(n.Op)+1)
	}
	return lines
}
