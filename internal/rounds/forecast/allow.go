package forecast

import (
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/pieces"
)

// Allowed are the patterns of -allow-destroy. Each is an address in which * stands for any text.
type Allowed []string

// Matches reports whether the object at an address of the engine may be destroyed.
func (a Allowed) Matches(address string, book *addr.Book) bool {
	written, known := book.Written(address), book.Knows(addr.BlockOf(address))
	return slices.ContainsFunc(a, func(pattern string) bool {
		return within(address, pattern) || within(written, pattern) || !known && inNixModule(address, pattern)
	})
}

// within reports whether an object is one that a pattern names, or lies in a block or module that it names.
func within(address, pattern string) bool {
	return slices.ContainsFunc([]string{"", ".*", "[*"}, func(rest string) bool { return pieces.Text(strings.Split(pattern+rest, "*")).Matches(address) })
}

var moduleStep = regexp.MustCompile(`^module\.([^.\[]+)(?:\["([^"]*)"\]|\[([^\]]*)\])?(?:\.|$)`)

// inNixModule is within for a pattern that starts with a Nix module, where the configuration no longer
// has the block, and only the prefix of its name can tell.
func inNixModule(address, pattern string) bool {
	escape := func(text string) string {
		return strings.Join(pieces.Text(strings.Split(text, "*")).Map(addr.Escape), "*")
	}
	for prefix := ""; ; {
		step := moduleStep.FindStringSubmatch(pattern)
		if step == nil {
			return false
		}
		if prefix += escape(step[1]) + "--"; strings.Contains(step[0], "[") {
			prefix += escape(step[2]+step[3]) + "--"
		}
		pattern = pattern[len(step[0]):]
		if kind, name, named := strings.Cut(pattern, "."); !named {
			return (pattern == "" || pattern == "*") && pieces.Text(strings.Split(prefix+"*", "*")).Matches(addr.BlockOf(address).Name)
		} else if within(address, kind+"."+prefix+name) {
			return true
		}
	}
}
