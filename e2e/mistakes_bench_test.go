package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"firn/internal/nix/syntax"
	"firn/internal/testenv"
)

// planted is one change to one file of a project.
type planted struct {
	project    *checkout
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
		if strings.HasPrefix(script, "testdata/engine-") { // these are about set-ups, and some never end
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
		case *syntax.If:
			change("wrong type", expr.Cond.Extent(), "toString (@)")
		}
	})
	return all
}

// BenchmarkPlantedMistakes plants one mistake at a time in the scripts and examples, and counts how
// many check finds. FIRN_TEST_BLIND is a firn that does not look past late values, such as the first
// release. A mistake lies behind a late value if that one's check passes it.
func BenchmarkPlantedMistakes(b *testing.B) {
	blind, want := os.Getenv("FIRN_TEST_BLIND"), testenv.Count(b, "FIRN_TEST_MISTAKES", 500)
	if blind == "" {
		b.Skip("FIRN_TEST_BLIND is not set")
	}
	engine := testenv.Tool(b, "tofu")
	run := func(c *checkout, program string, args ...string) outcome { return c.start(program, args...).wait() }
	applies := func(files map[string]string) bool {
		return run(newCheckout(b, engine, files), blind, "apply", "-auto-approve").code == 0
	}
	var all []planted
	projects, blindOf := plantableProjects(b), map[string]*checkout{}
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		files := projects[name]
		c := newCheckout(b, engine, files)
		blindOf[name] = newCheckout(b, engine, files)
		if run(blindOf[name], blind, "check").code != 0 || c.try("check").stderr != "" {
			continue
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			if isRead := file == "infra.nix" || strings.Contains(files["infra.nix"], "./"+file); !isRead || filepath.Ext(file) != ".nix" {
				continue
			}
			for _, p := range mistakesIn(files[file]) {
				p.project, p.name, p.file = c, name, file
				all = append(all, p)
			}
		}
	}
	fmt.Printf("%d changes can be made\n", len(all))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

	counts, total, converges := map[string]int{}, 0, map[string]bool{}
	for i, p := range all {
		files := maps.Clone(projects[p.name])
		source := files[p.file]
		files[p.file] = source[:p.from] + p.text + source[p.to:]
		check := func(c *checkout, program string) outcome {
			c.write(p.file, files[p.file])
			defer c.write(p.file, source)
			return run(c, program, "check")
		}
		if total == want {
			break
		}
		o, verdict := check(p.project, "firn"), "error"
		if o.code != 0 && check(blindOf[p.name], blind).code != 0 {
			continue // it lies behind no late value
		}
		if o.code == 0 {
			if _, tried := converges[p.name]; !tried {
				converges[p.name] = applies(projects[p.name])
			}
			if !converges[p.name] || applies(files) {
				continue // the change is harmless, or cannot be shown to do harm
			}
			if verdict = "missed"; strings.Contains(o.stderr, "Warning") {
				verdict = "warning"
			}
		}
		total++
		counts[p.kind+": "+verdict]++
		line := strings.Count(source[:p.from], "\n")
		fmt.Printf("%d. %s: %s %s:%d: %s ← %s\n", i, verdict, p.name, p.file, line+1, strings.TrimSpace(strings.Split(files[p.file], "\n")[line]), p.text)
	}
	fmt.Printf("%d of them are mistakes behind a late value\n", total)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%4d %s\n", counts[name], name)
	}
}

// BenchmarkCheckAtScale compares the CPU time of check with that of FIRN_TEST_BLIND.
func BenchmarkCheckAtScale(b *testing.B) {
	const resources, runs = 10_000, 3
	blind := os.Getenv("FIRN_TEST_BLIND")
	if blind == "" {
		b.Skip("FIRN_TEST_BLIND is not set")
	}
	for _, project := range scaleProjects {
		files := map[string]string{"infra.nix": fmt.Sprintf(scaleNix, project.nix(resources))}
		cpu := map[string]float64{}
		for _, program := range []string{"firn", blind} {
			c := newCheckout(b, testenv.Tool(b, "tofu"), files)
			c.must(program, "check")
			cpu[program] = medianCost(c, runs, program, "check").cpu.Seconds()
		}
		fmt.Printf("%-10s %.2f s, against %.2f s: %.2f times\n", project.name, cpu["firn"], cpu[blind], cpu["firn"]/cpu[blind])
	}
}
