package nickel

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
)

func TestPlaces(t *testing.T) {
	const code = `let Tf = import "./schema.ncl" in
let helper = { from_helper = 1, twice = 1 } in
let other = { twice = 2 } in
{
  config.resource.t.plain = {
    size | default = 1,
    rule = [
      { port = 1 },
      { port = 2 },
    ],
  },
  config.resource.t.plain.size = 2,
  config.resource.t.helped = helper,
  config.resource.t."%{n}" = { size = 1 },
  config.resource.t."%{n}-db" = { size = 1 },
  config.data.t = std.record.map (fun _ _ => {
    size = 1 }) names,
}`
	const exported = `{
		"resource": {"t": {"plain": {"size": 2, "rule": [{"port": 1}, {"port": 2}]},
			"helped": {"from_helper": 1, "twice": 1, "size": 1}, "a": {"size": 1}, "a-db": {"size": 1}}},
		"data": {"t": {"mapped": {"size": 1}}}}`
	dir := t.TempDir()
	var data any
	if err := os.WriteFile(filepath.Join(dir, "main.ncl"), []byte(code), 0o644); err != nil || json.Unmarshal([]byte(exported), &data) != nil {
		t.Fatal(err)
	}
	project, err := Open(Host{Ev: builtins.NewEvaluator(builtins.Options{}), Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]int{
		"resource.t.plain": 5, "resource.t.plain.size": 12, "resource.t.plain.rule.1.port": 9,
		"resource.t.helped.from_helper": 2, "resource.t.helped.twice": 13, "resource.t.helped.size": 13,
		"resource.t.a.size": 14, "resource.t.a-db.size": 15, "data.t.mapped": 16, "data.t.mapped.size": 17,
	} {
		p := project.root(data, query{})
		for name := range strings.SplitSeq(path, ".") {
			if index, err := strconv.Atoi(name); err == nil {
				p = p.items()[index]
			} else {
				p = p.members()[name]
			}
		}
		if got := project.Ev.Range(p.pos).Line; got != want {
			t.Errorf("%s is placed at line %d, want %d", path, got, want)
		}
	}
}
