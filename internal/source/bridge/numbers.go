package bridge

import (
	"firn/internal/nix/eval"
)

// maxWhole bounds the integers on which Nix's integers, its floats and the engine's decimals all agree.
const maxWhole = 1 << 52

func (f *form) isWhole() bool { return f.bound > 0 && f.bound < maxWhole }

func count(c code) *form {
	return &form{code: c, typ: eval.NumberType, notNull: true, bound: 1 << 32}
}

// split is arithmetic on one number from the engine, which Nix takes for an integer or a float by
// its value. It has the computation for each case, on the variable n.
type split struct{ number, asInt, asFloat code }

// inInt64 is the test that a variable fits Nix's integers.
func inInt64(name string) string {
	return name + " >= -9223372036854775808 && " + name + " <= 9223372036854775807"
}

// rounded is x as a float of 64 bits, which is what the engine's pow computes with.
func rounded(x code) code { return op("pow(@, 1)", x) }

func splitNumber(number code) *split {
	return &split{number: number, asInt: op("(n + 0)"), asFloat: rounded(op("n"))}
}

func (s *split) choose(ifInt, ifFloat code) code {
	return op("[for n in [@] : n == floor(n) && "+inInt64("n")+" ? @ : @][0]", s.number, ifInt, ifFloat)
}

func less(a, b *form) *form {
	if a == nil || b == nil || !a.isWhole() && !b.isWhole() {
		return nil
	}
	return boolean(op("(@ < @)", a.asInNix(), b.asInNix()))
}

// asInNix drops the digits of a number that Nix does not see. That an integer may lose some too
// changes no comparison with one below maxWhole.
func (f *form) asInNix() code {
	if f.isWhole() {
		return f.code
	}
	return rounded(f.code)
}

// equalNumber compares an integer with anything.
func equalNumber(whole, other *form) *form {
	switch {
	case other.typ != eval.NumberType:
		return nil
	case other.notNull:
		return boolean(op("(@ == @)", whole.code, other.asInNix()))
	}
	return boolean(op("(@ == null ? false : @ == @)", other.code, whole.code, other.asInNix()))
}

var arithmeticSigns = map[string]string{"add": "+", "sub": "-", "mul": "*", "div": "/"}

func (w *writer) arithmetic(name string, args []*eval.Term) *form {
	a, b := w.as(args[0], eval.NumberType), w.as(args[1], eval.NumberType)
	if a == nil || b == nil || name == "div" && (b.constant == nil || b.constant == eval.Int(0)) {
		return nil
	}
	onFloats := func(x, y code) code { return op("(@ "+arithmeticSigns[name]+" @)", x, y) }
	onInts := func(x, y code) code {
		// Adding zero turns the engine's negative zero into a plain one.
		switch name {
		case "div": // Nix rounds towards zero
			return op("[for d in [@] : (d - d % @) / @ + 0][0]", x, y, y)
		case "mul":
			return op("(@ * @ + 0)", x, y)
		}
		return onFloats(x, y)
	}
	if a.isWhole() && b.isWhole() {
		f := &form{code: onInts(a.code, b.code), typ: eval.NumberType, notNull: true, bound: a.bound + b.bound}
		if name == "mul" {
			f.bound = a.bound * b.bound
		}
		if f.isWhole() {
			return f
		}
	}
	var s split
	switch {
	case !w.wide:
		return nil
	case a.split != nil && b.isWhole() && b.constant != nil:
		s = split{a.split.number, onInts(a.split.asInt, b.code), onFloats(a.split.asFloat, b.code)}
	case b.split != nil && a.isWhole() && a.constant != nil:
		s = split{b.split.number, onInts(a.code, b.split.asInt), onFloats(a.code, b.split.asFloat)}
	default:
		return nil
	}
	// An integer that overflows is an error in Nix.
	s.asInt, s.asFloat = op("[for r in [@] : r if "+inInt64("r")+"][0]", s.asInt), rounded(s.asFloat)
	return &form{code: s.choose(s.asInt, s.asFloat), typ: eval.NumberType, notNull: true, split: &s}
}

// numberText is toString.
func (w *writer) numberText(f *form) *form {
	result := &form{typ: eval.StringType, notNull: true, normal: true}
	switch {
	case f.isWhole():
		result.code = op("tostring(@)", f.code)
	case f.split != nil && w.wide:
		result.code = f.split.choose(op(`format("%d", @)`, f.split.asInt), op(`format("%f", @)`, f.split.asFloat))
		if !f.notNull {
			result.code = op(`(@ == null ? "" : @)`, f.code, result.code)
		}
	default:
		return nil
	}
	return result
}
