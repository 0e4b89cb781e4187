package lower

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/source/config"
)

// The blocks that change which object an address stands for: import, moved and removed.

// address reads the from or to of such a block. ok is false if it waits.
func (p *Program) address(u *Unit, name string, at site) (t target, ok bool, err error) {
	instance := u.Block.Instances[0]
	a, set := instance.Arg(name)
	if !set {
		return t, false, p.errorf(instance.Pos, "this %s block has no %q", u.Address.Kind, name).WithFix(`Add %s = "TYPE.NAME";`, name)
	}
	at = at.member(name, a.Pos)
	at.stored = name == "from"
	missing := len(u.Why.Missing)
	targets, err := p.targets(u.Block.Scope, a.Value, at)
	if err != nil || len(u.Why.Missing) > missing || len(targets) == 0 && missing > 0 {
		return t, false, err
	}
	if len(targets) != 1 || targets[0].modules != nil && len(targets[0].modules) != 1 {
		return t, false, p.errorf(at.pos, "%q must name one object or module", name).WithFix("Write its address as a string.")
	}
	return targets[0], true, nil
}

// awaited is the one block that the unit waits for, if that is all that it waits for.
func (u *Unit) awaited() (addr.Block, bool) {
	if len(u.Why.After) != 1 || len(u.Why.Missing) != 1 || !u.Why.After[0].Pattern.Exact {
		return addr.Block{}, false
	}
	pattern := u.Why.After[0].Pattern
	return addr.Block{Kind: pattern.Kind, Type: pattern.Type, Name: pattern.Name}, true
}

func (p *Program) lowerImport(u *Unit) error {
	instance := u.Block.Instances[0]
	at := p.siteOf(u, instance)
	to, ok, err := p.address(u, "to", at)
	if !ok {
		u.Imports, _ = u.awaited()
		return err
	} else if to.modules != nil {
		return p.errorf(instance.Pos, "an import goes to one resource, not to a module")
	}
	u.Imports = to.block
	u.body.add("to", raw(to.address), 0)
	_, repeated := instance.Arg("for_each")
	for _, a := range instance.Body().Sorted() {
		name := a.Name.String()
		inner := at.member(name, a.Pos)
		_, isCode := p.bareExpression(a.Value)
		var n *node
		switch {
		case name == "to":
		case name == "provider" || name == "for_each":
			n, err = p.meta(instance, a, inner)
		case isCode && repeated:
			n, err = p.value(a.Value, inner)
		default: // OpenTofu takes no callback here, and no engine an unknown
			n, err = p.constant(a.Value, inner)
		}
		if err != nil {
			return err
		} else if n != nil {
			u.body.add(name, n, a.Pos)
		}
	}
	return nil
}

func (p *Program) lowerMove(u *Unit) error {
	instance := u.Block.Instances[0]
	at := p.siteOf(u, instance)
	from, ok, err := p.address(u, "from", at)
	if !ok {
		return err
	}
	for _, a := range instance.Body().Sorted() {
		name := a.Name.String()
		if name == "from" || name == "to" && u.Address.Kind == addr.Moved {
			continue
		}
		n, err := p.value(a.Value, at.member(name, a.Pos))
		if name == "provisioner" {
			n, err = p.provisioners(instance, a.Value, at.member(name, a.Pos))
		}
		if err != nil {
			return err
		} else if !n.isNull() {
			u.body.add(name, n, a.Pos)
		}
	}
	if u.Address.Kind == addr.Removed {
		for _, address := range p.stored(from) {
			u.Moves = append(u.Moves, Move{From: address})
		}
		return nil
	}
	to, ok, err := p.address(u, "to", at)
	if block, known := u.awaited(); !ok && known && err == nil {
		to, ok = target{block: block, address: block.String()}, true
	}
	if ok {
		u.Moves, err = p.moves(u, from, to)
		// Once an engine module has become a Nix module of the same name, both ends read the same.
		u.Moves = slices.DeleteFunc(u.Moves, func(m Move) bool { return m.From == m.To })
	}
	return err
}

// stored lists the addresses that a target stands for: itself, or what the state has of a Nix module.
func (p *Program) stored(t target) []string {
	if t.modules == nil {
		return []string{t.address}
	}
	return blockNames(slices.DeleteFunc(slices.Clone(p.Config.Stored()), func(b addr.Block) bool { return b.Kind == addr.Data || !t.modules[0].Matches(b) }))
}

// moves expands a move from or to a Nix module, which the engine does not know, into one for each block.
func (p *Program) moves(u *Unit, from, to target) ([]Move, error) {
	if from.modules == nil && to.modules == nil {
		return []Move{{From: from.address, To: to.address}}, nil
	}
	isModule := func(t target) bool {
		parsed, err := addr.Parse(t.address)
		return t.modules != nil || err == nil && parsed.IsModule()
	}
	if !isModule(from) || !isModule(to) {
		return nil, p.errorf(u.Block.Pos, "a module can only be moved to a module").WithFix("Name a resource on both sides.")
	}
	inside := func(t target, b addr.Block) string {
		if t.modules == nil {
			return t.address + "." + b.String()
		}
		b.Name = t.modules[0].Name + b.Name
		return b.String()
	}
	var moves []Move
	if from.modules != nil {
		for _, address := range p.stored(from) {
			b := addr.BlockOf(address)
			// From a single instance to one with a key, the new names are also under the old prefix.
			if to.modules == nil || !to.modules[0].Matches(b) || len(to.modules[0].Name) <= len(from.modules[0].Name) {
				b.Name = strings.TrimPrefix(b.Name, from.modules[0].Name)
				moves = append(moves, Move{From: address, To: inside(to, b)})
			}
		}
		return slices.DeleteFunc(moves, func(m Move) bool { return p.Config.Loaded(addr.BlockOf(m.From)) != nil }), nil
	}
	blocks, waits := p.Config.Within(to.modules[0])
	for _, w := range waits {
		u.Why = u.Why.With(config.Decision{Missing: []string{w.Display}, After: []*config.Wait{w}})
	}
	if len(waits) > 0 {
		return nil, nil
	}
	for _, block := range blocks {
		if b := block.Address; b.Kind == addr.Resource || b.Kind == addr.Module {
			b.Name = strings.TrimPrefix(b.Name, to.modules[0].Name)
			moves = append(moves, Move{From: inside(from, b), To: block.Address.String()})
		}
	}
	return moves, nil
}

// isBarrier reports whether the unit waits without it being known which objects it concerns.
func (u *Unit) isBarrier() bool {
	switch u.Address.Kind {
	case addr.Import:
		return len(u.Why.Missing) > 0 && u.Imports == addr.Block{}
	case addr.Moved, addr.Removed:
		return len(u.Why.Missing) > 0 && u.Moves == nil
	}
	return false
}
