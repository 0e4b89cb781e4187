package rounds

import (
	"fmt"

	"firn/internal/addr"
	"firn/internal/graph"
)

// planning is a variable, and so is unknown while the engine only validates.
var planning = addr.Block{Kind: addr.Variable, Name: "firn--planning"}

// addCarriers adds a carrier for each group of probes that read the same blocks. It has no
// instances, so it leaves nothing in the plan or in the state.
func (s *selector) addCarriers() *selector {
	carrierOf := map[string]int{}
	for _, probe := range s.Observable {
		group := probe.Name // code can fail, and must not take other probes with it
		if _, isReference := probe.Reference(); isReference {
			group = fmt.Sprint(probe.Reads)
		}
		i, ok := carrierOf[group]
		if !ok {
			i, carrierOf[group] = len(s.Carriers), len(s.Carriers)
			s.Carriers = append(s.Carriers, graph.Carrier{Address: addr.Block{Kind: addr.Resource, Type: "terraform_data", Name: fmt.Sprint("firn--observe-", i)}})
		}
		s.Carriers[i].Probes = append(s.Carriers[i].Probes, probe)
	}
	if len(s.Carriers) > 0 {
		s.add(synthetic(planning, with("default", graph.Bool(true)), nil))
	}
	for i, carrier := range s.Carriers {
		b := synthetic(carrier.Address, nil, with("count", observation(i, carrier.Probes)))
		b.At = carrier.Probes[0].At
		s.add(b)
	}
	return s
}

// observation is an expression that passes probes to firn, and comes to zero.
func observation(key int, probes []*graph.Probe) graph.Expr {
	var values, flags graph.List
	// The engine decodes all instances of a block for each reference to one, so the block is named once.
	var block graph.Expr = graph.Null
	for _, probe := range probes {
		value := probe.Expr
		if r, ok := probe.Reference(); ok && len(probes) > 1 && r.Block.Kind.HasType() && r.Key() != "" {
			block, value = graph.Keyword(r.Block.String()), graph.Select{Of: graph.Keyword("firn_block" + r.Key()), Name: r.Attribute}
		}
		values.Items, flags.Items = append(values.Items, value), append(flags.Items, graph.IsSensitive(value))
	}
	observe := func(key string, args graph.Expr) graph.Expr {
		return graph.Call{Function: graph.ObserveFunction, Args: []graph.Expr{graph.Text(key), args}}
	}
	// jsonencode cannot see into a value that is partly unknown, but the result of a function has
	// the marks of all its arguments.
	anySensitive := graph.Op("issensitive(@)", observe("", values))
	args := graph.List{Items: []graph.Expr{graph.Keyword(planning.String()), values, flags, anySensitive}}
	return graph.Op("length([for firn_block in [@] : @]) - 1", block, observe(fmt.Sprint(key), args))
}
