package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"firn/internal/engine/schema"
	"firn/internal/engine/schema/schematest"
	"firn/internal/testenv"
)

// validation is the output of `validate -json`, the engine's or firn's.
type validation struct {
	Diagnostics []struct {
		Severity, Summary, Detail string
		Range                     struct{ Start struct{ Line int } }
	}
}

func errorsByLine(t *testing.T, o outcome) map[int][]string {
	t.Helper()
	var v validation
	if err := json.Unmarshal([]byte(o.stdout), &v); err != nil {
		t.Fatalf("%v\n%s", err, o)
	}
	found := map[int][]string{}
	for _, d := range v.Diagnostics {
		if d.Severity == "error" {
			found[d.Range.Start.Line] = append(found[d.Range.Start.Line], d.Summary+": "+d.Detail)
		}
	}
	return found
}

// schemaRule matches the engine's errors for the rules that a schema states. Its other errors
// come from the providers' own code, such as the form of an ARN.
var schemaRule = regexp.MustCompile(`^(Extraneous JSON object property|Incorrect attribute value type|Incorrect JSON value type|` +
	`(Insufficient|Too many) \w+ blocks|(Duplicate|Missing) \w+ block|Value for unconfigurable attribute|` +
	`Invalid Configuration for Read-Only Attribute|Missing Configuration for Required Attribute|` +
	`Missing required argument: The argument "[\w.]+" is required)`)

// TestCheckAgreesWithValidate writes the same bodies, one on a line, for firn and for the engine.
func TestCheckAgreesWithValidate(t *testing.T) {
	providers := schematest.Providers()
	dir, set := schematest.Real(t, providers...)
	random := rand.New(rand.NewPCG(uint64(testenv.Count(t, "FIRN_TEST_SEED", 1)), 0))
	type sample struct {
		source, name string
		kind         schema.Kind
	}
	var types []sample
	perProvider := max(testenv.Count(t, "FIRN_TEST_TYPES", 60)/len(providers), 1)
	for _, source := range providers {
		var own []sample
		for _, kind := range schema.Kinds {
			for _, name := range set.Names(source, kind) {
				own = append(own, sample{source, name, kind})
			}
		}
		random.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
		types = append(types, own[:min(perProvider, len(own))]...)
	}

	lines, twistOf := []twin{{"{ var, ... }: {", "["}}, map[int]string{}
	for _, s := range types {
		block, err := set.Type(s.source, s.kind, s.name)
		if err != nil {
			t.Fatal(err)
		}
		for _, twist := range twists {
			for range 20 {
				maker := &bodyMaker{Rand: random, twist: twist}
				if body := maker.body(block, 0); maker.twisted || twist == "none" {
					lines = append(lines, twin{
						fmt.Sprintf("%s.%s.n%d = %s;", s.kind, s.name, len(lines), body.nix),
						fmt.Sprintf(`{"%s": {"%s": {"n%d": %s}}},`, s.kind, s.name, len(lines), body.json),
					})
					twistOf[len(lines)] = twist
					break
				}
			}
		}
	}
	var nix, engineJSON, variables strings.Builder
	for _, line := range lines {
		nix.WriteString(line.nix + "\n")
		engineJSON.WriteString(line.json + "\n")
	}
	for i, ty := range lateTypes {
		fmt.Fprintf(&variables, "variable \"late%d\" { type = %s }\n", i, ty)
	}
	tofu := testenv.Tool(t, "tofu")
	theirs := &checkout{t: t, dir: dir, env: environment(tofu)}
	theirs.write("main.tf.json", engineJSON.String()+"{}]")
	theirs.write("variables.tf", variables.String())
	ours := newCheckout(t, tofu, map[string]string{"infra.nix": nix.String() + "}", "variables.tf": variables.String()})
	validated := errorsByLine(t, theirs.start(tofu, "validate", "-json").wait())
	checked := errorsByLine(t, ours.try("check", "-json"))

	if len(validated[0])+len(checked[0]) > 0 {
		t.Errorf("errors without a line:\nthe engine: %q\nfirn: %q", validated[0], checked[0])
	}
	made, refused, hidden := map[string]int{}, map[string]int{}, 0
	for line := 2; line <= len(lines); line++ {
		breaksRule := false
		for _, message := range validated[line] {
			breaksRule = breaksRule || schemaRule.MatchString(message)
		}
		if made[twistOf[line]]++; breaksRule {
			refused[twistOf[line]]++
		}
		report := fmt.Sprintf("%s: %s\nthe engine: %q\nfirn: %q", twistOf[line], lines[line-1].nix, validated[line], checked[line])
		switch {
		case breaksRule == (checked[line] != nil):
		case !breaksRule && validated[line] != nil && twistOf[line] == "read-only":
			// The provider's complaint about the value came first, and hid the broken rule.
			hidden++
		default:
			t.Error(report)
		}
	}
	t.Logf("%d types, %d bodies; refused by both, but by the engine for a provider's own reason: %d", len(types), len(lines)-1, hidden)
	for _, twist := range twists {
		t.Logf("%-18s %4d bodies, %4d break a rule", twist, made[twist], refused[twist])
	}
	if refused["unknown name"] == 0 || refused["missing argument"] == 0 || refused["other type"] == 0 || refused["none"] == made["none"] {
		t.Error("the sample lacks right or wrong bodies")
	}
}
