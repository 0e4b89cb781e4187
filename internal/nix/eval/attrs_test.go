package eval_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"firn/internal/nix/eval"
)

// A set must act as a map does, however it was updated, and whether or not it was walked in between.
func TestUpdatedSetsAgreeWithMaps(t *testing.T) {
	type version struct {
		set   *eval.Attrs
		model map[string]eval.Value
	}
	random := rand.New(rand.NewPCG(1, 1))
	name := func() string {
		prefixes := []string{"", "k", "eight678", "eight678\x00", "é-a-longer-prefix-", strings.Repeat("long", 70)}
		return fmt.Sprint(prefixes[random.IntN(len(prefixes))], strings.TrimPrefix(fmt.Sprint(random.IntN(500)), "0"))
	}
	made := func(size int) version {
		var attrs []eval.Attr
		model := map[string]eval.Value{}
		for range size {
			key, value := name(), eval.Int(random.Int64())
			if attrs = append(attrs, eval.Attr{Name: eval.Intern(key), Value: value}); model[key] == nil {
				model[key] = value
			}
		}
		return version{eval.NewAttrs(attrs), model}
	}
	check := func(v version) {
		var names []string
		for _, attr := range v.set.Sorted() {
			if names = append(names, attr.Name.String()); attr.Value != v.model[attr.Name.String()] {
				t.Fatalf("%q is %v, want %v", attr.Name, attr.Value, v.model[attr.Name.String()])
			}
		}
		if want := slices.Sorted(maps.Keys(v.model)); !slices.Equal(names, want) {
			t.Fatalf("the names are %q, want %q", names, want)
		}
	}
	for _, size := range []int{0, 10, 100, 300, 5000} {
		versions := []version{made(size)}
		for range 150 {
			left, right := versions[max(0, len(versions)-1-random.IntN(3))], made(random.IntN(1+1<<random.IntN(7)))
			if random.IntN(10) == 0 {
				right = versions[random.IntN(len(versions))]
			}
			next := version{left.set.Update(right.set), maps.Clone(left.model)}
			maps.Copy(next.model, right.model)
			for range 50 {
				key := name()
				if attr, _ := next.set.Get(key); attr.Value != next.model[key] {
					t.Fatalf("%q is %v, want %v", key, attr.Value, next.model[key])
				}
			}
			if versions = append(versions, next); random.IntN(60) == 0 {
				check(next)
			}
		}
		for i := 0; i < len(versions); i += 5 {
			check(versions[i])
		}
	}
}
