package run_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// model is a layered project. It can write itself as Nix, in which each layer's objects are named by
// late values of the layer below, and say directly which objects that must give.
type model struct {
	words      []string // the seed's value
	generation int      // a change replaces the seed
	layers     []layer
	static     string // the name of an object that no layer concerns
	failOn     string // the word whose object fails
	moves      [][2]string
}

type style int

const (
	forEach style = iota
	count
	names // separate blocks, whose names are late
	conditional
	engineForEach
	nixModule
	styles
)

type layer struct {
	name     string
	style    style
	salt     int      // a change updates its objects
	suffixes []string // each object offers the next layer one word for each
	tied     bool     // its objects are replaced with the seed
}

func someOf(random *rand.Rand, all ...string) []string {
	for {
		if some := slices.DeleteFunc(slices.Clone(all), func(string) bool { return random.IntN(2) == 0 }); len(some) > 0 {
			return some
		}
	}
}

func newModel(random *rand.Rand) *model {
	m := &model{words: someOf(random, "x", "y", "z"), static: "static"}
	for i := range 1 + random.IntN(3) {
		m.layers = append(m.layers, layer{name: fmt.Sprint("l", i), style: style(random.IntN(int(styles))), suffixes: someOf(random, "a", "b"), tied: random.IntN(2) == 0})
	}
	return m
}

// edit changes the project at random, and says how.
func (m *model) edit(random *rand.Rand) string {
	l := &m.layers[random.IntN(len(m.layers))]
	switch random.IntN(7) {
	case 0:
		m.words = someOf(random, "x", "y", "z")
		return fmt.Sprint("words ", m.words)
	case 1:
		l.suffixes = someOf(random, "a", "b")
		return fmt.Sprint("suffixes of ", l.name, l.suffixes)
	case 2:
		l.salt++
		return "edit " + l.name
	case 3:
		m.generation++
		return "replace the seed"
	case 4:
		m.static += "r"
		return "rename the static object"
	case 5:
		l.name += "r"
		return "rename to " + l.name
	}
	if l.style == names {
		m.words = someOf(random, "x", "y", "z")
		return fmt.Sprint("words ", m.words)
	}
	kind := "terraform_data."
	if l.style == nixModule {
		kind = "module."
	}
	m.moves = append(m.moves, [2]string{kind + l.name, kind + l.name + "m"})
	l.name += "m"
	return "move to " + l.name
}

// object is what the state must have at an address.
type object struct {
	label string
	tied  bool
	word  string
}

func (m *model) objects() map[string]object {
	objects := map[string]object{"terraform_data.seed": {label: strings.Join(m.words, ","), tied: true}, "terraform_data." + m.static: {label: "static"}}
	words := m.words
	for _, l := range m.layers {
		if l.style == conditional {
			words = map[bool][]string{true: {"c"}}[len(words) > 1]
		}
		var next []string
		for i, word := range words {
			name := map[style]string{
				forEach: l.name + `["` + word + `"]`, engineForEach: l.name + `["` + word + `"]`, count: fmt.Sprintf("%s[%d]", l.name, i),
				names: l.name + "-" + word, conditional: l.name, nixModule: l.name + "--" + word + "--inner",
			}[l.style]
			objects["terraform_data."+name] = object{label: fmt.Sprint(word, ":", l.salt), tied: l.tied, word: word}
			for _, suffix := range l.suffixes {
				next = append(next, word+suffix)
			}
		}
		words = next
	}
	return objects
}

// moved is the address that the pending moves give an object.
func (m *model) moved(address string) string {
	for _, move := range m.moves {
		from, to, ends := move[0], move[1], []string{"[", "\x00"}
		if name, isModule := strings.CutPrefix(from, "module."); isModule {
			from, to, ends = "terraform_data."+name, "terraform_data."+strings.TrimPrefix(to, "module."), []string{"--"}
		}
		for _, end := range ends {
			if rest, ok := strings.CutPrefix(address+"\x00", from+end); ok {
				address = strings.TrimSuffix(to+end+rest, "\x00")
			}
		}
	}
	return address
}

func (m *model) nix() string {
	var bindings, definitions strings.Builder
	for i, l := range m.layers {
		trigger := map[bool]string{true: "d.seed.id", false: "null"}[l.tied]
		fmt.Fprintf(&bindings, "  b%d = w: { input = { label = check w \"${w}:%d\"; words = map (s: w + s) [ \"%s\" ]; }; triggers_replace = %s; };\n",
			i, l.salt, strings.Join(l.suffixes, `" "`), trigger)
		forms := map[style][2]string{
			forEach:       {"resource.terraform_data.NAME = tf.forEach WORDS (w: _: BODY w);", "map (w: d.NAME.${w}.output) WORDS"},
			count:         {"resource.terraform_data.NAME = tf.count (lib.length WORDS) (i: BODY (lib.elemAt WORDS i));", "map (o: o.output) d.NAME"},
			names:         {`resource.terraform_data = lib.listToAttrs (map (w: lib.nameValuePair "NAME-${w}" (BODY w)) WORDS);`, `map (w: d."NAME-${w}".output) WORDS`},
			conditional:   {`resource.terraform_data.NAME = lib.mkIf (lib.length WORDS > 1) (BODY "c");`, "lib.optional (d ? NAME) d.NAME.output"},
			engineForEach: {`resource.terraform_data.NAME = { for_each = lib.genAttrs WORDS (w: (BODY w).input); input = tf.expr "each.value"; triggers_replace = ` + trigger + "; };", "map (w: d.NAME.${w}.output) WORDS"},
			nixModule:     {"module.NAME = tf.forEach WORDS (w: _: { source = inner; body = BODY w; });", "map (w: module.NAME.${w}.output) WORDS"},
		}[l.style]
		fill := strings.NewReplacer("NAME", l.name, "WORDS", fmt.Sprint("w", i), "BODY", fmt.Sprint("b", i))
		fmt.Fprintf(&bindings, "  w%d = lib.concatMap (o: o.words) (%s);\n", i+1, fill.Replace(forms[1]))
		fmt.Fprintf(&definitions, "  { %s }\n", fill.Replace(forms[0]))
	}
	for _, move := range m.moves {
		fmt.Fprintf(&definitions, "  { moved = [ { from = %q; to = %q; } ]; }\n", move[0], move[1])
	}
	return fmt.Sprintf(`{ resource, module, lib, tf, ... }:
let
  d = resource.terraform_data;
  check = w: label: if w == %q then (if d.%s.id == "" then label else throw "planned failure") else label;
  inner = { resource, var, ... }: {
    variable.body = { };
    resource.terraform_data.inner = var.body;
    output.output.value = resource.terraform_data.inner.output;
  };
  w0 = lib.splitString "," d.seed.output.label;
%sin
lib.mkMerge [
  { resource.terraform_data.seed = { input.label = %q; triggers_replace = %d; }; }
  { resource.terraform_data.%[2]s.input.label = "static"; }
  { output.last.value = w%[6]d; }
%s]
`, m.failOn, m.static, &bindings, strings.Join(m.words, ","), m.generation, len(m.layers), &definitions)
}
