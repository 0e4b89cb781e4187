package policy

import (
	"fmt"
	"sync"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
)

// plan gives rules the values in an engine's plan.
type plan struct {
	config *config.Config
	read   func() (*engine.Contents, error)
	// failure is why the plan could not be read.
	failure   error
	byAddress map[string][]engine.Detail

	// knowledge answers the references that rules make themselves.
	knowledge  *eval.Knowledge
	readSecret bool
	// lacking names the last value that the knowledge was asked for in vain.
	lacking string
}

func newPlan(c *config.Config, read func() (*engine.Contents, error)) *plan {
	p := &plan{config: c, byAddress: map[string][]engine.Detail{}}
	p.read = sync.OnceValues(func() (contents *engine.Contents, _ error) {
		if contents, p.failure = read(); p.failure == nil {
			for _, detail := range contents.Details {
				p.byAddress[detail.Address] = append(p.byAddress[detail.Address], detail)
			}
		}
		return contents, p.failure
	})
	p.knowledge = eval.NewKnowledge(p.lookup)
	p.knowledge.Redact = func() bool { return p.readSecret }
	return p
}

// detail gives the values of the nth change with that address and action.
func (p *plan) detail(change engine.Change, nth int) (engine.Detail, error) {
	if _, err := p.read(); err != nil {
		return engine.Detail{}, err
	}
	for _, detail := range p.byAddress[change.Address] {
		if detail.Action == change.Action {
			if nth--; nth < 0 {
				return detail, nil
			}
		}
	}
	return engine.Detail{}, fmt.Errorf("the engine's plan has no values for the %s of %s", change.Action, change.Address)
}

// unplanned is a part of a value that is known only after apply. It is its own name.
type unplanned string

func (u unplanned) String() string { return string(u) }

// sensitive is a secret in the plan. It is a leaf, so that a trace knows when a rule has read it.
type sensitive struct{ value eval.Value }

func (sensitive) String() string { return "a sensitive value" }

var notPlanned = cty.DynamicVal

func toNix(v cty.Value, name string) eval.Value {
	return bridge.FromCty(v, func(cty.Path, cty.Type) eval.Value {
		return eval.NewLeaf(&eval.Leaf{Source: unplanned(name), Key: name})
	})
}

// holdsSecret reports whether an attribute is sensitive on either side of a change. A terraform_data
// copies its input to its output, and drops the mark.
func holdsSecret(d engine.Detail, name string) bool {
	if d.Type == "terraform_data" && name == "output" && holdsSecret(d, "input") {
		return true
	}
	for _, side := range []cty.Value{d.Before, d.After} {
		if side.IsMarked() || side.Type().IsObjectType() && side.Type().HasAttribute(name) && side.GetAttr(name).ContainsMarked() {
			return true
		}
	}
	return false
}

// attributes gives one side of a change, under the name that a rule has for it.
func attributes(d engine.Detail, side cty.Value, name string, secret concealer) eval.Value {
	if side, _ = side.Unmark(); !side.Type().IsObjectType() {
		return toNix(side, name)
	}
	members := make([]eval.Attr, 0, side.LengthInt())
	for attribute := range side.Type().AttributeTypes() {
		v := lazily(func() (eval.Value, error) {
			v := toNix(side.GetAttr(attribute), name+"."+attribute)
			if holdsSecret(d, attribute) {
				return secret(eval.NewLeaf(&eval.Leaf{Source: sensitive{v}})), nil
			}
			return v, nil
		})
		members = append(members, member(attribute, v))
	}
	return eval.NewAttrs(members)
}

// arguments gives an object's values as if it were written in Nix. So an argument that its code does
// not set is null, whatever the provider has made of that.
func (p *plan) arguments(d engine.Detail, secret concealer) (eval.Value, error) {
	contents, err := p.read()
	if err != nil {
		return nil, err
	}
	code, hasCode := contents.Code[addr.WithoutKeys(d.Address)]
	planned, isSet := attributes(d, d.After, "values", secret).(*eval.Attrs)
	if !hasCode || !isSet || p.config.Schemas == nil || !p.config.Schemas.Has(code.Provider) {
		return attributes(d, d.After, "values", secret), nil
	}
	described, err := p.config.Schemas.Type(code.Provider, schema.Resource, d.Type)
	if described == nil {
		return planned, err
	}
	var members []eval.Attr
	for _, a := range planned.Unordered() {
		name := a.Name.String()
		switch attribute := described.Attributes[name]; {
		case attribute == nil:
		case attribute.ReadOnly():
			continue
		case code.Sets[name] && attribute.WriteOnly: // no plan holds it
			a.Value = toNix(notPlanned, "values."+name)
		case !code.Sets[name] && !partType(attribute.Type, "").IsObjectType(): // a dynamic block may set a list of objects unseen
			a.Value = eval.Null{}
		}
		members = append(members, a)
	}
	return eval.NewAttrs(members), nil
}

// lookup gives the value of a leaf, or nil if the plan does not know it.
func (p *plan) lookup(l *eval.Leaf) (eval.Value, error) {
	if secret, ok := l.Source.(sensitive); ok {
		p.readSecret = true
		return secret.value, nil
	} else if l.Compute != nil {
		return l.Compute(p.knowledge)
	}
	if r, ok := l.Source.(*config.Reference); ok {
		contents, err := p.read()
		if err != nil {
			return nil, err
		}
		if v, secret := p.referenced(contents, r); v.IsKnown() {
			p.readSecret = p.readSecret || secret || r.Secret
			return toNix(v, r.String()), nil
		}
	}
	p.lacking = l.Source.String()
	return nil, nil
}

func (p *plan) referenced(contents *engine.Contents, r *config.Reference) (_ cty.Value, secret bool) {
	if r.Block.Kind == addr.Variable {
		for _, v := range p.config.Variables {
			if v.Name == r.Block.Name && v.Given != cty.NilVal {
				return v.Given, v.IsSecret()
			}
		}
	}
	object, found := contents.Data[r.Instance]
	for _, detail := range p.byAddress[r.Instance] {
		if !found || !detail.After.IsNull() {
			object, found = detail, true
		}
	}
	values := object.After
	if found && values.IsNull() { // it is being destroyed, and is still there to be read
		values = object.Before
	}
	if !found || !values.Type().IsObjectType() || !values.Type().HasAttribute(r.Attribute) {
		return notPlanned, false
	}
	return values.GetAttr(r.Attribute), holdsSecret(object, r.Attribute)
}
