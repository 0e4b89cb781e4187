package lib_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
	"firn/internal/nix/nixtest"
	"firn/internal/testenv"
)

// nixpkgsLib is the lib folder of a checkout, which is not part of this project.
func nixpkgsLib(t *testing.T) string {
	dir := os.Getenv("FIRN_TEST_NIXPKGS_LIB")
	if dir == "" {
		t.Skip("FIRN_TEST_NIXPKGS_LIB does not name nixpkgs' lib")
	}
	return dir
}

func readFile(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// ownNames lists the paths of all that the built-in lib defines, and apart from them those that
// are one of Nix's builtins under its own name.
func ownNames(t *testing.T) (own, borrowed []string) {
	ev := builtins.NewEvaluator(builtins.Options{})
	var walk func(prefix string, set eval.Value, err error)
	walk = func(prefix string, set eval.Value, err error) {
		if err != nil {
			t.Fatal(err)
		}
		for _, attr := range set.(*eval.Attrs).Sorted() {
			name := attr.Name.String()
			v, err := ev.Force(attr.Value)
			_, isSet := v.(*eval.Attrs)
			switch builtin, isBuiltin := v.(*eval.Builtin); {
			case err != nil || isSet && prefix == "":
				walk(name+".", v, err)
			case isBuiltin && builtin.Name() == name || name == "storeDir":
				borrowed = append(borrowed, prefix+name)
			default:
				own = append(own, prefix+name)
			}
		}
	}
	library, err := lib.Builtin(ev)
	walk("", library, err)
	return own, borrowed
}

// templates finds the ways to call a name: those for its whole path, or else for its last part.
func templates(calls, path string) (found []string) {
	for _, key := range []string{path, path[strings.IndexByte(path, '.')+1:]} {
		for line := range strings.Lines(calls) {
			names, template, _ := strings.Cut(strings.TrimSpace(line), ": ")
			if !strings.HasPrefix(names, "#") && slices.Contains(strings.Fields(names), key) {
				found = append(found, strings.NewReplacer("}@", "}@", "@", "lib."+path).Replace(template))
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func TestEveryNameHasATemplate(t *testing.T) {
	own, _ := ownNames(t)
	calls := readFile(t, "testdata/calls.txt")
	for _, path := range own {
		if templates(calls, path) == nil {
			t.Errorf("testdata/calls.txt does not call lib.%s", path)
		}
	}
}

// The built-in lib runs on firn, and nixpkgs' on the real Nix.
func TestBuiltinAgreesWithNixpkgs(t *testing.T) {
	comparison := nixtest.Comparison{
		OurLib:   func(ev *eval.Evaluator) (eval.Value, error) { return lib.Builtin(ev) },
		TheirLib: fmt.Sprintf("import (/. + %q)", nixpkgsLib(t)),
	}
	g := nixtest.NewGenerator(testenv.Count(t, "FIRN_TEST_SEED", 1), 0)
	calls, prelude := readFile(t, "testdata/calls.txt"), readFile(t, "testdata/prelude.txt")
	own, borrowed := ownNames(t)
	var programs, paths []string
	for _, path := range own {
		for _, template := range templates(calls, path) {
			if strings.Contains(template, "option ") || strings.Contains(template, "wrap ") || strings.Contains(template, "record") {
				template = prelude + "let option = optionWith %small; in " + template
			}
			for range testenv.Count(t, "FIRN_TEST_CALLS", 20) {
				programs, paths = append(programs, g.Program(template, g.Random.IntN(3))), append(paths, path)
			}
		}
	}
	for _, path := range borrowed {
		name := path[strings.IndexByte(path, '.')+1:]
		programs, paths = append(programs, fmt.Sprintf("builtins.typeOf lib.%s == builtins.typeOf builtins.%s", path, name)), append(paths, path)
	}
	gaveValue := map[string]bool{}
	for i, succeeded := range comparison.Run(t, programs) {
		gaveValue[paths[i]] = gaveValue[paths[i]] || succeeded
	}
	for path, ok := range gaveValue {
		if !ok {
			t.Errorf("every call of lib.%s failed, so no value was compared", path)
		}
	}
	t.Logf("%d calls of %d paths", len(programs), len(gaveValue))
}

func TestNixpkgsOwnTests(t *testing.T) {
	dir := nixpkgsLib(t)
	for _, name := range []string{"misc.nix", "systems.nix"} {
		t.Run(name, func(t *testing.T) {
			ev := builtins.NewEvaluator(builtins.Options{HashPrivateFiles: true})
			failures, err := ev.Import(filepath.Join(dir, "tests", name))
			text := ""
			if err == nil {
				text, err = ev.Print(failures)
			}
			if text != "[ ]" {
				t.Errorf("got %s, %v", text, err)
			}
		})
	}
}
