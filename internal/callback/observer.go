package callback

import (
	"maps"
	"strconv"
	"sync"

	"firn/internal/graph"

	"github.com/zclconf/go-cty/cty"
)

// Observer collects the values that the carriers of one selection report.
type Observer struct {
	carriers []graph.Carrier

	lock  sync.Mutex
	facts graph.Facts
}

// NewObserver makes an observer that has heard nothing yet.
func NewObserver(carriers []graph.Carrier) *Observer {
	return &Observer{carriers: carriers, facts: graph.Facts{}}
}

// Observe answers provider::firn::observe. key is the index of a carrier, and args has four parts: a
// value that is unknown while the engine only validates, the values of the probes, whether each is
// sensitive, and whether any is.
func (o *Observer) Observe(key string, args cty.Value) {
	i, err := strconv.Atoi(key)
	if err != nil || i >= len(o.carriers) || !args.IsKnown() {
		return
	}
	parts := args.AsValueSlice()
	isPlanning, values, eachSensitive, anySensitive := parts[0], parts[1], parts[2], parts[3]
	if !isPlanning.IsKnown() {
		return
	}
	o.lock.Lock()
	defer o.lock.Unlock()
	for j, probe := range o.carriers[i].Probes {
		index := cty.NumberIntVal(int64(j))
		fact, sensitive := graph.Fact{Value: values.Index(index)}, eachSensitive.Index(index)
		if !sensitive.IsKnown() {
			sensitive = anySensitive
		}
		switch {
		case probe.OfProvider && fact.Value.IsWhollyKnown():
			fact = graph.Fact{Value: cty.True}
		case probe.OfProvider || !fact.Value.IsKnown() || !sensitive.IsKnown():
			fact = graph.NoFact
		case sensitive.True():
			fact = graph.Fact{Value: cty.DynamicVal, Secret: true}
		}
		o.facts[probe.Name] = fact
	}
}

// Facts gives what was reported. A probe that the plan did not reach is absent.
func (o *Observer) Facts() graph.Facts {
	o.lock.Lock()
	defer o.lock.Unlock()
	return maps.Clone(o.facts)
}
