package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// storedOutput is an output with its type.
type storedOutput struct{ Type, Value json.RawMessage }

func (o storedOutput) String() string {
	return strings.Join(strings.Fields(string(o.Value)+" of type "+string(o.Type)), " ")
}

func outputsOf(t *testing.T, text string) (outputs map[string]storedOutput) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &outputs); err != nil {
		t.Fatal(err)
	}
	return outputs
}

// Random expressions are converted once, and then given random inputs. Each must have the value and the type
// that the engine gives the original. Inside try it must also fail where the original does.
func TestConvertKeepsEveryValue(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random")
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		seed := testenv.Count(t, "FIRN_TEST_SEED", 1)
		r := &randomCode{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(len(filepath.Base(engine)))))}
		expressions := make([]string, testenv.Count(t, "FIRN_TEST_EXPRESSIONS", 200))
		var caught, bare strings.Builder
		for i := range expressions {
			expressions[i] = r.expression("any", 2+i%3, nil)
			fmt.Fprintf(&caught, "output \"caught%d\" {\n  value = try([%s], \"failed\")\n}\n", i, expressions[i])
			fmt.Fprintf(&bare, "output \"bare%d\" {\n  value = [for _ in var.run[%d] : %s]\n}\n", i, i, expressions[i])
		}
		inputs := randomObjects + "locals {\n" + strings.Join(r.locals, "") + "}\n"
		for _, v := range randomVariables {
			inputs += fmt.Sprintf("variable %q {\n  type = %s\n}\n", v.name, v.ty)
		}
		original := newCheckout(t, engine, map[string]string{"main.tf": inputs, "caught.tf": caught.String()})
		original.must(engine, "init")
		converted := newCheckout(t, engine, map[string]string{"main.tf": inputs, "caught.tf": caught.String(), "bare.tf": "variable \"run\" { type = list(list(number)) }\n" + bare.String()})
		t.Cleanup(func() { // for go test -artifacts
			if t.Failed() {
				if err := os.CopyFS(filepath.Join(t.ArtifactDir(), "converted"), os.DirFS(converted.dir)); err != nil {
					t.Log(err)
				}
			}
		})
		converted.firn("convert")

		inNix := func(name string) string {
			file := converted.read(strings.TrimRight(name, "0123456789") + ".nix")
			_, rest, _ := strings.Cut(file, "output."+name+".value =")
			code, _, _ := strings.Cut(rest, "\n  output.")
			return strings.Join(strings.Fields(code), " ")
		}
		compared, withoutExpr := 0, map[string]bool{}
		for range testenv.Count(t, "FIRN_TEST_INPUTS", 2) {
			values := fmt.Sprintf("sure = %v\n", r.IntN(2) == 0)
			for _, v := range randomVariables {
				values += v.name + " = " + r.pick([]string{r.pick(v.values), r.pick(v.values), r.pick(v.values), r.pick(v.values), r.pick(v.values), "null"}) + "\n"
			}
			original.write("terraform.tfvars", values)
			original.write("terraform.tfstate", "") // so that the objects' values are late again
			converted.write("terraform.tfstate", "")
			// While one argument of coalesce or one branch is unknown, the engine may settle on another without
			// converting it, and corrects that only in the next apply. So a difference counts if it lasts.
			var differences []string
			for range 2 {
				original.must(engine, "apply", "-auto-approve", "-no-color")
				want := outputsOf(t, original.must(engine, "output", "-json"))
				run := slices.Repeat([]string{"[]"}, len(expressions))
				for i := range expressions {
					if result := want[fmt.Sprint("caught", i)]; strings.HasPrefix(string(result.Value), "[") {
						run[i], want[fmt.Sprint("bare", i)] = "[0]", result
					}
				}
				converted.write("terraform.tfvars", values+"run = ["+strings.Join(run, ", ")+"]\n")
				if o := converted.try("apply", "-auto-approve"); o.code != 0 {
					t.Fatalf("%s\nwith these values:\n%s", o.stderr, values)
				}
				got := outputsOf(t, converted.firn("output", "-json"))
				differences = nil
				for name := range want {
					if withoutExpr[name] = !strings.Contains(inNix(name), "tf.expr"); got[name].String() != want[name].String() {
						i, _ := strconv.Atoi(strings.TrimLeft(name, "abceghrtu"))
						differences = append(differences, fmt.Sprintf("%s\nis %s\nbut %s\nis %s", expressions[i], want[name], inNix(name), got[name]))
					}
				}
				if differences == nil {
					compared += len(want)
					break
				}
			}
			if differences != nil {
				t.Fatalf("%s\nwith these values:\n%s", strings.Join(differences, "\n\n"), values)
			}
		}
		left := len(slices.DeleteFunc(slices.Collect(maps.Values(withoutExpr)), func(without bool) bool { return without }))
		t.Logf("%d values were compared, of %d outputs, of which %d have a tf.expr", compared, len(withoutExpr), left)
		if left > len(withoutExpr)/10 {
			t.Errorf("too many are left to the engine for this test to say much")
		}
	})
}
