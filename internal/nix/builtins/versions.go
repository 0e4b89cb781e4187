package builtins

import (
	"strconv"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// nextComponent takes a run of digits, or of other characters, from a version.
func nextComponent(version string) (component, rest string) {
	version = strings.TrimLeft(version, ".-")
	n := 0
	for n < len(version) && isDigit(version[n]) == isDigit(version[0]) && version[n] != '.' && version[n] != '-' {
		n++
	}
	return version[:n], version[n:]
}

func splitVersion(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	version, err := ev.ForceText(pos, args[0])
	var components []string
	for component, rest := nextComponent(version); component != ""; component, rest = nextComponent(rest) {
		components = append(components, component)
	}
	return stringList(components), err
}

func componentLess(a, b string) bool {
	number := func(component string) (int64, bool) { // as in Nix, one past 32 bits is text
		n, err := strconv.ParseInt(component, 10, 32)
		return n, err == nil && isDigit(component[0])
	}
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	switch {
	case aIsNumber && bIsNumber:
		return x < y
	case a == "pre" || b == "pre":
		return b != "pre"
	case aIsNumber || bIsNumber:
		return bIsNumber
	}
	return a < b
}

func compareVersions(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	a, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	b, err := ev.ForceText(pos, args[1])
	if err != nil {
		return nil, err
	}
	for a != "" || b != "" {
		var x, y string
		x, a = nextComponent(a)
		y, b = nextComponent(b)
		if componentLess(x, y) {
			return eval.Int(-1), nil
		}
		if componentLess(y, x) {
			return eval.Int(1), nil
		}
	}
	return eval.Int(0), nil
}

// parseDrvName splits at the first dash that has something other than a letter after it.
func parseDrvName(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceText(pos, args[0])
	version := ""
	for i := 0; i+1 < len(name); i++ {
		if next := name[i+1] | 0x20; name[i] == '-' && (next < 'a' || next > 'z') {
			name, version = name[:i], name[i+1:]
		}
	}
	return newSet(member("name", eval.NewString(name)), member("version", eval.NewString(version))), err
}
