package contract

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
	"firn/internal/source/vars"
)

// moduleArguments checks a call against the variables of its engine module. The engine does so too,
// but not for a call that waits, and then only after the first round.
func (c *checker) moduleArguments(call *config.Instance, top place, overridden []string) {
	if c.cfg.EngineModule == nil || c.template != nil && len(c.template.EngineName()) > 1 {
		return
	}
	module := c.cfg.EngineModule(c.block.Address.Name)
	if module == nil {
		return
	}
	declared := map[string]*vars.Declaration{}
	var names, given []string
	for _, d := range module.Variables {
		declared[d.Name], names = d, append(names, d.Name)
	}
	for _, a := range call.Body().Sorted() {
		name, at := a.Name.String(), top.member(a)
		switch {
		case name == escapeBlock:
			given = names // they may be in there
		case name == "//" || c.isMeta(name) || slices.Contains(overridden, name):
		case declared[name] == nil:
			c.errorf(at, "%s has no variable %q", c.block.Display(), name).
				advise("%s", cmp.Or(diag.DidYouMean(name, names), "Declare it in the module, or remove it here."))
			name = diag.Nearest(name, names) // one slip gives one message
		default:
			c.moduleArgument(a.Value, *declared[name], at)
		}
		given = append(slices.Clip(given), name)
	}
	// An override file may set the rest.
	if c.partial || c.cfg.Written(c.block.Address) != nil {
		return
	}
	for _, d := range module.Variables {
		if !d.HasDefault() && !slices.Contains(given, d.Name) {
			c.errorf(top, "%s needs a value for its variable %q", c.block.Display(), d.Name).advise("Add %s = …; to the call.", d.Name)
		}
	}
}

func (c *checker) moduleArgument(v eval.Value, d vars.Declaration, at place) {
	if d.Constraint() == cty.DynamicPseudoType {
		return
	}
	converter := c.cfg.Converter(nil)
	converter.Realise, converter.Given = nil, c.cfg.Typed
	given, err := converter.ToCty(v, at.pos)
	// Lowering reports what cannot be evaluated. Late parts decide what "any" stands for.
	if err != nil || !given.IsWhollyKnown() && d.Constraint().HasDynamicTypes() {
		return
	}
	if _, err := d.Convert(given); err != nil {
		problem := diag.From(err)[0]
		c.errorf(at, "%s: %s", c.block.Display(), problem.Summary).advise("%s", problem.Fix)
	}
}
