package mock

import (
	"context"
	"path"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// A provider has the functions that the test mocks. Each takes any arguments, and gives its mock.

func (t *Table) functionsOf(source string) []*Node {
	return members(members(t.layers, "function"), path.Base(source))
}

func (p *provider) functions() map[string]*tfprotov6.Function {
	p.Table.lock.Lock()
	defer p.Table.lock.Unlock()
	functions := map[string]*tfprotov6.Function{}
	for _, n := range p.Table.functionsOf(p.source) {
		for name := range n.Members {
			functions[name] = &tfprotov6.Function{
				VariadicParameter: &tfprotov6.FunctionParameter{Name: "arguments", Type: tftypes.DynamicPseudoType, AllowNullValue: true},
				Return:            &tfprotov6.FunctionReturn{Type: tftypes.DynamicPseudoType},
			}
		}
	}
	return functions
}

func (p *provider) GetFunctions(context.Context, *tfprotov6.GetFunctionsRequest) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{Functions: p.functions()}, nil
}

func (p *provider) CallFunction(_ context.Context, r *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	p.Table.lock.Lock()
	defer p.Table.lock.Unlock()
	result, mocked := take(members(p.Table.functionsOf(p.source), r.Name))
	if !mocked {
		return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: "the test has no mock of this function"}}, nil
	}
	packed, err := msgpack.Marshal(result, cty.DynamicPseudoType)
	return &tfprotov6.CallFunctionResponse{Result: &tfprotov6.DynamicValue{MsgPack: packed}}, err
}
