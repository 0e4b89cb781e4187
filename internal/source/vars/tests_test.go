package vars

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestReadTestsFindsEveryVariableThatATestSets(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"top.tftest.hcl":         "variables {\r\n  a = 1\r\n}",
		"checks/b.tofutest.hcl":  "run \"r\" {\n  variables { b = run.q.out }\n}",
		"checks/c.tftest.json":   `{"run": {"r": {"variables": {"c": 1, "a": 2}}}}`,
		"checks/x.auto.tfvars":   "d = 1",
		"tests/other.tftest.hcl": "variables { elsewhere = 1 }",
	} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	got, err := ReadTests(dir, "checks")
	if err != nil || !slices.Equal(got.Names, []string{"a", "b", "c"}) || !slices.Equal(got.Files, []Arg{{File: true, Text: filepath.Join(dir, "checks/x.auto.tfvars")}}) {
		t.Errorf("%+v, %v", got, err)
	}
}
