package schemadoc

import (
	"slices"
	"strings"
	"testing"

	"firn/internal/engine/schema/schematest"
)

func TestPages(t *testing.T) {
	set := schematest.Demo(t)
	for query, wanted := range map[string][]string{
		"demo_server": {
			"resource.demo_server  (hashicorp/demo)", "A virtual machine.", "Required:\n  name  (string, required)",
			"disk  (blocks, 0 to 2)", "Read-only:\n  id  (string, read-only, known after apply)", "write-only",
			"  resource.demo_server.example = {\n    name = \"\";\n    # boot = { };",
		},
		"resource.demo_raid":     {"disk = [ {\n      size = 0;\n    } {\n"},
		"demo_server.disk.size":  {"number, required", "In gigabytes.", "size = 0;"},
		"demo_server.rule":       {"cidrs  (list of string, optional)", "rule = [ {"},
		"demo_image":             {"data.demo_image.example = {"},
		"provider.demo":          {"provider.demo = {\n    token = \"\";"},
		"backend.s3":             {"use_lockfile", "terraform.backend.s3 = {"},
		"provisioner.local-exec": {`when  ("create" or "destroy", optional)`, "provisioner.local-exec = {\n    command = \"\";"},
		"lifecycle":              {"prevent_destroy  (bool, optional)"},
	} {
		topic, err := Find(set, query)
		if topic == nil {
			t.Fatalf("%s: %v", query, err)
		}
		for _, want := range wanted {
			if !strings.Contains(topic.Page(), want) {
				t.Errorf("%s lacks %q:\n%s", query, want, topic.Page())
			}
		}
	}
}

func TestWrongPaths(t *testing.T) {
	for query, want := range map[string]string{
		"demo_server.dsk":    `Did you mean "disk"?`,
		"demo_server.name.x": `is a string, which has no "x"`,
		"backend.s4":         `Did you mean "s3"?`,
	} {
		if _, err := Find(schematest.Demo(t), query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestSearch(t *testing.T) {
	set := schematest.Demo(t)
	if found, _ := Search(set, []string{"DEMO", "ai"}); !slices.Equal(found, []string{"resource.demo_raid"}) {
		t.Errorf("found %v", found)
	}
	if _, err := Search(set, []string{"demo_sevrer"}); err == nil || !strings.Contains(err.Error(), `"demo_server"`) {
		t.Errorf("got %v", err)
	}
	for _, name := range Index(set) {
		if topic, err := Find(set, name); topic == nil {
			t.Errorf("the index lists %s, which is not found: %v", name, err)
		}
	}
}
