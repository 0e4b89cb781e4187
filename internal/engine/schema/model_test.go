package schema_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
	"firn/internal/engine/schema/schematest"
	"firn/internal/testenv"
)

func TestImpliedType(t *testing.T) {
	block, err := schematest.Demo(t).Type("hashicorp/demo", schema.Resource, "demo_server")
	if err != nil {
		t.Fatal(err)
	}
	disk := cty.Object(map[string]cty.Type{"size": cty.Number, "kind": cty.String, "serial": cty.String})
	probe := cty.Object(map[string]cty.Type{"port": cty.Number, "note": cty.String, "uid": cty.String})
	for name, want := range map[string]cty.Type{
		"boot": disk, "limits": disk, "disk": cty.List(disk), "mount": cty.Set(disk), "volume": cty.Map(disk),
		"probe": probe, "probes": cty.List(probe), "probe_set": cty.Set(probe), "probe_map": cty.Map(probe),
	} {
		if got := block.ImpliedType().AttributeType(name); !got.Equals(want) {
			t.Errorf("%s is %#v, want %#v", name, got, want)
		}
	}
}

func TestSources(t *testing.T) {
	set := schematest.Demo(t)
	for source, want := range map[string]bool{
		"demo": true, "HashiCorp/demo": true, "registry.opentofu.org/hashicorp/demo": true,
		"registry.terraform.io/hashicorp/demo": false, "other/demo": false,
	} {
		if set.Has(source) != want {
			t.Errorf("Has(%q) = %v", source, !want)
		}
	}
	if got := set.Names("demo", schema.Resource); !slices.Equal(got, []string{"demo_raid", "demo_server"}) {
		t.Errorf("names: %v", got)
	}
	if block, err := set.Type("demo", schema.Data, "demo_server"); block != nil || err != nil {
		t.Errorf("an absent type gives %v, %v", block, err)
	}
}

// Each backend argument that Core knows must be one that an engine takes. The made-up argument
// makes init stop before it configures the backend.
func TestBackendArgumentsExistInAnEngine(t *testing.T) {
	refusal := regexp.MustCompile(`argument\s+named\s+"(\w+)"`)
	for label, backend := range schema.Core().Blocks["terraform"].Blocks["backend"].Variants {
		text := "terraform {\nbackend \"" + label + "\" {\nmade_up = null\n"
		var untaken []string
		for name := range backend.Attributes {
			text += name + " = null\n"
			untaken = append(untaken, name)
		}
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text+"}\n}\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, engine := range testenv.Engines {
			output, _ := exec.Command(testenv.Tool(t, engine), "-chdir="+dir, "init", "-no-color", "-input=false").CombinedOutput()
			if !strings.Contains(string(output), `"made_up"`) {
				continue // this engine lacks the backend
			}
			var refused []string
			for _, match := range refusal.FindAllSubmatch(output, -1) {
				refused = append(refused, string(match[1]))
			}
			untaken = slices.DeleteFunc(untaken, func(name string) bool { return !slices.Contains(refused, name) })
		}
		if len(untaken) > 0 {
			t.Errorf("no engine's %s backend takes %v", label, untaken)
		}
	}
}
