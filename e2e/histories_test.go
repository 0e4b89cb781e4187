package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"firn/internal/testenv"
)

// TestHistories takes random projects through random edits, once on firn and once on the engine alone
// with the late shapes written in, and compares what happens. FIRN_TEST_HISTORIES is how many, and
// FIRN_TEST_FIRST_HISTORY the first seed. The even seeds run on OpenTofu. FIRN_TEST_OTHER names a
// build of firn to try instead, which is then only asked to apply, and given no policy.
func TestHistories(t *testing.T) {
	t.Parallel()
	first, counts := testenv.Count(t, "FIRN_TEST_FIRST_HISTORY", 0), &noteCounts{of: map[string]int{}}
	t.Cleanup(func() { t.Log(counts.of) })
	for i := range testenv.Count(t, "FIRN_TEST_HISTORIES", 6) {
		seed := first + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, engine := rand.New(rand.NewPCG(uint64(seed), 0)), testenv.Tool(t, testenv.Engines[seed%2])
			h := &history{t: t, random: random, tower: newTower(random), firn: newCheckout(t, engine, nil), oracle: newCheckout(t, engine, nil), notes: map[string]bool{"histories": true}}
			if os.Getenv("FIRN_TEST_OTHER") != "" {
				h.tower.forbidden = ""
			}
			t.Cleanup(func() {
				if counts.add(h.notes); t.Failed() {
					t.Logf("steps: %s\n%s\n%s", strings.Join(h.steps, "; "), h.tower.firnFiles()["infra.nix"], h.output)
				}
			})
			for goesOn := h.apply(); goesOn && len(h.steps) < 3; goesOn = h.apply() {
				for range 1 + random.IntN(2) {
					h.steps = append(h.steps, h.tower.edit(random))
				}
			}
		})
	}
}

// noteCounts counts the histories of which something is true.
type noteCounts struct {
	mu sync.Mutex
	of map[string]int
}

func (t *noteCounts) add(notes map[string]bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for note := range notes {
		t.of[note]++
	}
}

// history is one project in two folders.
type history struct {
	t            *testing.T
	random       *rand.Rand
	tower        *tower
	firn, oracle *checkout
	steps        []string
	notes        map[string]bool
	output       string // of firn's last apply
}

// What firn says where it cannot know, before the round that is concerned changes anything.
var (
	cannotKnow  = regexp.MustCompile(`firn cannot tell|are unchecked|cannot be written without it|cannot show this plan to be safe`)
	mayBeBarred = regexp.MustCompile(`destroys objects before it is known whether`)
)

// apply applies the project both ways, and reports whether the two are still alike.
func (h *history) apply() bool {
	ours, theirs := objectsIn(h.t, h.firn), objectsIn(h.t, h.oracle)
	rewrite(h.t, h.firn, h.tower.firnFiles())
	rewrite(h.t, h.oracle, h.tower.engineFiles())
	if slices.ContainsFunc(h.tower.floors, func(f floor) bool { return f.style.isModule() }) {
		h.oracle.must(h.oracle.engine, "get")
	}
	byEngine := h.oracle.start(h.oracle.engine, "apply", "-auto-approve", "-no-color").wait()
	refused := strings.Contains(byEngine.stderr, "prevent_destroy")
	if byEngine.code != 0 && !refused {
		h.t.Fatalf("the engine alone failed:\n%s", byEngine)
	}
	want := theirs.goneFrom(objectsIn(h.t, h.oracle))
	code, stopped := h.applyWithFirn(len(want) > 0 || refused)
	got := ours.goneFrom(objectsIn(h.t, h.firn))
	isForbidden := func(label string) bool { return strings.Contains(label, "="+h.tower.forbidden+":") }
	switch byPolicy := code == 1 && strings.Contains(h.output, "word-list"); {
	case slices.ContainsFunc(objectsIn(h.t, h.firn).labels(), isForbidden):
		h.t.Error("firn made an object that its policy forbids")
	case stopped:
	case byPolicy && (refused || slices.ContainsFunc(objectsIn(h.t, h.oracle).labels(), isForbidden)):
		h.notes["refused by the policy"] = true
	case refused && (code == 0 || !strings.Contains(h.output, "prevent_destroy")):
		h.t.Errorf("the engine refuses this, and firn does not:\n%s", byEngine.stderr)
	case refused && len(got) > 0 && !mayBeBarred.MatchString(h.output):
		h.t.Errorf("firn destroyed %v before it refused, and did not warn of that", got)
	case refused:
		h.notes["refused"] = true
	case code != 0 && cannotKnow.MatchString(h.output):
		h.notes["firn could not know"] = true
		h.t.Logf("%+v; %s: %s", h.tower.floors, strings.Join(h.steps, "; "), cannotKnow.FindString(h.output))
	case code != 0:
		h.t.Error("firn failed, and the engine did not")
	case !slices.Equal(got, want):
		h.t.Errorf("firn replaced or destroyed %v, and the engine %v", got, want)
	case !slices.Equal(objectsIn(h.t, h.firn).labels(), objectsIn(h.t, h.oracle).labels()):
		h.t.Errorf("firn made %v, and the engine %v", objectsIn(h.t, h.firn).labels(), objectsIn(h.t, h.oracle).labels())
	case !slices.Equal(h.provisionerRuns(h.firn), h.provisionerRuns(h.oracle)):
		h.t.Errorf("firn's provisioners ran as %q, and the engine's as %q", h.provisionerRuns(h.firn), h.provisionerRuns(h.oracle))
	default:
		return !h.t.Failed()
	}
	return false
}

// applyWithFirn gives the exit code, and whether firn rightly stopped at a round that was not approved.
func (h *history) applyWithFirn(destroys bool) (code int, stopped bool) {
	if h.random.IntN(6) == 0 {
		if err := os.RemoveAll(filepath.Join(h.firn.dir, ".firn")); err != nil {
			h.t.Fatal(err)
		}
	}
	other := os.Getenv("FIRN_TEST_OTHER")
	if saved, allowing := h.random.IntN(2) == 0, h.random.IntN(4) > 0; saved && other == "" {
		return h.applyForecast(destroys, destroys && allowing)
	}
	o := h.firn.start(cmp.Or(other, "firn"), "apply", "-auto-approve", "-json").wait()
	h.output = o.String()
	return o.code, false
}

func rewrite(t *testing.T, c *checkout, files map[string]string) {
	for name, content := range files {
		c.write(name, content)
	}
	if err := os.RemoveAll(filepath.Join(c.dir, "log")); err != nil {
		t.Fatal(err)
	}
}

// provisionerRuns leaves out those on destroy where firn has warned that it cannot keep create_before_destroy.
// The engine skips them under that setting.
func (h *history) provisionerRuns(c *checkout) []string {
	log, _ := os.ReadFile(filepath.Join(c.dir, "log")) // there is none if nothing ran
	runs := slices.Sorted(strings.Lines(string(log)))
	if strings.Contains(h.output, "create_before_destroy cannot be kept") {
		h.notes["create_before_destroy not kept"] = true
		return slices.DeleteFunc(runs, func(run string) bool { return strings.HasPrefix(run, "destroy") })
	}
	return runs
}

// towerObjects are those of a state, by the names in their inputs.
type towerObjects map[string]towerObject

type towerObject struct{ address, id, label string }

// objectsIn reads the state's file itself, so that no check rests on the code under test.
func objectsIn(t *testing.T, c *checkout) towerObjects {
	var file struct {
		Resources []struct {
			Module, Type, Name string
			Instances          []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes struct {
					ID    string
					Input struct{ Value struct{ Name, Label string } }
				}
			}
		}
	}
	if text, _ := os.ReadFile(filepath.Join(c.dir, "terraform.tfstate")); len(text) > 0 {
		if err := json.Unmarshal(text, &file); err != nil {
			t.Fatal(err)
		}
	}
	objects := towerObjects{}
	for _, resource := range file.Resources {
		for _, instance := range resource.Instances {
			address, input := strings.TrimPrefix(resource.Module+"."+resource.Type+"."+resource.Name, "."), instance.Attributes.Input.Value
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			objects[input.Name] = towerObject{address, instance.Attributes.ID, input.Label}
		}
	}
	return objects
}

// goneFrom names the objects that a later state has replaced or lacks.
func (o towerObjects) goneFrom(later towerObjects) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(name string) bool { return later[name].id == o[name].id })
}

func (o towerObjects) labels() (labels []string) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		labels = append(labels, name+"="+o[name].label)
	}
	return labels
}
