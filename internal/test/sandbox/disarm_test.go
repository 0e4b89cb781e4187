package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDisarmed(t *testing.T) {
	for name, c := range map[string]struct {
		file, text string
		unprotect  bool
		types      []string
	}{
		"native": {file: "a.tf", types: []string{"resource a_b", "data c_d"}, text: "\ufeff# é\r\n" + `
terraform {
  required_version = "KEEP"
  backend "s3" { key = "DROP" }
  encryption {
    key_provider "external" "k" { command = ["DROP"] }
  }
}
resource "a_b" "x" {
  text = "provisioner \"KEEP\" {}"
  connection { host = "DROP" }
  provisioner "local-exec" {
    command = <<-END
      DROP }
    END
  }
  lifecycle { prevent_destroy = KEEP }
}
removed {
  from = a_b.KEEP
  provisioner "local-exec" { command = "DROP" }
}
check "c" {
  data "c_d" "KEEP" {}
}`},
		"unprotected": {file: "a.tofu", unprotect: true, types: []string{"resource a_b"}, text: `
resource "a_b" "KEEP" {
  lifecycle { prevent_destroy = DROP }
}`},
	} {
		t.Run(name, func(t *testing.T) {
			var types []string
			edited, err := disarmed(c.file, []byte(c.text), c.unprotect, func(kind, name string) { types = append(types, kind+" "+name) })
			if err != nil {
				t.Fatal(err)
			}
			got := string(edited)
			if strings.Contains(got, "DROP") || strings.Count(got, "KEEP") != strings.Count(c.text, "KEEP") || !slices.Equal(types, c.types) {
				t.Errorf("with the types %q:\n%s", types, got)
			}
			if strings.LastIndex(got, "KEEP") != strings.LastIndex(c.text, "KEEP") || strings.Count(got, "\n") != strings.Count(c.text, "\n") {
				t.Errorf("what is left has moved:\n%s", got)
			}
			if again, err := disarmed(c.file, edited, c.unprotect, func(string, string) {}); err != nil || string(again) != got {
				t.Errorf("the result cannot be disarmed again: %v", err)
			}
		})
	}
}

func TestDisarmedJSON(t *testing.T) {
	const text = `{"terraform": [{"cloud": {}}], "resource": {"a_b": {"x": [{"provisioner": {"file": {}}, "a": {"provisioner": 1}, "provisione\u0072": [{"file": {}}]}]}}}`
	const want = `{"terraform": [{"//"   : {}}], "resource": {"a_b": {"x": [{"//"         : {"file": {}}, "a": {"provisioner": 1}, "//"              : [{"file": {}}]}]}}}`
	if got, err := disarmed("a.tf.json", []byte(text), false, func(string, string) {}); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUnreadableFileIsRefused(t *testing.T) {
	if _, err := disarmed("a.tf", []byte(`resource "a" "b" {`), false, func(string, string) {}); err == nil {
		t.Error("a file that cannot be parsed was passed on")
	}
}

func TestShadowNeverWritesThrough(t *testing.T) {
	project := filepath.Join(t.TempDir(), "my café")
	file := filepath.Join(project, "modules", "a", "main.tf")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{file, filepath.Join(project, "modules", "note"), filepath.Join(project, stateFile)} {
		if err := os.WriteFile(path, []byte("real"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shadow := &tree{root: filepath.Join(t.TempDir(), "root"), project: project}
	if err := shadow.start(); err != nil {
		t.Fatal(err)
	} else if err := shadow.put(file, []byte("edited")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		file: "real", shadow.shadowOf(file): "edited", shadow.work() + "/modules/a/../note": "real", filepath.Join(shadow.work(), stateFile): "",
	} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}
