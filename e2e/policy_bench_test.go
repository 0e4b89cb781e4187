package e2e

import (
	"fmt"
	"testing"
	"time"

	"firn/internal/testenv"
)

// Each of the ten policies has a function of its own, and reads every object.
const policiesNix = `{ lib, tf, ... }: {
  resource.null_resource.item = tf.count 10000 (i: { triggers = { name = "item-${toString i}"; team = "core"; }; });
  policy = lib.genAttrs (lib.genList (i: "p${toString i}") %d) (policy: { %s });
}`

const (
	objectRule = `object = { type, values, ... }: lib.optional (type == "null_resource" && lib.hasPrefix policy values.triggers.name) "no";`
	actionRule = `change = { type, action, ... }: lib.optional (type == "null_resource" && action == "delete") "no";`
	valuesRule = `change = { type, after, ... }: lib.optional (type == "null_resource" && lib.hasPrefix policy after.triggers.name) "no";`
)

// BenchmarkPolicies plans 10,000 new objects with ten policies and with none, in turns.
func BenchmarkPolicies(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	testenv.Providers(b, "null")
	for name, rule := range map[string]string{"object": objectRule, "change-action": actionRule, "change-values": valuesRule} {
		b.Run(name, func(b *testing.B) {
			ten := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(policiesNix, 10, rule)})
			none := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(policiesNix, 0, rule)})
			ten.firn("init")
			none.firn("init")
			var with, without tally
			for b.Loop() {
				with.add(ten, "firn", []string{"plan"})
				without.add(none, "firn", []string{"plan"})
			}
			report(b, map[string]time.Duration{"ten-cpu-s": with.cpu, "none-cpu-s": without.cpu, "ten-own-cpu-s": with.own, "none-own-cpu-s": without.own})
		})
	}
}
