package mock

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/engine/schema"
)

// Type is a type of one kind.
type Type struct {
	Kind schema.Kind
	Name string
}

// World is what the mocks of one test share.
type World struct {
	Table *Table
	Desk  *Desk
	// Schemas gives those of the real providers, and the types that the configuration uses.
	Schemas func() (*schema.Set, []Type)
}

// Provider is the mock of the provider with a source.
func (w World) Provider(source string) tfprotov6.ProviderServer {
	return &provider{objects: objects{w, source}}
}

// rest lies one level deeper in a struct than objects, whose methods therefore win.
type rest struct{ tfprotov6.ProviderServer }

// provider has a nil rest, which stands for the calls that its schema gives no reason for.
type provider struct {
	objects
	rest
}

func failure(err error) []*tfprotov6.Diagnostic {
	if err == nil {
		return nil
	}
	summary, detail, _ := strings.Cut(err.Error(), "\n")
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: summary, Detail: detail}}
}

// GetProviderSchema gives only the types in use: decoding all of a large provider takes the engine seconds.
func (p *provider) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	set, used := p.Schemas()
	settings, err := set.Provider(p.source)
	if settings == nil {
		return nil, fmt.Errorf("cannot read the schema of %s: %w", p.source, err)
	}
	block, err := wireBlock(settings)
	if err != nil {
		return nil, err
	}
	requireNothing(block)
	byKind := map[schema.Kind]map[string]*tfprotov6.Schema{schema.Resource: {}, schema.Data: {}, schema.Ephemeral: {}}
	for _, t := range used {
		described, err := set.Type(p.source, t.Kind, t.Name)
		if described != nil {
			byKind[t.Kind][t.Name] = &tfprotov6.Schema{}
			byKind[t.Kind][t.Name].Block, err = wireBlock(described)
		}
		if err != nil {
			return nil, err
		}
	}
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: &tfprotov6.ServerCapabilities{GetProviderSchemaOptional: true, MoveResourceState: true},
		Provider:           &tfprotov6.Schema{Block: block},
		Functions:          p.functions(),
		ResourceSchemas:    byKind[schema.Resource], DataSourceSchemas: byKind[schema.Data], EphemeralResourceSchemas: byKind[schema.Ephemeral],
	}, nil
}

func (p *provider) ReadDataSource(ctx context.Context, r *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	state, err := p.lookUp(ctx, engine.ReadData, Type{schema.Data, r.TypeName}, r.Config)
	return &tfprotov6.ReadDataSourceResponse{State: state, Diagnostics: failure(err)}, nil
}

func (p *provider) OpenEphemeralResource(ctx context.Context, r *tfprotov6.OpenEphemeralResourceRequest) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	result, err := p.lookUp(ctx, engine.OpenEphemeral, Type{schema.Ephemeral, r.TypeName}, r.Config)
	return &tfprotov6.OpenEphemeralResourceResponse{Result: result, Diagnostics: failure(err)}, nil
}

// lookUp gives an object that is only read.
func (p *provider) lookUp(ctx context.Context, request engine.Request, t Type, encoded *tfprotov6.DynamicValue) (*tfprotov6.DynamicValue, error) {
	described, err := p.describe(t)
	if err != nil {
		return nil, err
	}
	config, err := msgpack.Unmarshal(encoded.MsgPack, described.ImpliedType())
	if err != nil {
		return nil, err
	}
	address, err := p.Desk.claim(ctx, request, t.Name)
	if err != nil {
		return nil, err
	}
	address.Kind = addr.Kind(t.Kind.String())
	return encode(described, p.Table.state(address, address.String(), described, config, nil))
}

func encode(described *schema.Block, v cty.Value) (*tfprotov6.DynamicValue, error) {
	packed, err := msgpack.Marshal(v, described.ImpliedType())
	return &tfprotov6.DynamicValue{MsgPack: packed}, err
}

func (p *provider) UpgradeResourceState(_ context.Context, r *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	state, err := p.stored(r.TypeName, r.RawState.JSON)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: state, Diagnostics: failure(err)}, nil
}

func (p *provider) ImportResourceState(_ context.Context, r *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	imported, err := p.imported(r.TypeName, r.ID)
	if err != nil {
		return &tfprotov6.ImportResourceStateResponse{Diagnostics: failure(err)}, nil
	}
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: []*tfprotov6.ImportedResource{imported}}, nil
}

func (p *provider) MoveResourceState(_ context.Context, r *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	return &tfprotov6.MoveResourceStateResponse{Diagnostics: failure(fmt.Errorf(
		"a mock cannot turn a %s into a %s\nOnly the provider knows how. Name it in the test's real", r.SourceTypeName, r.TargetTypeName))}, nil
}

// A mock knows only the schema, which the engine checks by itself. So these have nothing to do.

func (*provider) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (*provider) ValidateProviderConfig(_ context.Context, r *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{PreparedConfig: r.Config}, nil
}

func (*provider) ConfigureProvider(context.Context, *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (*provider) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func (*provider) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (*provider) ValidateDataResourceConfig(context.Context, *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{}, nil
}

func (*provider) ValidateEphemeralResourceConfig(context.Context, *tfprotov6.ValidateEphemeralResourceConfigRequest) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	return &tfprotov6.ValidateEphemeralResourceConfigResponse{}, nil
}

func (*provider) CloseEphemeralResource(context.Context, *tfprotov6.CloseEphemeralResourceRequest) (*tfprotov6.CloseEphemeralResourceResponse, error) {
	return &tfprotov6.CloseEphemeralResourceResponse{}, nil
}
