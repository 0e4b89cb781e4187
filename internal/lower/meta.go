package lower

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/config"
	"firn/internal/nix/eval"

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

// target is what an entry of depends_on, replace_triggered_by or the like names.
type target struct {
	block   addr.Block
	address string         // in the engine, with any key and attribute
	modules []addr.Pattern // in place of both: the contents of Nix modules
}

// targets reads a list of objects, references and address strings.
func (p *Program) targets(scope *config.Scope, v eval.Value, at site) ([]target, error) {
	peeked, err := p.ev.Peek(v)
	if err != nil {
		return nil, err
	}
	if u, late := peeked.(*eval.Unknown); late && u.Leaf() != nil {
		if r, ok := u.Leaf().Source.(*config.Reference); ok && r.Block.Kind != addr.Variable {
			return []target{{block: r.Block, address: r.String()}}, nil
		} else if expr, ok := p.bareExpression(u); ok {
			return []target{{block: addr.BlockOf(expr), address: expr}}, nil
		}
	}
	if v, err = p.shape(v, at); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case eval.Null:
		return nil, nil
	case *eval.List:
		var all []target
		if at.depth++; at.depth > config.MaxDepth {
			return nil, p.Config.TooDeep(at.pos)
		}
		for _, item := range v.Items() {
			inner, err := p.targets(scope, item, at)
			if err != nil {
				return nil, err
			}
			all = append(all, inner...)
		}
		return all, nil
	case *eval.Namespace:
		object := v.Tag.(*config.Object)
		t := target{block: object.Block, address: object.Instance}
		if object.Call != nil {
			t = target{modules: []addr.Pattern{}}
			for _, call := range object.Call {
				t.modules = append(t.modules, call.Pattern())
			}
		}
		return []target{t}, nil
	case *eval.String:
		t, err := p.targetAt(scope, v.Text(), at)
		return []target{t}, err
	}
	return nil, p.errorf(at.pos, "this must be an object such as resource.TYPE.NAME, or its address as a string, not %s", eval.TypeName(v))
}

func (p *Program) targetAt(scope *config.Scope, text string, at site) (target, error) {
	if parsed, err := addr.Parse(text); err == nil && len(parsed.Modules) > 0 {
		flat := scope.Flatten(parsed)
		if at.stored {
			flat = scope.FlattenStored(parsed)
		}
		if flat.Address == "" {
			return target{modules: []addr.Pattern{flat.Pattern}}, nil
		}
		return target{block: addr.BlockOf(flat.Address), address: flat.Address}, nil
	}
	// Read as code, it may go on with each.key or an attribute.
	leaf, err := scope.Expression(text, at.pos)
	if err == nil {
		if expression := leaf.Leaf().Source.(*config.Expression); len(expression.Parts) == 1 && len(expression.Reads) > 0 {
			return target{block: expression.Reads[0], address: expression.Parts[0]}, nil
		}
	}
	return target{}, p.errorf(at.pos, "%q is not an address such as TYPE.NAME or module.NAME", text)
}

// dependencies reads a depends_on.
func (p *Program) dependencies(scope *config.Scope, v eval.Value, at site) ([]addr.Block, error) {
	targets, err := p.targets(scope, v, at)
	var blocks []addr.Block
	for _, t := range targets {
		if t.modules == nil {
			blocks = append(blocks, t.block)
		}
		for _, pattern := range t.modules {
			inside, waits := p.Config.Within(pattern)
			for _, b := range inside {
				blocks = append(blocks, b.Address)
			}
			for _, w := range waits {
				at.unit.Why = at.unit.Why.With(config.Decision{Missing: []string{w.Display}, After: []*config.Wait{w}})
			}
		}
	}
	for _, b := range blocks {
		at.unit.read(b, edge{pos: at.pos})
		at.unit.after = append(at.unit.after, b)
	}
	return blocks, err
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

// conditions lowers preconditions and their like.
func (p *Program) conditions(v eval.Value, name string, at site) (*node, error) {
	blocks, err := p.coreBlocks(v, name, at)
	if blocks == nil {
		return nil, err
	}
	for _, block := range blocks.items {
		// The engine refuses a condition that refers to nothing, as one that Nix has decided does.
		if condition := block.get("condition"); condition != nil && condition.kind == literalNode {
			*condition = *code("[path.module, " + condition.native() + "][1]")
		}
	}
	return blocks, err
}

func (p *Program) lifecycle(instance *config.Instance, v eval.Value, at site) (*node, error) {
	sets, err := p.sets(v, "lifecycle", at)
	if len(sets) == 0 {
		return nil, err
	} else if len(sets) > 1 {
		return nil, p.errorf(at.pos, "a block has only one lifecycle").WithFix("Write it as one set.")
	}
	lifecycle := newBody()
	for _, a := range sets[0].Sorted() {
		name := a.Name.String()
		inner := at.member(name, p.Config.UserPos(a.Pos))
		var n *node
		if p.sampling && name != "prevent_destroy" {
			continue
		}
		switch name {
		case "precondition":
			n, err = p.conditions(a.Value, name, inner)
		case "postcondition":
			inner.self = instance.Address()
			n, err = p.conditions(a.Value, name, inner)
		case "ignore_changes":
			n, err = p.ignoreChanges(a.Value, inner)
		case "replace_triggered_by":
			n, err = p.triggers(instance.Block.Scope, a.Value, inner)
		default:
			n, err = p.constant(a.Value, inner)
		}
		if err != nil {
			return nil, err
		} else if n != nil {
			lifecycle.add(name, n, inner.pos)
		}
	}
	return lifecycle, nil
}

func (p *Program) ignoreChanges(v eval.Value, at site) (*node, error) {
	if all, _ := p.ev.Peek(v); all != nil && eval.Show(all) == `"all"` {
		return raw("all"), nil
	}
	items, err := p.items(v, at)
	names := make([]string, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		names[i], err = p.text(items[i], "ignore_changes", at)
	}
	if len(names) == 0 {
		return nil, err
	}
	return rawList(names), err
}

func (p *Program) triggers(scope *config.Scope, v eval.Value, at site) (*node, error) {
	targets, err := p.targets(scope, v, at)
	var addresses []string
	for _, t := range targets {
		if t.block.Kind != addr.Resource {
			return nil, p.errorf(at.pos, "replace_triggered_by takes only resources and their attributes").
				WithFix("Store the value in a terraform_data, and name that.")
		}
		at.unit.read(t.block, edge{pos: at.pos, byName: true})
		at.unit.Triggers = append(at.unit.Triggers, t.block)
		addresses = append(addresses, t.address)
	}
	if len(addresses) == 0 {
		return nil, err
	}
	return rawList(addresses), err
}

// provisioners gives a list of { TYPE = BODY }, in the order in which they run.
func (p *Program) provisioners(instance *config.Instance, v eval.Value, at site) (*node, error) {
	at.self = instance.Address()
	blocks := list()
	err := p.labelled(v, "provisioner", at, func(kind string, set *eval.Attrs, at site) error {
		if at.destroying = p.isForDestroy(set, at); p.sampling && !at.destroying {
			return nil
		}
		var args []eval.Attr
		keywords := newBody()
		for _, a := range set.Sorted() {
			name := a.Name.String()
			if name != "when" && name != "on_failure" && name != "connection" {
				args = append(args, a)
				continue
			}
			if n, err := p.meta(instance, a, at.member(name, a.Pos)); err != nil {
				return err
			} else if n != nil {
				keywords.add(name, n, a.Pos)
			}
		}
		block := p.body(args, nil, at).render(0)
		block.members = append(block.members, keywords.members...)
		blocks.items = append(blocks.items, newBody().add(kind, block, at.pos))
		return nil
	})
	if len(blocks.items) == 0 {
		return nil, err
	}
	return blocks, err
}

func (p *Program) isForDestroy(provisioner *eval.Attrs, at site) bool {
	when, ok := provisioner.Get("when")
	if !ok {
		return false
	}
	text, _ := p.text(when.Value, "when", at) // lowering it reports a mistake
	return text == "destroy"
}

func runsOnDestroy(provisioner *node) bool {
	when := provisioner.members[0].value.get("when")
	return when != nil && strings.Trim(when.text, `"`) == "destroy"
}
