package converge

import (
	"slices"
	"strconv"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/source/config"
)

// holding maps the address of each held object to the wait that holds it.
type holding map[string]*lower.Wait

// hold decides which objects of the state must stay as they are in this round.
func hold(a *attempt) holding {
	held := holding{}
	now, later := a.layout.Moves()
	byResource := map[string][]engine.Object{}
	var queue []engine.Object
	for _, object := range a.state.Objects {
		byResource[object.Resource] = append(byResource[object.Resource], object)
		if w := holder(a, object, now, later); w != nil {
			held[object.Address], queue = w, append(queue, object)
		}
	}
	// What is no longer declared must outlive the held objects that were made with it.
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range queue[0].Dependencies {
			for _, object := range byResource[dependency] {
				address, _ := destination(object.Address, now)
				if held[object.Address] == nil && (a.Kept[object.Address] || declared(a.layout.Program, addr.BlockOf(address)) == nil) {
					held[object.Address], queue = held[queue[0].Address], append(queue, object)
				}
			}
		}
	}
	return held
}

// holder is the wait that holds an object for its own sake, or nil.
func holder(a *attempt, object engine.Object, now []lower.Move, later map[lower.Move]*lower.Wait) *lower.Wait {
	program := a.layout.Program
	address, removed := destination(object.Address, now)
	for move, w := range later {
		if addr.Within(address, move.From) {
			return w
		}
	}
	block := addr.BlockOf(address)
	if u := declared(program, block); u != nil && (a.layout.Waiting(u) != nil || block.Kind != addr.Module) {
		return a.layout.Waiting(u)
	}
	provider := addr.Block{Kind: addr.Provider, Name: providerOf(program.Config, object)}
	if u := program.Unit(provider); u != nil && a.layout.Waiting(u) != nil {
		return a.layout.Waiting(u)
	}
	for _, w := range a.layout.AllWaits() {
		for _, pattern := range w.Patterns {
			mayDeclare := pattern.Matches(block) && declared(program, block) == nil && !removed && !a.Released[object.Address]
			if mayDeclare || pattern.Kind == addr.Provider && pattern.Matches(provider) {
				return w
			}
		}
	}
	return nil
}

// declared is the unit that declares a block. An override of something that waits declares nothing.
func declared(program *lower.Program, b addr.Block) *lower.Unit {
	if u := program.Unit(b); u != nil && (u.Block != nil || !u.Written.NoBase) {
		return u
	}
	return nil
}

// destination is where the moves take an address, and whether a removed block names it.
func destination(address string, moves []lower.Move) (string, bool) {
	for range len(moves) {
		i := slices.IndexFunc(moves, func(m lower.Move) bool {
			// A move to one instance of the same block applies once.
			return addr.Within(address, m.From) && (m.To == "" || !addr.Within(m.To, m.From) || address == m.From)
		})
		if i < 0 {
			break
		} else if moves[i].To == "" {
			return address, true
		}
		address = moves[i].To + address[len(moves[i].From):]
	}
	return address, false
}

// providerOf is the NAME or NAME.ALIAS of the root provider configuration that made an object.
func providerOf(c *config.Config, object engine.Object) string {
	quoted, alias, _ := strings.Cut(strings.TrimPrefix(object.Provider, "provider["), "]")
	source, err := strconv.Unquote(quoted)
	if err != nil {
		return "" // it is configured inside a module
	}
	alias, _, _ = strings.Cut(alias, "[")
	return c.NameOf(source) + alias
}

// innerHolds reports whether an object stays because of a waiting resource in an engine module.
func innerHolds(inner Deferred, object engine.Object) bool {
	return addr.Within(object.Resource, inner.Address) ||
		slices.ContainsFunc(object.Dependencies, func(dependency string) bool { return addr.Within(dependency, inner.Address) })
}
