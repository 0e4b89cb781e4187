package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/nix/eval"

	"github.com/zclconf/go-cty/cty"
)

// The blocks that are written as lists, or have no name: providers, import, moved, removed and terraform.

// elements settles each definition and splits those that are lists.
func (c *Config) elements(defs []definition, why *Decision) ([]definition, error) {
	left, _, err := c.deciding(why).winners(defs)
	var elements []definition
	for _, d := range left {
		list, isList := d.value.(*eval.List)
		if !isList || !d.certain() {
			elements = append(elements, d)
			continue
		}
		for _, item := range list.Items() {
			inner, _, err := c.deciding(why).winners([]definition{define(item, d.pos)})
			if err != nil {
				return nil, err
			}
			for _, element := range inner {
				if set, ok := element.value.(*eval.Attrs); ok && set.Len() > 0 {
					element.pos = cmp.Or(slices.MinFunc(set.Sorted(), func(a, b eval.Attr) int { return cmp.Compare(a.Pos, b.Pos) }).Pos, d.pos)
				}
				elements = append(elements, element)
			}
		}
	}
	return slices.DeleteFunc(elements, func(d definition) bool { return d.value == (eval.Null{}) }), err
}

func (s *Scope) loadList(kind addr.Kind) error {
	c := s.config
	if kind == addr.Terraform {
		_, err := s.settings()
		return err
	}
	sources, err := s.root.sources(kind.Key())
	if err != nil || len(sources) == 0 {
		return err
	}
	var why Decision
	elements, err := c.elements(definitionsOf(sources), &why)
	if err != nil {
		return err
	}
	s.noteShape(s.qualify(string(kind)), sources[0].pos, why)
	for _, source := range sources {
		why = why.With(source.why)
	}
	address := addr.Block{Kind: kind}
	if len(why.Missing) > 0 {
		b := &Block{Address: address, Local: address, Scope: s, Pos: sources[0].pos, Why: why.With(s.why)}
		b.wait()
		return c.register(b)
	}
	for _, d := range elements {
		b := &Block{Address: address, Local: address, Scope: s, Pos: d.pos, Why: why.With(s.why)}
		instance, err := c.newInstance(b, cty.NilVal, []definition{d})
		if err != nil {
			return err
		}
		b.Instances = []*Instance{instance}
		c.Blocks = append(c.Blocks, b)
	}
	return nil
}

// loadProviders loads the configurations of one provider, which merge by alias.
func (s *Scope) loadProviders(name string) error {
	c := s.config
	sources, err := s.nodeOf(addr.Provider, "").sources(name)
	if err != nil || len(sources) == 0 {
		return err
	}
	if s.Parent != nil {
		return c.Errorf(sources[0].pos, "%s declares a provider, which only the root module may do", s.Path).
			WithFix(`Move it to the root, and pass it with providers = { %s = "%s.ALIAS"; }.`, name, name)
	}
	var why Decision
	defs := definitionsOf(sources)
	elements, _, err := c.symbolic().winners(defs)
	if err == nil && !c.existsAnyway(elements) {
		elements, err = c.elements(defs, &why)
	}
	if err != nil {
		return err
	}
	byName := map[string][]definition{}
	for _, d := range elements {
		if c.propertyOf(d.value).repeats() {
			return c.Errorf(d.pos, "a provider cannot have its instances from tf.forEach or tf.count").
				WithFix(`Make a list of configurations with an alias each. On OpenTofu, one with an alias may set for_each, and read tf.expr "each.value".`)
		}
		full := name
		if set, ok := d.value.(*eval.Attrs); ok {
			if a, ok := set.Get("alias"); ok {
				alias, _ := merger{Config: c, name: "alias", nullable: true}.merge([]definition{c.member(d, a)})
				if alias, err = c.Decide(alias, &why); err != nil {
					return err
				} else if text, ok := alias.(*eval.String); ok {
					full += "." + text.Text()
				}
			}
		}
		byName[full] = append(byName[full], d)
	}
	s.noteShape("provider."+name, sources[0].pos, why)
	for _, source := range sources {
		why = why.With(source.why)
	}
	if len(why.Missing) > 0 {
		for _, pattern := range []addr.Pattern{{Kind: addr.Provider, Name: name, Exact: true}, {Kind: addr.Provider, Name: name + "."}} {
			c.Waits = append(c.Waits, &Wait{Pattern: pattern, Display: "provider." + name, Pos: sources[0].pos, Decision: why})
		}
		return nil
	}
	for _, full := range slices.Sorted(maps.Keys(byName)) {
		address := addr.Block{Kind: addr.Provider, Name: full}
		b := &Block{Address: address, Local: address, Scope: s, Pos: byName[full][0].pos, Why: why}
		instance, err := c.newInstance(b, cty.NilVal, byName[full])
		if err == nil {
			b.Instances = []*Instance{instance}
			err = c.register(b)
		}
		c.Report(err)
	}
	return nil
}

// settings loads the scope's terraform block, or gives nil.
func (s *Scope) settings() (*Instance, error) {
	c := s.config
	address := addr.Block{Kind: addr.Terraform}
	if known := s.blocks[address]; known != nil {
		return known.block.Instances[0], nil
	}
	// Asked for in the middle of opening the root, it is wanted for a schema, and what is open will do.
	sources, _ := s.root.sources("terraform")
	if len(sources) == 0 {
		return nil, nil
	}
	var why Decision
	elements, err := c.elements(definitionsOf(sources), &why)
	if err == nil && why.IsLate() {
		err = c.Errorf(sources[0].pos, "the terraform block cannot depend on a value that is known after apply")
	}
	if err != nil || len(elements) == 0 {
		return nil, err
	}
	b := &Block{Address: address, Local: address, Scope: s, Pos: elements[0].pos}
	instance, err := c.newInstance(b, cty.NilVal, elements)
	if err != nil {
		return nil, err
	}
	for _, name := range instance.Names() {
		if s.Parent != nil && name != "required_providers" && name != "required_version" {
			return nil, c.Errorf(instance.args[name][0].pos, "%s sets terraform.%s, which only the root module may do", s.Path, name)
		}
	}
	b.Instances = []*Instance{instance}
	s.blocks[address] = &slot{block: b}
	return instance, c.register(b)
}

// providerName is the NAME of NAME.ALIAS.
func providerName(configuration string) string {
	name, _, _ := strings.Cut(configuration, ".")
	return name
}
