package run_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/run"
	"firn/internal/run/folder"
	"firn/internal/source/project"
	"firn/internal/testenv"
)

// TestHistories takes random layered projects through random changes, on the real engines.
// FIRN_TEST_HISTORIES is how many; the seeds are 0 and up, the even ones on OpenTofu.
func TestHistories(t *testing.T) {
	histories := testenv.Count(t, "FIRN_TEST_HISTORIES", 6)
	t.Setenv("CHECKPOINT_DISABLE", "1")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for seed := range histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Setenv("FIRN_ENGINE", testenv.Tool(t, testenv.Engines[seed%2]))
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			h := &history{t: t, dir: t.TempDir(), model: newModel(random)}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("steps: %s\n%s", strings.Join(h.steps, "; "), h.model.nix())
				}
			})
			h.converge()
			for range 2 {
				h.step(random)
			}
			if random.IntN(4) == 0 {
				h.destroy()
			}
		})
	}
}

// history is one project's folder. As the UI of each apply, it checks every round.
type history struct {
	t     *testing.T
	dir   string
	model *model
	steps []string

	generation int               // of the seed, at the last full apply
	before     map[string]stored // the state ahead of the round that is being applied
}

// stored is one object of the state.
type stored struct{ id, label, text string }

func (h *history) step(random *rand.Rand) {
	h.steps = append(h.steps, h.model.edit(random))
	switch random.IntN(5) {
	case 0:
		h.steps = append(h.steps, h.model.edit(random))
	case 1:
		h.steps = append(h.steps, "delete .firn")
		if err := os.RemoveAll(filepath.Join(h.dir, ".firn")); err != nil {
			h.t.Fatal(err)
		}
	case 2:
		objects := h.model.objects()
		addresses := slices.Sorted(maps.Keys(objects))
		if h.model.failOn = objects[addresses[random.IntN(len(addresses))]].word; h.model.failOn != "" {
			h.steps = append(h.steps, "fail on "+h.model.failOn)
			h.converge()
			return
		}
	}
	h.converge()
}

// converge applies the model, first with its failure if it has one, and checks the outcome.
func (h *history) converge() {
	start := h.state()
	if h.model.failOn != "" {
		if err := h.apply(run.Request{}); err == nil || !strings.Contains(err.Error(), "planned failure") {
			h.t.Fatalf("the apply that was to fail gave: %v", err)
		}
		h.model.failOn = ""
	}
	if err := h.apply(run.Request{}); err != nil {
		h.t.Fatal(err)
	}
	want, got := h.model.objects(), h.state()
	if w, g := slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)); !slices.Equal(w, g) {
		h.t.Fatalf("the state has\n%v, and with literals it would have\n%v", g, w)
	}
	for address, object := range want {
		if got[address].label != object.label {
			h.t.Errorf("%s is %q, want %q", address, got[address].label, object.label)
		}
	}
	for address, old := range start {
		address = h.model.moved(address)
		if object, stays := want[address]; stays {
			if replaced := object.tied && h.generation != h.model.generation; replaced != (got[address].id != old.id) {
				h.t.Errorf("%s: replaced is %v, want %v", address, !replaced, replaced)
			}
		}
	}
	h.generation, h.model.moves = h.model.generation, nil
	h.with(func(f *folder.Folder) {
		round, err := run.Plan(h.t.Context(), f, run.Request{}, "", h)
		if err != nil {
			h.t.Fatal(err)
		} else if round.Result.HasChanges || !round.Complete() {
			h.t.Fatalf("the next plan has %v, and %v waits", round.Result.Changes, round.Deferred)
		}
	})
}

func (h *history) destroy() {
	h.steps = append(h.steps, "destroy")
	if err := h.apply(run.Request{Destroy: true}); err != nil {
		h.t.Fatal(err)
	}
	if left := h.state(); len(left) > 0 {
		h.t.Fatalf("destroy left %v", slices.Collect(maps.Keys(left)))
	}
}

func (h *history) apply(request run.Request) (err error) {
	if err := os.WriteFile(filepath.Join(h.dir, "infra.nix"), []byte(h.model.nix()), 0o644); err != nil {
		h.t.Fatal(err)
	}
	h.with(func(f *folder.Folder) { err = run.NewLoop(f, request, h).Converge(h.t.Context()) })
	return err
}

func (h *history) with(use func(*folder.Folder)) {
	p, err := folder.Open(h.t.Context(), folder.Options{Options: project.Options{Dir: h.dir}})
	if err != nil {
		h.t.Fatal(err)
	}
	defer p.Close()
	use(p)
}

// state reads the state's file itself, so that the check does not rest on the code under test.
func (h *history) state() map[string]stored {
	var file struct {
		Resources []struct {
			Type, Name string
			Instances  []json.RawMessage
		}
	}
	objects := map[string]stored{}
	text, err := os.ReadFile(filepath.Join(h.dir, "terraform.tfstate"))
	if err != nil || len(text) == 0 {
		return objects
	} else if err := json.Unmarshal(text, &file); err != nil {
		h.t.Fatal(err)
	}
	for _, resource := range file.Resources {
		for _, text := range resource.Instances {
			var instance struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes struct {
					ID     string
					Output struct{ Value struct{ Label string } }
				}
			}
			if err := json.Unmarshal(text, &instance); err != nil {
				h.t.Fatal(err)
			}
			address := resource.Type + "." + resource.Name
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			objects[address] = stored{id: instance.Attributes.ID, label: instance.Attributes.Output.Value.Label, text: string(text)}
		}
	}
	return objects
}

func (h *history) Event(engine.Event)    {}
func (h *history) Warn(*diag.Diagnostic) {}

func (h *history) Planned(_ context.Context, round *run.Round) error {
	h.before = h.state()
	h.t.Logf("round %d: %v; waits: %v", round.Number, round.Result.Changes, round.Deferred)
	return nil
}

func (h *history) Approve(context.Context, *run.Round) (bool, error) { return true, nil }

func (h *history) Applied(round *run.Round, _ *engine.Result) {
	after, remaining := h.state(), map[string]bool{}
	for _, object := range after {
		remaining[object.id] = true
	}
	for address, object := range h.before {
		shown := slices.ContainsFunc(round.Result.Changes, func(c engine.Change) bool {
			return (c.Address == address || c.PreviousAddress == address) && (c.Action == "delete" || c.Action == "replace")
		})
		if !remaining[object.id] && !shown {
			h.t.Errorf("round %d destroyed %s, which its plan did not show", round.Number, address)
		}
	}
	for _, d := range round.Deferred {
		for _, address := range d.Held {
			if was, ok := h.before[address]; !ok || after[address].text != was.text {
				h.t.Errorf("round %d changed %s, which it held:\n%s\n%s", round.Number, address, was.text, after[address].text)
			}
		}
	}
}
