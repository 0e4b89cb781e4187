package bridge

import (
	"fmt"

	"firn/internal/nix/eval"
)

// maxWhole bounds the integers on which Nix's integers, its floats and the engine's decimals all agree.
const maxWhole = 1 << 52

func (f *form) isWhole() bool { return f.bound > 0 && f.bound < maxWhole }

func count(text string) *form {
	return &form{text: text, typ: eval.NumberType, notNull: true, bound: 1 << 32}
}

// split is arithmetic on one number from the engine, which Nix takes for an integer or a float by
// its value. It has the computation for each case, on the variable n.
type split struct{ number, asInt, asFloat string }

// inInt64 tests the variable that it is formatted with.
const inInt64 = "%[1]s >= -9223372036854775808 && %[1]s <= 9223372036854775807"

// rounded is x as a float of 64 bits, which is what the engine's pow computes with.
func rounded(x string) string { return "pow(" + x + ", 1)" }

func splitNumber(text string) *split {
	return &split{number: text, asInt: "(n + 0)", asFloat: rounded("n")}
}

func (s *split) choose(ifInt, ifFloat string) string {
	return fmt.Sprintf("[for n in [%s] : n == floor(n) && %s ? %s : %s][0]", s.number, fmt.Sprintf(inInt64, "n"), ifInt, ifFloat)
}

func less(a, b *form) *form {
	if a == nil || b == nil || !a.isWhole() && !b.isWhole() {
		return nil
	}
	return boolean("(" + a.asInNix() + " < " + b.asInNix() + ")")
}

// asInNix drops the digits of a number that Nix does not see. That an integer may lose some too
// changes no comparison with one below maxWhole.
func (f *form) asInNix() string {
	if f.isWhole() {
		return f.text
	}
	return rounded(f.text)
}

// equalNumber compares an integer with anything.
func equalNumber(whole, other *form) *form {
	switch {
	case other.typ != eval.NumberType:
		return nil
	case other.notNull:
		return boolean("(" + whole.text + " == " + other.asInNix() + ")")
	}
	return boolean("(" + other.text + " == null ? false : " + whole.text + " == " + other.asInNix() + ")")
}

var arithmeticSigns = map[string]string{"add": "+", "sub": "-", "mul": "*", "div": "/"}

func (w *writer) arithmetic(name string, args []*eval.Term) *form {
	a, b := w.as(args[0], eval.NumberType), w.as(args[1], eval.NumberType)
	if a == nil || b == nil || name == "div" && (b.constant == nil || b.constant == eval.Int(0)) {
		return nil
	}
	onFloats := func(x, y string) string { return "(" + x + " " + arithmeticSigns[name] + " " + y + ")" }
	onInts := func(x, y string) string {
		// Adding zero turns the engine's negative zero into a plain one.
		switch name {
		case "div": // Nix rounds towards zero
			return fmt.Sprintf("[for d in [%s] : (d - d %% %s) / %[2]s + 0][0]", x, y)
		case "mul":
			return "(" + x + " * " + y + " + 0)"
		}
		return onFloats(x, y)
	}
	if a.isWhole() && b.isWhole() {
		f := &form{text: onInts(a.text, b.text), typ: eval.NumberType, notNull: true, bound: a.bound + b.bound}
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
		s = split{a.split.number, onInts(a.split.asInt, b.text), onFloats(a.split.asFloat, b.text)}
	case b.split != nil && a.isWhole() && a.constant != nil:
		s = split{b.split.number, onInts(a.text, b.split.asInt), onFloats(a.text, b.split.asFloat)}
	default:
		return nil
	}
	// An integer that overflows is an error in Nix.
	s.asInt, s.asFloat = "[for r in ["+s.asInt+"] : r if "+fmt.Sprintf(inInt64, "r")+"][0]", rounded(s.asFloat)
	return &form{text: s.choose(s.asInt, s.asFloat), typ: eval.NumberType, notNull: true, split: &s}
}

// numberText is toString.
func (w *writer) numberText(f *form) *form {
	result := &form{typ: eval.StringType, notNull: true, normal: true}
	switch {
	case f.isWhole():
		result.text = "tostring(" + f.text + ")"
	case f.split != nil && w.wide:
		result.text = f.split.choose(`format("%d", `+f.split.asInt+")", `format("%f", `+f.split.asFloat+")")
		if !f.notNull {
			result.text = "(" + f.text + ` == null ? "" : ` + result.text + ")"
		}
	default:
		return nil
	}
	return result
}
