package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// endOfChain is where the further moved blocks of a scope take a destination in a module that is neither
// declared nor in the state. Nothing says what such a module holds, so the engine cannot be given the steps.
func (d *draft) endOfChain(scope *config.Scope, to eval.Value) eval.Value {
	for range d.config.Blocks { // a circle ends too
		text := d.knownText(to)
		parsed, err := addr.Parse(text)
		if err != nil || len(parsed.Modules) == 0 {
			return to
		}
		flat := scope.Flatten(parsed)
		if blocks, waits := d.config.Within(flat.Pattern); len(blocks)+len(waits) > 0 || flat.Pattern.Kind == addr.Module {
			return to
		}
		i := slices.IndexFunc(d.config.Blocks, func(b *config.Block) bool {
			from, err := addr.Parse(d.movedArgument(b, scope, "from"))
			return err == nil && from.IsModule() && addr.Within(text, from.String())
		})
		if i < 0 {
			return to
		}
		next := d.config.Blocks[i]
		from, _ := addr.Parse(d.movedArgument(next, scope, "from"))
		if a, ok := next.Instances[0].Arg("to"); ok && text == from.String() {
			to = a.Value
		} else if further := d.movedArgument(next, scope, "to"); further != "" {
			to = eval.NewString(further + text[len(from.String()):])
		} else {
			return to
		}
	}
	return to
}

// movedArgument is the from or to of a block, if that is a moved block of a scope and has it as text.
func (d *draft) movedArgument(b *config.Block, scope *config.Scope, name string) string {
	if b.Address.Kind != addr.Moved || b.Scope != scope || len(b.Instances) == 0 {
		return ""
	}
	if a, ok := b.Instances[0].Arg(name); ok {
		return d.knownText(a.Value)
	}
	return ""
}

func (d *draft) knownText(v eval.Value) string {
	peeked, _ := d.config.Ev.Peek(v) // lowering its block reports a mistake
	if text, ok := peeked.(*eval.String); ok {
		return text.Text()
	}
	return ""
}
