package eval

import (
	"math"

	"firn/internal/nix/syntax"
)

func asFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case Int:
		return float64(v), true
	case Float:
		return float64(v), true
	}
	return 0, false
}

// smallInts are boxed once, so that most counting allocates nothing.
var smallInts = func() (boxed [1 << 12]Value) {
	for i := range boxed {
		boxed[i] = Int(i)
	}
	return boxed
}()

// NewInt is Int(i), without an allocation if i is small.
func NewInt(i int64) Value {
	if uint64(i) < uint64(len(smallInts)) {
		return smallInts[i]
	}
	return Int(i)
}

// Arithmetic is builtins.add, sub, mul or div; op is '+', '-', '*' or '/'.
func (ev *Evaluator) Arithmetic(pos syntax.Pos, op byte, a, b Value) (_ Value, err error) {
	if a, err = ev.Force(a); err != nil {
		return nil, err
	}
	if b, err = ev.Force(b); err != nil {
		return nil, err
	}
	if op == '/' {
		divisor, err := ev.ForceFloat(pos, b)
		if err == nil && divisor == 0 {
			err = ev.Errorf(pos, "division by zero")
		}
		if err != nil {
			return nil, err
		}
	}
	_, floatA := a.(Float)
	_, floatB := b.(Float)
	if floatA || floatB {
		return ev.floatArithmetic(pos, op, a, b)
	}
	x, err := ev.ForceInt(pos, a)
	if err != nil {
		return nil, err
	}
	y, err := ev.ForceInt(pos, b)
	if err != nil {
		return nil, err
	}
	return ev.intArithmetic(pos, op, x, y)
}

func (ev *Evaluator) intArithmetic(pos syntax.Pos, op byte, x, y int64) (Value, error) {
	var doing string
	switch op {
	case '+':
		if sum := x + y; (sum > x) == (y > 0) {
			return NewInt(sum), nil
		}
		doing = "adding"
	case '-':
		if difference := x - y; (difference < x) == (y > 0) {
			return NewInt(difference), nil
		}
		doing = "subtracting"
	case '*':
		product := x * y
		if x == int64(int32(x)) && y == int64(int32(y)) || x == 0 || product/x == y && (x != -1 || y != math.MinInt64) {
			return NewInt(product), nil
		}
		doing = "multiplying"
	default:
		if y == 0 {
			return nil, ev.Errorf(pos, "division by zero")
		}
		if x != math.MinInt64 || y != -1 {
			return NewInt(x / y), nil
		}
		doing = "dividing"
	}
	return nil, ev.Errorf(pos, "integer overflow in %s %d %c %d", doing, x, op, y)
}

func (ev *Evaluator) floatArithmetic(pos syntax.Pos, op byte, a, b Value) (Value, error) {
	x, err := ev.ForceFloat(pos, a)
	if err != nil {
		return nil, err
	}
	y, err := ev.ForceFloat(pos, b)
	if err != nil {
		return nil, err
	}
	switch op {
	case '+':
		return Float(x + y), nil
	case '-':
		return Float(x - y), nil
	case '*':
		return Float(x * y), nil
	}
	return Float(x / y), nil
}
