package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// tower is a project in layers: the objects of each are named by late values of the one below. It is
// written once for firn, and once for the engine alone with those names filled in. It does not say what
// an apply should do with them; that is for the engine to show.
type tower struct {
	words      []string // the seed's value
	generation int      // a change replaces the seed
	knob       [2]int   // a change of the first updates the knob, and one of the second replaces it
	firstWords string   // the Nix code by which the first layer reads the seed
	restless   bool     // it has an object that is replaced in every apply
	loner      string   // the name of an object that no layer concerns
	forbidden  string   // a policy forbids the objects of this word, unless it is empty
	floors     []floor
	moves      [][2]string
}

// floor is one layer.
type floor struct {
	name     string // in the code; a move changes it
	identity string // in the objects; only a rename without a move changes it
	style    style
	form     int      // of its body, from bodyForms
	salt     int      // a change updates its objects
	suffixes []string // each object offers the next layer one word for each
	tied     bool     // its objects are replaced with the seed
	trigger  string   // the entry of replace_triggered_by, without the type

	protected, overlapping, provisioned bool
}

type style int

const (
	forEachStyle style = iota
	countStyle
	namesStyle // separate blocks, whose names are late
	conditionalStyle
	engineForEachStyle
	writtenStyle // a block of a *.tf file
	nixModuleStyle
	engineModuleStyle
	innerStyle // a for_each inside an engine module
)

var styles = []style{
	forEachStyle, forEachStyle, forEachStyle, countStyle, namesStyle, conditionalStyle, engineForEachStyle,
	writtenStyle, writtenStyle, nixModuleStyle, nixModuleStyle, engineModuleStyle, innerStyle,
}

func (s style) isModule() bool { return s >= nixModuleStyle }

// hasInstances is false where an object that goes takes its block with it.
func (s style) hasInstances() bool { return s != namesStyle && s != conditionalStyle }

func oneOf[T any](random *rand.Rand, all ...T) T { return all[random.IntN(len(all))] }

func someOf(random *rand.Rand, all ...string) []string {
	for {
		some := slices.DeleteFunc(slices.Clone(all), func(string) bool { return random.IntN(2) == 0 })
		if len(some) > 0 || random.IntN(3) == 0 {
			return some
		}
	}
}

func newTower(random *rand.Rand) *tower {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	m := &tower{words: oneOf(random, []string{"x"}, []string{"x", "y"}, []string{"y", "z"}), loner: "loner", restless: oneIn(5)}
	m.firstWords = oneOf(random, "d.seed.output.words", "d.seed.output.words", `tf.expr "sort(terraform_data.seed.output.words)"`, "local.words")
	if oneIn(6) {
		m.forbidden = oneOf(random, "z", "za", "yb")
	}
	for i := range 1 + random.IntN(2) {
		f := floor{
			name: fmt.Sprint("l", i), identity: fmt.Sprint("l", i), style: oneOf(random, styles...), form: random.IntN(len(bodyForms)),
			suffixes: oneOf(random, []string{"a"}, []string{"a", "b"}), tied: oneIn(2), protected: oneIn(5), overlapping: oneIn(5),
		}
		if f.provisioned = f.style.hasInstances() && oneIn(2); !f.style.isModule() && oneIn(2) {
			f.trigger = oneOf(random, "knob", "knob.id", "knob.input", "seed", "seed.id")
		}
		m.floors = append(m.floors, f)
	}
	return m
}

// edit changes the project at random, and says how.
func (m *tower) edit(random *rand.Rand) string {
	f := &m.floors[random.IntN(len(m.floors))]
	switch n := random.IntN(12); {
	case n < 3:
		m.generation++
		return "replace the seed"
	case n < 5:
		m.knob[n-3]++
		return fmt.Sprint("turn the knob ", m.knob)
	case n == 5:
		f.suffixes = someOf(random, "a", "b")
		return fmt.Sprint("suffixes of ", f.name, f.suffixes)
	case n == 6:
		f.salt++
		return "edit " + f.name
	case n == 7:
		m.loner += "r"
		return "rename the loner"
	case n == 8 && !f.provisioned: // a block that goes would leave its marks behind
		f.name, f.identity = f.name+"r", f.identity+"r"
		return "rename to " + f.name
	case n == 9 && f.style != namesStyle:
		kind := map[bool]string{false: "terraform_data.", true: "module."}[f.style.isModule()]
		m.moves, f.name = append(m.moves, [2]string{kind + f.name, kind + f.name + "m"}), f.name+"m"
		return "move to " + f.name
	}
	m.words = someOf(random, "x", "y", "z")
	return fmt.Sprint("words ", m.words)
}

// quotedList is a list of words that Nix or the engine reads.
func quotedList(words []string, separator string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, `"`+word+`"`)
	}
	return "[" + strings.Join(quoted, separator) + "]"
}

// The provisioners count their runs in a log. An object that is tied to the seed leaves a mark while it
// exists, and the seed refuses to go while it has a mark.
const (
	onCreate      = `"echo create ${self.input.name} >> log; touch mark-${coalesce(self.triggers_replace, "free")}-${self.input.name}"`
	onDestroy     = `"echo destroy ${self.input.name} >> log; rm -f mark-${coalesce(self.triggers_replace, "free")}-${self.input.name}"`
	seedOnDestroy = `"! ls mark-${self.id}-*"`
)
