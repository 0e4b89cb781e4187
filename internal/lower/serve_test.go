package lower

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
)

const builtinSchema = `{"format_version": "1.0", "provider_schemas": {"terraform.io/builtin/terraform": {"resource_schemas": {"terraform_data": {"block": {"attributes": {
  "id": {"type": "string", "computed": true}, "input": {"type": "dynamic", "optional": true}, "output": {"type": "dynamic", "computed": true}}}}}}}}`

// lowerText lowers the body of a module in which d is resource.terraform_data.
func lowerText(t *testing.T, body string) *Program {
	t.Helper()
	return lowerWith(t, body, nil)
}

func lowerWith(t *testing.T, body string, missed map[string][]*eval.Leaf) *Program {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	ev := builtins.NewEvaluator(builtins.Options{})
	library, err := lib.Builtin(ev)
	must(err)
	module, err := ev.EvalString("{ resource, lib, tf, ... }: let d = resource.terraform_data; in "+body, "infra.nix", dir, nil)
	must(err)
	schemas, err := schema.Parse(schema.Engine{IsTofu: true, Version: "1.11.5"}, []byte(builtinSchema))
	must(err)
	files, err := tffiles.Load(dir, true, nil, nil)
	must(err)
	p := Lower(config.Input{
		Ev: ev, Dir: dir, Modules: []eval.Value{module}, Files: files, Schemas: schemas, Lib: func(eval.Value) eval.Value { return library },
	}, Options{Lock: &sync.Mutex{}, Missed: missed})
	must(p.Diagnostics.Err())
	return p
}

// passed is what the engine sends for leaves that are no secrets.
func passed(values ...cty.Value) cty.Value {
	for i, v := range values {
		values[i] = cty.TupleVal([]cty.Value{v, cty.False})
	}
	return cty.TupleVal(values)
}

// The callbacks share thunks, so one call's knowledge must never reach another's. Run with -race.
func TestParallelCallbacks(t *testing.T) {
	p := lowerText(t, `let loud = lib.toUpper d.seed.id; in {
	  resource.terraform_data.seed = { };
	  resource.terraform_data.each = tf.count 50 (i: { input = lib.concatStringsSep "." (lib.stringToCharacters loud ++ [ (toString i) ]); });
	}`)
	var group sync.WaitGroup
	for i := range 1000 {
		group.Go(func() {
			seed, key := fmt.Sprint("s", i), fmt.Sprintf("terraform_data.each[%d].input", i%50)
			if got, err := p.Call(context.Background(), key, passed(cty.DynamicVal)); err != nil || got.IsKnown() {
				t.Errorf("%s of an unknown is %#v, %v", key, got, err)
			}
			want := cty.StringVal(strings.Join(append(strings.Split(strings.ToUpper(seed), ""), fmt.Sprint(i%50)), "."))
			if got, err := p.Call(context.Background(), key, passed(cty.StringVal(seed))); err != nil || !got.RawEquals(want) {
				t.Errorf("%s of %s is %#v, %v", key, seed, got, err)
			}
		})
	}
	group.Wait()
}

// A leaf that a callback was not given is an error, and is noted for the next plan.
func TestMissedLeaf(t *testing.T) {
	p := lowerText(t, `{
	  resource.terraform_data = { a = { }; b = { }; c.input = lib.toUpper (if d.a.id == "x" then d.b.id else ""); };
	}`)
	const key = "terraform_data.c.input"
	p.callbacks[key].inputs = p.callbacks[key].inputs[:1]
	if got, err := p.Call(context.Background(), key, passed(cty.StringVal("x"))); err == nil {
		t.Fatalf("it gave %#v", got)
	}
	if missed := p.Missed()[key]; len(missed) != 1 || missed[0].Key != "terraform_data.b.id" {
		t.Errorf("it missed %v", missed)
	}
}

// A plan has a missed leaf as a reference, and its saved form as text. Both must make the same batches.
func TestSavedPlanFindsItsBatches(t *testing.T) {
	batchesWith := func(source fmt.Stringer) []string {
		missed := map[string][]*eval.Leaf{}
		for i := range manyCalls {
			missed[fmt.Sprintf("terraform_data.n%d.input", i)] = []*eval.Leaf{{Key: "terraform_data.b.id", Source: source}}
		}
		p := lowerWith(t, fmt.Sprintf(`{ resource.terraform_data = { a = { }; b = { }; }
		  // lib.genAttrs (lib.genList (i: "n${toString i}") %d) (name: { input = lib.toUpper (d.a.id + name); }); }`, 2*manyCalls), missed)
		return slices.Sorted(maps.Keys(p.batches))
	}
	planned := batchesWith(&config.Reference{Block: addr.BlockOf("terraform_data.b"), Instance: "terraform_data.b", Attribute: "id"})
	if saved := batchesWith(&config.Expression{Parts: []string{"terraform_data.b.id"}}); len(saved) != 1 || !slices.Equal(planned, saved) {
		t.Errorf("the plan calls %q, and its apply serves %q", planned, saved)
	}
}

// Two calls made at one place must not be taken for each other.
func TestCallsAtOnePlace(t *testing.T) {
	p := lowerText(t, `{
	  resource.terraform_data.a = { };
	  resource.terraform_data.b.input = lib.toUpper (lib.concatMapStrings (n: tf.call "substr" [ d.a.id n 1 ]) [ 0 1 ]);
	}`)
	got, err := p.Call(context.Background(), "terraform_data.b.input", passed(cty.StringVal("x"), cty.StringVal("y")))
	if err != nil || !got.RawEquals(cty.StringVal("XY")) {
		t.Errorf("it gave %#v, %v", got, err)
	}
}
