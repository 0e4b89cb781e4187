package graph

import "firn/internal/addr"

// Selection is what one run of the engine is given, besides the project's own *.tf files.
type Selection struct {
	Graph *Graph
	// Blocks are in their final form: each has its Body and Meta.
	Blocks []*Block
	// Stubs are those of the blocks that are only there to be named, and must not be planned.
	Stubs []addr.Block
	// Carriers are those through which a plan reports probes. The index of each is its key.
	Carriers []Carrier
	// Overrides holds meta-arguments to lay over blocks of *.tf files.
	Overrides []*Block
}

// Carrier is a resource without instances, whose count passes the values of probes to firn.
type Carrier struct {
	Address addr.Block
	Probes  []*Probe
}

// Has gives a test for whether the selection declares a block.
func (s *Selection) Has() func(addr.Block) bool {
	declared := make(map[addr.Block]bool, len(s.Blocks))
	for _, b := range s.Blocks {
		declared[b.Address] = true
	}
	return func(address addr.Block) bool { return declared[address] }
}
