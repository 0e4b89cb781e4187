package layout

import (
	"slices"
	"strings"
)

// maxInlineList is the most simple items that a list may have on one line, as an argument before the last.
const maxInlineList = 6

func (n *Apply) positions() []int {
	positions := make([]int, len(n.Args))
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// spreads is mustSpread for one argument.
func (n *Apply) spreads(i int) bool {
	list, isList := n.Args[i].(*List)
	_, followsList := n.parts()[i].(*List)
	if !isList || i == len(n.Args)-1 && !followsList || len(list.Members) > maxInlineList {
		return mustSpread(n.Args[i])
	}
	return slices.ContainsFunc(list.Members, func(m *Member) bool {
		return m.HasNotes() || mustSpread(m.Value) || len(list.Members) > 1 && !isSimple(m.Value)
	})
}

// start is the function and its first arguments on one line, if they can be.
func (n *Apply) start(arguments int) (string, bool) {
	if slices.ContainsFunc(n.positions()[:arguments], n.spreads) {
		return "", false
	}
	return joinLines(n.parts()[:arguments+1], term, " "), true
}

// hug prints a call in which one argument opens on the first line and closes on the last.
func (n *Apply) hug(used int) (string, bool) {
	last := len(n.Args) - 1
	if before, ok := n.start(last); ok && isSimple(n) {
		return before + " " + n.last(used+size(before)+1), true
	}
	for at, arg := range slices.Backward(n.Args) {
		_, isSelection := arg.(*Select)
		before, ok := n.start(at)
		if ok && (isBracket(arg) || precedence(arg) < term && (!isSelection || at == last)) {
			opened, rest := "", ""
			if at == last {
				opened = n.last(width)
			} else {
				opened, rest = opening(arg, used+size(before)+1), " "+joinLines(n.Args[at+1:], term, " ")
			}
			first, _, _ := strings.Cut(opened, "\n")
			if used+size(before)+size(first) <= width && after(0, opened)+size(rest)+len(";") <= width {
				return before + " " + opened + rest, true
			}
		}
		if n.spreads(at) || at == last && n.lastIsWide() {
			break
		}
	}
	return "", false
}

// opening prints an argument before the last on several lines.
func opening(arg Node, used int) string {
	if call, ok := arg.(*Apply); ok && !isSimple(call) {
		if hugged, ok := call.hug(used + len("(")); ok {
			return "(" + hugged + ")"
		}
	}
	return text(arg, term, width)
}

func (n *Apply) lastIsWide() bool {
	last, isLambda := n.Args[len(n.Args)-1].(*Lambda)
	return isLambda && len(last.Params) == 1 && isFilledSet(last.Body)
}

// last prints the last argument, whose parentheses stay with its brackets only in the plainest cases.
func (n *Apply) last(used int) string {
	arg := n.Args[len(n.Args)-1]
	if n.lastIsWide() {
		used = width
	}
	if line, ok := fitting(arg, term, used); ok {
		return line
	}
	switch arg := arg.(type) {
	case *Lambda:
		if len(arg.Params) == 1 && isBracket(arg.Body) {
			return text(arg, term, width)
		}
	case *Apply:
		if _, named := arg.Function.(Name); named && len(arg.Args) == 1 && isBracket(arg.Args[0]) {
			return text(arg, term, width)
		}
	}
	if precedence(arg) < term {
		return "(" + apart(arg) + ")"
	}
	return text(arg, term, used)
}

// spread prints a call with as many arguments on its first line as fit, and the others on a line each.
func (n *Apply) spread(used int) string {
	last := len(n.Args) - 1
	first, taken := Line(n.Function), 0
	for i := 1; i <= last; i++ {
		if start, ok := n.start(i); ok && used+size(start) <= width {
			first, taken = start, i
		}
	}
	var lines []string
	for i := taken; i < last; i++ {
		if line := lineAt(n.Args[i], term); !n.spreads(i) && size(line) <= width {
			lines = append(lines, line)
		} else {
			lines = append(lines, text(n.Args[i], term, 0))
		}
	}
	return first + "\n" + indent(strings.Join(append(lines, n.last(1)), "\n"))
}
