package policy_test

import (
	"errors"
	"strings"
	"testing"

	"firn/internal/check/policy"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/lower/lowertest"
	"firn/internal/source/bridge"

	"github.com/zclconf/go-cty/cty"
)

func judged(t *testing.T, nix string) (*lower.Result, *policy.Judge) {
	t.Helper()
	judge := policy.NewJudge()
	lowered := lower.Lower(lowertest.Project{Nix: nix}.Input(t), lower.Options{Terms: bridge.Term, Judge: judge.Block})
	if err := append(lowered.Graph.Mistakes(), lowered.Diagnostics...).Err(); err != nil {
		t.Fatal(err)
	}
	return lowered, judge
}

func summaries(found diag.List) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, d.Summary)
	}
	return strings.Join(lines, "\n")
}

func TestAnswersWhileEvaluating(t *testing.T) {
	const refusal = "the policy p refuses terraform_data.b"
	for name, test := range map[string]struct {
		body, answer, want string
		guarded            bool
	}{
		"known":                       {body: `{ input = 1; }`, answer: `lib.optional (values.input == 1) "no"`, want: refusal + ": no"},
		"a late value that is unread": {body: `{ input = { a = 1; b = d.a.id; }; }`, answer: `lib.optional (values.input.a == 2) "no"`},
		"late":                        {body: `{ input = d.a.id; }`, answer: `lib.optional (values.input == "x") "no"`, guarded: true},
		"late, but certain":           {body: `{ input = d.a.id; }`, answer: `[ "no" ] ++ lib.optional (values.input == "x") "also"`, want: refusal + ": no", guarded: true},
		"a late condition":            {body: `{ input = lib.mkIf (d.a.id == "") 1; }`, answer: `lib.optional (values.input == null) "no"`, guarded: true},
		"a template":                  {body: `tf.forEach d.a.output (_: _: { input = 1; })`, answer: `lib.optional (values.input == 1) "no"`, want: refusal + "[*]: no"},
		"a template in doubt":         {body: `tf.forEach d.a.output (key: _: { input = key; })`, answer: `lib.optional (values.input == "x") "no"`},
		"a template's late key":       {body: `tf.forEach d.a.output (_: _: { })`, answer: `lib.optional (address != "terraform_data.b[\"x\"]") "no"`},
	} {
		t.Run(name, func(t *testing.T) {
			lowered, judge := judged(t, `{ resource.terraform_data = { a = { }; b = `+test.body+`; };
				policy.p.object = { name, address, values, ... }: if name == "a" then [ ] else `+test.answer+`; }`)
			if got := summaries(judge.Findings(lowered.Config)); got != test.want {
				t.Errorf("the findings are %q, want %q", got, test.want)
			}
			if guarded := lowered.Computations[lower.PolicyKey("terraform_data.b")] != nil; guarded != test.guarded {
				t.Errorf("guarded is %v", guarded)
			}
		})
	}
}

func TestChanges(t *testing.T) {
	object := func(input cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"input": input}) }
	deleted := func(input string) engine.Detail {
		return engine.Detail{Address: "terraform_data.a", Action: "delete", Before: object(cty.StringVal(input)), After: cty.NullVal(cty.DynamicPseudoType)}
	}
	deletion := engine.Change{Address: "terraform_data.a", Action: "delete"}
	review := func(answer string, details ...engine.Detail) *policy.Review {
		lowered, judge := judged(t, `{ policy.p.change = { action, before, after, ... }: `+answer+`; }`)
		return policy.NewReview(lowered.Config, lowered.Graph, judge, func() (*engine.Contents, error) {
			if details == nil {
				return nil, errors.New("unreadable")
			}
			return &engine.Contents{Details: details}, nil
		})
	}
	for name, test := range map[string]struct {
		got  error
		want string
	}{
		"a rule that needs no value has no plan read": {review(`lib.optional (action == "create") "no"`).Changes([]engine.Change{deletion}), ""},
		"a plan that cannot be read is no pass":       {review(`builtins.seq (builtins.tryEval before) [ ]`).Changes([]engine.Change{deletion}), "unreadable"},
		"a deposed object has its own values": {
			review(`lib.optional (before.input == "old") "no"`, deleted("new"), deleted("old")).Changes([]engine.Change{deletion, deletion}),
			"the policy p refuses terraform_data.a: no",
		},
		"a replacement in two rounds needs its new values": {
			review(`lib.optional (action == "replace" && after.input != before.input) "no"`, deleted("x")).Replacements([]string{deletion.Address}),
			"the policy p cannot tell whether to allow terraform_data.a",
		},
		"unless its creation is asked the same": {review(`lib.optional (after.input == "") "no"`, deleted("x")).Replacements([]string{deletion.Address}), ""},
	} {
		if got := summaries(diag.From(test.got)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
