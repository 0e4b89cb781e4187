package emit_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/emit"
	"firn/internal/graph"
	"firn/internal/lower/lowertest"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

var update = flag.Bool("update", false, "write the generated files into testdata")

func whole(g *graph.Graph) *graph.Selection {
	return &graph.Selection{Graph: g, Blocks: slices.Concat(g.Variables, g.Blocks)}
}

func files(g *graph.Graph) (map[string][]byte, emit.SourceMap) {
	return emit.Files(whole(emit.Prepare(g, emit.Optimisations...)), emit.Options{Header: "Generated."})
}

// Each archive in testdata starts with a project's Nix, and lists the generated files that it checks.
// export.tf.json stands for the export.
func TestGoldens(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no archives")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			g := lowertest.Graph(t, string(archive.Comment))
			generated, _ := files(g)
			generated["export.tf.json"] = emit.Export(whole(emit.PrepareExport(g)), false)
			if _, problems := hclsyntax.ParseConfig(generated[emit.BlocksFile], emit.BlocksFile, hcl.InitialPos); problems.HasErrors() {
				t.Error(problems)
			}
			for i, file := range archive.Files {
				if changes := diff.Diff("want", file.Data, "got", generated[file.Name]); changes != nil && !*update {
					t.Errorf("%s differs; -update accepts it:\n%s", file.Name, changes)
				}
				archive.Files[i].Data = generated[file.Name]
			}
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestLinesLeadBack(t *testing.T) {
	generated, lines := files(lowertest.Graph(t, `{
	  resource.terraform_data.a.input = {
	    code = tf.expr "[\n  first,\n  second\n]";
	    third = 3;
	  };
	  resource.demo_server.b = tf.forEach {
	    x.cores = 1;
	    y.cores = 2;
	  } (_: body: body // {
	    boot.size = 4;
	  });
	}`))
	text := strings.Split(string(generated[emit.BlocksFile]), "\n")
	for _, c := range []struct {
		generated, address string
		want               int
	}{
		{"second", "", 3}, {"third = 3", "", 4}, {"size = 4", "", 10},
		{"cores = local.", `demo_server.b["x"]`, 7}, {"cores = local.", `demo_server.b["y"]`, 8}, {"cores = 2", "", 8},
	} {
		number := 1 + slices.IndexFunc(text, func(line string) bool { return strings.Contains(line, c.generated) })
		if line, ok := lines.At(diag.Range{File: emit.BlocksFile, Line: number}); !ok || line.For(c.address).Line != c.want {
			t.Errorf("%s on line %d leads to %v, want line %d", c.generated, number, line.For(c.address), c.want)
		}
	}
}

func TestInstancesThatCannotShareABlock(t *testing.T) {
	for body, want := range map[string]string{
		`lifecycle.prevent_destroy = i == 0;`:                                       "lifecycle",
		`provisioner = lib.optional (i > 0) { local-exec.command = ""; };`:          "provisioner",
		`provisioner.local-exec.on_failure = if i > 0 then "fail" else "continue";`: "provisioner",
		`depends_on = lib.optional (i > 0) d.a;`:                                    "depends_on",
		`dynamic.disk = { for_each = [ ]; content.size = i; };`:                     "dynamic",
	} {
		g := emit.Prepare(lowertest.Graph(t, `{ resource.terraform_data.a = { }; resource.demo_server.b = tf.count 2 (i: { `+body+` }); }`))
		if found := g.Mistakes(); len(found) != 1 || !strings.Contains(found[0].Summary, fmt.Sprintf("differ in %q", want)) {
			t.Errorf("%s gives %v", body, found)
		}
	}
}

func TestLargeBlockIsGathered(t *testing.T) {
	for size, want := range map[int]string{99: "terraform_data.a[7].id", 100: "local.firn--each-id--resource--terraform_data--a[7]"} {
		g := emit.Prepare(lowertest.Graph(t, fmt.Sprintf(`let id = (lib.elemAt d.a 7).id; in {
		  resource.terraform_data = { a = tf.count %d (_: { }); b.input = id; };
		  data.demo_image.c.name = id;
		}`, size)), emit.Optimisations...)
		// The engine puts off the read of a data source only for a direct reference.
		resource, data := g.Block(addr.BlockOf("terraform_data.b")).Body.Argument("input"), g.Block(addr.BlockOf("data.demo_image.c")).Body.Argument("name")
		if graph.Native(resource) != want || graph.Native(data) != "terraform_data.a[7].id" {
			t.Errorf("with %d instances the readers have %s and %s", size, graph.Native(resource), graph.Native(data))
		}
	}
}

// A plan has a missed leaf as a reference, and its saved form as text. Both must make the same batches.
func TestSavedPlanFindsItsBatches(t *testing.T) {
	batchesWith := func(source fmt.Stringer) []string {
		missed := map[string][]*eval.Leaf{}
		for i := range 10 {
			missed[fmt.Sprintf("terraform_data.n%d.input", i)] = []*eval.Leaf{{Key: "terraform_data.b.id", Source: source}}
		}
		lowered := lowertest.Project{Missed: missed, Nix: `{ resource.terraform_data = { a = { }; b = { }; }
		  // lib.genAttrs (lib.genList (i: "n${toString i}") 20) (name: { input = lib.toUpper (d.a.id + name); }); }`}.Lower(t)
		return slices.Sorted(maps.Keys(emit.Prepare(lowered.Graph, emit.Optimisations...).Batches))
	}
	planned := batchesWith(&config.Reference{Block: addr.BlockOf("terraform_data.b"), Instance: "terraform_data.b", Attribute: "id"})
	if saved := batchesWith(&config.Expression{Parts: []string{"terraform_data.b.id"}}); len(saved) != 1 || !slices.Equal(planned, saved) {
		t.Errorf("the plan calls %q, and its apply serves %q", planned, saved)
	}
}

func TestBatchNumbersDynamicBlocksByType(t *testing.T) {
	g := emit.Prepare(lowertest.Graph(t, `let block = { for_each = lib.genList (i: lib.toUpper (d.a.id + toString i)) 4; content.size = 1; }; in {
	  resource.terraform_data.a = { };
	  resource.demo_server.b.dynamic = [ { mount = block; } { disk = block; } { mount = block; } ];
	}`), emit.Optimisations...)
	entries := slices.Concat(slices.Collect(maps.Values(g.Batches))...)
	if want := (graph.BatchEntry{Index: "4", Key: "demo_server.b.dynamic[2].mount[0].for_each[0]"}); !slices.Contains(entries, want) {
		t.Errorf("the batch has %v", entries)
	}
}
