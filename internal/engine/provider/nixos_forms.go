package provider

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// The engine upgrades the objects of a state, but not those of a saved plan: it reads them only with
// the very attributes that they were written with. So the provider can speak the form of an earlier
// release, and converts each object as it comes in and goes out.

// Form is the attributes that firn_nixos had in one release.
type Form struct {
	schema *tfprotov6.Schema
	typ    cty.Type
}

// The forms.
var (
	CurrentForm = &Form{nixosSchema, nixosType}
	// FirstForm is that of the saved plans of format 1.
	FirstForm = formWith("id", "host", "system", "user", "port", "jump_host", "private_key", "host_key",
		"connect_timeout", "confirm_timeout", "allow_failed_units", "installation",
		"secrets", "secrets.content", "secrets.path", "secrets.owner", "secrets.group", "secrets.mode",
		"install", "install.disko", "install.instance_id", "install.user", "install.extra_args")
)

func formWith(names ...string) *Form {
	var keep func(prefix string, all []*tfprotov6.SchemaAttribute) []*tfprotov6.SchemaAttribute
	keep = func(prefix string, all []*tfprotov6.SchemaAttribute) []*tfprotov6.SchemaAttribute {
		all = slices.DeleteFunc(all, func(a *tfprotov6.SchemaAttribute) bool { return !slices.Contains(names, prefix+a.Name) })
		for _, a := range all {
			if a.NestedType != nil {
				a.NestedType.Attributes = keep(prefix+a.Name+".", a.NestedType.Attributes)
			}
		}
		return all
	}
	schema := newNixosSchema()
	schema.Block.Attributes = keep("", schema.Block.Attributes)
	return &Form{schema, ctyType(schema.ValueType())}
}

// SetForm chooses the form for the engine processes that start from now on.
func (s *Server) SetForm(form *Form) { s.form.Store(form) }

func (p *protocol) form() *Form { return p.server.form.Load() }

func (p *protocol) decode(value *tfprotov6.DynamicValue) (object, error) {
	decoded, err := msgpack.Unmarshal(value.MsgPack, p.form().typ)
	if err != nil {
		return object{}, err
	}
	return object{reshape(decoded, nixosType)}, nil
}

func (p *protocol) encode(o object) *tfprotov6.DynamicValue {
	encoded, err := msgpack.Marshal(reshape(o.Value, p.form().typ), p.form().typ)
	if err != nil {
		panic(err) // It has just been given this type.
	}
	return &tfprotov6.DynamicValue{MsgPack: encoded}
}

// reshape drops the attributes that t lacks, at any depth, and adds the missing ones as null.
func reshape(v cty.Value, t cty.Type) cty.Value {
	switch {
	case v.Type().Equals(t):
		return v
	case !v.IsKnown():
		return cty.UnknownVal(t)
	case v.IsNull():
		return cty.NullVal(t)
	case t.IsMapType() && v.LengthInt() == 0:
		return cty.MapValEmpty(t.ElementType())
	}
	members := map[string]cty.Value{}
	if t.IsMapType() {
		for name, member := range v.AsValueMap() {
			members[name] = reshape(member, t.ElementType())
		}
		return cty.MapVal(members)
	}
	for name, inner := range t.AttributeTypes() {
		if members[name] = cty.NullVal(inner); v.Type().HasAttribute(name) {
			members[name] = reshape(v.GetAttr(name), inner)
		}
	}
	return cty.ObjectVal(members)
}
