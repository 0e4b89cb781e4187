package convert

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/layout"
)

var signs = map[*hclsyntax.Operation]string{
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalOr: "||",
	hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=", hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
}

func (p *pass) binary(e *hclsyntax.BinaryOpExpr, s *scope) value {
	a, b, sign := p.value(e.LHS, s), p.value(e.RHS, s), signs[e.Op]
	certain := func(k kind) bool { return a.total && b.total && a.notNull && b.notNull && a.kind == k && b.kind == k }
	v := value{typ: someBool, failure: failsTyped, marked: a.marked || b.marked}
	inNix, operand := false, func(v value) layout.Node { return v.write(converted) }
	switch sign {
	case "&&", "||":
		// Later engines pass over a null or a failure on either side if the other decides, and earlier ones do not.
		if s.strict && !certain(boolKind) || a.unset || b.unset {
			return p.unsupported("the engines disagree on %s of a null or a failure", sign)
		}
		v.typ, v.total = v.from(a, b), certain(boolKind)
		v.nix = func(need) layout.Node { return &layout.Binary{Left: a.as(boolKind), Op: sign, Right: b.as(boolKind)} }
		return v
	case "==", "!=":
		// To the engine a list never equals a tuple.
		isSimple := func(v value) bool { return v.isPrimitive() || v.kind == nullKind }
		inNix, v.total = (isSimple(a) || isSimple(b)) && !a.wide && !b.wide, a.total && b.total
		if operand = func(v value) layout.Node { return v.argument(s) }; inNix {
			a, b = a.forced(s), b.forced(s)
		}
	case "<", "<=", ">", ">=":
		inNix, v.total = a.kind == numberKind && b.kind == numberKind && !a.wide && !b.wide, certain(numberKind)
	default:
		// The engine computes with 512 bits, so only integers give the same digits in Nix.
		divides := b.constant != cty.NilVal && !b.constant.RawEquals(cty.Zero)
		inNix = a.whole && b.whole && (sign != "/" && sign != "%" || sign == "%" && divides)
		v.typ, v.total = someNumber, certain(numberKind) && (sign != "/" && sign != "%" || divides)
		v.whole, v.wide = inNix, !inNix
	}
	v.typ = v.from(a, b)
	v.nix = func(need) layout.Node {
		switch {
		case !inNix:
			return engineCall(sign, operand(a), operand(b))
		case sign == "%":
			return lib("mod", a.write(same), b.write(same))
		}
		return &layout.Binary{Left: a.write(same), Op: sign, Right: b.write(same)}
	}
	return v
}

func (p *pass) unary(e *hclsyntax.UnaryOpExpr, s *scope) value {
	a := p.value(e.Val, s)
	v := value{typ: someBool.from(a), failure: failsTyped, marked: a.marked}
	v.nix = func(need) layout.Node { return &layout.Unary{Op: "!", Operand: a.as(boolKind)} }
	if e.Op == hclsyntax.OpNegate {
		v.kind, v.whole, v.wide = numberKind, a.whole, a.wide || a.kind != numberKind
		v.nix = func(need) layout.Node {
			if v.wide {
				return engineCall("-", layout.Word("0"), a.write(converted))
			}
			return &layout.Unary{Op: "-", Operand: a.write(same)}
		}
	}
	v.total = a.total && a.notNull && a.kind == v.kind
	return v
}
