package flakefile

import (
	"reflect"
	"testing"
)

func TestParse(t *testing.T) {
	asks := Header{DescribesSelf: true, Submodules: true}
	for text, want := range map[string]Header{
		`{ inputs.self.submodules = true; }`:                            asks,
		"\uFEFFrec {\r\n inputs = { \"self\".submodules = (true); }; }": asks,
		`{ inputs.self = { lfs = true; submodules = false; }; }`:        {DescribesSelf: true},
		`{ inputs.a.submodules = true; /* inputs.self = 1; */ }`:        {},
		`{ outputs = _: { inputs.self.submodules = true; }; }`:          {},
		`{ inputs.self.submodules = true; `:                             {},
		`{ nixConfig = let a = 1; in { }; }`:                            {Settings: []Setting{{Name: "nixConfig"}}},
		`{ nixConfig = { caches = [ "a" "b" ]; jobs = 2; }; nixConfig.on = false; nixConfig.hook = ./hook; }`: {Settings: []Setting{
			{"caches", "a b", true}, {"jobs", "2", true}, {"on", "false", true}, {"hook", "", false},
		}},
	} {
		if got := Parse(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, want %+v", text, got, want)
		}
	}
}
