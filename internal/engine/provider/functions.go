package provider

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

func functions() map[string]*tfprotov6.Function {
	function := func(takesUnknowns bool, summary string) *tfprotov6.Function {
		return &tfprotov6.Function{
			Summary: summary,
			Parameters: []*tfprotov6.FunctionParameter{
				{Name: "key", Type: tftypes.String},
				{Name: "args", Type: tftypes.DynamicPseudoType, AllowNullValue: true, AllowUnknownValues: takesUnknowns},
			},
			Return: &tfprotov6.FunctionReturn{Type: tftypes.DynamicPseudoType},
		}
	}
	return map[string]*tfprotov6.Function{
		"eval":       function(true, "Computes the Nix value named by key from the references in args."),
		"eval_known": function(false, "Is eval for a value that stays unknown until all of args is known."),
		"observe":    function(true, "Shows args to firn, which learns from them what a plan knows."),
	}
}

// call runs one function on arguments in the engine's msgpack form, and gives the result in it.
func (s *Server) call(function string, arguments [][]byte) (result []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, panicError(cause)
		}
	}()
	s.mu.Lock()
	handler := s.handler
	s.mu.Unlock()
	if handler == nil {
		return nil, errors.New("firn has not evaluated this project, so it cannot compute this value; use firn plan or firn apply")
	}
	if len(arguments) != 2 {
		return nil, fmt.Errorf("%s takes a key and one value, and got %d arguments", function, len(arguments))
	}
	key, err := msgpack.Unmarshal(arguments[0], cty.String)
	if err != nil || !key.IsKnown() || key.IsNull() {
		return nil, fmt.Errorf("the key of %s must be a known string", function)
	}
	args, err := msgpack.Unmarshal(arguments[1], cty.DynamicPseudoType)
	if err != nil {
		return nil, fmt.Errorf("cannot read the arguments of %s: %w", function, err)
	}
	value, err := handler(s.calls, function, key.AsString(), args)
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(value, cty.DynamicPseudoType)
}

// panicError leaves out the value of a panic that is not the runtime's own: it may quote a secret.
func panicError(cause any) error {
	what := fmt.Sprintf("a panic of type %T", cause)
	if fault, ok := cause.(interface{ RuntimeError() }); ok {
		what = fmt.Sprint(fault)
	}
	return fmt.Errorf("firn has a bug (%s); please report it with this trace:\n%s", what, debug.Stack())
}
