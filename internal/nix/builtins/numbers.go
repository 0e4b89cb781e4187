package builtins

import (
	"math"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var numberBuiltins = []definition{
	{"add", 2, arithmetic('+')},
	{"sub", 2, arithmetic('-')},
	{"mul", 2, arithmetic('*')},
	{"div", 2, arithmetic('/')},
	{"bitAnd", 2, bitwise(func(a, b int64) int64 { return a & b })},
	{"bitOr", 2, bitwise(func(a, b int64) int64 { return a | b })},
	{"bitXor", 2, bitwise(func(a, b int64) int64 { return a ^ b })},
	{"ceil", 1, rounding(math.Ceil)},
	{"floor", 1, rounding(math.Floor)},
	{"lessThan", 2, lessThan},
}

func arithmetic(op byte) eval.Func {
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		return ev.Arithmetic(pos, op, args[0], args[1])
	}
}

func bitwise(op func(a, b int64) int64) eval.Func {
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		a, err := ev.ForceInt(pos, args[0])
		if err != nil {
			return nil, err
		}
		b, err := ev.ForceInt(pos, args[1])
		return eval.NewInt(op(a, b)), err
	}
}

func rounding(round func(float64) float64) eval.Func {
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		f, err := ev.ForceFloat(pos, args[0])
		if err != nil {
			return nil, err
		}
		// In Nix 2.26 the result is then whatever the processor makes of it; later versions refuse too.
		if f = round(f); !(f >= -(1<<63) && f < 1<<63) {
			return nil, ev.Errorf(pos, "%s is outside the range of an integer", eval.FormatFloat(f))
		}
		return eval.NewInt(int64(f)), nil
	}
}

func lessThan(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	less, err := ev.Less(pos, args[0], args[1])
	return eval.Bool(less), err
}
