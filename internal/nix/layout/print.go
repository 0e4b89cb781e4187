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
func mustSpread(n Node) bool {
	switch n := n.(type) {
	case *String:
		if n.isIndented() {
			return true
		}
	case *List:
		if len(n.Members) > 1 || len(n.Members) == 1 && n.Members[0].HasNotes() {
			return true
		}
	case *Set:
		if len(n.Members) > 1 || len(n.Members) == 1 && (n.Members[0].HasNotes() || spreadsAsValue(n.Members[0].Value)) {
			return true
		}
	case *Apply:
		return n.lastIsWide() || slices.ContainsFunc(n.positions(), n.spreads)
	case *If:
		if _, chained := n.Else.(*If); chained {
			return true
		}
	case *Let:
		return true
	}
	return slices.ContainsFunc(n.parts(), mustSpread)
}

// spreadsAsValue reports whether a node takes several lines as the value of a binding, although it need not elsewhere.
func spreadsAsValue(n Node) bool {
	if chain, ok := n.(*Binary); ok && chain.Op == "//" {
		operands, _ := chain.operands()
		return isFilledSet(operands[0]) || len(operands) == 2 && isFilledSet(operands[1])
	}
	set, ok := n.(*Set)
	return ok && slices.ContainsFunc(set.Members, func(m *Member) bool { return !m.isInherited() })
}

func isFilledSet(n Node) bool {
	set, ok := n.(*Set)
	return ok && len(set.Members) > 0
}

// isSimple reports whether a node is never broken: a name, a constant, or a call of up to two of those.
func isSimple(n Node) bool {
	switch n := n.(type) {
	case Word, Name, *String:
		return true
	case *Select:
		return n.Default == nil && isSimple(n.Of) && !slices.ContainsFunc(n.Path, func(step Node) bool {
			name, _ := step.(Text)
			return !CanBind(string(name))
		})
	case *Apply:
		return len(n.Args) <= 2 && !slices.ContainsFunc(n.parts(), func(part Node) bool { return !isSimple(part) })
	}
	return false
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

// fitting gives a node on one line, if that fits beside what is there already.
func fitting(n Node, least, used int) (string, bool) {
	if mustSpread(n) {
		return "", false
	}
	text := lineAt(n, least)
	return text, used+size(text) <= width
}

// after is how much of its last line a text takes, if used characters stand before it.
func after(used int, text string) int {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		return size(strings.TrimLeft(text[i+1:], " "))
	}
	return used + size(text)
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
		return n.spread(used)
	case *List:
		return spread("[", n.Members, "]", func(m *Member) string { return text(m.Value, term, 0) })
	case *Set:
		return spreadSet(n)
	case *Select:
		return n.spread(used)
	case *Apply:
		if hugged, ok := n.hug(used); ok {
			return hugged
		}
		return n.spread(used)
	case *Lambda:
		if isBracket(n.Body) {
			return n.head() + " " + text(n.Body, open, width)
		}
		return n.head() + "\n" + text(n.Body, open, 0)
	case *Binary:
		operands, least := n.operands()
		first := text(operands[0], least, used)
		if !n.isComparison() {
			return first + n.continued()
		}
		return beside(first, used, n.Op+" ", n.Right, least, "\n")
	case *Unary:
		return n.Op + text(n.Operand, application, used+1)
	case *If:
		return n.spread()
	case *Let:
		return spread("let", n.Members, "in\n", binding) + text(n.Body, open, 0)
	}
	return Line(n)
}

// beside puts a word and a node after a text, or on a new line if not even their start fits.
func beside(first string, used int, word string, n Node, least int, newLine string) string {
	used = after(used, first) + 1 + len(word)
	rest := text(n, least, used)
	if start, _, _ := strings.Cut(rest, "\n"); used+size(start) <= width {
		return first + " " + word + rest
	}
	return first + strings.ReplaceAll("\n"+word+text(n, least, len(word)), "\n", newLine)
}

func (n *Select) spread(used int) string {
	whole := text(n.Of, term, used)
	if isBracket(n.Of) && strings.Contains(whole, "\n") {
		whole += "\n"
	}
	for _, step := range n.Path {
		switch step := step.(type) {
		case Text:
			whole += "." + pathText([]Node{step})
		case *String:
			whole += "." + step.spread(after(used, whole)+1)
		default:
			whole += "." + interpolation(step, after(used, whole)+1)
		}
	}
	if n.Default == nil {
		return whole
	}
	return beside(whole, used, "or ", n.Default, withDefault, "\n  ")
}

func parenthesized(n Node, used int) string { return "(" + enclosed(n, used+1) + ")" }

// enclosed is what stands between two brackets that are too far apart for one line.
func enclosed(n Node, used int) string {
	switch n := n.(type) {
	case *Lambda:
		if isBracket(n.Body) {
			return text(n, open, width)
		}
	case *Apply:
		if hugged, ok := n.hug(used + 1); ok {
			return hugged
		}
		return n.spread(used) + "\n"
	case *Select:
		if !isBracket(n.Of) {
			return text(n, open, used) + "\n"
		}
	}
	return apart(n)
}

// apart is a node on lines of its own, between two brackets.
func apart(n Node) string { return "\n" + indent(text(n, open, 0)) + "\n" }

func (n *If) spread() string {
	head := "if" + apart(n.Cond) + "then"
	if cond, ok := fitting(n.Cond, open, len("if  then")); ok {
		head = "if " + cond + " then"
	}
	head += apart(n.Then) + "else"
	if chained, ok := n.Else.(*If); ok {
		return head + " " + chained.spread()
	}
	return head + "\n" + indent(text(n.Else, open, 0))
}

// continued is a line for each operand of a chain but the first.
func (n *Binary) continued() (lines string) {
	operands, least := n.operands()
	for _, operand := range operands[1:] {
		used := len(n.Op) + 1
		_, isOperation := operand.(*Binary)
		line, ok := fitting(operand, least, used)
		if n.Op == "//" && isFilledSet(operand) {
			line, ok = text(operand, least, width), true
		} else if call, isCall := operand.(*Apply); isCall && !ok {
			line, ok = call.hug(used)
		} else if !ok && (!isOperation || precedence(operand) < least) {
			line, ok = text(operand, least, used), true
		}
		if lines += "\n" + n.Op; ok {
			lines += " " + line
		} else {
			lines += "\n" + indent(broken(operand, 0))
		}
	}
	return lines
}

// broken is a node at the start of a line, which it has because it did not fit where it stood. So many
// characters follow it.
func broken(n Node, following int) string {
	if call, ok := n.(*Apply); ok {
		return call.spread(0)
	}
	return text(n, open, following)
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
	if m.isInherited() {
		return bindingLine(m)
	}
	head := pathText(m.Path) + " = "
	used := size(head) + len(";")
	if line, ok := fitting(m.Value, open, used); ok && !spreadsAsValue(m.Value) {
		return head + line + ";"
	}
	switch value := m.Value.(type) {
	case *Set:
		return head + spreadSet(value) + ";"
	case *List, *String:
		return head + text(value, open, used) + ";"
	case Word:
		if strings.Contains(string(value), "/") {
			return head + string(value) + ";"
		}
	case *Apply:
		if hugged, ok := value.hug(used); ok {
			return head + hugged + ";"
		}
	case *Binary:
		operands, least := value.operands()
		if isFilledSet(operands[0]) && value.Op == "//" {
			return head + text(operands[0], least, width) + value.continued() + ";"
		} else if isBracket(operands[0]) && value.Op == "++" {
			return head + text(operands[0], least, used) + value.continued() + ";"
		} else if left, ok := fitting(value.Left, least, used+len(" // ")); ok && isBracket(value.Right) && !value.isComparison() {
			return head + left + " " + value.Op + " " + text(value.Right, open, width) + ";"
		}
	}
	return strings.TrimSuffix(head, " ") + "\n" + indent(broken(m.Value, len(";"))) + ";"
}
