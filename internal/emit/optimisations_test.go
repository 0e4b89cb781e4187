package emit_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"firn/internal/emit"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/run/folder"
	"firn/internal/source/project"
	"firn/internal/source/vars"
	"firn/internal/testenv"
)

// randomProject has blocks of all the sizes that a pass tells apart. Each reads blocks before it.
func randomProject(random *rand.Rand, large bool) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	inputs := []string{"d.seed.output", "d.seed.id", "d.hush.input"}
	text := `seed = { input = var.seed; triggers_replace = var.seed; }; hush.input = tf.sensitive var.seed;`
	if large {
		text, inputs = text+"\nlarge = tf.count 100 (_: { });", append(inputs, "(lib.elemAt d.large n).id", "(lib.elemAt d.large 7).id")
	}
	var value func(depth int) string
	value = func(depth int) string {
		late := pick(inputs...)
		if call := `(lib.toUpper "${` + late + `}-${toString n}")`; depth == 0 || random.IntN(3) == 0 {
			return pick(call, call, call, late, "n", `(if lib.hasPrefix "o" `+late+` then `+pick(inputs...)+` else null)`)
		}
		a, b := value(depth-1), value(depth-1)
		return pick("[ "+a+" "+b+" ]", `{ a = `+a+`; "b c" = `+b+`; }`, "(if n == 1 then "+a+" else "+b+")", "(lib.genList (_: "+a+") (n / 4 + 1))")
	}
	for i := range 6 {
		name, body := fmt.Sprint("b", i), "{ input = "+value(2)+"; triggers_replace = "+value(1)+"; }"
		size, first := pick("2", "10"), "d."+name
		switch i % 3 {
		case 0:
			body = "let n = 0; in " + body
		case 1:
			body, first = "tf.count "+size+" (n: "+body+")", "(lib.head "+first+")"
		case 2:
			body, first = `tf.forEach (lib.genList (n: "`+pick("k", `k \"`)+`${toString n}") `+size+`) (key: _: let n = lib.toInt (lib.last (lib.stringToCharacters key)); in `+body+")", "(lib.head (lib.attrValues "+first+"))"
		}
		text, inputs = text+"\n"+name+" = "+body+";", append(inputs, first+".id")
	}
	return `{ resource, var, lib, tf, ... }: let d = resource.terraform_data; in {
variable.seed = { };
output.all = { sensitive = true; value = let n = 0; in ` + value(2) + `; };
resource.terraform_data = { ` + text + ` }; }`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// planWith has the engine plan a folder after the given passes, and gives all that the plan changes.
func planWith(t *testing.T, f *folder.Folder, passes ...emit.Pass) (file string, changes []byte, isEmpty bool) {
	t.Helper()
	goal := *folder.ToApply
	goal.Passes = func(g *graph.Graph, _ folder.Known) *graph.Graph { return emit.Prepare(g, passes...) }
	e, err := f.Evaluate(t.Context(), folder.Request{Goal: &goal})
	must(t, err)
	_, err = f.Write(e, whole(e.Graph))
	must(t, err)
	file = filepath.Join(t.TempDir(), "plan")
	result, err := f.Session().Plan(t.Context(), engine.PlanOptions{Out: file}, nil)
	if must(t, err); result.Failed {
		t.Fatalf("the plan failed: %+v", result.Diagnostics)
	}
	plan, err := f.Session().ReadPlan(t.Context(), file)
	must(t, err)
	changes, err = json.MarshalIndent([]any{plan.ResourceChanges, plan.OutputChanges}, "", " ")
	must(t, err)
	return file, changes, !result.HasChanges
}

// FIRN_TEST_PROJECTS says how many projects to try.
func TestOptimisationsChangeNoPlan(t *testing.T) {
	t.Setenv("FIRN_ENGINE", testenv.Tool(t, "tofu"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("CHECKPOINT_DISABLE", "1")
	projects, err := strconv.Atoi(cmp.Or(os.Getenv("FIRN_TEST_PROJECTS"), "3"))
	must(t, err)
	for seed := range projects {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir, nix := t.TempDir(), randomProject(rand.New(rand.NewPCG(uint64(seed), 0)), seed%3 == 2)
			must(t, os.WriteFile(filepath.Join(dir, project.MainFile), []byte(nix), 0o644))
			for _, value := range strings.Fields("old new") {
				f, err := folder.Open(t.Context(), folder.Options{Options: project.Options{Dir: dir, Vars: []vars.Arg{{Text: "seed=" + value}}}})
				must(t, err)
				_, plain, _ := planWith(t, f)
				file, optimised, _ := planWith(t, f, emit.Optimisations...)
				if changes := diff.Diff("plain", plain, "optimised", optimised); changes != nil {
					t.Fatalf("the plans for %q differ:\n%s\n%s", value, changes, nix)
				}
				if value == "old" {
					result, err := f.Session().Apply(t.Context(), file, engine.Common{}, nil)
					if must(t, err); result.Failed {
						t.Fatalf("the apply failed: %+v\n%s", result.Diagnostics, nix)
					} else if _, _, isEmpty := planWith(t, f); !isEmpty {
						t.Fatalf("the optimised plan applied other values:\n%s", nix)
					}
				}
				must(t, f.Close())
			}
		})
	}
}
