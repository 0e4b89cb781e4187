package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"firn/internal/check/contract"
	"firn/internal/engine/schema"
	"firn/internal/nix/syntax"
	"firn/internal/run/folder"
	"firn/internal/source/project"
	"firn/internal/testenv"
)

// planted is one change to one file of a project.
type planted struct {
	name, file string
	kind       string
	from, to   int
	text       string
}

// needsMore matches the projects that would reach a server, a host or the Nix store.
var needsMore = regexp.MustCompile(`aws|azurerm|google|postgres|http|ssh|nix\.|derivation|backend`)

// plantableProjects gives the files of each script and example that has an infra.nix and needs only local providers.
func plantableProjects(b *testing.B) map[string]map[string]string {
	projects := map[string]map[string]string{}
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		if strings.HasPrefix(script, "testdata/engine-") || strings.HasPrefix(script, "testdata/policy-") { // some never end, and some are run only by a plan
			continue
		}
		archive, err := txtar.ParseFile(script)
		if err != nil {
			b.Fatal(err)
		}
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		projects[script] = files
	}
	examples, _ := filepath.Glob("../examples/*/infra.nix")
	for _, example := range examples {
		projects[example] = map[string]string{"infra.nix": (&checkout{t: b}).read(example)}
	}
	maps.DeleteFunc(projects, func(_ string, files map[string]string) bool {
		return files["infra.nix"] == "" || slices.ContainsFunc(slices.Collect(maps.Values(files)), needsMore.MatchString)
	})
	return projects
}

// eachExpr visits the syntax trees in v.
func eachExpr(v reflect.Value, visit func(syntax.Expr)) {
	switch v.Kind() {
	case reflect.Interface:
		eachExpr(v.Elem(), visit)
	case reflect.Pointer:
		if !v.IsNil() {
			if expr, ok := v.Interface().(syntax.Expr); ok {
				visit(expr)
			}
			eachExpr(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			eachExpr(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachExpr(v.Field(i), visit)
		}
	}
}

var argumentNames = []string{"input", "triggers_replace", "filename", "content", "length", "keepers", "file_permission", "lifecycle"}

// mistakesIn lists the mistakes that can be planted in a file.
func mistakesIn(source string) (all []planted) {
	file, _ := new(syntax.FileSet).Add("file", source)
	tree, err := syntax.Parse(file)
	if err != nil {
		return nil
	}
	change := func(kind string, at syntax.Span, format string) {
		from, to := file.Offset(at.From), file.Offset(at.To)
		all = append(all, planted{kind: kind, from: from, to: to, text: strings.ReplaceAll(format, "@", source[from:to])})
	}
	misspell := func(name syntax.Name) {
		if name.Dynamic == nil && source[file.Offset(name.From)] != '"' {
			change("misspelt name", name.Span, "@x")
		}
	}
	eachExpr(reflect.ValueOf(tree), func(expr syntax.Expr) {
		switch expr := expr.(type) {
		case *syntax.Select:
			for _, name := range expr.Path {
				misspell(name)
			}
		case *syntax.Attrs:
			for _, binding := range expr.Bindings {
				if n := len(binding.Path); n > 0 && binding.Value != nil && slices.Contains(argumentNames, binding.Path[n-1].Text) {
					misspell(binding.Path[n-1])
					change("wrong type", binding.Value.Extent(), "[ (@) ]")
				}
			}
		case *syntax.Call:
			if name, ok := expr.Func.(*syntax.Var); ok && name.Name == "toString" {
				change("dropped toString", name.Span, "")
			}
			for _, arg := range expr.Args {
				change("wrong type", arg.Extent(), "[ (@) ]")
			}
		case *syntax.Interpolation:
			for _, part := range expr.Parts {
				if _, isText := part.(*syntax.String); !isText {
					change("wrong type", part.Extent(), "builtins.stringLength (@)")
				}
			}
		case *syntax.Binary:
			change("wrong type", expr.Left.Extent(), "[ (@) ]")
			change("wrong type", expr.Right.Extent(), "[ (@) ]")
		case *syntax.If:
			change("wrong type", expr.Cond.Extent(), "toString (@)")
		}
	})
	return all
}

// plantedIn is one folder in which each project is checked in turn, in this process, as the editor does it.
type plantedIn struct {
	*checkout
	inspection *folder.Inspection
}

func newPlantedIn(b *testing.B, engine string) plantedIn {
	c := newCheckout(b, engine, map[string]string{"infra.nix": `{ terraform.required_providers = builtins.mapAttrs (name: _: { source = "hashicorp/${name}"; })
		{ random = 1; local = 1; tls = 1; time = 1; null = 1; external = 1; }; }`})
	c.firn("schema", "random_pet")
	for _, setting := range c.env {
		name, value, _ := strings.Cut(setting, "=")
		b.Setenv(name, value)
	}
	inspection, err := folder.Inspect(b.Context(), project.Options{Dir: c.dir})
	if err != nil {
		b.Fatal(err)
	}
	if schemas := inspection.Schemas(); schemas == nil || !schemas.Has("hashicorp/local") || !schemas.Has(schema.BuiltinSource) {
		b.Fatal("the schemas are not cached")
	}
	return plantedIn{c, inspection}
}

// verdict says what check makes of a project: "early" if it has an error that shows without sketches.
func (in plantedIn) verdict(files map[string]string) string {
	for name, content := range files {
		in.write(name, content)
		defer os.Remove(filepath.Join(in.dir, name))
	}
	e, err := in.inspection.Evaluate(in.t.Context(), nil)
	if err != nil {
		return "early"
	}
	e.Config.SkipLateChecks = true
	switch {
	case slices.Concat(e.Config.Diagnostics, e.Graph.Mistakes(), contract.Check(e.Config)).HasErrors():
		return "early"
	case e.Diagnostics.HasErrors():
		return "error"
	case len(e.Diagnostics) > 0:
		return "warning"
	}
	return "passed"
}

// BenchmarkPlantedMistakes plants one mistake at a time in the scripts and examples, and counts what
// check says of those that lie behind a late value. It takes the projects that apply as they are.
// A change that check passes is a mistake only if the apply then fails.
func BenchmarkPlantedMistakes(b *testing.B) {
	engine, want := testenv.Tool(b, "tofu"), testenv.Count(b, "FIRN_TEST_MISTAKES", 500)
	applies := func(files map[string]string) bool {
		return newCheckout(b, engine, files).try("apply", "-auto-approve").code == 0
	}
	var all []planted
	in, projects := newPlantedIn(b, engine), plantableProjects(b)
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		files := projects[name]
		if in.verdict(files) != "passed" || !applies(files) {
			continue
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			if isRead := file == "infra.nix" || strings.Contains(files["infra.nix"], "./"+file); isRead && filepath.Ext(file) == ".nix" {
				for _, p := range mistakesIn(files[file]) {
					p.name, p.file = name, file
					all = append(all, p)
				}
			}
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

	counts, total := map[string]int{}, 0
	for i := 0; i < len(all) && total < want; i++ {
		p := all[i]
		files := maps.Clone(projects[p.name])
		source := files[p.file]
		files[p.file] = source[:p.from] + p.text + source[p.to:]
		verdict := in.verdict(files)
		if verdict == "passed" {
			if verdict = "harmless"; !applies(files) {
				verdict = "missed"
			}
			// The command also installs the modules, and has the engine validate the *.tf files.
			if verdict == "missed" && newCheckout(b, engine, files).try("check").code != 0 {
				verdict = "early"
			}
		}
		counts[verdict+": "+p.kind]++
		if verdict == "error" || verdict == "warning" || verdict == "missed" {
			total++
		}
		if line := strings.Count(source[:p.from], "\n"); verdict != "early" && verdict != "harmless" {
			fmt.Printf("%s: %s %s:%d: %s ← %s\n", verdict, p.name, p.file, line+1, strings.TrimSpace(strings.Split(files[p.file], "\n")[line]), p.text)
		}
	}
	fmt.Printf("of %d possible changes:\n", len(all))
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%4d %s\n", counts[name], name)
	}
}

// BenchmarkCheckAtScale compares the CPU time of check with that of another firn, which FIRN_TEST_OTHER names.
func BenchmarkCheckAtScale(b *testing.B) {
	const resources, runs = 10_000, 9
	other := os.Getenv("FIRN_TEST_OTHER")
	if other == "" {
		b.Skip("FIRN_TEST_OTHER is not set")
	}
	// This test's own binary is much larger than firn, which would count.
	built := filepath.Join(b.TempDir(), "firn")
	if output, err := exec.Command("go", "build", "-o", built, "../cmd/firn").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for _, scale := range scaleProjects {
		files := map[string]string{"infra.nix": fmt.Sprintf(scaleNix, scale.nix(resources))}
		cpu := map[string]float64{}
		for _, program := range []string{built, other} {
			c := newCheckout(b, testenv.Tool(b, "tofu"), files)
			c.must(program, "check")
			cpu[program] = medianCost(c, runs, program, "check").cpu.Seconds()
		}
		fmt.Printf("%-10s %.2f s, against %.2f s: %.2f times\n", scale.name, cpu[built], cpu[other], cpu[built]/cpu[other])
	}
}
