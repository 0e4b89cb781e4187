package lower_test

import (
	"fmt"
	"runtime"
	"testing"

	"firn/internal/lower/lowertest"
)

// Allocations stand for work here, since they do not depend on the machine.
func TestReadersShareTheLookAtACostlyValue(t *testing.T) {
	workFor := func(readers int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		lowered := lowertest.Project{Nix: fmt.Sprintf(`let
		  costly = lib.concatMapStrings (i: builtins.toXML (if i == 1000 then d.b.id else d.a.id + toString i)) (lib.range 1 1000);
		in { resource.terraform_data = {
		  a = { }; b = { }; own = tf.count 20 (_: { });
		  readers = tf.count %d (i: { input = lib.toUpper ((lib.elemAt d.own i).id + costly); });
		}; }`, readers)}.Lower(t)
		runtime.ReadMemStats(&after)
		for i := range readers {
			inputs := lowered.Computations[fmt.Sprintf("terraform_data.readers[%d].input", i)].Inputs
			if got, want := fmt.Sprint(inputs), fmt.Sprintf("[{terraform_data.own[%d].id false} {terraform_data.a.id false} {terraform_data.b.id false}]", i); got != want {
				t.Errorf("the inputs are %s, want %s", got, want)
			}
		}
		return after.Mallocs - before.Mallocs
	}
	if two, twenty := workFor(2), workFor(20); twenty > two*3/2 {
		t.Errorf("lowering two readers allocates %d times, and twenty %d times", two, twenty)
	}
}
