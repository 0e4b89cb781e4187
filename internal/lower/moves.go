package lower

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/source/config"
)

// The blocks that change which object an address stands for: import, moved and removed.

// address reads the from or to of such a block. ok is false if it waits.
func (d *draft) address(instance *config.Instance, name string, at site) (t target, ok bool, err error) {
	a, set := instance.Arg(name)
	if !set {
		return t, false, d.errorf(instance.Pos, "this %s block has no %q", d.Address.Kind, name).WithFix(`Add %s = "TYPE.NAME";`, name)
	}
	at = at.member(name, a.Pos)
	scope, missing := instance.Block.Scope, len(d.why.Missing)
	flatten := scope.Flatten
	if name == "from" { // it names what the state has, not what is declared
		flatten = scope.FlattenStored
	} else if d.Address.Kind == addr.Moved {
		a.Value = d.endOfChain(scope, a.Value)
	}
	targets, err := d.targets(flatten, scope, a.Value, at)
	if err != nil || len(d.why.Missing) > missing || len(targets) == 0 && missing > 0 {
		return t, false, err
	}
	if len(targets) != 1 || targets[0].modules != nil && len(targets[0].modules) != 1 {
		return t, false, d.errorf(at.pos, "%q must name one object or module", name).WithFix("Write its address as a string.")
	}
	return targets[0], true, nil
}

// awaitedBlock is the one block that the draft waits for, if that is all that it waits for.
func (d *draft) awaitedBlock() (addr.Block, bool) {
	if len(d.why.After) != 1 || len(d.why.Missing) != 1 || !d.why.After[0].Pattern.Exact {
		return addr.Block{}, false
	}
	pattern := d.why.After[0].Pattern
	return addr.Block{Kind: pattern.Kind, Type: pattern.Type, Name: pattern.Name}, true
}

func (d *draft) importBlock(body *graph.Body, instance *config.Instance, at site) error {
	to, ok, err := d.address(instance, "to", at)
	if !ok {
		d.Imports, _ = d.awaitedBlock()
		return err
	} else if to.modules != nil {
		return d.errorf(instance.Pos, "an import goes to one resource, not to a module")
	}
	if d.Imports = to.block; to.block.Kind == addr.Resource && d.config.Written(to.block) == nil {
		d.needImportsProvider(instance, at)
	}
	body.Set("to", graph.Keyword(to.address))
	_, repeated := instance.Arg("for_each")
	for _, a := range without(instance.Body(), "to") {
		name := a.Name.String()
		inner := at.member(name, a.Pos)
		_, isCode := d.bareCode(a.Value)
		var value graph.Expr
		switch {
		case name == "provider" || name == "for_each":
			err = d.meta(body, instance, a, inner)
		case isCode && repeated:
			value, err = d.value(a.Value, inner)
		default: // OpenTofu takes no callback here, and no engine an unknown
			value, err = d.constant(a.Value, inner)
		}
		if err != nil {
			return err
		}
		d.set(body, name, value, inner)
	}
	return nil
}

// needImportsProvider is for an import whose resource is not declared, so that the engine can write it.
func (d *draft) needImportsProvider(instance *config.Instance, at site) {
	if b, wait := d.config.Find(d.Imports); b != nil || wait != nil {
		return
	}
	a, _ := instance.Arg("provider")
	provider := addr.ImpliedProvider(d.Imports.Type)
	if a.Value != nil {
		provider = cmp.Or(d.knownText(a.Value), provider)
	}
	d.useProvider(instance.Block.Scope.ProviderFor(provider), at)
}

// move lowers a moved or a removed block. Its body gets all but its addresses, which become its Moves.
func (d *draft) move(body *graph.Body, instance *config.Instance, at site) error {
	from, ok, err := d.address(instance, "from", at)
	if !ok {
		return err
	}
	for _, a := range without(instance.Body(), "from") {
		switch name := a.Name.String(); {
		case name == graph.ProvisionerBlock:
			err = d.meta(body, instance, a, at.member(name, a.Pos))
		case name != "to" || d.Address.Kind != addr.Moved:
			err = d.setting(body, a, at)
		}
		if err != nil {
			return err
		}
	}
	if d.Address.Kind == addr.Removed {
		for _, address := range d.forgotten(from, instance.Block.Scope) {
			d.Moves = append(d.Moves, graph.Move{From: address})
		}
		return nil
	}
	to, ok, err := d.address(instance, "to", at)
	if block, known := d.awaitedBlock(); !ok && known && err == nil {
		to, ok = target{block: block, address: block.String()}, true
	}
	if ok {
		d.Moves, err = d.expandMove(from, to)
		// Once an engine module has become a Nix module of the same name, both ends read the same.
		d.Moves = slices.DeleteFunc(d.Moves, func(m graph.Move) bool { return m.From == m.To })
	}
	return err
}

// stored lists the addresses that a target stands for: itself, or what the state has of a Nix module.
func (d *draft) stored(t target) []string {
	if t.modules == nil {
		return []string{t.address}
	}
	d.config.Within(t.modules[0]) // under -target, this loads what else has such a name
	return d.storedWhere(func(b addr.Block) bool { return d.config.Book().Matches(t.modules[0], b) })
}

func (l *lowerer) storedWhere(test func(addr.Block) bool) (addresses []string) {
	for _, b := range slices.SortedFunc(slices.Values(l.config.Stored()), addr.Compare) {
		if b.Kind != addr.Data && test(b) {
			addresses = append(addresses, b.String())
		}
	}
	return addresses
}

// forgotten is stored for a removed block. As in the engine, a call that it names without a key stands
// for all its instances.
func (d *draft) forgotten(t target, scope *config.Scope) []string {
	addresses := d.stored(t)
	if name := t.written.String(); len(t.written.Modules) > 0 && name != t.address && strings.HasPrefix(name, scope.Path) {
		addresses = append(addresses, d.inAnyInstance(t.written, scope.Path)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

// inAnyInstance lists what the state has at an address without keys, in every instance of the Nix modules
// that it leads through. Only the part of it after within is without keys.
func (l *lowerer) inAnyInstance(a addr.Address, within string) (addresses []string) {
	book, rest := l.config.Book().Expecting(a), strings.TrimPrefix(a.String(), within)
	for _, stored := range l.storedWhere(func(addr.Block) bool { return true }) {
		written := book.Written(stored)
		switch keyless := addr.WithoutKeys(strings.TrimPrefix(written, within)); {
		case written == stored || within != "" && !addr.Within(written, within):
		case addr.Within(keyless, rest):
			addresses = append(addresses, stored)
		case addr.Within(rest, keyless): // it goes on into an engine module
			addresses = append(addresses, stored+rest[len(keyless):])
		}
	}
	return addresses
}

// expandMove expands a move from or to a Nix module, which the engine does not know, into one for each block.
func (d *draft) expandMove(from, to target) ([]graph.Move, error) {
	if from.modules == nil && to.modules == nil {
		return []graph.Move{{From: from.address, To: to.address}}, nil
	}
	isModule := func(t target) bool {
		parsed, err := addr.Parse(t.address)
		return t.modules != nil || err == nil && parsed.IsModule()
	}
	if !isModule(from) || !isModule(to) {
		return nil, d.errorf(d.source.Pos, "a module can only be moved to a module").WithFix("Name a resource on both sides.")
	}
	inside := func(t target, b addr.Block) string {
		if t.modules == nil {
			return t.address + "." + b.String()
		}
		b.Name = t.modules[0].Name + b.Name
		return b.String()
	}
	var moves []graph.Move
	if from.modules != nil {
		for _, address := range d.stored(from) {
			b := addr.BlockOf(address)
			// From a single instance to one with a key, the new names are also under the old prefix.
			if to.modules == nil || !d.config.Book().Matches(to.modules[0], b) || len(to.modules[0].Name) <= len(from.modules[0].Name) {
				b.Name = strings.TrimPrefix(b.Name, from.modules[0].Name)
				moves = append(moves, graph.Move{From: address, To: inside(to, b)})
			}
		}
		return slices.DeleteFunc(moves, func(m graph.Move) bool { return d.config.Loaded(addr.BlockOf(m.From)) != nil }), nil
	}
	blocks, waits := d.config.Within(to.modules[0])
	for _, w := range waits {
		d.waitFor(w)
	}
	if len(waits) > 0 {
		return nil, nil
	}
	for _, block := range blocks {
		if b := block.Address; b.Kind == addr.Resource || b.Kind == addr.Module {
			b.Name = strings.TrimPrefix(b.Name, to.modules[0].Name)
			moves = append(moves, graph.Move{From: inside(from, b), To: block.Address.String()})
		}
	}
	return moves, nil
}
