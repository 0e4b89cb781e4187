package contracts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
	"firn/internal/engine/schema/schematest"
	"firn/internal/testenv"
)

func generate(t *testing.T, set *schema.Set) (dir string, files map[string]string) {
	t.Helper()
	files, err := Folder(set)
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	if err := Write(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir, files
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return name
}

func export(t *testing.T, dir, top, config string) (string, error) {
	t.Helper()
	main := writeFile(t, filepath.Join(dir, "main.ncl"), `({ config = {`+config+`} } | (import "`+top+`").Config).renderable_config`)
	output, err := exec.Command(testenv.Tool(t, "nickel"), "export", main).CombinedOutput()
	return string(output), err
}

func TestExport(t *testing.T) {
	dir, _ := generate(t, schematest.Demo(t))
	config := `
		resource.demo_server | (import "resource/demo_server.ncl") = {
			a = { name = "a", cores = "2", zone = "set", disk = [{ size = 1 }], boot.size = 3, rule = [{ port = 80 }] },
			b = { name = a.ip, cores = "${var.n}", depends_on = [a._address], lifecycle.ignore_changes = ["tags"] },
		},
		resource.demo_raid | (import "resource/demo_raid.ncl"),
		resource.demo_raid.r.dynamic.disk = { for_each = [1, 2], content.size = 1 },
		data.demo_image | (import "data/demo_image.ncl") = { i.name = "x" },
		provider.demo = [{ token = "t" }, { token = "t", alias = "west" }],
		terraform.backend.s3.bucket = "b",
		output.o.value = [
			resource.demo_server.a.zone, resource.demo_server.b.zone, data.demo_image.i.id,
			(std.array.first resource.demo_server.a.disk).serial, resource.demo_server.a.boot.serial,
		],`
	want := `{
		"resource": {
			"demo_server": {
				"a": {"name": "a", "cores": "2", "zone": "set", "disk": [{"size": 1}], "boot": {"size": 3}, "rule": [{"port": 80, "cidrs": null}]},
				"b": {"name": "${demo_server.a.ip}", "cores": "${var.n}", "depends_on": ["demo_server.a"], "lifecycle": {"ignore_changes": ["tags"]}}
			},
			"demo_raid": {"r": {"dynamic": {"disk": {"for_each": [1, 2], "content": {"size": 1}}}}}
		},
		"data": {"demo_image": {"i": {"name": "x"}}},
		"provider": {"demo": [{"token": "t"}, {"token": "t", "alias": "west"}]},
		"terraform": {"backend": {"s3": {"bucket": "b"}}},
		"output": {"o": {"value": ["set", "${demo_server.b.zone}", "${data.demo_image.i.id}",
			"${demo_server.a.disk[0].serial}", "${demo_server.a.boot.serial}"]}}
	}`
	for _, top := range []string{"schema.ncl", "all.ncl"} {
		output, err := export(t, dir, top, config)
		var got, wanted map[string]any
		if err != nil || json.Unmarshal([]byte(output), &got) != nil || json.Unmarshal([]byte(want), &wanted) != nil || !reflect.DeepEqual(got, wanted) {
			t.Errorf("%s gives (%v):\n%s", top, err, output)
		}
	}
}

func TestMistakes(t *testing.T) {
	dir, _ := generate(t, schematest.Demo(t))
	server := func(body string) string { return `resource.demo_server.a = { name = "a", ` + body + ` }` }
	for config, want := range map[string]string{
		server(`corse = 1`):      "extra field `corse`",
		server(`cores = "many"`): "expected a number",
		server(`public = 2`):     "expected true or false",
		server(`tags.a = []`):    "expected a string",
		server(`ip = "1"`):       "read-only",
		server(`disk = [{size = 1}, {size = 1}, {size = 1}]`):     "at most 2",
		server(`boot = [{size = 1}, {size = 1}]`):                 "at most 1",
		server(`mount = {}`):                                      "missing definition for `size`",
		server(`volume.v.size = true`):                            "expected a number",
		server(`probes = [{ port = 1, uid = "x" }]`):              "read-only",
		server(`probe_map.p = {}`):                                "missing definition for `port`",
		server(`rule = [{ prot = 1 }]`):                           "extra field `prot`",
		server(`lifecycle.prevent_destro = true`):                 "extra field `prevent_destro`",
		server(`provisioner."local-exec".comand = "x"`):           "extra field `comand`",
		server(`provisioner.file = {destination=1, when='no}`):    "one of: create, destroy",
		`resource.demo_server.a = {}`:                             "missing definition for `name`",
		`resource.demo_server.a.name = null`:                      "cannot be null",
		`resource.demo_raid.r = {}`:                               "required block `disk`",
		`resource.demo_raid.r.disk = { size = 1 }`:                "at least 2",
		`resource.demo_sever.a = {}`:                              "extra field `demo_sever`",
		`provider.demo = { token = "t", regoin = "x" }`:           "extra field `regoin`",
		`terraform.backend.s3.bukcet = "b"`:                       "extra field `bukcet`",
		`output.o.value = (import "all.ncl").late 1 (fun n => n)`: "Tf.late cannot be exported",
		`output.o = { value = 1, sensitive = "very" }`:            "expected true or false",
	} {
		if output, err := export(t, dir, "all.ncl", config); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: want %q, got:\n%s", config, want, output)
		}
	}
	if output, err := export(t, dir, "schema.ncl", server("")); err == nil || !strings.Contains(output, "resource/demo_server.ncl") {
		t.Errorf("a type without its contract gives:\n%s", output)
	}
}

// sample is a value of a type.
func sample(ty cty.Type) any {
	switch {
	case ty == cty.Number:
		return 1
	case ty == cty.Bool:
		return true
	case ty.IsListType(), ty.IsSetType():
		return []any{sample(ty.ElementType())}
	case ty.IsTupleType():
		return []any{}
	case ty.IsMapType():
		return map[string]any{"key": sample(ty.ElementType())}
	case ty.IsObjectType():
		object := map[string]any{}
		for name, inner := range ty.AttributeTypes() {
			object[name] = sample(inner)
		}
		return object
	}
	return "text"
}

// fullBody sets all that may be set, and below a depth only what must be.
func fullBody(block *schema.Block, depth int) map[string]any {
	nested := func(inner *schema.Block, nesting schema.Nesting, count int) any {
		switch body := fullBody(inner, depth-1); nesting {
		case schema.NestingMap:
			return map[string]any{"key": body}
		case schema.NestingList, schema.NestingSet:
			return slices.Repeat([]any{body}, max(count, 1))
		default:
			return body
		}
	}
	body := map[string]any{}
	for _, m := range block.Members() {
		switch a := m.Attribute; {
		case depth <= 0 && !m.Required() || a != nil && a.ReadOnly():
		case a == nil:
			body[m.Name] = nested(m.Inner.Block, m.Inner.Nesting, m.Inner.MinItems)
		case a.Nested != nil:
			body[m.Name] = nested(a.Nested.Block, a.Nested.Nesting, 1)
		default:
			body[m.Name] = sample(a.Type)
		}
	}
	return body
}

// Nickel checks a full body of every type against its contract, and must export it unchanged.
func TestEveryRealTypeHasAContract(t *testing.T) {
	_, set := schematest.Real(t, schematest.Providers()...)
	dir, _ := generate(t, set)
	count := 0
	for _, source := range set.Sources() {
		for _, kind := range schema.Kinds {
			for names := range slices.Chunk(set.Names(source, kind), 100) {
				count += len(names)
				bodies, config := map[string]any{}, ""
				for _, name := range names {
					block, err := set.Fresh().Type(source, kind, name)
					if err != nil {
						t.Fatal(err)
					}
					bodies[name] = map[string]any{"x": fullBody(block, 4)}
					config += fmt.Sprintf("%s.%q | (import %q) = (import \"bodies.json\").%[2]q,\n", kind, name, fileOf(kind.String(), name))
				}
				text, _ := json.Marshal(bodies)
				writeFile(t, filepath.Join(dir, "bodies.json"), string(text))
				output, err := export(t, dir, "schema.ncl", config)
				var got map[string]any
				_ = json.Unmarshal([]byte(output), &got)
				if again, _ := json.Marshal(got[kind.String()]); err != nil || !bytes.Equal(again, text) {
					t.Errorf("the %s types from %s on (%v):\n%.2000s", kind, names[0], err, output)
				}
			}
		}
	}
	if t.Logf("%d types", count); count == 0 {
		t.Error("no type was tried")
	}
}

func TestWriteKeepsTheUsersFiles(t *testing.T) {
	dir, files := generate(t, schematest.Demo(t))
	mine := writeFile(t, filepath.Join(dir, "resource", "mine.ncl"), "{}")
	delete(files, "resource/demo_raid.ncl")
	if err := Write(dir, files); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(dir, "resource", "*"))
	if want := []string{filepath.Join(dir, "resource", "demo_server.ncl"), mine}; !reflect.DeepEqual(left, want) {
		t.Errorf("left %v, want %v", left, want)
	}
	mine = writeFile(t, filepath.Join(dir, "lib.ncl"), "{}")
	err := Write(dir, files)
	if text, _ := os.ReadFile(mine); err == nil || string(text) != "{}" {
		t.Errorf("writing over the user's file: %v, and it now holds %.40q", err, text)
	}
}
