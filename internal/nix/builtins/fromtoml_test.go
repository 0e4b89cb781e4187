package builtins_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"firn/internal/nix/nixtest"
	"firn/internal/testenv"
)

// With so few names, most documents try to define or extend something twice.
func TestTOMLTablesAgreeWithNix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	key := func() string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = pick("a", "b", "'a'")
		}
		return strings.Join(parts, ".")
	}
	value := func() string {
		return pick("1", "-0x1", "0b1_0", "1e2", "01", "true", "'s'", "[]", "[1, {a = 2}]", "{}", "{"+key()+" = 1, "+key()+" = 2}")
	}
	programs := make([]string, testenv.Count(t, "FIRN_TEST_PROGRAMS", 3000)/3)
	for i := range programs {
		var document strings.Builder
		for range 1 + random.IntN(4) {
			fmt.Fprintln(&document, pick("["+key()+"]", "[["+key()+"]]", key()+" = "+value()))
		}
		programs[i] = fmt.Sprintf("fromTOML %q", document.String())
	}
	accepted := 0
	for _, ok := range (nixtest.Comparison{}).Run(t, programs) {
		if ok {
			accepted++
		}
	}
	if accepted < len(programs)/4 || accepted > len(programs)*9/10 {
		t.Errorf("Nix accepted %d of %d documents, which shows too little", accepted, len(programs))
	}
}
