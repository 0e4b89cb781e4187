package envs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSelect(t *testing.T) {
	const several = "envs/dev.nix envs/prod.tfvars.json envs/prod.tfbackend envs/eu.west.tflocals envs/README.md envs/shared/x.nix"
	for _, c := range []struct{ files, flag, environ, want string }{
		{"", "", "", "default"},
		{"", "any", "", "any"},
		{"envs/default.tfvars", "", "", "default default.tfvars"},
		{several, "prod", "FIRN_ENV=dev TF_WORKSPACE=dev", "prod prod.tfvars.json prod.tfbackend"},
		{several, "", "FIRN_ENV=eu.west", "eu.west eu.west.tflocals"},
		{several, "default", "", "default"},
		{several, "", "", "error: default, dev, eu.west, prod."},
		{several, "prdo", "", `error: Did you mean "prod"?`},
		{several, "Prod", "", "error: no environment"},
		{"", "../x", "", "error: cannot be the name"},
		{"", ".check", "", "error: cannot be the name"},
		{"", "", "TF_WORKSPACE=prod", "error: -env=prod"},
		{".terraform/environment", "", "", "error: -env=stage"},
		{"envs/a.tfsecrets.yaml envs/b.yaml envs/c.nix.yml", "", "", "error: are: a, default."},
		{"envs/a.tfvars envs/a.tfvars.json", "a", "", "error: two variables files"},
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(c.files) {
			path := filepath.Join(dir, name)
			if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte("stage"), 0o644) != nil {
				t.Fatal("cannot write", path)
			}
		}
		env, err := Select(dir, c.flag, strings.Fields(c.environ))
		if want, isError := strings.CutPrefix(c.want, "error: "); isError || err != nil {
			if err == nil || !isError || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got error %v", c, err)
			}
			continue
		}
		got := env.Name
		for _, path := range env.Files() {
			got += " " + filepath.Base(path)
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
