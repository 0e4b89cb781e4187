package callback_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/callback"
	"firn/internal/emit"
	"firn/internal/lower"
	"firn/internal/lower/lowertest"
	"firn/internal/nix/eval"
)

func tableOf(lowered *lower.Result) *callback.Table {
	g := emit.Prepare(lowered.Graph, emit.Optimisations...)
	return new(callback.Host).NewTable(lowered, g, func(*lower.Computation) bool { return false })
}

func serve(t *testing.T, nix string) *callback.Table {
	t.Helper()
	return tableOf(lowertest.Project{Nix: nix}.Lower(t))
}

// public and secret are one input as the engine sends it.
func public(text string) cty.Value { return tuple(cty.StringVal(text), cty.False) }
func secret(text string) cty.Value { return tuple(cty.StringVal(text), cty.True) }

func tuple(values ...cty.Value) cty.Value { return cty.TupleVal(values) }

func wantAnswer(t *testing.T, table *callback.Table, key, want string, inputs ...cty.Value) {
	t.Helper()
	if got, err := table.Eval(t.Context(), key, tuple(inputs...)); err != nil || !got.RawEquals(cty.StringVal(want)) {
		t.Errorf("%s is %#v, %v; want %q", key, got, err, want)
	}
}

// failure gives all that the engine and the user are told of a call that must fail.
func failure(t *testing.T, table *callback.Table, key string, inputs ...cty.Value) string {
	t.Helper()
	got, err := table.Eval(t.Context(), key, tuple(inputs...))
	if err == nil {
		t.Fatalf("%s is %#v", key, got)
	}
	d := table.FailureIn(err.Error())
	return fmt.Sprintf("%v\n%+v", err, *d)
}

// The callbacks share thunks, so one call's knowledge must never reach another's. CI runs this with -race.
func TestParallelCallbacks(t *testing.T) {
	table := serve(t, `let loud = lib.toUpper d.seed.id; in {
	  resource.terraform_data.seed = { };
	  resource.terraform_data.each = tf.count 50 (i: { input = lib.concatStringsSep "." (lib.stringToCharacters loud ++ [ (toString i) ]); });
	}`)
	var group sync.WaitGroup
	for i := range 1000 {
		group.Go(func() {
			seed, key := fmt.Sprint("s", i/3), fmt.Sprintf("terraform_data.each[%d].input", i%50)
			if got, err := table.Eval(t.Context(), key, tuple(tuple(cty.DynamicVal, cty.False))); err != nil || got.IsKnown() {
				t.Errorf("%s of an unknown is %#v, %v", key, got, err)
			}
			wantAnswer(t, table, key, strings.Join(append(strings.Split(strings.ToUpper(seed), ""), fmt.Sprint(i%50)), "."), public(seed))
		})
	}
	group.Wait()
}

// Allocations stand for work here, since they do not depend on the machine.
func TestCostlyLetIsComputedOnce(t *testing.T) {
	workFor := func(readers int) uint64 {
		table := serve(t, `let costly = lib.foldl' (text: _: builtins.hashString "md5" text) (lib.toUpper d.seed.id) (lib.genList (i: i) 5000); in {
		  resource.terraform_data.seed = { };
		  resource.terraform_data.each = tf.count 20 (i: { input = "${toString (lib.stringLength (lib.toUpper costly))}-${toString i}"; });
		}`)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range readers {
			wantAnswer(t, table, fmt.Sprintf("terraform_data.each[%d].input", i), fmt.Sprint("32-", i), public("seed"))
		}
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	if one, twenty := workFor(1), workFor(20); one < 5000 || twenty > one*3/2 {
		t.Errorf("one reader allocates %d times, and twenty %d times", one, twenty)
	}
}

// All these callbacks have the same inputs, and so share a knowledge. The first input picks the branch.
const besideSecret = `let
  loud = lib.toUpper d.key.output;
  either = ifOpen: otherwise: { input = lib.toUpper (if d.mode.output == "open" then ifOpen else otherwise); };
in {
  resource.terraform_data = {
    mode = { };
    key = { };
    reads = either loud loud;
    throwsSecret = either (throw "bad ${loud}") loud;
    tracesSecret = either (builtins.trace "saw ${loud}" "done") loud;
    throwsPublic = either (throw "bad mode ${d.mode.output}") loud;
  };
}`

func TestSharingLeaksNoSecret(t *testing.T) {
	var traces []string
	table := tableOf(lowertest.Project{Nix: besideSecret, Trace: func(line string) { traces = append(traces, line) }}.Lower(t))
	inputs := []cty.Value{public("open"), secret("hunter2")}
	// The others find the secret computed already, and never ask for it.
	wantAnswer(t, table, "terraform_data.reads.input", "HUNTER2", inputs...)
	wantAnswer(t, table, "terraform_data.tracesSecret.input", "DONE", inputs...)
	told := failure(t, table, "terraform_data.throwsSecret.input", inputs...) + strings.Join(traces, "\n")
	if len(traces) == 0 || strings.Contains(strings.ToLower(told), "hunter2") {
		t.Errorf("there are %d traces, and it told:\n%s", len(traces), told)
	}
}

func TestSharingHidesNoMessageNeedlessly(t *testing.T) {
	table := serve(t, besideSecret)
	wantAnswer(t, table, "terraform_data.reads.input", "HUNTER2", public("open"), secret("hunter2"))
	if told := failure(t, table, "terraform_data.throwsPublic.input", public("open"), secret("hunter2")); !strings.Contains(told, "bad mode open") {
		t.Errorf("an error that read no secret is told as:\n%s", told)
	}
	// The same value may be passed as a secret in one call, and as none in the next.
	wantAnswer(t, table, "terraform_data.reads.input", "HUNTER2", public("open"), secret("hunter2"))
	if told := failure(t, table, "terraform_data.throwsSecret.input", public("open"), public("hunter2")); !strings.Contains(told, "bad HUNTER2") {
		t.Errorf("an error that read a public value is told as:\n%s", told)
	}
}

const twoInputs = `{ resource.terraform_data = { a = { }; b = { }; c.input = lib.toUpper (if d.a.id == "x" then d.b.id else ""); }; }`

func TestOtherNumberOfInputsIsRefused(t *testing.T) {
	table := serve(t, twoInputs)
	wantAnswer(t, table, "terraform_data.c.input", "", public("y"), public("z"))
	for _, inputs := range [][]cty.Value{{}, {public("y")}, {public("y"), public("x"), public("z")}} {
		want := fmt.Sprintf("computed from 2 late values, but the plan passes %d", len(inputs))
		if told := failure(t, table, "terraform_data.c.input", inputs...); !strings.Contains(told, want) {
			t.Errorf("with %d inputs it told:\n%s", len(inputs), told)
		}
	}
	if _, err := table.Eval(t.Context(), "terraform_data.gone.input", tuple()); err == nil {
		t.Error("it answers a key that it does not have")
	}
}

// A leaf that a callback was not given is an error, and is noted for the next plan.
func TestMissedLeaf(t *testing.T) {
	const key = "terraform_data.c.input"
	lowered := lowertest.Project{Nix: twoInputs}.Lower(t)
	lowered.Computations[key].Inputs = lowered.Computations[key].Inputs[:1]
	table := tableOf(lowered)
	failure(t, table, key, public("x"))
	if missed := table.Missed()[key]; len(missed) != 1 || missed[0].Key != "terraform_data.b.id" {
		t.Errorf("it missed %v", missed)
	}
}

// A saved plan passes its missed leaves after the others, and they count as inputs.
func TestMissedLeafIsAnInput(t *testing.T) {
	const key = "terraform_data.c.input"
	first := lowertest.Project{Nix: twoInputs}.Lower(t)
	first.Computations[key].Inputs = first.Computations[key].Inputs[:1]
	table := tableOf(first)
	failure(t, table, key, public("x"))
	again := tableOf(lowertest.Project{Nix: twoInputs, Missed: map[string][]*eval.Leaf{key: table.Missed()[key]}}.Lower(t))
	wantAnswer(t, again, key, "Z", public("x"), public("z"), public("z"))
}

// Two calls made at one place must not be taken for each other.
func TestCallsAtOnePlace(t *testing.T) {
	table := serve(t, `{
	  resource.terraform_data.a = { };
	  resource.terraform_data.b.input = lib.toUpper (lib.concatMapStrings (n: tf.call "substr" [ d.a.id n 1 ]) [ 0 1 ]);
	}`)
	wantAnswer(t, table, "terraform_data.b.input", "XY", public("x"), public("y"))
}

func TestBatchLeavesOutWhatFails(t *testing.T) {
	lowered := lowertest.Project{Nix: `{
	  resource.terraform_data.a = { };
	  resource.terraform_data.b = tf.count 10 (i: { input = lib.toUpper (if d.a.id == toString i then throw "not ${d.a.id}" else d.a.id); });
	}`}.Lower(t)
	table, batches := tableOf(lowered), emit.Prepare(lowered.Graph, emit.Optimisations...).Batches
	if len(batches) != 1 {
		t.Fatalf("there are %d batches", len(batches))
	}
	for key := range batches {
		results, err := table.Eval(t.Context(), key, tuple(public("3")))
		if err != nil || results.LengthInt() != 9 || results.Type().HasAttribute("3") {
			t.Errorf("the batch gives %#v, %v", results, err)
		}
	}
	if failures := table.FailuresOf([]string{"terraform_data.b[2].input", "terraform_data.b[3].input"}); len(failures) != 1 || failures[0].Summary != "not 3" {
		t.Errorf("the failures are %v", failures)
	}
}
