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

const textFunction = "eval_text"

func functions() map[string]*tfprotov6.Function {
	function := func(args tftypes.Type, takesUnknowns bool, summary string) *tfprotov6.Function {
		return &tfprotov6.Function{
			Summary: summary,
			Parameters: []*tfprotov6.FunctionParameter{
				{Name: "key", Type: tftypes.String},
				{Name: "args", Type: args, AllowNullValue: true, AllowUnknownValues: takesUnknowns},
			},
			Return: &tfprotov6.FunctionReturn{Type: tftypes.DynamicPseudoType},
		}
	}
	return map[string]*tfprotov6.Function{
		"eval":       function(tftypes.DynamicPseudoType, true, "Computes the Nix value named by key from the references in args."),
		"eval_known": function(tftypes.DynamicPseudoType, false, "Is eval for a value that stays unknown until all of args is known."),
		textFunction: function(tftypes.String, false, "Is eval_known for one string that is not sensitive."),
		"observe":    function(tftypes.DynamicPseudoType, true, "Shows args to firn, which learns from them what a plan knows."),
	}
}

// readArgs gives the second argument of a function in the form that eval takes.
func readArgs(function string, encoded []byte) (cty.Value, error) {
	if function != textFunction {
		return msgpack.Unmarshal(encoded, cty.DynamicPseudoType)
	}
	text, err := cty.NullVal(cty.String), error(nil)
	if len(encoded) > 0 { // OpenTofu sends no bytes for null
		text, err = msgpack.Unmarshal(encoded, cty.String)
	}
	return cty.TupleVal([]cty.Value{cty.TupleVal([]cty.Value{text, cty.False})}), err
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
	args, err := readArgs(function, arguments[1])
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
