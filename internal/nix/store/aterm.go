package store

import (
	"cmp"
	"slices"
	"strings"
)

// form is the fields of a .drv file. All but the arguments are sorted and have no repeats.
type form struct {
	outputs         []output
	inputs          []Input
	sources         []string
	system, builder string
	args            []string
	env             []Variable
}

// output has a hash only if its content is fixed.
type output struct{ name, path, method, hash string }

func sortInputs(inputs []Input) []Input {
	slices.SortFunc(inputs, func(a, b Input) int {
		return cmp.Or(strings.Compare(a.Derivation, b.Derivation), strings.Compare(a.Output, b.Output))
	})
	return slices.Compact(inputs)
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (f *form) set(name, value string) {
	i, found := slices.BinarySearchFunc(f.env, name, func(v Variable, name string) int { return strings.Compare(v.Name, name) })
	if !found {
		f.env = slices.Insert(f.env, i, Variable{Name: name})
	}
	f.env[i].Value = value
}

// references lists the store paths that the file names as its inputs, sorted.
func (f *form) references() []string {
	paths := append(make([]string, 0, len(f.sources)+len(f.inputs)), f.sources...)
	for _, input := range f.inputs {
		paths = append(paths, input.Derivation)
	}
	return sortedSet(paths)
}

// aterm is the text of a .drv file. go-nix's writer does not escape arguments.
type aterm []byte

// head writes the outputs and the given inputs.
func (t aterm) head(f *form, inputs []Input) aterm {
	t = append(t, "Derive(["...)
	for _, o := range f.outputs {
		t = t.tuple(o.name, o.path, o.method, o.hash)
	}
	t = t.close(']').open('[')
	for len(inputs) > 0 {
		path := inputs[0].Derivation
		for t = t.open('(').quote(path).open('['); len(inputs) > 0 && inputs[0].Derivation == path; inputs = inputs[1:] {
			t = t.quote(inputs[0].Output)
		}
		t = t.close(']').close(')')
	}
	return t.close(']')
}

// tail writes all that follows the head.
func (t aterm) tail(f *form) aterm {
	t = t.open('[').quote(f.sources...).close(']').quote(f.system, f.builder).open('[').quote(f.args...).close(']').open('[')
	for _, v := range f.env {
		t = t.tuple(v.Name, v.Value)
	}
	t = t.close(']').close(')')
	return t[:len(t)-len(",")]
}

// Every item is written with a comma after it, and close takes back the last.
func (t aterm) open(bracket byte) aterm { return append(t, bracket) }

func (t aterm) close(bracket byte) aterm {
	if t[len(t)-1] == ',' {
		t = t[:len(t)-1]
	}
	return append(t, bracket, ',')
}

func (t aterm) tuple(texts ...string) aterm { return t.open('(').quote(texts...).close(')') }

var escapes = [256]byte{'\\': '\\', '"': '"', '\n': 'n', '\r': 'r', '\t': 't'}

func (t aterm) quote(texts ...string) aterm {
	for _, text := range texts {
		t = append(t, '"')
		written := 0
		for i := range len(text) {
			if letter := escapes[text[i]]; letter != 0 {
				t, written = append(append(t, text[written:i]...), '\\', letter), i+1
			}
		}
		t = append(append(t, text[written:]...), '"', ',')
	}
	return t
}
