package lower

import (
	"cmp"
	"fmt"
	"slices"

	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// The blocks that no provider describes: terraform, variable and check.

// lowerSettings lowers the terraform block. required_providers is written apart, merged from all modules.
func (p *Program) lowerSettings(u *Unit) error {
	instance := u.Block.Instances[0]
	at := p.siteOf(u, instance)
	for _, a := range instance.Body().Sorted() {
		if a.Name.String() == "required_providers" {
			continue
		}
		n, err := p.value(a.Value, at.member(a.Name.String(), a.Pos))
		if err != nil {
			return err
		} else if !n.isNull() {
			u.body.add(a.Name.String(), p.asSettings(n), a.Pos)
		}
	}
	for _, late := range u.Lates {
		if late.Tier != Native || slices.ContainsFunc(late.Leaves, func(l *eval.Leaf) bool {
			r, ok := l.Source.(*config.Reference)
			return isPending(l) || ok && r.Block.Kind != addr.Variable
		}) {
			return p.errorf(late.Pos, "the terraform block is read before anything is applied, so it cannot use a late value").
				WithFix("Use a variable as it is, or give a backend its settings in envs/NAME.tfbackend.")
		}
	}
	clear(u.reads)
	return nil
}

func withoutNulls(n *node) *node {
	n.walk(func(part *node) {
		part.members = slices.DeleteFunc(part.members, func(m member) bool { return m.value.isNull() })
	})
	return n
}

// asSettings writes a part of the terraform block, whose strings Terraform reads as they are, and
// OpenTofu as templates.
func (p *Program) asSettings(n *node) *node {
	withoutNulls(n).walk(func(part *node) {
		if part.kind == literalNode && part.value.Type() == cty.String && !p.options.IsTofu {
			*part = *raw(part.value.AsString())
		}
	})
	return n
}

// Backend is the JSON of the backend or cloud block that Nix declares, and where; "" if there is none.
func (p *Program) Backend() (string, []string) {
	for _, u := range p.Units {
		if u.Address.Kind != addr.Terraform || u.Block == nil {
			continue
		}
		for _, name := range []string{"backend", "cloud"} {
			if n := u.body.get(name); n != nil {
				var files []string
				for _, pos := range u.Block.Instances[0].Definitions(name) {
					files = append(files, p.ev.Range(pos).File)
				}
				return string(encode(newBody().add(name, n, 0)).out), files
			}
		}
	}
	return "", nil
}

// SettingsFailed reports whether the terraform block has a mistake, so that the backend is not known.
func (p *Program) SettingsFailed() bool {
	return slices.ContainsFunc(p.Units, func(u *Unit) bool { return u.Address.Kind == addr.Terraform && u.failed })
}

// EngineModules describes each call of an engine module from Nix, as far as init cares.
func (p *Program) EngineModules() []string {
	var calls []string
	for _, u := range p.Units {
		if u.Address.Kind == addr.Module && u.Block != nil && u.static.get("source") != nil {
			calls = append(calls, u.Address.Name+" "+u.static.get("source").text+" "+cmp.Or(u.static.get("version"), raw("")).text)
		}
	}
	return calls
}

// variableBlock declares a Nix variable to the engine, so that *.tf files and secrets can use it.
func variableBlock(v *config.Variable) *node {
	block := newBody()
	if v.TypeText != "" {
		block.add("type", raw(v.TypeText), 0)
	}
	if v.Description != "" {
		block.add("description", raw(v.Description), 0)
	}
	if v.HasDefault() && !v.IsSecret() {
		if text, err := (ctyjson.SimpleJSONValue{Value: v.Default}).MarshalJSON(); err == nil {
			block.add("default", &node{kind: rawNode, text: string(text)}, 0)
		}
	}
	if v.Sensitive {
		block.add("sensitive", literal(cty.True), 0)
	}
	if v.Ephemeral {
		block.add("ephemeral", literal(cty.True), 0)
	}
	if !v.Nullable {
		block.add("nullable", literal(cty.False), 0)
	}
	return block
}

func (p *Program) lowerCheck(u *Unit) error {
	instance := u.Block.Instances[0]
	at := p.siteOf(u, instance)
	for _, a := range instance.Body().Sorted() {
		name := a.Name.String()
		var n *node
		var err error
		if name == "assert" {
			n, err = p.conditions(a.Value, name, at.member(name, a.Pos))
		} else if n, err = p.value(a.Value, at.member(name, a.Pos)); err == nil {
			n = withoutNulls(n)
		}
		if err != nil {
			return err
		} else if !n.isNull() {
			u.body.add(name, n, a.Pos)
		}
	}
	return nil
}

// lowerAssertion has the engine check a late condition even if nothing reads what it guards. An
// output that is null is evaluated in every plan and apply, and leaves nothing in the state.
func (p *Program) lowerAssertion(i int, assertion config.Assertion) {
	u := p.newUnit(addr.Block{Kind: addr.Output, Name: fmt.Sprint("firn--condition-", i)})
	u.Display, u.Range, u.condition = assertion.Display, p.ev.Range(assertion.Pos), fmt.Sprintf("%s.condition[%d]", assertion.Display, i)
	condition, err := p.callback(assertion.Value, site{unit: u, path: u.condition, pos: assertion.Pos}, nil)
	if p.fail(u, err); err != nil {
		return
	}
	// Its own failure is the callback's, so the result says nothing about a secret.
	check := newBody().add("condition", code("[path.module, nonsensitive(sensitive("+condition.native()+"))][1]"), assertion.Pos).add("error_message", raw("The condition does not hold."), 0)
	u.body = newBody().add("value", null(), assertion.Pos).add("precondition", list(check), assertion.Pos)
}
