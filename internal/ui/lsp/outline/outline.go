// Package outline reads the structure of a Nix module that is being edited, and so may not parse.
//
// It follows brackets and bindings and nothing else. The path of a set is that of the binding whose
// value it stands in, whatever functions, lists and conditions lie between: in a module that is
// nearly always where the set ends up. The few library functions that add a level are known by name.
package outline

import (
	"slices"
	"strings"
)

// Any stands in a path for a name that is computed.
const Any = "*"

// maxDepth is how long a path may grow. Deeper sets count as detached.
const maxDepth = 64

// Word is one name of a dotted run. After a final dot comes an empty one.
type Word struct {
	Text       string
	Start, End int // byte offsets
}

// Chain is a dotted run of names, such as resource.aws_vpc.main.id.
type Chain struct {
	Words []Word
	// IsKey says that it names a binding of a set, whose path is Base. Otherwise it is an expression.
	IsKey bool
	Base  []string
	// Detached says that the set is not known to be part of the module, as in a let binding.
	Detached bool

	set int // tells the sets apart
}

// Names are the words' texts.
func (c *Chain) Names() []string {
	names := make([]string, len(c.Words))
	for i, word := range c.Words {
		names[i] = word.Text
	}
	return names
}

// Binding is a complete `name.name =` in a set.
type Binding struct {
	*Chain
	// Keyed says that its value is made by tf.forEach.
	Keyed bool
}

// Variable is a binding of a let.
type Variable struct {
	Word
	// Alias is its value, if that is nothing but a chain.
	Alias *Chain
}

// Outline is what was found in one text.
type Outline struct {
	Bindings  []*Binding
	Variables []*Variable

	tokens []token
	chains []*Chain
	// gaps has, for each token, the chain that a name typed just after it would start.
	gaps []Chain
}

// frame is an open bracket or let.
type frame struct {
	closer   string
	binds    bool // a set or a let
	id       int
	base     []string
	detached bool
	pairs    bool // its sets are the name-value pairs of listToAttrs

	// The binding being read, in a frame that binds.
	inValue    bool
	key        *Chain
	binding    *Binding
	semicolons int    // those that belong to a `with` or an `assert`
	function   string // the last one seen that changes what its arguments are
	argument   int    // how many of its arguments have gone by
}

type reader struct {
	*Outline
	text   string
	frames []*frame
}

// Read outlines any text.
func Read(text string) *Outline {
	r := &reader{Outline: &Outline{tokens: scan(text)}, text: text, frames: []*frame{{}}}
	for i := 0; i < len(r.tokens); {
		next := i + 1
		if t := r.tokens[i]; t.kind == name && !isKeyword(t) || t.text == "${" && r.top().wantsKey() {
			next = r.chain(i)
		} else if t.kind == name || t.kind == symbol {
			r.punctuation(t.text)
		}
		for gap := r.top().start(); i < next; i++ {
			r.gaps = append(r.gaps, gap)
		}
	}
	return r.Outline
}

var keywords = []string{"let", "in", "with", "assert", "inherit", "if", "then", "else", "rec"}

func isKeyword(t token) bool { return !t.quoted && slices.Contains(keywords, t.text) }

func (r *reader) top() *frame { return r.frames[len(r.frames)-1] }

func (f *frame) wantsKey() bool { return f.binds && !f.inValue }

// start is an empty chain at the frame's present place.
func (f *frame) start() Chain {
	return Chain{IsKey: f.wantsKey(), Base: f.base, Detached: f.detached, set: f.id}
}

func (r *reader) isSymbol(i int, text string) bool {
	return i < len(r.tokens) && r.tokens[i].kind == symbol && r.tokens[i].text == text
}

// chain reads the dotted run that starts at token i, and gives the index of the token after it.
func (r *reader) chain(i int) int {
	f := r.top()
	chain := new(f.start())
	for {
		t := r.tokens[i]
		word := Word{Text: t.text, Start: t.start, End: t.end}
		if i++; t.kind != name {
			// Of a computed name, only the simple form ${a.b} is followed.
			for i < len(r.tokens) && (r.tokens[i].kind == name || r.isSymbol(i, ".")) {
				i++
			}
			if !r.isSymbol(i, "}") {
				r.open("}", false)
				return i
			}
			word.Text, word.End = Any, r.tokens[i].end
			i++
		}
		chain.Words = append(chain.Words, word)
		if !r.isSymbol(i, ".") {
			break
		}
		dot := r.tokens[i]
		// A name that does not touch the dot starts something else: the user is still typing here.
		if i++; i == len(r.tokens) || r.tokens[i].start != dot.end || r.tokens[i].kind != name && !r.isSymbol(i, "${") {
			chain.Words = append(chain.Words, Word{Start: dot.end, End: dot.end})
			break
		}
	}
	r.chains = append(r.chains, chain)
	switch {
	case f.binds && r.isSymbol(i, "="):
		// Also in a value, where it shows that a semicolon is missing.
		chain.IsKey = true
		r.bind(f, chain)
	case !chain.IsKey:
		r.use(f, chain, r.isSymbol(i, ";"))
	}
	return i
}

func (r *reader) bind(f *frame, key *Chain) {
	f.key, f.binding, f.semicolons, f.function = key, nil, 0, ""
	if f.closer == "in" {
		r.Variables = append(r.Variables, &Variable{Word: key.Words[0]})
	} else {
		f.binding = &Binding{Chain: key}
		r.Bindings = append(r.Bindings, f.binding)
	}
}

// use notes a chain in an expression. last says that a semicolon follows.
func (r *reader) use(f *frame, chain *Chain, last bool) {
	switch function := chain.Words[len(chain.Words)-1].Text; function {
	case "forEach", "genAttrs", "mapAttrs", "nameValuePair", "listToAttrs":
		f.function, f.argument = function, 0
		if function == "forEach" && f.binding != nil {
			f.binding.Keyed = true
		}
	default:
		f.argument++
	}
	if f.closer == "in" && f.key != nil && last && len(f.key.Words) == 1 && strings.TrimSpace(r.text[f.key.Words[0].End:chain.Words[0].Start]) == "=" {
		r.Variables[len(r.Variables)-1].Alias = chain
	}
}

func (r *reader) punctuation(text string) {
	switch f := r.top(); text {
	case "{":
		r.open("}", true)
	case "${":
		r.open("}", false)
	case "(":
		r.open(")", false)
	case "[":
		r.open("]", false)
	case "let":
		r.open("in", true)
	case "}", ")", "]", "in":
		// A bracket also closes those inside it that were left open.
		for i := len(r.frames) - 1; i > 0 && i >= len(r.frames)-maxDepth; i-- {
			if r.frames[i].closer == text {
				r.frames = r.frames[:i]
				break
			}
		}
	case "=", "inherit", ",", "?", "...":
		f.inValue = true // the last three make it a function's pattern, which binds nothing
	case "with", "assert":
		f.semicolons++
	case ";":
		if f.semicolons > 0 {
			f.semicolons--
		} else {
			f.inValue, f.key, f.binding, f.function = false, nil, nil, ""
		}
	}
}

func (r *reader) open(closer string, binds bool) {
	outer := r.top()
	inner := &frame{closer: closer, binds: binds, id: len(r.gaps) + 1, base: outer.base, detached: outer.detached, pairs: outer.pairs}
	if outer.binds && outer.key != nil {
		names := outer.key.Names()
		if inner.pairs = false; outer.pairs && names[0] == "value" {
			names[0] = Any
		}
		inner.base = slices.Concat(inner.base, names)
	} else if outer.binds {
		inner.base = slices.Concat(inner.base, []string{Any})
	}
	isData := false
	switch outer.function {
	case "forEach":
		isData = outer.argument == 0
	case "genAttrs", "nameValuePair":
		inner.base, isData = slices.Concat(inner.base, []string{Any}), outer.argument == 0
	case "mapAttrs":
		inner.base, isData = slices.Concat(inner.base, []string{Any}), outer.argument > 0
	case "listToAttrs":
		inner.pairs = true
	}
	outer.argument++
	if isData || closer == "in" || outer.closer == "in" || len(inner.base) > maxDepth {
		inner.base, inner.detached = nil, true
	}
	r.frames = append(r.frames, inner)
}
