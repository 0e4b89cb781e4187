package nickel

import (
	"cmp"
	"context"
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/nickel/contracts"
)

//go:embed survey.ncl
var survey string

// besideMarker is the field of the outline that names the fields beside `config`.
const besideMarker = "firn:beside"

// module is the project's Nickel files in one evaluation.
type module struct {
	*Project
	ctx   context.Context //nolint:containedctx // Nix thunks run Nickel, and they take no context
	scope *config.Scope

	contracts contracts.Project
	outline   part
}

// value is the module. The settings and variables come from the survey, since they say which
// providers to ask for the schemas that the other keys need.
func (m *module) value() (eval.Value, error) {
	c := m.scope.Config()
	m.contracts = contracts.Project{Env: c.Env, Sources: map[string]string{}}
	for name, required := range c.Files.RequiredProviders {
		m.contracts.Sources[name] = cmp.Or(required.Source, "hashicorp/"+name)
	}
	var err error
	if m.outline, err = m.survey("outline"); err != nil {
		return nil, err
	}
	rest := sync.OnceValue(m.rest)
	var keys []eval.Attr
	for key, early := range m.outline.members() {
		switch key {
		case marker:
			return nil, c.Errorf(early.pos, "Tf.late cannot give the whole configuration").
				WithFix("Put it at a key, as in resource.TYPE = Tf.late inputs (fun known => …).")
		case besideMarker:
			m.warnOfStrayKeys(early)
		case "terraform", "variable":
			keys = append(keys, attr(key, early.pos, m.translate(early)))
		case "provider": // added below, since a stand-in needs it even where the configuration has none
		default:
			keys = append(keys, attr(key, early.pos, lazily(early.pos, func() eval.Value { return rest()(key) })))
		}
	}
	keys = append(keys, attr("provider", m.start(), lazily(m.start(), func() eval.Value { return rest()("provider") })))
	// Under config, no key is read while the modules are still being collected, as imports would be.
	return eval.NewAttrs([]eval.Attr{attr("config", m.start(), eval.NewAttrs(keys))}), nil
}

func (m *module) survey(question string) (part, error) {
	q := query{contracts: m.contracts.Unchecked(), code: "(" + survey + ")." + question + " " + m.main(), isSurvey: true}
	data, err := m.run(m.ctx, q, m.start())
	// Tf.late can reach nothing through the survey's result, so its parts are named by the configuration.
	q.code = m.main() + ".config"
	return m.root(data, q), err
}

// rest gives the value of each key beyond the early ones.
func (m *module) rest() func(key string) eval.Value {
	c := m.scope.Config()
	complete, err := m.findSchemas()
	if err == nil && (complete || c.Untyped) {
		q := query{contracts: m.contracts.Checked(), code: "(" + m.main() + " & { config | " + m.library("_Shared") + " }).config"}
		var data any
		if data, err = m.run(m.ctx, q, m.start()); err == nil {
			keys := m.root(data, q).members()
			return func(key string) eval.Value { return m.translate(keys[key]) }
		}
	}
	c.Report(err)
	return m.standIn()
}

// findSchemas fills in the contracts, and reports whether every type and provider in use was found.
func (m *module) findSchemas() (complete bool, err error) {
	c, set, keys := m.scope.Config(), m.Schemas(), m.outline.members()
	if set == nil {
		set = &schema.Set{}
	}
	found := &m.contracts
	found.Types, found.Offered, found.Providers = map[schema.Kind]map[string]*schema.Block{}, map[schema.Kind][]string{}, map[string]*schema.Block{}
	complete = true
	for _, kind := range schema.Kinds {
		found.Types[kind] = map[string]*schema.Block{}
		for name := range keys[kind.String()].blocks() {
			block, err := set.AnyType(kind, name)
			if err != nil {
				return false, err
			} else if complete = complete && block != nil; block != nil {
				found.Types[kind][name] = block
			}
		}
		for _, source := range set.Sources() {
			found.Offered[kind] = append(found.Offered[kind], set.Names(source, kind)...)
		}
	}
	for name := range keys["provider"].blocks() {
		block, err := set.Provider(c.SourceOf(name))
		if err != nil {
			return false, err
		} else if block != nil {
			found.Providers[name] = block
		} else if !set.Has(c.SourceOf(name)) {
			complete, c.Uninstalled = false, true
		}
	}
	return complete, nil
}

// standIn takes the configuration's place while a provider is not installed, or Nickel finds a
// mistake. All its blocks wait, so none is deleted. It needs the same providers and modules as the
// configuration, so init installs them, and drops none from the lock file.
func (m *module) standIn() func(key string) eval.Value {
	c, keys := m.scope.Config(), m.outline.members()
	needed := map[string]syntax.Pos{}
	for name, provider := range keys["provider"].blocks() {
		needed[name] = provider.pos
	}
	// This survey may need a computed attribute, and fail. A type then implies its provider.
	stated, _ := m.survey("providers")
	statedKeys := stated.members()
	for _, kind := range schema.Kinds {
		types, statedTypes := keys[kind.String()].blocks(), statedKeys[kind.String()].blocks()
		for _, name := range slices.Sorted(maps.Keys(types)) {
			for _, provider := range providersOf(name, statedTypes[name]) {
				needed[provider] = cmp.Or(needed[provider], types[name].pos)
				_, err := c.SchemaOf(addr.Block{Kind: addr.Kind(kind.String()), Type: name}, provider)
				for _, d := range diag.From(err) {
					d.Range = m.Ev.Range(types[name].pos)
					c.Report(d)
				}
			}
		}
	}
	return func(key string) eval.Value {
		switch key {
		case "provider":
			var providers []eval.Attr
			for name, pos := range needed {
				providers = append(providers, attr(name, pos, pending(pos)))
			}
			return eval.NewAttrs(providers)
		case "module":
			var calls []eval.Attr
			for name, call := range keys[key].blocks() {
				calls = append(calls, attr(name, call.pos, m.bareCall(call)))
			}
			return eval.NewAttrs(calls)
		}
		return pending(keys[key].pos)
	}
}

// bareCall is a module call of the outline. The arguments whose values the survey left out wait.
func (m *module) bareCall(call part) eval.Value {
	var arguments []eval.Attr
	for name, argument := range call.blocks() {
		if argument.data != nil {
			arguments = append(arguments, attr(name, argument.pos, m.translate(argument)))
		} else if !slices.Contains([]string{"version", "providers", "count", "for_each", "depends_on"}, name) {
			arguments = append(arguments, attr(name, argument.pos, pending(argument.pos)))
		}
	}
	return eval.NewAttrs(arguments)
}

// providersOf names the providers that the objects of a type use.
func providersOf(typeName string, objects part) []string {
	var names []string
	for _, object := range objects.members() {
		stated, _ := object.members()["provider"].data.(string)
		name, _, _ := strings.Cut(stated, ".")
		names = append(names, cmp.Or(name, addr.ImpliedProvider(typeName)))
	}
	if len(names) == 0 {
		return []string{addr.ImpliedProvider(typeName)}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func pending(pos syntax.Pos) eval.Value {
	return eval.NewLeaf(&eval.Leaf{Source: &config.Pending{Name: "main.ncl"}, Key: "pending main.ncl", Pos: pos})
}

func lazily(pos syntax.Pos, value func() eval.Value) eval.Value {
	return eval.Suspend(pos, nil, func(ev *eval.Evaluator) (eval.Value, error) { return ev.Peek(value()) })
}

func failing(pos syntax.Pos, err error) eval.Value {
	return eval.Suspend(pos, nil, func(*eval.Evaluator) (eval.Value, error) { return nil, err })
}

func attr(name string, pos syntax.Pos, v eval.Value) eval.Attr {
	return eval.Attr{Name: eval.Intern(name), Pos: pos, Value: v}
}
