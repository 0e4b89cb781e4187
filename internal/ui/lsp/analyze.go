package lsp

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// Describe is the analysis of an evaluated configuration, with the mistakes that were found in it.
func Describe(cfg *config.Config, found diag.List) *Analysis {
	a := &Analysis{Diagnostics: slices.Concat(found, uninstalled(cfg)), Helpers: map[string][]string{}}
	a.variables(cfg.Variables)
	for _, b := range cfg.Blocks {
		a.block(cfg, b)
	}
	for _, written := range cfg.Files.Blocks {
		if path := pathOf(addr.BlockOf(written.Address)); path != nil && written.Kind != string(addr.Import) {
			a.Declarations = append(a.Declarations, Declaration{Path: path, Range: written.Range, Keyed: written.Repeat == "for_each"})
		}
	}
	for _, name := range []string{"lib", "tf", "nix", "env"} {
		if argument := cfg.Root.Args[name]; argument != nil {
			v, _ := cfg.Ev.Force(argument) // what fails has no names to offer
			if set, ok := v.(*eval.Attrs); ok {
				a.Helpers[name] = slices.DeleteFunc(set.Names(), func(name string) bool { return strings.HasPrefix(name, "_") })
			}
		}
	}
	return a
}

// uninstalled warns of the providers whose blocks went unchecked.
func uninstalled(cfg *config.Config) (warnings diag.List) {
	if cfg.Partial {
		return nil
	}
	for _, r := range cfg.Requirements() {
		if !cfg.Schemas.Has(r.Source) {
			warnings = append(warnings, diag.Warnf(cfg.Ev.Range(r.Pos), "the schema of %s is not at hand, so its blocks are not checked", r.Source).
				WithFix("Save the file, and run `firn init` or `firn check`."))
		}
	}
	return warnings
}

// pathOf is how a module refers to a block, or nil if it cannot.
func pathOf(b addr.Block) []string {
	switch {
	case b.Kind.HasType():
		return []string{string(b.Kind), b.Type, b.Name}
	case b.Kind == addr.Local, b.Kind == addr.Module:
		return []string{string(b.Kind), b.Name}
	}
	return nil
}

func (a *Analysis) variables(variables []*config.Variable) {
	for _, v := range variables {
		summary := "variable"
		if v.TypeText != "" {
			summary = v.TypeText
		}
		if v.IsSecret() {
			summary += ", sensitive, known after apply"
		}
		a.Declarations = append(a.Declarations, Declaration{
			Path: []string{"var", v.Name}, Scope: v.Scope.Path, Range: v.Range, Summary: summary, Description: v.Description,
		})
	}
}

func (a *Analysis) block(cfg *config.Config, b *config.Block) {
	d := Declaration{Path: pathOf(b.Local), Scope: b.Scope.Path, Range: cfg.Ev.Range(b.Pos), Keyed: b.Repeat == config.ForEach}
	if call := b.Scope.Call; b.Local.Kind == addr.Output && call != nil {
		d.Path, d.Scope = []string{"module", call.Block.Local.Name, b.Local.Name}, b.Scope.Parent.Path
	}
	if d.Path == nil {
		return
	}
	for _, instance := range b.Instances {
		if instance.Key != cty.NilVal && d.Keyed {
			d.Keys = append(d.Keys, instance.Key.AsString())
		}
		if b.Local.Kind == addr.Local || b.Local.Kind == addr.Output {
			d.Summary = summarize(cfg, instance)
		}
		if scope := instance.Scope(); scope != nil {
			a.variables(scope.Variables)
		}
	}
	a.Declarations = append(a.Declarations, d)
	if b.Local.Kind != addr.Module || b.IsNixCall {
		return
	}
	if module := cfg.EngineModule(b.Address.Name); module != nil {
		for _, output := range module.Outputs {
			a.Declarations = append(a.Declarations, Declaration{
				Path: []string{"module", b.Local.Name, output}, Scope: d.Scope, Range: d.Range, Summary: "known after apply",
			})
		}
	}
}

// summarize says what sort of value a local or an output has.
func summarize(cfg *config.Config, instance *config.Instance) string {
	value, ok := instance.Arg("value")
	if !ok {
		return ""
	}
	v, err := cfg.Ev.Peek(value.Value)
	if eval.IsUnknown(v) {
		return strings.TrimPrefix(cfg.TypeOf(v)+", known after apply", ", ")
	} else if err != nil {
		return ""
	}
	return eval.TypeName(v)
}
