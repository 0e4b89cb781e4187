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

// BenchmarkPolicies plans 10,000 new objects with no policy, and with ten of each kind. The engine's
// plan is the same for all, and varies by more than the policies take, so firn's own time is what tells.
func BenchmarkPolicies(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	testenv.Providers(b, "null")
	for _, kind := range []struct {
		name, rule string
		count      int
	}{{"none", "", 0}, {"object", objectRule, 10}, {"change-action", actionRule, 10}, {"change-values", valuesRule, 10}} {
		b.Run(kind.name, func(b *testing.B) {
			c := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(policiesNix, kind.count, kind.rule)})
			c.firn("init")
			var plan, show tally
			for b.Loop() {
				if plan.add(c, "firn", []string{"plan", "-out=saved.plan"}); kind.rule == valuesRule { // the engine's run that it adds
					show.add(c, "env", []string{"GOGC=800", "firn", "tofu", "show", "-json", "saved.plan"}) // the pace that a plan gives it
				}
			}
			report(b, map[string]time.Duration{"cpu-s": plan.cpu, "firn-own-cpu-s": plan.own, "added-engine-cpu-s": show.cpu - show.own})
		})
	}
}
