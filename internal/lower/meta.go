package lower

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// metaArguments are, for each kind of block, the arguments that the engine itself defines.
var metaArguments = map[addr.Kind][]string{
	addr.Resource:  {"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"},
	addr.Data:      {"count", "for_each", "provider", "depends_on", "lifecycle"},
	addr.Ephemeral: {"count", "for_each", "provider", "depends_on", "lifecycle"},
	addr.Module:    {"count", "for_each", "providers", "depends_on", "source", "version", "lifecycle", "ignore_nested_deprecations"},
	addr.Provider:  {"alias", "version", "for_each"},
	addr.Output:    {"description", "sensitive", "ephemeral", "deprecated", "type", "depends_on", "precondition"},
}

// meta lowers one meta-argument into a body, unless it is null or waits.
func (d *draft) meta(into *graph.Body, instance *config.Instance, a eval.Attr, at site) error {
	name, scope := a.Name.String(), instance.Block.Scope
	var value graph.Expr
	var group graph.Nested
	var err error
	switch name {
	case "count", "for_each":
		value, err = d.repetition(name, a.Value, at)
	case "depends_on":
		var blocks []addr.Block
		if blocks, err = d.dependencies(scope, a.Value, at); len(blocks) > 0 {
			value = graph.Addresses(blocks)
		}
	case "provider":
		var text string
		if text, err = d.text(a.Value, name, at); text != "" && err == nil {
			value, err = d.keyword(scope.ProviderFor(text), name, at.pos)
		}
	case "providers":
		value, err = d.providerMap(instance, at)
	case "sensitive", "ephemeral", "ignore_nested_deprecations":
		value, err = d.constant(a.Value, at)
	case "type":
		return d.setKeyword(into, a, at)
	case graph.LifecycleBlock:
		group, err = d.lifecycle(instance, a.Value, at)
	case graph.ProvisionerBlock:
		group, err = d.provisioners(instance, a.Value, at, func(site) bool { return true })
	case graph.ConnectionBlock:
		group, err = d.sharedConnection(instance, a.Value, at)
	case "precondition":
		group, err = d.conditions(a.Value, name, at)
	default:
		var text string
		if text, err = d.text(a.Value, name, at); text != "" {
			value = graph.Constant{Value: cty.StringVal(text)}
		}
	}
	if err == nil {
		d.set(into.Add(group), name, value, at)
	}
	return err
}

// set gives a body an argument, unless its value is absent.
func (d *draft) set(body *graph.Body, name string, value graph.Expr, at site) {
	if value != nil {
		body.Arguments = append(body.Arguments, graph.Member{Name: name, Value: value, At: d.origin(at.pos)})
	}
}

// keyword is a string that the engine reads as an address or a name. It must be one expression that
// can stand as an argument, and loses the comments around it, so that it cannot reach past its place
// in a generated file.
func (l *lowerer) keyword(text, name string, pos syntax.Pos) (graph.Expr, error) {
	parsed, problems := hclfile.ParseExpression([]byte(text), "")
	if !problems.HasErrors() && strings.ContainsAny(text, "\n#/") {
		text = string(parsed.Range().SliceBytes([]byte(text)))
		_, problems = hclsyntax.ParseConfig([]byte("argument = "+text), "", hcl.InitialPos)
	}
	if problems.HasErrors() {
		return nil, l.errorf(pos, "%q is not valid for %s", text, name).WithDetail("%s", problems[0].Detail).
			WithFix("Write it as it would stand in a *.tf file, in quotes.")
	}
	return graph.Keyword(text), nil
}

// setKeyword lowers an argument that takes a keyword into a body, unless it is null or waits.
func (d *draft) setKeyword(body *graph.Body, a eval.Attr, at site) error {
	name := a.Name.String()
	text, err := d.text(a.Value, name, at)
	if text == "" || err != nil {
		return err
	}
	word, err := d.keyword(text, name, at.pos)
	d.set(body, name, word, at)
	return err
}

// keywords lowers a list of keywords. It gives nil for an empty one.
func (d *draft) keywords(v eval.Value, name string, at site) (graph.Expr, error) {
	items, err := d.items(v, at)
	if len(items) == 0 {
		return nil, err
	}
	var words graph.List
	for _, item := range items {
		text, err := d.text(item, name, at)
		if err != nil {
			return nil, err
		}
		word, err := d.keyword(text, name, at.pos)
		if err != nil {
			return nil, err
		}
		words.Items = append(words.Items, word)
	}
	return words, nil
}

// repetition lowers the engine's own for_each or count.
func (d *draft) repetition(name string, v eval.Value, at site) (graph.Expr, error) {
	peeked, err := d.config.Ev.Peek(v)
	if err != nil || peeked == (eval.Null{}) {
		return nil, err
	}
	if d.Repeat != graph.Single {
		return nil, d.errorf(at.pos, "%s has its instances from tf.forEach or tf.count, and cannot have %s too", d.Display, name)
	}
	d.Counted = name == "count"
	if ns, ok := peeked.(*eval.Namespace); ok && ns.Tag != nil || eval.IsUnknown(peeked) && config.EngineDecides(eval.AsUnknown(peeked)) {
		return d.value(v, at)
	}
	if v, err = d.shape(v, at); err != nil || v == (eval.Null{}) {
		return nil, err
	}
	if _, isList := v.(*eval.List); !isList || name == "count" {
		return d.value(v, at)
	}
	var why config.Decision
	entries, err := d.config.Entries(v, at.pos, &why)
	d.decided(why, at)
	var keys graph.Object
	for _, entry := range entries {
		keys.Members = append(keys.Members, graph.Member{Name: entry.Key, Value: graph.Text(entry.Key)})
	}
	return keys, err
}

// providerMap lowers an engine module's providers. One inside a Nix module inherits that module's.
func (d *draft) providerMap(call *config.Instance, at site) (graph.Expr, error) {
	var why config.Decision
	given, err := d.config.ProviderMap(call, &why)
	d.decided(why, at)
	inherited, scope := d.moduleProviders(nil), call.Block.Scope
	if given == nil && slices.ContainsFunc(inherited, func(name string) bool { return scope.ProviderFor(name) != name }) {
		given = map[string]string{}
		for _, name := range inherited {
			given[name] = name
		}
	}
	if d.Providers = inherited; given == nil || err != nil {
		return nil, err
	}
	d.Providers = nil
	providers := graph.ProviderMap{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		inner, innerErr := d.keyword(name, "providers", at.pos)
		outer, outerErr := d.keyword(scope.ProviderFor(given[name]), "providers", at.pos)
		if err := cmp.Or(innerErr, outerErr); err != nil {
			return nil, err
		}
		providers[graph.Native(inner)] = graph.Native(outer)
		d.Providers = append(d.Providers, configurationOf(graph.Native(outer)))
	}
	return providers, nil
}

// plainBlocks lowers nested blocks that the engine itself defines, and that have only arguments.
func (d *draft) plainBlocks(v eval.Value, name string, at site) (graph.Nested, error) {
	group := graph.Nested{Type: name, At: d.origin(at.pos)}
	sets, err := d.sets(v, name, at)
	for i, set := range sets {
		group.Bodies = append(group.Bodies, d.body(set.Sorted(), nil, at.item(i)))
	}
	return group, err
}
