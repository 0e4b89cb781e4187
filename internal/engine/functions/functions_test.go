package functions_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/engine"
	"firn/internal/engine/functions"
	"firn/internal/graph"
	"firn/internal/source/bridge"
	"firn/internal/testenv"

	"github.com/zclconf/go-cty/cty"
)

// randomCalls gives the same argument lists for a function in every run.
func randomCalls(t *testing.T, name string) (calls [][]cty.Value) {
	t.Helper()
	for names, signature := range signatures {
		if slices.Contains(strings.Fields(names), name) {
			seed := fnv.New64()
			seed.Write([]byte(name))
			g := generator{rand.New(rand.NewPCG(seed.Sum64(), 0))}
			for range testenv.Count(t, "FIRN_TEST_CALLS", 60) {
				calls = append(calls, g.arguments(signature))
			}
			return calls
		}
	}
	t.Fatalf("%s has no signature to try it with", name)
	return nil
}

func code(name string, args []cty.Value) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = graph.Native(graph.Typed(arg))
	}
	if name == "templatestring" && len(args) > 1 { // Terraform takes only a reference as the template
		return "[for t in [{ text = " + texts[0] + " }] : templatestring(t.text, " + strings.Join(texts[1:], ", ") + ")][0]"
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

func run(t *testing.T, dir, input, program string, args ...string) []byte {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = dir, strings.NewReader(input), &complaints, append(os.Environ(), "CHECKPOINT_DISABLE=1")
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %.3000s", err, complaints.String())
	}
	return output
}

// TestAgainstTheEngines has each engine compare its own result with ours, type included, in one run.
func TestAgainstTheEngines(t *testing.T) {
	testenv.EachEngine(t, func(t *testing.T, program string) {
		t.Parallel()
		catalog := functions.NewCatalog((&engine.Engine{Path: program}).FunctionLister(t.Context()))
		var calls, wants, checks []string
		for _, name := range functions.Pure() {
			if catalog.Lacks(name) {
				continue
			}
			succeeded := false
			for _, args := range randomCalls(t, name) {
				result, err := functions.Call(name, args)
				if !functions.Computes(name, args) || err == nil && !bridge.FitsNix(result) {
					continue // firn leaves it to the engine
				}
				want, same := "fails", "false"
				if err == nil {
					want, succeeded = graph.Native(graph.Typed(result)), true
					same = "[r] == [" + want + "]"
				}
				calls, wants = append(calls, code(name, args)), append(wants, want)
				checks = append(checks, fmt.Sprintf(`try([for r in [%s] : %s ? "same" : try(jsonencode(r), "no JSON")][0], "fails")`, code(name, args), same))
			}
			if !succeeded {
				t.Errorf("every call of %s failed, so nothing was compared", name)
			}
		}
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte("locals {\n  all = [\n"+strings.Join(checks, ",\n")+"\n]\n}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		document, err := base64.StdEncoding.DecodeString(strings.Trim(string(run(t, dir, "base64encode(jsonencode(local.all))\n", program, "console")), "\"\n"))
		var got []string
		if err := errors.Join(err, json.Unmarshal(document, &got)); err != nil || len(got) != len(calls) {
			t.Fatalf("%d results for %d calls: %v", len(got), len(calls), err)
		}
		for i, outcome := range got {
			if outcome != "same" && (outcome != "fails" || wants[i] != "fails") {
				t.Errorf("%s\n    engine %s\n    firn   %s", calls[i], outcome, wants[i])
			}
		}
		t.Logf("compared %d calls", len(calls))
	})
}

// TestUnknownArguments checks that a call with an unknown argument says nothing false of the real call.
func TestUnknownArguments(t *testing.T) {
	for _, name := range functions.Pure() {
		for i, args := range randomCalls(t, name) {
			want, err := functions.Call(name, args)
			if err != nil || len(args) == 0 || !want.IsWhollyKnown() {
				continue
			}
			blurred := slices.Clone(args)
			blurred[i%len(args)] = cty.DynamicVal
			got, err := functions.Call(name, blurred)
			if err != nil || got.Type().IsPrimitiveType() && !want.IsNull() && got.Type() != want.Type() {
				t.Errorf("%s is %#v, but with argument %d unknown it is %#v, %v", code(name, args), want, i%len(args), got, err)
			}
		}
	}
}

func TestCatalog(t *testing.T) {
	asked := 0
	catalog := functions.NewCatalog(func() ([]string, error) { asked++; return []string{"novel"}, nil })
	for _, name := range []string{"upper", "core::file", "provider::aws::arn_parse"} {
		if catalog.Lacks(name) || asked > 0 {
			t.Errorf("%s was refused, or the engine was asked for it", name)
		}
	}
	if catalog.Lacks("novel") || !catalog.Lacks("uper") || !catalog.Lacks("urldecode") || asked != 1 {
		t.Errorf("the engine's own list was not followed; it was asked %d times", asked)
	}
}
