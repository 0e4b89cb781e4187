package addr

import (
	"math/rand/v2"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func site(key string) Step { return Step{Name: "site", Key: cty.StringVal(key)} }

func stored(name string) Block { return Block{Kind: Resource, Type: "t", Name: name} }

// siteBook has module.site["eu"] with t.disk, which calls module.node[0] with t.vm. The root has t.site--eu--mine.
func siteBook() *Book {
	b, eu, node := NewBook(), []Step{site("eu")}, Step{Name: "node", Key: cty.Zero}
	b.AddCall(nil, "site", TextKeys)
	b.AddInstance(nil, site("eu"))
	b.Declare(eu, stored("disk"), stored("site--eu--disk"))
	b.AddCall(eu, "node", NumberKeys)
	b.AddInstance(eu, node)
	b.Declare(append(eu, node), stored("vm"), stored("site--eu--node--0--vm"))
	b.Declare(nil, stored("site--eu--mine"), stored("site--eu--mine"))
	return b
}

func TestWritten(t *testing.T) {
	for address, want := range map[string]string{
		`t.site--eu--disk["a"]`:       `module.site["eu"].t.disk["a"]`,
		"t.site--eu--old--disk":       `module.site["eu--old"].t.disk`,
		"t.site--eu--gone--too":       `module.site["eu"].t.gone--too`,
		"t.site--us--node--7--vm":     `module.site["us"].module.node[7].t.vm`,
		"t.site--7--disk":             `module.site["7"].t.disk`,
		"t.site--a_2Eb_C3_A9--disk":   `module.site["a.bé"].t.disk`,
		"t.site--web_2024--disk":      `module.site["web_2024"].t.disk`,
		"t.site--my_DB--disk":         `module.site["my_DB"].t.disk`,
		"t.site----disk":              `module.site[""].t.disk`,
		"t.site--disk":                "module.site.t.disk",
		"module.site--us--net[0].t.x": `module.site["us"].module.net[0].t.x`,
		"t.site--eu--mine":            "t.site--eu--mine",
		"t.site--backup":              "t.site--backup",
		"t.other--x":                  "t.other--x",
		"local.site--eu--disk":        "local.site--eu--disk",
	} {
		if got := siteBook().Written(address); got != want {
			t.Errorf("%s is written as %s, want %s", address, got, want)
		}
	}
}

func TestMatches(t *testing.T) {
	eu, old := Pattern{Name: "site--eu--", Module: `module.site["eu"]`}, Pattern{Name: "site--eu--old--", Module: `module.site["eu--old"]`}
	all, gone := Pattern{Name: "site--", Module: "module.site"}, Pattern{Name: "db--", Module: "module.db"}
	for name, want := range map[string][4]bool{
		"site--eu--disk":        {true, false, true, false},
		"site--eu--gone":        {true, false, true, false},
		"site--eu--node--3--vm": {true, false, true, false},
		"site--eu--old--disk":   {false, true, true, false},
		"site--eu--mine":        {false, false, false, false},
		"db--a--b--main":        {false, false, false, true},
	} {
		for i, p := range []Pattern{eu, old, all, gone} {
			if got := siteBook().Matches(p, stored(name)); got != want[i] {
				t.Errorf("%s matches %s: %v", p.Module, name, got)
			}
		}
	}
}

func TestEveryReadingFlattensToItsName(t *testing.T) {
	random, book := rand.New(rand.NewPCG(1, 2)), siteBook()
	words := []string{"--", "--", "-", "eu", "node", "0", "07", "disk", "vm", "_2E", "_20a", "_5F", "_C3", "_A9", "_CC_81", "_22", "_24_7B"}
	for range 5000 {
		name := "site--"
		for range random.IntN(9) {
			name += words[random.IntN(len(words))]
		}
		r, _ := book.read(stored(name))
		flat := ""
		for _, step := range r.modules {
			flat += step.Prefix()
		}
		if flat += r.local.Name; flat != name {
			t.Fatalf("%s is read as %s, which is %s", name, book.Written("t."+name), flat)
		}
	}
}
