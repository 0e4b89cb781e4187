package vars

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/testenv"

	"github.com/zclconf/go-cty/cty"
)

// generator makes types and values as text. A value usually fits its type.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// typed gives a type, and a function that makes values for it.
func (g generator) typed(depth int) (string, func() string) {
	ty, value := g.exact(depth)
	return ty, func() string {
		switch g.IntN(14) {
		case 0:
			return "null"
		case 1:
			_, other := g.exact(1)
			return other()
		}
		return value()
	}
}

func (g generator) exact(depth int) (string, func() string) {
	one := func(choices ...string) func() string { return func() string { return g.pick(choices...) } }
	kind := g.IntN(10)
	if depth == 0 {
		kind = g.IntN(4)
	}
	switch kind {
	case 0:
		return "string", one(`"a"`, `""`, `"$${x}"`, `"\u0024\u0024{x} %%{y}"`, `"e\u0301\n\t\"\\"`, `1.50`, `true`, `"for"`)
	case 1:
		return "number", one(`1`, `-0.1`, `"12"`, `1e3`, `123456789012345678901234567890`, `1/3`, `" 1"`)
	case 2:
		return "bool", one(`true`, `false`, `"true"`, `"1"`, `"yes"`)
	case 3:
		return "any", one(`1`, `"a"`, `true`, `[1, "a"]`, `{ a = 1 }`, `[]`)
	}
	inner, item := g.typed(depth - 1)
	several := func(each func(i int) string) string {
		items := make([]string, g.IntN(4))
		for i := range items {
			items[i] = each(i)
		}
		return strings.Join(items, ", ")
	}
	switch kind {
	case 4, 5:
		return g.pick("list", "set") + "(" + inner + ")", func() string { return "[" + several(func(int) string { return item() }) + "]" }
	case 6:
		return "map(" + inner + ")", func() string {
			return "{" + several(func(i int) string { return []string{`"for"`, `"a b"`, `c`}[i] + " = " + item() }) + "}"
		}
	}
	second, other := g.typed(depth - 1)
	if kind == 7 {
		return "tuple([" + inner + ", " + second + "])", func() string { return "[" + item() + ", " + other() + "]" }
	}
	second = g.pick(second, "optional("+second+")", "optional("+second+", "+other()+")")
	return "object({ a = " + inner + ", b = " + second + " })", func() string {
		return "{ a = " + item() + g.pick("", ", b = "+other(), ", b = "+other()+", extra = 1") + " }"
	}
}

// declare makes a variable that is valid by itself, as a Declaration and as a block.
func (g generator) declare(name string) (d *Declaration, block string, value func() string) {
	for {
		ty, value := g.typed(g.IntN(4))
		d = &Declaration{Name: name, Nullable: g.IntN(3) > 0}
		block = fmt.Sprintf("variable %q {\n nullable = %t\n", name, d.Nullable)
		if g.IntN(8) > 0 {
			if d.SetType(ty) != nil {
				continue
			}
			block += " type = " + ty + "\n"
		}
		if g.IntN(2) == 0 {
			text := value()
			d.Default, _ = input{text: text}.parse(&Declaration{HasType: true, Type: cty.DynamicPseudoType})
			if _, err := d.Convert(cty.NilVal); err != nil {
				continue
			}
			block += " default = " + text + "\n"
		}
		return d, block + "}\n", value
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func session(t *testing.T, program string) *engine.Session {
	t.Setenv("FIRN_ENGINE", program)
	found, err := engine.Find(t.Context(), func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	return &engine.Session{Engine: found, Dir: dir, DataDir: filepath.Join(dir, ".terraform")}
}

// engineValues applies a configuration whose output "all" is an object of its variables.
func engineValues(t *testing.T, s *engine.Session, args ...string) map[string]cty.Value {
	t.Helper()
	var messages strings.Builder
	args = append([]string{"apply", "-auto-approve", "-input=false", "-no-color"}, args...)
	if code, err := s.Run(t.Context(), args, engine.Streams{Out: &strings.Builder{}, Err: &messages}); err != nil || code != 0 {
		t.Fatalf("the engine refuses what firn accepts: %v\n%s", err, &messages)
	}
	text, err := os.ReadFile(filepath.Join(s.Dir, "terraform.tfstate"))
	if err != nil {
		t.Fatal(err)
	}
	state, err := engine.ParseState(text)
	if err != nil {
		t.Fatal(err)
	}
	all, err := state.Outputs["all"].Cty()
	if err != nil {
		t.Fatal(err)
	}
	return all.AsValueMap()
}

func outputOf(names []string) string {
	text := "output \"all\" {\n value = {\n"
	for _, name := range names {
		text += name + " = var." + name + "\n"
	}
	return text + "}\n}\n"
}

func TestConversionAgreesWithTheEngine(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, program string) {
		g := generator{rand.New(rand.NewPCG(1, 2))}
		good, bad := map[string]string{}, map[string]string{}
		ours, cases := map[string]cty.Value{}, map[string]string{}
		var refused []string
		for i := range testenv.Count(t, "FIRN_TEST_VARIABLES", 300) {
			name := fmt.Sprintf("v%d", i)
			d, block, value := g.declare(name)
			text := value()
			cases[name] = block + text
			given, err := input{text: text}.parse(&Declaration{HasType: true, Type: cty.DynamicPseudoType})
			if err != nil {
				t.Fatal(err)
			}
			files := good
			if v, err := d.Convert(given); err == nil {
				ours[name] = v
			} else {
				files, refused = bad, append(refused, name)
			}
			files["main.tf"] += block
			files["terraform.tfvars"] += name + " = " + text + "\n"
		}
		t.Logf("%d accepted, %d refused", len(ours), len(refused))

		s := session(t, program)
		good["main.tf"] += outputOf(slices.Collect(maps.Keys(ours)))
		good["firn.tfvars"] = string(File(ours))
		write(t, s.Dir, good)
		for name, theirs := range engineValues(t, s) {
			if graph.Format(theirs) != graph.Format(ours[name]) || !theirs.Type().Equals(ours[name].Type()) {
				t.Errorf("%s\nfirn:   %#v\nengine: %#v", cases[name], ours[name], theirs)
			}
		}
		for name, theirs := range engineValues(t, s, "-var-file=firn.tfvars") {
			if graph.Format(theirs) != graph.Format(ours[name]) {
				t.Errorf("%s\nfirn passes %s\nthe engine gets %s", cases[name], graph.Format(ours[name]), graph.Format(theirs))
			}
		}

		s = session(t, program)
		write(t, s.Dir, bad)
		result, err := s.Plan(t.Context(), engine.PlanOptions{Out: "plan"}, func(engine.Event) {})
		if err != nil {
			t.Fatal(err)
		}
		complaints := fmt.Sprint(result.Diagnostics)
		for _, name := range refused {
			if !strings.Contains(complaints, "var."+name+" ") && !strings.Contains(complaints, "var."+name+":") && !strings.Contains(complaints, `"`+name+`"`) {
				t.Errorf("the engine accepts what firn refuses:\n%s", cases[name])
			}
		}
	})
}

func TestPrecedenceAgreesWithTheEngine(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, program string) {
		g := generator{rand.New(rand.NewPCG(3, 4))}
		sources := []string{"env", "terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars", "a.auto.tfvars.json", "B.auto.tfvars",
			"z.auto.tfvars", "ignored.tfvars", "early", "one.tfvars", "middle", "two.json", "late"}
		given := map[string][]string{}
		files := map[string]string{}
		var declarations []*Declaration
		var names []string
		for i := range testenv.Count(t, "FIRN_TEST_VARIABLES", 150) {
			d := &Declaration{Name: fmt.Sprintf("v%d", i), Nullable: true, Default: cty.NullVal(cty.DynamicPseudoType)}
			files["main.tf"] += fmt.Sprintf("variable %q {\n default = null\n", d.Name)
			// The same text is a string for the first two, and an expression for the others.
			ty := g.pick("", "string", "any", "list(string)")
			if ty != "" {
				files["main.tf"] += " type = " + ty + "\n"
				if err := d.SetType(ty); err != nil {
					t.Fatal(err)
				}
			}
			files["main.tf"] += "}\n"
			declarations, names = append(declarations, d), append(names, d.Name)
			for _, j := range g.Perm(len(sources))[:g.IntN(4)] {
				source := sources[j]
				value := fmt.Sprintf(`["%s=x"]`, source)
				if ty == "string" && strings.Contains(source, ".") {
					value = fmt.Sprintf(`"%s"`, source)
				}
				if strings.HasSuffix(source, ".json") {
					given[source] = append(given[source], fmt.Sprintf("%q: %s", d.Name, value))
				} else {
					given[source] = append(given[source], d.Name+"="+value)
				}
			}
		}
		files["main.tf"] += outputOf(names)
		s := session(t, program)
		var args []Arg
		var flags []string
		for _, source := range sources {
			switch {
			case source == "env":
				for _, assignment := range given[source] {
					s.Env = append(s.Env, "TF_VAR_"+assignment)
				}
			case strings.HasSuffix(source, ".json"):
				files[source] = "{" + strings.Join(given[source], ",") + "}"
			case strings.Contains(source, "."):
				files[source] = strings.Join(given[source], "\n")
			default:
				for _, assignment := range given[source] {
					args, flags = append(args, Arg{Text: assignment}), append(flags, "-var="+assignment)
				}
			}
			if source == "one.tfvars" || source == "two.json" {
				args, flags = append(args, Arg{File: true, Text: source}), append(flags, "-var-file="+source)
			}
		}
		write(t, s.Dir, files)
		inputs, err := Collect(s.Dir, s.Env, args)
		if err != nil {
			t.Fatal(err)
		}
		theirs := engineValues(t, s, flags...)
		for _, d := range declarations {
			ours, source, err := inputs.Value(d, nil)
			if err != nil || !ours.RawEquals(theirs[d.Name]) {
				t.Errorf("%s from %s: firn %#v (%v), engine %#v", d.Name, source, ours, err, theirs[d.Name])
			}
		}
	})
}
