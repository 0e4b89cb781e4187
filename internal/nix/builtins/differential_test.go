package builtins_test

import (
	"slices"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/nixtest"
	"firn/internal/testenv"
)

func compareGenerated(t *testing.T, n, depth int, mistakes float64, templates ...string) {
	g := nixtest.NewGenerator(testenv.Count(t, "FIRN_TEST_SEED", 1), mistakes)
	programs := make([]string, n)
	for i := range programs {
		programs[i] = g.Program(templates[i%len(templates)], 1+g.Random.IntN(depth))
	}
	values := len(slices.DeleteFunc(nixtest.Comparison{}.Run(t, programs), func(succeeded bool) bool { return !succeeded }))
	t.Logf("%d programs: %d values, %d errors", n, values, n-values)
	if values < n/2 {
		t.Errorf("only %d of %d programs give a value, so little is compared", values, n)
	}
}

func TestRandomProgramsAgreeWithNix(t *testing.T) {
	compareGenerated(t, testenv.Count(t, "FIRN_TEST_PROGRAMS", 3000), 5, 0.03, "%int", "%str", "%str", "%bool", "%list", "%set", "%any")
}

func TestRegularExpressionsAgreeWithNix(t *testing.T) {
	compareGenerated(t, testenv.Count(t, "FIRN_TEST_PROGRAMS", 3000)/3, 1, 0,
		`map (s: [ (match "%re" s) ]) [ %subject %subject %subject "" "a" "ab" ]`,
		`map (split "%re") [ %subject %subject %subject "" ]`)
}

func TestFloatsPrintAsInNix(t *testing.T) {
	compareGenerated(t, testenv.Count(t, "FIRN_TEST_PROGRAMS", 3000)/30, 1, 0,
		`let r = %randomFloat; in genList (n: let f = r / 97 * (n + 1); in [ f (toXML f) ]) 50`)
}

func TestTheEndOfAHashIsAsLaxAsInNix(t *testing.T) {
	var programs []string
	for _, end := range []string{"U=", "U", "U==", "U=A", "U=!", "V=", "=", "UA", "U!"} {
		programs = append(programs, `builtins.convertHash { toHashFormat = "base16"; hash = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuF`+end+`"; }`)
	}
	nixtest.Comparison{}.Run(t, programs)
}

// A comparison such as <= is no strict order, and the result then shows the algorithm.
func TestSortAgreesWithNixOnLaxComparisons(t *testing.T) {
	compareGenerated(t, 60, 1, 0, `sort (a: b: a.key <= b.key) (genList (n: { inherit n; key = bitAnd (n * n / 3) 3; }) (bitAnd 127 (%int * 13 + %int)))`)
}

// Those that need files or a store of their own are compared in other tests.
func TestEveryBuiltinIsGenerated(t *testing.T) {
	elsewhere := []string{
		"break", "builtins", "currentTime", "fetchGit", "fetchMercurial", "fetchTarball", "fetchTree", "getFlake",
		"nixPath", "nixVersion", "readDir", "scopedImport", "storePath",
	}
	ev := builtins.NewEvaluator(builtins.Options{})
	all, err := ev.EvalString("builtins", "test", "/", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range all.(*eval.Attrs).Names() {
		if !nixtest.Mentions(name) && !slices.Contains(elsewhere, name) {
			t.Errorf("no template uses builtins.%s", name)
		}
	}
	nixtest.Comparison{}.Run(t, []string{"builtins.attrNames builtins"})
}
