package outline

import (
	"slices"
	"sort"
	"strings"
)

// At is the chain at an offset, up to and including the word there. Between tokens it is the chain
// that typing would start. It is nil in a comment or in the text of a string.
func (o *Outline) At(offset int) *Chain {
	for _, chain := range o.chains {
		for i, word := range chain.Words {
			if word.Start <= offset && offset <= word.End {
				cut := *chain
				cut.Words = chain.Words[:i+1]
				return &cut
			}
		}
	}
	before := o.tokenBefore(offset)
	var chain Chain
	if before >= 0 {
		t := o.tokens[before]
		if offset < t.end || t.kind == prose && offset == t.end && strings.HasPrefix(t.text, "#") && !strings.HasSuffix(t.text, "\n") {
			return nil
		}
		chain = o.gaps[before]
	}
	chain.Words = []Word{{Start: offset, End: offset}}
	return &chain
}

// tokenBefore is the index of the last token that starts before an offset, or -1.
func (o *Outline) tokenBefore(offset int) int {
	return sort.Search(len(o.tokens), func(i int) bool { return o.tokens[i].start >= offset }) - 1
}

// PathAt is the path literal at an offset, or "".
func (o *Outline) PathAt(offset int) string {
	if i := o.tokenBefore(offset + 1); i >= 0 && o.tokens[i].kind == path && offset <= o.tokens[i].end {
		return o.tokens[i].text
	}
	return ""
}

// Siblings lists the names that the other bindings of the same set already give at the place of
// the chain's last word.
func (o *Outline) Siblings(key *Chain) []string {
	last := len(key.Words) - 1
	var names []string
	for _, other := range o.Bindings {
		if other.set == key.set && len(other.Words) == last+1 && other.Words[0].Start != key.Words[0].Start &&
			slices.Equal(other.Names()[:last], key.Names()[:last]) {
			names = append(names, other.Words[last].Text)
		}
	}
	return names
}

// Variable is the let binding that a name at an offset most likely means: the nearest one before
// it, or else the first one after.
func (o *Outline) Variable(name string, offset int) *Variable {
	var found *Variable
	for _, v := range o.Variables {
		if v.Text == name && (found == nil || v.Start <= offset) {
			found = v
		}
	}
	return found
}

// Expand gives the names of a chain in an expression, with let aliases replaced by what they stand for.
func (o *Outline) Expand(chain *Chain) []string {
	names := chain.Names()
	for range maxDepth {
		v := o.Variable(names[0], chain.Words[0].Start)
		if v == nil || v.Alias == nil || v.Alias.Words[0].Text == names[0] {
			break
		}
		names = append(v.Alias.Names(), names[1:]...)
	}
	return names
}

// Path is where in its module a key's last word lies. A module that is written inside another
// counts from its own top.
func (c *Chain) Path() []string {
	path := slices.Concat(c.Base, c.Names())
	for {
		switch {
		case len(path) > 1 && (path[0] == "config" || path[0] == "imports"):
			path = path[1:]
		case len(path) > 3 && path[0] == "module" && path[2] == "source":
			path = path[3:]
		default:
			return path
		}
	}
}
