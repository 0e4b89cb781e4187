package vars

import (
	"strings"
	"testing"

	"firn/internal/diag"
	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

func TestMistakesNameTheirSourceAndHideSecrets(t *testing.T) {
	const secret = "hunter2"
	for _, c := range []struct {
		name, file string
		environ    []string
		args       []Arg
		want       string
	}{
		{name: "missing", want: "TF_VAR_v"},
		{name: "flag", args: []Arg{{Text: `v={ hunter2 = "x" }`}}, want: "-var=v=..."},
		{name: "flag without a name", args: []Arg{{Text: secret}}, want: "NAME=VALUE"},
		{name: "environment", environ: []string{"TF_VAR_v=" + secret}, want: "environment variable TF_VAR_v"},
		{name: "file", file: "\nv = \"hunter2\"", want: "terraform.tfvars:2:5"},
		{name: "reference", file: "v = hunter2.id", want: ".tflocals"},
		{name: "syntax", file: "v = \"hunter2", want: "terraform.tfvars:1:"},
		{name: "block", file: "variable \"v\" { default = \"hunter2\" }", want: "cannot hold a variable block"},
		{name: "null", file: "v = null", want: "may not be null"},
		{name: "absent file", args: []Arg{{File: true, Text: "nope.tfvars"}}, want: "nope.tfvars does not exist"},
		{name: "UTF-16 that the engine reads too", file: "\xff\xfev\x00=\x001\x00", want: "UTF-16"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, map[string]string{"terraform.tfvars": c.file})
			inputs, err := Collect(dir, c.environ, c.args)
			if err == nil {
				_, _, err = inputs.Value(&Declaration{Name: "v", HasType: true, Type: cty.Map(cty.Number), Sensitive: true}, nil)
			}
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
				t.Fatalf("got %v, want %q and no secret", err, c.want)
			}
			if at := diag.From(err)[0].Range; at.Line != 0 {
				t.Errorf("the line at %s would be printed", at)
			}
		})
	}
}

func TestPromptIsAskedOnceAndPinWins(t *testing.T) {
	inputs, err := Collect(t.TempDir(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	d, asked := &Declaration{Name: "n", HasType: true, Type: cty.Number}, 0
	value := func() string {
		v, _, err := inputs.Value(d, func(*Declaration) (string, error) { asked++; return "7", nil })
		if err != nil {
			t.Fatal(err)
		}
		return graph.Format(v)
	}
	if first, second := value(), value(); first != "7" || second != "7" || asked != 1 {
		t.Errorf("got %s after %d questions", value(), asked)
	}
	if inputs.Pin(map[string]cty.Value{"n": cty.NumberIntVal(8)}); value() != "8" {
		t.Errorf("a pinned value gives %s", value())
	}
}

func TestUndeclared(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"terraform.tfvars": "regoin = 1\nregion = 2"})
	inputs, err := Collect(dir, []string{"TF_VAR_other=1"}, []Arg{{Text: "zone=1"}})
	if err != nil {
		t.Fatal(err)
	}
	list := inputs.Undeclared([]string{"region"})
	if len(list) != 2 || list[0].Severity != diag.Warning || list[0].Fix != `Did you mean "region"?` || list[1].Severity != diag.Error {
		t.Errorf("got %v", list)
	}
}
