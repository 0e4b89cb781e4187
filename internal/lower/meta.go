package lower

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// metaArguments are, for each kind of block, the arguments that the engine itself defines.
var metaArguments = map[addr.Kind][]string{
	addr.Resource:  {"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"},
	addr.Data:      {"count", "for_each", "provider", "depends_on", "lifecycle"},
	addr.Ephemeral: {"count", "for_each", "provider", "depends_on", "lifecycle"},
	addr.Module:    {"count", "for_each", "providers", "depends_on", "source", "version", "lifecycle"},
	addr.Provider:  {"alias", "version", "for_each"},
	addr.Output:    {"description", "sensitive", "ephemeral", "deprecated", "type", "depends_on", "precondition"},
}

// meta lowers one meta-argument. It gives nil if that is unset.
func (p *Program) meta(instance *config.Instance, a eval.Attr, at site) (*node, error) {
	switch name := a.Name.String(); name {
	case "count", "for_each":
		return p.repetition(instance, name, a.Value, at)
	case "depends_on":
		blocks, err := p.dependencies(instance.Block.Scope, a.Value, at)
		if len(blocks) == 0 {
			return nil, err
		}
		return rawList(blockNames(blocks)), err
	case "provider":
		text, err := p.text(a.Value, name, at)
		if text == "" {
			return nil, err
		}
		return raw(instance.Block.Scope.ProviderFor(text)), err
	case "providers":
		return p.providers(instance, at)
	case "lifecycle":
		return p.lifecycle(instance, a.Value, at)
	case "provisioner":
		return p.provisioners(instance, a.Value, at)
	case "connection":
		at.self = instance.Address()
		if provisioners, ok := instance.Arg("provisioner"); ok && !strings.Contains(at.path, ".provisioner[") {
			// Lowering the provisioners reports their mistakes.
			_ = p.labelled(provisioners.Value, "provisioner", at, func(_ string, body *eval.Attrs, _ site) error {
				at.destroying = at.destroying || p.isForDestroy(body, at)
				return nil
			})
		}
		return p.coreBlocks(a.Value, name, at)
	case "precondition":
		return p.conditions(a.Value, name, at)
	case "sensitive", "ephemeral":
		return p.constant(a.Value, at)
	default:
		text, err := p.text(a.Value, name, at)
		if text == "" {
			return nil, err
		}
		return raw(text), err
	}
}

func blockNames(blocks []addr.Block) []string {
	blocks = slices.Compact(slices.SortedFunc(slices.Values(blocks), addr.Compare))
	names := make([]string, len(blocks))
	for i, b := range blocks {
		names[i] = b.String()
	}
	return names
}

// text gives a string that is a shape, or "" if it is null or waits.
func (p *Program) text(v eval.Value, name string, at site) (string, error) {
	if expr, ok := p.bareExpression(v); ok {
		return expr, nil
	}
	v, err := p.shape(v, at)
	if err != nil || v == (eval.Null{}) {
		return "", err
	}
	if set, ok := v.(*eval.Attrs); ok && set.IsStringLike() {
		return p.text(config.AsString(v, at.pos), name, at)
	}
	text, ok := v.(*eval.String)
	if !ok {
		return "", p.errorf(at.pos, "%q must be a string, not %s", name, eval.TypeName(v))
	}
	if text.Context() != nil {
		err = p.Config.Realise(text, at.pos)
	}
	return text.Text(), err
}

// bareExpression gives the code of a tf.expr, for the places where the engine reads a name.
func (p *Program) bareExpression(v eval.Value) (string, bool) {
	v, _ = p.ev.Peek(v)
	if u, ok := v.(*eval.Unknown); ok && u.Leaf() != nil {
		if expression, ok := u.Leaf().Source.(*config.Expression); ok && len(expression.Parts) == 1 {
			return expression.Parts[0], true
		}
	}
	return "", false
}

// constant lowers a value that is a shape in all its parts. It gives nil for null.
func (p *Program) constant(v eval.Value, at site) (*node, error) {
	var why config.Decision
	v, err := p.Config.DecideAll(v, at.pos, &why)
	if p.decided(why, at); v == nil || v == (eval.Null{}) {
		return nil, err
	}
	return p.value(v, at)
}

// repetition lowers the engine's own for_each or count.
func (p *Program) repetition(instance *config.Instance, name string, v eval.Value, at site) (*node, error) {
	u := at.unit
	peeked, err := p.ev.Peek(v)
	if err != nil || peeked == (eval.Null{}) {
		return nil, err
	}
	if instance.Block.Repeat != config.Single {
		return nil, p.errorf(at.pos, "%s has its instances from tf.forEach or tf.count, and cannot have %s too", u.Display, name)
	}
	u.counted = name == "count"
	if late, ok := peeked.(*eval.Unknown); ok && config.EngineDecides(late) {
		return p.value(v, at)
	} else if ns, ok := peeked.(*eval.Namespace); ok && ns.Tag != nil {
		return p.value(v, at)
	}
	if v, err = p.shape(v, at); err != nil || v == (eval.Null{}) {
		return nil, err
	}
	if _, isList := v.(*eval.List); !isList || name == "count" {
		return p.value(v, at)
	}
	var why config.Decision
	entries, err := p.Config.Entries(v, at.pos, &why)
	p.decided(why, at)
	keys := newObject()
	for _, entry := range entries {
		keys.add(entry.Key, literal(cty.StringVal(entry.Key)), 0)
	}
	return keys, err
}

// providers lowers an engine module's providers. One inside a Nix module inherits that module's.
func (p *Program) providers(call *config.Instance, at site) (*node, error) {
	var why config.Decision
	given, err := p.Config.ProviderMap(call, &why)
	p.decided(why, at)
	inherited := p.moduleProviders(call.Block.Address.Name, nil)
	scope := call.Block.Scope
	if given == nil && slices.ContainsFunc(inherited, func(name string) bool { return scope.ProviderFor(name) != name }) {
		given = map[string]string{}
		for _, name := range inherited {
			given[name] = name
		}
	}
	if at.unit.Providers = inherited; given == nil {
		return nil, err
	}
	n := newBody()
	at.unit.Providers = nil
	for _, name := range slices.Sorted(maps.Keys(given)) {
		outer := scope.ProviderFor(given[name])
		n.add(name, raw(outer), 0)
		at.unit.Providers = append(at.unit.Providers, outer)
	}
	return n, err
}

// coreBlocks lowers blocks of plain arguments that the engine itself defines.
func (p *Program) coreBlocks(v eval.Value, name string, at site) (*node, error) {
	sets, err := p.sets(v, name, at)
	if len(sets) == 0 {
		return nil, err
	}
	blocks := list()
	for i, set := range sets {
		blocks.items = append(blocks.items, p.body(set.Sorted(), nil, at.item(i)).render(0))
	}
	return blocks, nil
}
