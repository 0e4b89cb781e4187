package eval

import "slices"

// Term is an unknown restated as operations on leaves and known values, with Nix's meaning. Whether
// the host can compute exactly the same is for the host to decide.
type Term struct {
	Op    TermOp
	Type  Type
	Shape Shape // of a leaf or a part of one, if the host gave it

	Leaf  *Leaf
	Value Value // never a list, a set or a function
	Name  string
	Names []string
	Args  []*Term
}

// TermOp is the kind of a term.
type TermOp uint8

// The kinds, and the fields that they use.
const (
	TermLeaf        TermOp = iota // Leaf
	TermValue                     // Value
	TermList                      // [ Args ]
	TermSet                       // Names, sorted, with Args as their values
	TermSelect                    // Args[0].Name
	TermHas                       // Args[0] ? Name
	TermIf                        // if Args[0] then Args[1] else Args[2]
	TermInterpolate               // "${Args[0]}${Args[1]}…"
	TermCall                      // the builtin or the operator (+ ++ == !) Name, on Args
)

const (
	maxTermSteps = 20_000
	maxTermDepth = 200
)

// termCalls are the builtins and operators that a term may call, with the types of their results.
var termCalls = map[string]Type{
	"!": BoolType, "==": BoolType, "lessThan": BoolType, "elem": BoolType, "isNull": BoolType,
	"+": AnyType, "add": NumberType, "sub": NumberType, "mul": NumberType, "div": NumberType,
	"length": NumberType, "stringLength": NumberType, "++": ListType, "elemAt": AnyType,
	"toString": StringType, "toJSON": StringType, "concatStringsSep": StringType,
	"replaceStrings": StringType, "hashString": StringType,
}

// Term restates u, or gives nil if it cannot. The evaluator itself makes no terms: they are read off
// the stuck code when asked for. That evaluates both sides of a conditional, ignoring traces.
func (u *Unknown) Term() *Term {
	if u.derived || u.hole != nil || u.standIn != nil {
		return u.term
	}
	if u.code == nil {
		u.term, u.derived = leafTerm(u.leaf), true
		return u.term
	}
	ev := u.ev
	defer ev.restore(ev.use(u.under))
	if ev.Enter(0) != nil {
		return nil
	}
	ev.speculating++
	defer func() { ev.speculating--; ev.Leave() }()
	d := &deriver{ev: ev}
	if t := d.node(u.code.node, u.env); t != nil && !t.mayBuildSet() {
		u.term = t
	}
	u.derived = !d.mayChange
	return u.term
}

// IsTerm reports whether u is a leaf or has a Term. If so, it is never a set that Nix code built,
// such as the result of mkIf.
func (u *Unknown) IsTerm() bool { return u.Leaf() != nil || u.Term() != nil }

// Type is what is known of u's type.
func (u *Unknown) Type() Type {
	if t := u.Term(); t != nil {
		return t.Type
	}
	return AnyType
}

func leafTerm(leaf *Leaf) *Term {
	return &Term{Op: TermLeaf, Type: leaf.Type, Shape: leaf.Shape, Leaf: leaf}
}

func valueTerm(v Value) *Term {
	t, _ := typeOfValue(v)
	return &Term{Op: TermValue, Type: t, Value: v}
}

func (t *Term) mayBuildSet() bool {
	return t.Op == TermSet || t.Op == TermIf && slices.ContainsFunc(t.Args, (*Term).mayBuildSet)
}

// isFromLeaf reports whether t is a leaf or a part of one.
func (t *Term) isFromLeaf() bool {
	return t.Op == TermLeaf || (t.Op == TermSelect || t.Op == TermCall && t.Name == "elemAt") && t.Args[0].isFromLeaf()
}
