package addr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// Book leads from the flat names that the engine has back to the addresses that users write.
//
// A name such as site--eu--old--disk does not say where its key ends. For a declared block the book
// has the answer. For one that only the state has, it tries each way to cut the name along the calls
// that it knows, and takes the likeliest. Every such reading flattens to the same name again.
//
// A nil Book knows no Nix module.
type Book struct {
	declared map[Block]reading
	// calls and blocks are what any instance of a module has. They go by the names of the calls that lead there.
	calls  map[string]map[string]Keys
	blocks map[string]map[Block]bool
	// instances go by their caller's address and their own prefix.
	instances map[[2]string]Step
	// under is the book that this one adds to, or nil.
	under *Book
}

// Keys says which sort of key the instances of a call have.
type Keys uint8

// The sorts of key.
const (
	NoKeys Keys = iota
	TextKeys
	NumberKeys
)

// reading is a block of a Nix module's instance, or of the root.
type reading struct {
	modules []Step
	local   Block
}

// NewBook makes an empty book.
func NewBook() *Book {
	return &Book{declared: map[Block]reading{}, calls: map[string]map[string]Keys{}, blocks: map[string]map[Block]bool{}, instances: map[[2]string]Step{}}
}

func pathOf(modules []Step) string { return Address{Modules: modules}.String() }

func namesOf(modules []Step) (names string) {
	for _, step := range modules {
		names += step.Name + "."
	}
	return names
}

func put[K comparable, V any](table map[string]map[K]V, modules []Step, key K, value V) {
	names := namesOf(modules)
	if table[names] == nil {
		table[names] = map[K]V{}
	}
	table[names][key] = value
}

// AddCall records that a module, whatever its key, calls a Nix module.
func (b *Book) AddCall(caller []Step, name string, keys Keys) { put(b.calls, caller, name, keys) }

// AddInstance records an instance that a call has.
func (b *Book) AddInstance(caller []Step, instance Step) {
	b.instances[[2]string{pathOf(caller), instance.Prefix()}] = instance
}

// AddLikely records a block that a module may have, whatever its key.
func (b *Book) AddLikely(modules []Step, local Block) {
	local.Name = Escape(local.Name)
	put(b.blocks, modules, local, true)
}

// Declare records a block, and the name that the engine has for it.
func (b *Book) Declare(modules []Step, local, stored Block) {
	if strings.Contains(stored.Name, "--") {
		b.declared[stored] = reading{modules, local}
		b.AddLikely(modules, local)
	}
}

// Expecting is the book with what an address that the user wrote implies, which may be gone from the configuration.
func (b *Book) Expecting(a Address) *Book {
	more := NewBook()
	more.under = b
	for i, step := range a.Modules {
		_, known := b.callsIn(a.Modules[:i])[step.Name]
		if !known {
			more.AddCall(a.Modules[:i], step.Name, keysOf(step.Key))
		}
		if !known || step.Key != cty.NilVal {
			more.AddInstance(a.Modules[:i], step)
		}
	}
	if !a.IsModule() {
		more.AddLikely(a.Modules, Block{Kind: a.Kind, Type: a.Type, Name: a.Name})
	}
	return more
}

func keysOf(key cty.Value) Keys {
	switch {
	case key == cty.NilVal:
		return NoKeys
	case key.Type() == cty.String:
		return TextKeys
	}
	return NumberKeys
}

func (b *Book) callsIn(modules []Step) map[string]Keys {
	calls := map[string]Keys{}
	for names := namesOf(modules); b != nil; b = b.under {
		for name, keys := range b.calls[names] {
			calls[name] = keys
		}
	}
	return calls
}

// Written is an address of the engine as the user would write it.
func (b *Book) Written(address string) string {
	stored := BlockOf(address)
	if !stored.Kind.HasType() && stored.Kind != Module || !Within(address, stored.String()) {
		return address
	}
	if r, _ := b.read(stored); len(r.modules) > 0 {
		return pathOf(r.modules) + "." + r.local.String() + address[len(stored.String()):]
	}
	return address
}

// Knows reports whether a block is one that the root or some instance of a Nix module is known to have.
func (b *Book) Knows(stored Block) bool {
	_, known := b.read(stored)
	return known
}

// Prefixes lists those of the instances that a block lies in, the outermost first.
func (b *Book) Prefixes(stored Block) (prefixes []string) {
	r, _ := b.read(stored)
	prefix := ""
	for _, step := range r.modules {
		prefix += step.Prefix()
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

// Matches is Pattern.Matches, except that a pattern's Module takes no block whose name only starts like its own.
func (b *Book) Matches(p Pattern, stored Block) bool {
	if p.Module == "" || !p.Matches(stored) {
		return p.Matches(stored)
	}
	module, _ := Parse(p.Module) // a call whose name is no identifier implies nothing
	r, _ := b.Expecting(module).read(stored)
	return Within(pathOf(r.modules), p.Module)
}

// read gives the likeliest reading of a block's name, and whether that is of a block which the book has.
func (b *Book) read(stored Block) (_ reading, known bool) {
	best := candidate{reading: reading{local: stored}, unknown: 1, undeclared: 1, dashes: strings.Count(stored.Name, "--")}
	if best.dashes == 0 {
		return best.reading, false
	}
	for book := b; book != nil; book = book.under {
		if r, ok := book.declared[stored]; ok {
			return r, true
		}
	}
	budget := maxReadings
	b.cut(candidate{reading: best.reading}, &budget, func(c candidate) {
		if slices.Compare(c.doubts(), best.doubts()) < 0 {
			best = c
		}
	})
	return best.reading, best.unknown == 0
}

// maxReadings bounds the search in a name that is mostly dashes.
const maxReadings = 10_000

// candidate is a reading with what speaks against it.
type candidate struct {
	reading
	unknown    int // 1 if no instance of its module has such a block
	undeclared int // 1 if one of its instances is not declared
	misfits    int // the keys that are of another sort than their call's
	dashes     int // the separators that it takes for part of a key or a name
}

func (c candidate) doubts() []int { return []int{c.unknown, c.undeclared, c.misfits, c.dashes} }

// cut visits each way to take further instances from the front of a candidate's name.
func (b *Book) cut(from candidate, budget *int, visit func(candidate)) {
	calls := b.callsIn(from.modules)
	for _, end := range separatorsIn(from.local.Name) {
		for name, keys := range calls {
			key, isCall := strings.CutPrefix(from.local.Name[:end], Escape(name)+"--")
			if !isCall || len(key) == 1 {
				continue
			} else if *budget--; *budget < 0 {
				return
			}
			c := from
			step, declared := b.instance(from.modules, from.local.Name[:end])
			if !declared {
				step, c.undeclared = Step{Name: name, Key: keyIn(key, keys)}, 1
			} else if step.Name != name {
				continue
			}
			if keysOf(step.Key) != keys {
				c.misfits++
			}
			c.modules, c.local.Name = append(slices.Clip(from.modules), step), from.local.Name[end:]
			c.dashes += strings.Count(strings.TrimSuffix(key, "--"), "--")
			b.cut(c, budget, visit)
			if c.dashes += strings.Count(c.local.Name, "--"); !b.hasBlock(c.reading) {
				c.unknown = 1
			}
			visit(c)
		}
	}
}

// separatorsIn lists the places right after each "--" that some text follows.
func separatorsIn(name string) (ends []int) {
	for end := 2; end < len(name); end++ {
		if name[end-2:end] == "--" {
			ends = append(ends, end)
		}
	}
	return ends
}

func (b *Book) instance(caller []Step, prefix string) (Step, bool) {
	for key := [2]string{pathOf(caller), prefix}; b != nil; b = b.under {
		if step, ok := b.instances[key]; ok {
			return step, true
		}
	}
	return Step{}, false
}

func (b *Book) hasBlock(r reading) bool {
	return b != nil && (b.blocks[namesOf(r.modules)][r.local] || b.under.hasBlock(r))
}

// keyIn is the key in the part of a prefix that follows the call's name.
func keyIn(part string, keys Keys) cty.Value {
	if part == "" {
		return cty.NilVal
	}
	text := strings.TrimSuffix(part, "--")
	if n, err := strconv.ParseUint(text, 10, 63); err == nil && keys != TextKeys && strconv.FormatUint(n, 10) == text {
		return cty.NumberUIntVal(n)
	}
	return cty.StringVal(unescape(text))
}

// escapes finds each _XX with the letters and digits that follow it.
var escapes = regexp.MustCompile(`_[0-9A-F]{2}[0-9A-Za-z]*`)

// unescape undoes Escape where that is likely to be right. An underscore stands for itself too, as in web_2024.
func unescape(escaped string) string {
	text := escapes.ReplaceAllStringFunc(escaped, func(found string) string {
		code, _ := strconv.ParseUint(found[1:3], 16, 8)
		if c := string([]byte{byte(code)}); Escape(c) != c && strings.Trim(found[1:], "0123456789") != "" {
			return c + found[3:]
		}
		return found
	})
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || cty.NormalizeString(text) != text {
		return escaped
	}
	return text
}
