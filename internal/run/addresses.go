package run

import (
	"context"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/run/folder"
	"firn/internal/source/config"
)

// Addresses restates the addresses that a user gives to the engine's own commands, which know no Nix module.
// Any text that names no Nix module stays as it is.
type Addresses struct {
	folder     *folder.Folder
	evaluation *folder.Evaluation
}

// Addresses gives those of the prepared project.
func (p *Prepared) Addresses(f *folder.Folder) Addresses { return Addresses{f, p.Evaluation} }

// flatten gives the engine's terms for an address. It refuses one whose flat name is that of another block.
func flatten(e *folder.Evaluation, address addr.Address) (config.Flat, error) {
	flat := e.Config.Root.Flatten(address)
	b := e.Graph.Declared(addr.BlockOf(flat.Address))
	if b != nil && flat.Address != address.String() && !addr.Within(address.String(), b.Display) && isAddress(b.Display) {
		return flat, diag.Errorf(diag.Range{}, "%s is not declared, and its name in the state is that of %s", address, b.Display).
			WithFix("If you mean that one, write its own address.")
	}
	return flat, nil
}

// isAddress is false for a block of a Nix module whose name is no identifier. An address has that name escaped.
func isAddress(text string) bool {
	_, err := addr.Parse(text)
	return err == nil
}

func throughModule(text string) (addr.Address, bool) {
	parsed, err := addr.Parse(text)
	return parsed, err == nil && len(parsed.Modules) > 0
}

// Declared gives the engine's addresses for what the configuration has at an address, or the state still has.
func (x Addresses) Declared(ctx context.Context, text string) ([]string, error) {
	parsed, ok := throughModule(text)
	if !ok {
		return []string{text}, nil
	}
	flat, err := flatten(x.evaluation, parsed)
	if flat.Address != "" || err != nil {
		return []string{flat.Address}, err
	}
	state, err := x.folder.State(ctx)
	if err != nil {
		return nil, err
	}
	found := x.storedIn(flat.Pattern, state)
	for _, b := range x.evaluation.Graph.Blocks {
		if b.HasObjects() && x.evaluation.Graph.Book.Matches(flat.Pattern, b.Address) && !slices.Contains(found, b.Address.String()) {
			found = append(found, b.Address.String())
		}
	}
	if len(found) == 0 {
		return []string{text}, nil
	}
	return found, nil
}

// Stored gives the engine's addresses for what the state has at an address.
func (x Addresses) Stored(ctx context.Context, text string) ([]string, error) {
	_, found, err := x.stored(ctx, text)
	if len(found) == 0 { // the engine says so in its own way
		return []string{text}, err
	}
	return found, err
}

func (x Addresses) stored(ctx context.Context, text string) (flat config.Flat, found []string, err error) {
	parsed, ok := throughModule(text)
	if !ok {
		return config.Flat{Address: text}, []string{text}, nil
	}
	state, err := x.folder.State(ctx)
	if err != nil {
		return flat, nil, err
	}
	has := func(address string) bool {
		return slices.ContainsFunc(state.Objects, func(o engine.Object) bool { return addr.Within(o.Address, address) })
	}
	// The state may still have an engine module where the configuration has a Nix module.
	flat = x.evaluation.Config.Root.FlattenStored(parsed)
	if flat.Pattern.Kind == addr.Module && has(flat.Address) {
		return flat, []string{flat.Address}, nil
	}
	switch flat, err = flatten(x.evaluation, parsed); {
	case err == nil && flat.Address == "":
		found = x.storedIn(flat.Pattern, state)
	case err == nil && has(flat.Address):
		found = []string{flat.Address}
	}
	return flat, found, err
}

// storedIn lists the root blocks that the state has of a Nix module.
func (x Addresses) storedIn(module addr.Pattern, state *engine.State) (found []string) {
	for _, object := range state.Objects {
		if b := addr.BlockOf(object.Address); x.evaluation.Graph.Book.Matches(module, b) {
			found = append(found, b.String())
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Moves gives the moves in the engine's state that one move stands for. A Nix module moves block by block.
func (x Addresses) Moves(ctx context.Context, fromText, toText string) ([]graph.Move, error) {
	from, sources, err := x.stored(ctx, fromText)
	if err != nil || len(sources) == 0 {
		return []graph.Move{{From: fromText, To: toText}}, err
	}
	source, sourceErr := addr.Parse(fromText)
	inNixModule := sourceErr == nil && from.Address != source.String()
	to, err := x.destination(toText, inNixModule)
	if err != nil || from.Address != "" && to.Address != "" {
		return []graph.Move{{From: from.Address, To: to.Address}}, err
	}
	destination, err := addr.Parse(toText)
	if err != nil || sourceErr != nil || !source.IsModule() || !destination.IsModule() {
		return nil, diag.Errorf(diag.Range{}, "a module can only be moved to a module").WithFix("Name a resource on both sides, or a module on both.")
	}
	state, err := x.folder.State(ctx)
	if err != nil {
		return nil, err
	}
	var moves []graph.Move
	if from.Address != "" {
		moves, err = x.intoNixModule(from.Address, destination, state)
	} else {
		moves = x.outOfNixModule(source, from, to, sources)
	}
	if err != nil {
		return nil, err
	}
	return moves, x.checkFree(moves, state)
}

// destination is the engine's terms for where something moves to. An object in a module of the wrong kind
// would be destroyed by the next plan, so the kind is never guessed.
func (x Addresses) destination(text string, fromNixModule bool) (config.Flat, error) {
	parsed, ok := throughModule(text)
	if !ok {
		return config.Flat{Address: text}, nil
	}
	flat, err := flatten(x.evaluation, parsed)
	if flat.Undeclared == nil || err != nil {
		return flat, err
	}
	call := addr.Address{Modules: flat.Undeclared}
	if fromNixModule || len(flat.Undeclared) > 1 || x.evaluation.Diagnostics.HasErrors() || x.evaluation.Graph.WaitFor(addr.BlockOf(text)) != nil ||
		x.evaluation.Config.Loaded(addr.BlockOf(text)) != nil {
		return flat, diag.Errorf(diag.Range{}, "firn cannot tell whether %s is a Nix module or a module of the engine", call).
			WithDetail("The state names their objects in different ways.").
			WithFix("Declare that call first, and see that `firn check` passes.")
	}
	x.folder.Warn(diag.Warnf(diag.Range{}, "%s is not declared, so it is taken for a module of the engine", call).
		WithFix("If it is to be a Nix module, declare it, and run `firn state mv` with this address on both sides."))
	return config.Flat{Address: text}, nil
}

func (x Addresses) intoNixModule(from string, to addr.Address, state *engine.State) (moves []graph.Move, err error) {
	for _, object := range state.Objects {
		if !addr.Within(object.Address, from) {
			continue
		}
		resource := strings.TrimSuffix(object.Address, addr.Index(object.Key))
		flat, err := x.destination(to.String()+resource[len(from):], true)
		if err != nil {
			return nil, err
		}
		moves = append(moves, graph.Move{From: resource, To: flat.Address})
	}
	return slices.Compact(moves), nil
}

func (x Addresses) outOfNixModule(source addr.Address, from, to config.Flat, blocks []string) (moves []graph.Move) {
	book := x.evaluation.Graph.Book.Expecting(source)
	for _, address := range blocks {
		b := addr.BlockOf(address)
		switch {
		case to.Address != "":
			moves = append(moves, graph.Move{From: address, To: to.Address + strings.TrimPrefix(book.Written(address), source.String())})
		case len(to.Pattern.Name) < len(from.Pattern.Name) || !x.evaluation.Graph.Book.Matches(to.Pattern, b):
			b.Name = to.Pattern.Name + strings.TrimPrefix(b.Name, from.Pattern.Name)
			moves = append(moves, graph.Move{From: address, To: b.String()})
		}
	}
	return moves
}

// checkFree refuses moves of which one would fail half of the way, because its destination is taken.
func (x Addresses) checkFree(moves []graph.Move, state *engine.State) error {
	for _, move := range moves {
		if slices.ContainsFunc(state.Objects, func(o engine.Object) bool { return addr.Within(o.Address, move.To) }) {
			return diag.Errorf(diag.Range{}, "the state has %s already, so nothing was moved", x.evaluation.Graph.Display(move.To)).
				WithFix("Move or remove that first.")
		}
	}
	if len(moves) == 0 {
		return diag.Errorf(diag.Range{}, "there is nothing to move: every object is in that module already")
	}
	return nil
}

// written restates addresses of the engine as the user would write them.
func written(g *graph.Graph, addresses []string) string {
	return strings.Join(g.DisplayAll(addresses), ", ")
}

// Display is an address of the engine as the user would write it.
func (r *Round) Display(address string) string {
	if r.attempt == nil {
		return address
	}
	return r.attempt.evaluation.Graph.Display(address)
}

// NamesModule reports whether a text is the address of a module as a whole.
func NamesModule(text string) bool {
	parsed, ok := throughModule(text)
	return ok && parsed.IsModule()
}
