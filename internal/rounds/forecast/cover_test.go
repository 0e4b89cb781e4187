package forecast_test

import (
	"encoding/json"
	"strings"
	"testing"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/lower/lowertest"
	"firn/internal/rounds/forecast"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// approvalOf is the forecast of a project, as a saved plan gives it back.
func approvalOf(t *testing.T, body string) forecast.Approval {
	g := lowertest.Graph(t, `{ resource.terraform_data.src = { }; resource.terraform_data.a = tf.forEach (lib.splitString "," d.src.id) (k: _: `+body+`); }`)
	var templates []forecast.Template
	for _, template := range g.Block(addr.BlockOf("terraform_data.a")).Wait.Templates.List {
		templates = append(templates, forecast.Sketched(template))
	}
	var approval forecast.Approval
	if text, err := json.Marshal(templates); err != nil || json.Unmarshal(text, &approval.Templates) != nil {
		t.Fatal("the templates cannot be saved: ", err)
	}
	return approval
}

func withInput(t *testing.T, document string) cty.Value {
	var v ctyjson.SimpleJSONValue
	if err := v.UnmarshalJSON([]byte(`{"input": ` + document + `}`)); err != nil {
		t.Fatal(err)
	}
	return v.Value
}

func planOf(action, address string, before, after cty.Value) forecast.Plan {
	return forecast.Plan{
		Changes: []engine.Change{{Address: address, Action: action}},
		Details: []engine.Detail{{Address: address, Action: action, Before: before, After: after}},
	}
}

var none = cty.NullVal(cty.DynamicPseudoType)

func TestACreationMustFitWhatWasShown(t *testing.T) {
	for _, c := range []struct{ shown, fits, misfits string }{
		{`"0640"`, `"0640"`, `"0777"`},
		{`"out/${k}.txt"`, `"out/a.txt"`, `"/etc/a.txt"`},
		{`8`, `"8"`, `9`},
		{`true`, `true`, `null`},
		{`[ 80 443 ]`, `[443, 80]`, `[80, 443, 22]`},
		{`[ 80 443 ]`, `[80, 443]`, `[80]`},
		{`map (w: "x-${w}") (lib.splitString "-" k)`, `["x-a", "x-b"]`, `["x-a", "y-b"]`},
		{`{ port = 22; name = k; }`, `[{"port": 22, "name": "a", "default": 1}]`, `[{"port": 23, "name": "a"}]`},
		{`{ port = 22; }`, `{"port": 22}`, `{}`},
		{`builtins.toJSON { s = "<${k}>"; n = [ 1 null ]; }`, `"{\"s\": \"\\u003cx>\", \"n\": [1, null]}"`, `"{\"n\":[2,null],\"s\":\"<x>\"}"`},
		{`builtins.toJSON { a = 1; b = [ 2 ]; }`, `"{ \"b\": [2], \"a\": 1 }"`, `"{\"a\":1,\"b\":[3]}"`},
	} {
		approval := approvalOf(t, `{ input = `+c.shown+`; }`)
		if outside := approval.Outside(planOf("create", `terraform_data.a["x"]`, none, withInput(t, c.fits))); len(outside) > 0 {
			t.Errorf("%s does not cover %s: %v", c.shown, c.fits, outside)
		}
		if outside := approval.Outside(planOf("create", `terraform_data.a["x"]`, none, withInput(t, c.misfits))); len(outside) != 1 || !strings.Contains(outside[0].Reason, "its input") {
			t.Errorf("%s gave %v for %s", c.shown, outside, c.misfits)
		}
	}
}

func TestWhichActionsAreCovered(t *testing.T) {
	approval := approvalOf(t, `{ input = "new"; }`)
	approval.Held, approval.Remade, approval.Destroy = []string{`terraform_data.a["held"]`}, []string{"terraform_data.again"}, forecast.Allowed{`terraform_data.a["old-*"]`}
	source := forecast.Source{Name: "./db"}
	approval.Templates = append(approval.Templates, forecast.Unsketched(addr.Only(addr.BlockOf("module.db")), source))
	for change, want := range map[string]string{
		`create terraform_data.a["x"]`:      "",
		`create terraform_data.a`:           "no template",
		`create terraform_data.b["x"]`:      "no template",
		`create terraform_data.again`:       "",
		`create module.db.demo_disk.a[0]`:   "",
		`create module.dbs.demo_disk.a`:     "no template",
		`update terraform_data.a["held"]`:   "",
		`update terraform_data.a["x"]`:      "as held",
		`replace terraform_data.a["held"]`:  "-allow-destroy",
		`delete terraform_data.a["held"]`:   "-allow-destroy",
		`forget terraform_data.a["held"]`:   "-allow-destroy",
		`delete terraform_data.a["old-1"]`:  "",
		`replace terraform_data.a["old-1"]`: "",
		`import terraform_data.a["held"]`:   "no such change",
		`read data.demo_zone.a`:             "",
	} {
		action, address, _ := strings.Cut(change, " ")
		outside := approval.Outside(planOf(action, address, withInput(t, `"old"`), withInput(t, `"new"`)))
		if len(outside) == 0 != (want == "") || len(outside) > 0 && !strings.Contains(outside[0].Reason, want) {
			t.Errorf("%s: got %v, want %q", change, outside, want)
		}
	}
	edited := planOf("create", "module.db.demo_disk.a", none, withInput(t, "1"))
	edited.Changed, edited.Outputs = map[forecast.Source]bool{source: true}, []string{"unnamed"}
	if outside := approval.Outside(edited); len(outside) != 2 {
		t.Errorf("an edited module and an output that was not named gave %v", outside)
	}
}

func TestPatternsOfAllowDestroy(t *testing.T) {
	for _, c := range []struct{ pattern, matches, spares string }{
		{`a.b`, `a.b["x"]`, `a.bc`},
		{`a.b[*]`, `a.b[0]`, `a.b`},
		{`a.b["x"]`, `a.b["x"]`, `a.b["xy"]`},
		{`a.*`, `a.b`, `module.m.a.b`},
		{`module.m`, `module.m["k"].a.b`, `module.mm.a.b`},
		{`module.m`, `a.m--k--b`, `a.mm--b`},
		{`module.m["a b"]`, `a.m--a_20b--c`, `a.m--a--c`},
		{`module.m[*].module.n.a.b`, `a.m--k--n--b[0]`, `a.m--k--n--c`},
		{`module.m.module.engine`, `module.m--engine.a.b`, `module.m--other.a.b`},
	} {
		if allowed := (forecast.Allowed{c.pattern}); !allowed.Matches(c.matches, nil) || allowed.Matches(c.spares, nil) {
			t.Errorf("%s should match %s and spare %s", c.pattern, c.matches, c.spares)
		}
	}
}
