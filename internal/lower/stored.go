package lower

import (
	"bytes"

	"firn/internal/addr"
	"firn/internal/graph"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// storedForm is the value that the state has at a site, if that differs from v in nothing but its type.
// terraform_data takes another type for a change, and the first release gave a call's result no type
// wherever Nix code had looked into it.
func (d *draft) storedForm(v cty.Value, at site) (_ cty.Value, ok bool) {
	if d.Address.Kind != addr.Resource || d.Address.Type != "terraform_data" || d.config.StoredFact == nil {
		return cty.NilVal, false
	}
	path, problems := hclsyntax.ParseTraversalAbs([]byte(at.path), "", hcl.InitialPos)
	if problems.HasErrors() {
		return cty.NilVal, false
	}
	instance := d.Address.String()
	if path = path[2:]; len(path) > 0 && d.Repeat != graph.Single {
		key, _ := path[0].(hcl.TraverseIndex)
		instance, path = instance+addr.Index(key.Key), path[1:]
	}
	if len(path) == 0 {
		return cty.NilVal, false
	}
	attribute, _ := path[0].(hcl.TraverseAttr)
	fact, found := d.config.StoredFact(d.config, graph.Reference{Block: d.Address, Instance: instance, Attribute: attribute.Name, Type: cty.DynamicPseudoType})
	if !found {
		return cty.NilVal, false
	}
	stored, problems := path[1:].TraverseRel(fact.Value)
	if problems.HasErrors() {
		return cty.NilVal, false
	}
	ours, ourErr := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	theirs, theirErr := ctyjson.SimpleJSONValue{Value: stored}.MarshalJSON()
	return stored, ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs) && (stored.Type().IsTupleType() || stored.Type().IsObjectType())
}
