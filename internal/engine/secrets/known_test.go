package secrets

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestHide(t *testing.T) {
	for _, c := range []struct{ secrets, text, want string }{
		{"long-secret", "along-secrets, long-secret", "a#s, #"},
		{`say "hi"\now`, `got "say \"hi\"\\now"`, `got "#"`},
		{"p@ss/word+1", "postgres://u:p%40ss%2Fword%2B1@h cEBzcy93b3JkKzE=", "postgres://u:#@h #"},
		{"two words here", "│ at two\n│ words here.", "│ at #."},
		{"first line\nsecond line", "out: second line", "out: #"},
		{"abcdefgh|efghijkl", "abcdefghijkl", "#"},
		{"root", "rooted in root", "rooted in #"},
		{"a", `a value "a"`, "a value #"},
		{" |", "a b", "a b"},
	} {
		var known Known
		for secret := range strings.SplitSeq(c.secrets, "|") {
			known.AddText(secret)
		}
		if got := strings.ReplaceAll(known.Hide(c.text), Placeholder, "#"); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.secrets, c.text, got, c.want)
		}
	}
}

func TestOnlyWhatComesFromASecretBecomesOne(t *testing.T) {
	var known Known
	known.AddJSON([]byte(`{"name": ["hunter2-x", 123456, 1]}`))
	known.Derive(cty.TupleVal([]cty.Value{cty.StringVal("hunter2-x"), cty.DynamicVal}), cty.StringVal("HUNTER2-X"))
	known.Derive(cty.StringVal("public"), cty.StringVal("PUBLIC"))
	if got := strings.ReplaceAll(known.Hide("name HUNTER2-X PUBLIC 123456 1"), Placeholder, "#"); got != "name # PUBLIC # 1" {
		t.Error(got)
	}
}
