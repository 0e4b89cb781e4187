package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/tffiles"
)

// SourceOf is the source address of the provider that a configuration, NAME or NAME.ALIAS, belongs to.
func (c *Config) SourceOf(configuration string) string {
	name := providerName(configuration)
	if c.required == nil {
		c.required = map[string]tffiles.Requirement{}
		c.require(c.Root)
	}
	if source := cmp.Or(c.required[name].Source, c.Files.RequiredProviders[name].Source); source != "" {
		return source
	}
	switch name {
	case "terraform":
		return schema.BuiltinSource
	case "firn":
		return schema.FirnSource
	}
	return "hashicorp/" + name
}

// require adds a scope's required_providers. Versions add up, as they do between engine modules.
func (c *Config) require(s *Scope) {
	settings, err := s.settings()
	if err != nil || settings == nil {
		return // loading the scope reports it
	}
	entries, set, err := earlyAs[*eval.Attrs](c, settings.Body(), "required_providers", settings.Pos, "a set")
	if c.Report(err); !set {
		return
	}
	for _, entry := range entries.Sorted() {
		name := entry.Name.String()
		added, err := c.requirement(entry)
		have := c.required[name]
		if err == nil && have.Source != "" && added.Source != "" && !strings.EqualFold(have.Source, added.Source) {
			err = c.Errorf(entry.Pos, "the provider name %q stands for %s elsewhere, and for %s here", name, have.Source, added.Source).
				WithFix("Give one of them another name.")
		}
		c.Report(err)
		c.addRequirement(name, added)
	}
}

func (c *Config) addRequirement(name string, added tffiles.Requirement) {
	have := c.required[name]
	have.Source = cmp.Or(have.Source, added.Source)
	if strings.Contains(added.Version, have.Version) {
		have.Version = added.Version
	} else if !strings.Contains(have.Version, added.Version) {
		have.Version += ", " + added.Version
	}
	c.required[name] = have
}

// RequireForeseen adds the providers that the templates of the waits use, since nothing checks those
// without their schemas. What is under a late condition may never be needed, and is left out. It
// reports whether all that it adds are installed.
func (c *Config) RequireForeseen() (installed bool) {
	if c.Destroying || c.LoadedProvidersOnly {
		return true
	}
	c.SourceOf("")
	installed, c.foreseen = true, map[string]syntax.Pos{}
	for _, w := range c.AllWaits() {
		for _, t := range w.Templates().List {
			if t.Provider == "" || t.Conditional {
				continue
			}
			name := providerName(t.Provider)
			if stated, ok := t.Body.Block.Scope.config.required[name]; ok {
				c.addRequirement(name, stated)
			}
			c.foreseen[name] = cmp.Or(c.foreseen[name], t.Pos)
		}
	}
	for name := range c.foreseen {
		installed = c.installed(c.SourceOf(name)) && installed
	}
	return installed
}

func (c *Config) requirement(entry eval.Attr) (r tffiles.Requirement, err error) {
	switch v := entry.Value.(type) {
	case *eval.String:
		r.Version = v.Text()
	case *eval.Attrs:
		for name, field := range map[string]*string{"source": &r.Source, "version": &r.Version} {
			text, set, err := earlyAs[*eval.String](c, v, name, entry.Pos, "a string")
			if err != nil {
				return r, err
			} else if set {
				*field = text.Text()
			}
		}
	case eval.Null:
	default:
		err = c.Errorf(entry.Pos, `a required provider is a set such as { source = "hashicorp/aws"; }, not %s`, eval.TypeName(v))
	}
	return r, err
}

// Requirement is a provider that the Nix modules need.
type Requirement struct {
	Name string
	tffiles.Requirement
	// Stated says that required_providers lists it; otherwise a block's type or name implies it.
	Stated bool
	Pos    syntax.Pos // of a block that needs it, if there is one
}

// Need adds to the Requirements a provider that no block's own type implies.
func (c *Config) Need(configuration string, pos syntax.Pos) {
	if c.LoadedProvidersOnly {
		return
	} else if c.needed == nil {
		c.needed = map[string]syntax.Pos{}
	}
	c.needed[providerName(configuration)] = cmp.Or(c.needed[providerName(configuration)], pos)
}

// Requirements lists the providers that the loaded and the waiting blocks need, by name.
func (c *Config) Requirements() []Requirement {
	c.SourceOf("")
	needed := map[string]syntax.Pos{}
	need := func(configuration string, pos syntax.Pos) {
		needed[providerName(configuration)] = cmp.Or(needed[providerName(configuration)], pos)
	}
	for _, b := range c.Blocks {
		if b.Address.Kind.HasType() {
			need(cmp.Or(b.Provider, b.Scope.ProviderFor(addr.ImpliedProvider(b.Address.Type))), b.Pos)
		} else if b.Address.Kind == addr.Provider {
			need(b.Address.Name, b.Pos)
		}
	}
	for _, w := range c.Waits {
		if w.Pattern.Type != "" {
			need(addr.ImpliedProvider(w.Pattern.Type), w.Pos)
		} else if w.Pattern.Kind == addr.Provider && w.Pattern.Exact {
			need(w.Pattern.Name, w.Pos)
		}
	}
	for _, more := range []map[string]syntax.Pos{c.foreseen, c.needed} {
		for name, pos := range more {
			need(name, pos)
		}
	}
	for name := range c.required {
		need(name, 0)
	}
	var list []Requirement
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		r, stated := c.required[name]
		if written := c.Files.RequiredProviders[name].Version; written != "" && written != r.Version {
			r.Version = strings.TrimSuffix(written+", "+r.Version, ", ")
		}
		r.Source = c.SourceOf(name)
		list = append(list, Requirement{Name: name, Requirement: r, Stated: stated, Pos: needed[name]})
	}
	return list
}
