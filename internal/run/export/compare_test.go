package export

import "testing"

func TestDifferences(t *testing.T) {
	resource := func(body string) []byte { return []byte(`{"resource": {"t": {"n": {` + body + `}}}}`) }
	for _, c := range []struct{ theirs, ours, want string }{
		{`"a": {"b": 1}, "c": null, "//": "why"`, `"a": [{"b": "1", "d": null}]`, ""},
		{`"a": "x\n${f(b.c[\"k\"])}"`, `"a": "${(\"x\\n${f( b.c[\"k\"] )}\"\n)}"`, ""},
		{`"a": "%{for x in l}${x},%{endfor}"`, `"a": "${\"%{for x in l}${x},%{endfor}\"}"`, ""},
		{`"provisioner": {"p": [{"c": 1}, {"c": 2}]}`, `"provisioner": [{"p": {"c": 1}}, {"p": {"c": 2}}]`, ""},
		{`"provisioner": {"p": [{"c": 1}, {"d": 1}]}`, `"provisioner": [{"p": {"c": 1}}]`, "provisioner"},
		{`"a": {"${k}": 1, "l": {"m": [null]}}`, `"a": "${zipmap([k, \"l\"], [1, {\"m\" = [null]}])}"`, ""},
		{`"a": {"${k}": 1}`, `"a": "${zipmap([k], [2])}"`, "a"},
		{`"a": "$${b}"`, `"a": "${b}"`, "a"},
		{`"a": "${b + 1}"`, `"a": "${b - 1}"`, "a"},
		{`"a": "${b.c[0]}"`, `"a": "${b.c[1]}"`, "a"},
		{`"a": "${{k = 1}}"`, `"a": "${{l = 1}}"`, "a"},
		{`"a": "${[for x in l : x.a]}"`, `"a": "${[for x in l : x.b]}"`, "a"},
		{`"a": "${"`, `"a": "${ "`, "a"},
		{`"a": ["x"]`, `"a": "x"`, "a"},
		{`"a": [1, 2]`, `"a": [1, 3]`, "a.1"},
		{`"a": {"//": 1}`, `"a": {}`, "a.//"},
		{``, `"a": {}`, "a"},
	} {
		found, err := differences(resource(c.theirs), resource(c.ours))
		if err != nil || c.want == "" && len(found) > 0 || c.want != "" && (len(found) != 1 || found[0].Path != "resource.t.n."+c.want) {
			t.Errorf("%s and %s: %v, %v", c.theirs, c.ours, found, err)
		}
	}
}
