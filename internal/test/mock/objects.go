package mock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/engine/schema"
)

// objects reads, plans and applies the resources of one provider.
type objects struct {
	World
	source string
}

// record is what the engine keeps for a mock with each object: all that its state is made from.
type record struct {
	Address string
	// Seed is the address at which it was made, so that a move changes no value.
	Seed     string
	ImportID string
	Config   []byte
}

// resource is one object, as a request describes it.
type resource struct {
	record
	typeName  string
	described *schema.Block
}

func (o objects) describe(t Type) (*schema.Block, error) {
	set, _ := o.Schemas()
	described, err := set.Type(o.source, t.Kind, t.Name)
	if described == nil && err == nil {
		err = fmt.Errorf("the provider %s has no %s type %q", o.source, t.Kind, t.Name)
	}
	return described, err
}

func (o objects) resource(typeName string, private []byte) (r *resource, err error) {
	r = &resource{typeName: typeName}
	if r.described, err = o.describe(Type{schema.Resource, typeName}); err == nil && len(private) > 0 {
		err = json.Unmarshal(private, &r.record)
	}
	return r, err
}

func (r *resource) decode(packed []byte) (cty.Value, error) {
	return msgpack.Unmarshal(packed, r.described.ImpliedType())
}

func (r *resource) private() []byte {
	text, _ := json.Marshal(r.record) // it holds only text and bytes
	return text
}

// locate takes the object's address from the engine's announcement.
func (o objects) locate(ctx context.Context, request engine.Request, r *resource) error {
	address, err := o.Desk.claim(ctx, request, r.typeName)
	if address.Name != "" {
		r.Address, r.Seed = address.String(), cmp.Or(r.Seed, address.String())
	}
	return err
}

// state is the object with the mocks that are in force.
func (o objects) state(r *resource) (cty.Value, error) {
	config, err := r.decode(r.Config)
	if err != nil {
		return cty.NilVal, err
	}
	address, err := addr.Parse(r.Address)
	if err != nil { // a plan that was not refreshed knows no more than the type
		address = addr.Address{Kind: addr.Resource, Type: r.typeName}
	}
	own := map[string]cty.Value{}
	if r.ImportID != "" && r.described.Attributes["id"] != nil && r.described.Attributes["id"].Type == cty.String {
		own["id"] = cty.StringVal(r.ImportID)
	}
	if o.isData(r) {
		own["output"] = config.GetAttr("input")
	}
	return o.Table.state(address, r.Seed, r.described, config, own), nil
}

// isData tells terraform_data. Projects use it for what it does, so its mock does the same.
func (o objects) isData(r *resource) bool {
	return o.source == schema.BuiltinSource && r.typeName == "terraform_data"
}

// ReadResource finds what the mocks say by now. So a later step's mock is a change made outside.
func (o objects) ReadResource(ctx context.Context, request *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	r, err := o.resource(request.TypeName, request.Private)
	if err != nil {
		return nil, err
	} else if err := o.locate(ctx, engine.ReadObject, r); err != nil {
		return &tfprotov6.ReadResourceResponse{Diagnostics: failure(err)}, nil
	}
	state, err := o.state(r)
	if err != nil {
		return nil, err
	}
	encoded, err := encode(r.described, state)
	return &tfprotov6.ReadResourceResponse{NewState: encoded, Private: r.private()}, err
}

func (o objects) PlanResourceChange(_ context.Context, request *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	r, err := o.resource(request.TypeName, request.PriorPrivate)
	if err != nil {
		return nil, err
	}
	prior, priorErr := r.decode(request.PriorState.MsgPack)
	config, configErr := r.decode(request.Config.MsgPack)
	if err := errors.Join(priorErr, configErr); err != nil {
		return nil, err
	} else if config.IsNull() {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: request.ProposedNewState}, nil
	}
	// The record must not keep write-only values, which completing drops.
	kept, err := encode(r.described, complete(r.described, config, place{}, func(a *schema.Attribute, _ place) cty.Value { return cty.NullVal(a.Type) }))
	if err != nil {
		return nil, err
	}
	planned := complete(r.described, config, place{}, unknown)
	if r.Config = kept.MsgPack; prior.IsNull() {
		r.record = record{Config: r.Config}
	} else if planned, err = o.state(r); err != nil {
		return nil, err
	}
	response := &tfprotov6.PlanResourceChangeResponse{PlannedPrivate: r.private()}
	if o.isData(r) && !prior.IsNull() {
		differs := func(name string) bool { return !prior.GetAttr(name).RawEquals(planned.GetAttr(name)) }
		if differs("triggers_replace") {
			response.RequiresReplace = append(response.RequiresReplace, tftypes.NewAttributePath().WithAttributeName("triggers_replace"))
		} else if differs("input") {
			values := planned.AsValueMap()
			values["output"] = cty.DynamicVal
			planned = cty.ObjectVal(values)
		}
	}
	response.PlannedState, err = encode(r.described, planned)
	return response, err
}

func (o objects) ApplyResourceChange(ctx context.Context, request *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	r, err := o.resource(request.TypeName, request.PlannedPrivate)
	if err != nil {
		return nil, err
	}
	prior, priorErr := r.decode(request.PriorState.MsgPack)
	planned, plannedErr := r.decode(request.PlannedState.MsgPack)
	if err := errors.Join(priorErr, plannedErr); err != nil || planned.IsNull() {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: request.PlannedState}, err
	}
	if prior.IsNull() {
		if err := o.locate(ctx, engine.CreateObject, r); err != nil {
			return &tfprotov6.ApplyResourceChangeResponse{NewState: request.PriorState, Diagnostics: failure(err)}, nil
		}
	}
	state, err := o.state(r)
	if err != nil {
		return nil, err
	}
	encoded, err := encode(r.described, state)
	return &tfprotov6.ApplyResourceChangeResponse{NewState: encoded, Private: r.private()}, err
}

// stored reads an object from the state's JSON.
func (o objects) stored(typeName string, text []byte) (*tfprotov6.DynamicValue, error) {
	described, err := o.describe(Type{schema.Resource, typeName})
	if err != nil {
		return nil, err
	}
	state, err := ctyjson.Unmarshal(text, described.ImpliedType())
	if err != nil {
		return nil, err
	}
	return encode(described, state)
}

// imported is an object that has an id and no arguments. The read that follows completes it.
func (o objects) imported(typeName, id string) (*tfprotov6.ImportedResource, error) {
	empty, err := o.stored(typeName, []byte("{}"))
	if err != nil {
		return nil, err
	}
	r := resource{record: record{ImportID: id, Config: empty.MsgPack}}
	return &tfprotov6.ImportedResource{TypeName: typeName, State: empty, Private: r.private()}, nil
}
