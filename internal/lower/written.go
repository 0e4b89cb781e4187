package lower

import (
	"cmp"
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/source/config"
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
	d.Written = &graph.Written{Override: written.NoBase, Repeated: written.Repeat != "", Switched: written.Repeat == tffiles.Enabled, Selects: written.Selects}
	if written.Repeat != "" {
		d.Counted = written.Repeat == "count"
	}
	for _, setting := range written.Settings {
		for _, read := range setting.Reads {
			if setting.Name != written.Repeat {
				d.Written.OtherReads = append(d.Written.OtherReads, addr.BlockOf(read))
			}
		}
	}
	d.Written.References, d.Written.RepeatedOver = referenceLeaves(written.References()), referenceLeaves(written.RepeatReads)
	for _, read := range written.Reads {
		if d.isReadByAction(addr.BlockOf(read)) {
			continue
		}
		d.read(graph.Read{Block: addr.BlockOf(read), ByName: true})
		d.BodyReads = append(d.BodyReads, addr.BlockOf(read))
	}
	d.Triggers = append(d.Triggers, written.GraphTriggers()...)
	if _, overrides := written.Setting("lifecycle.prevent_destroy"); !d.InNix {
		d.Guards = written.Guards()
	} else if own := written.Guards(); overrides {
		d.Guards.PreventDestroy, d.Guards.MayPreventDestroy, d.Guards.At = own.PreventDestroy, own.MayPreventDestroy, own.At
	}
	_, namesProvider := written.Setting("provider")
	switch {
	case d.Address.Kind == addr.Module && !d.InNix:
		d.Providers = d.moduleProviders(written.Providers)
	case (d.Address.Kind.HasType() || d.Address.Kind == addr.Action) && (namesProvider || !d.InNix):
		d.Providers = []string{written.Provider}
	}
}

// isReadByAction reports whether an action that the block triggers reads the block. The engine allows that, so it is no cycle.
func (d *draft) isReadByAction(action addr.Block) bool {
	written := d.config.Written(action)
	return action.Kind == addr.Action && written != nil && slices.Contains(written.Reads, d.Address.String())
}

// isLoneCall reports whether Nix declares a call with no instance keys.
func (l *lowerer) isLoneCall(address addr.Block) bool {
	b := l.config.Loaded(address)
	if b == nil || b.Repeat != graph.Single {
		return false
	}
	return !slices.ContainsFunc(append(slices.Clip(b.Instances), b.Sample), func(i *config.Instance) bool {
		return i != nil && (slices.Contains(i.Names(), "for_each") || slices.Contains(i.Names(), "count"))
	})
}

func referenceLeaves(references []string) (leaves []graph.Leaf) {
	for _, text := range references {
		leaves = append(leaves, graph.Leaf{Kind: graph.ReferenceLeaf, Name: text, Key: text, Reads: []addr.Block{addr.BlockOf(text)}})
	}
	return leaves
}

// lookInside notes what the engine module that a block calls has in it.
func (l *lowerer) lookInside(call *graph.Block, source string) {
	module := l.config.EngineModule(call.Address.Name)
	if l.config.LocalModule != nil && source != "" {
		module = cmp.Or(module, l.config.LocalModule(source))
	}
	if call.Source = source; module != nil {
		call.Inside, call.Unsteady = module.Resources, module.Unsteady
	}
	call.OwnProviders = module != nil && module.OwnProviders || module == nil && l.isLoneCall(call.Address)
	isUnsteady := func(e graph.Expr) bool {
		code, isCode := e.(graph.Code)
		function, _ := e.(graph.Call)
		return tffiles.IsUnsteady(function.Function) || isCode && code.Calls(tffiles.IsUnsteady)
	}
	call.Unsteady = call.Unsteady || slices.ContainsFunc(call.Instances, func(i graph.Instance) bool { return i.Body.Contains(isUnsteady) }) ||
		call.Written != nil && l.config.Files.Unsteady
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
