package nixtest

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// Generator fills the holes of templates with random expressions. A hole is %kind; see grammar.
type Generator struct {
	Random *rand.Rand
	// Mistakes is the share of holes that get a value of any type, or an error.
	Mistakes float64
}

// NewGenerator makes a generator whose programs depend only on the seed.
func NewGenerator(seed int, mistakes float64) *Generator {
	return &Generator{Random: rand.New(rand.NewPCG(uint64(seed), 0)), Mistakes: mistakes}
}

// prelude binds the variables that templates use. They rebind them only to values of the same kind.
const prelude = `let i = 2; s = "b"; x = null; in with builtins; `

var hole = regexp.MustCompile(`%[a-zA-Z]+`)

// Program is the template with its holes filled, to the given depth of nesting.
func (g *Generator) Program(template string, depth int) string {
	return prelude + g.fill(template, depth)
}

func (g *Generator) pick(choices []string) string { return choices[g.Random.IntN(len(choices))] }

func (g *Generator) fill(template string, depth int) string {
	return hole.ReplaceAllStringFunc(template, func(found string) string {
		kind := found[1:]
		if pieces, ok := fragments[kind]; ok {
			if depth < -4 || depth < -2 && kind == "re" {
				pieces = pieces[:1]
			}
			return g.fill(g.pick(pieces), min(depth, 0)-1)
		}
		if g.Random.Float64() < g.Mistakes {
			kind = g.pick([]string{"any", "any", "error"})
		}
		return "(" + g.expression(kind, depth) + ")"
	})
}

func (g *Generator) expression(kind string, depth int) string {
	if kind == "randomFloat" {
		f := math.Float64frombits(g.Random.Uint64N(0x7fe<<52-1<<52) + 1<<52)
		if g.Random.IntN(2) == 0 {
			f = g.Random.Float64() * math.Pow10(g.Random.IntN(24)-6)
		}
		return strconv.FormatFloat(f, 'e', 17, 64)
	}
	rules, ok := grammar[kind]
	switch roll := g.Random.IntN(10); {
	case !ok:
		panic("no such kind of hole: " + kind)
	case depth <= 0 || roll < 2:
	case roll < 4:
		return g.fill(strings.ReplaceAll(g.pick(forms), "%T", "%"+kind), depth-1)
	case rules.compound != nil:
		return g.fill(g.pick(rules.compound), depth-1)
	default:
		return g.fill(g.pick(rules.simple), depth-1)
	}
	return g.fill(g.pick(rules.simple), 0)
}

// Mentions reports whether some template uses a name.
func Mentions(name string) bool {
	word := regexp.MustCompile(`(^|[^\w%])` + regexp.QuoteMeta(name) + `($|[^\w'])`)
	text := strings.Join(forms, "\n")
	for _, rules := range grammar {
		text += "\n" + strings.Join(rules.simple, "\n") + "\n" + strings.Join(rules.compound, "\n")
	}
	return word.MatchString(text)
}
