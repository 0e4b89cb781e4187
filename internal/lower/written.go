package lower

import (
	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/source/tffiles"
)

// addWritten adds a block of a *.tf file. The engine reads its text, so the graph needs only its relations.
func (l *lowerer) addWritten(written *tffiles.Block) {
	address := addr.BlockOf(written.Address)
	var d *draft
	if written.Kind == string(addr.Import) {
		d = l.add(addr.Block{Kind: addr.Import})
		d.Imports = address
	} else {
		d = l.add(address)
	}
	d.written, d.At, d.Limit = written, written.Range, l.config.Root.Limit()
	d.noteWritten()
	d.loadReads()
	l.config.Find(address)
}

// noteWritten adds what the *.tf files say of the block.
func (d *draft) noteWritten() {
	written := d.written
	d.Written = &graph.Written{Override: written.NoBase, Repeated: written.Repeat != "", RepeatedOver: written.RepeatReads, Selects: written.Selects}
	for _, read := range written.Reads {
		d.read(graph.Read{Block: addr.BlockOf(read), ByName: true})
	}
	for _, trigger := range written.Triggers {
		d.Triggers = append(d.Triggers, graph.Trigger{Block: addr.BlockOf(trigger), Expr: trigger})
	}
	_, namesProvider := written.Setting("provider")
	switch {
	case d.Address.Kind == addr.Module && !d.InNix:
		d.Providers = d.moduleProviders(written.Providers)
	case d.Address.Kind.HasType() && (namesProvider || !d.InNix):
		d.Providers = []string{written.Provider}
	}
}

// moduleProviders lists the configurations that an engine module is given, or else inherits.
func (d *draft) moduleProviders(given []string) []string {
	if module := d.config.EngineModule(d.Address.Name); module != nil && len(given) == 0 {
		return module.Providers
	}
	return given
}

func writtenMoves(files *tffiles.Files) (moves []graph.Move) {
	for _, m := range files.Moves {
		moves = append(moves, graph.Move(m))
	}
	for _, from := range files.Removed {
		moves = append(moves, graph.Move{From: from})
	}
	return moves
}
