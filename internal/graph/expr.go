package graph

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
)

// Expr is an expression that the engine evaluates. The types in this file are all that there are.
type Expr interface {
	// print writes it in the engine's native syntax.
	print(out *strings.Builder)
}

// Literal is a known string, number, Boolean or null.
type Literal struct {
	Value cty.Value
	// Secret says that the value goes into a sensitive argument, so no generated file may hold it.
	Secret bool
}

// List is a tuple.
type List struct{ Items []Expr }

// Object is a set of named values.
type Object struct{ Members []Member }

// Member is a member of an object, or an argument of a block.
type Member struct {
	Name  string
	Value Expr
	At    Origin
}

// Origin is the place in the user's files that a part of the graph comes from.
type Origin struct {
	diag.Range
	// ByInstance holds a place for each instance's address, where one part serves them all.
	ByInstance map[string]diag.Range
}

// Or is o, or the origin around it if o has no place.
func (o Origin) Or(around Origin) Origin {
	if o.IsZero() {
		return around
	}
	return o
}

// Reference is a block, one of its instances, or one attribute of an instance.
type Reference struct {
	Block     addr.Block
	Instance  string // the block's address, with the instance key if one was selected
	Attribute string // "" for the whole of Instance
	Type      cty.Type
	Secret    bool // sensitive or ephemeral by declaration
}

// Key is the instance key as it stands in an address, or "".
func (r Reference) Key() string { return r.Instance[len(r.Block.String()):] }

// Self is the instance that a provisioner or a postcondition belongs to, or one of its attributes.
type Self struct{ Attribute string }

// InstanceKey is each.key, or count.index.
type InstanceKey struct{ Counted bool }

// Interpolation is a string that is joined from its parts.
type Interpolation struct{ Parts []Expr }

// Operation is a fixed form of the engine's language, with operands between its pieces. The pieces
// are firn's own text, and never a user's.
type Operation struct {
	Pieces   []string
	Operands []Expr
}

// Op makes an operation from a form that has @ in the place of each operand.
func Op(form string, operands ...Expr) Expr {
	pieces := strings.Split(form, "@")
	if len(pieces) != len(operands)+1 {
		panic("the form " + form + " does not fit its operands")
	}
	return Operation{Pieces: pieces, Operands: operands}
}

// Call is a function of the engine or of a provider.
type Call struct {
	Function string
	Args     []Expr
}

// Select is an attribute of a value. Name is an identifier.
type Select struct {
	Of   Expr
	Name string
}

// Callback is a value that the engine has firn compute from the inputs.
type Callback struct {
	Key    string
	Inputs []Input
	// Alone says that it must not share a call with others: it starts a build, or has an input that
	// a saved plan keeps only as text.
	Alone bool
	// Stuck says that nothing is known of its value while its first input is unknown.
	Stuck bool
}

// Input is a leaf that the engine passes to a callback.
type Input struct {
	// Value is nil for a leaf that cannot be written.
	Value Expr
	// Secret says that it is one by declaration. Otherwise the engine is asked.
	Secret bool
	// Public says that it can never be one, so that an optimising pass may drop the question.
	Public bool
	// MayFail says that it lies in a branch which may not be taken.
	MayFail bool
}

// Served is a known value that firn hands to the running engine, so that no file holds it.
type Served struct{ Key string }

// Batched is one result of a batch: Local holds the results, and Index picks one.
type Batched struct {
	Local string
	Index Expr
	// Keys are the callbacks that Index can pick.
	Keys []string
}

// PerInstance is one value for each instance of a block, in their order. It exists only between the
// passes that merge the instances into one body.
type PerInstance struct {
	Name   string // unique in the block
	Values []Expr
	Places []diag.Range
}

// Keyword is an address or a name that the engine reads without evaluating it.
type Keyword string

// Constant is a value that the engine takes as it is, such as a module's source.
type Constant struct{ Value cty.Value }

// ProviderMap is the providers argument of a module, from the module's names to its caller's.
type ProviderMap map[string]string

// Null is the literal null.
var Null = Literal{Value: cty.NullVal(cty.DynamicPseudoType)}

// Text is a literal string.
func Text(text string) Literal { return Literal{Value: cty.StringVal(text)} }

// Int is a literal integer.
func Int(n int) Literal { return Literal{Value: cty.NumberIntVal(int64(n))} }

// Bool is a literal Boolean.
func Bool(b bool) Literal { return Literal{Value: cty.BoolVal(b)} }

// Keywords is a list of addresses or names.
func Keywords(words ...string) List {
	items := make([]Expr, len(words))
	for i, word := range words {
		items[i] = Keyword(word)
	}
	return List{Items: items}
}

// Addresses is a list of blocks for depends_on, in order and without repeats.
func Addresses(blocks []addr.Block) List {
	var items []Expr
	for _, b := range slices.Compact(slices.SortedFunc(slices.Values(blocks), addr.Compare)) {
		items = append(items, Keyword(b.String()))
	}
	return List{Items: items}
}

// IsNull reports whether e is absent or the literal null.
func IsNull(e Expr) bool {
	literal, ok := e.(Literal)
	return e == nil || ok && literal.Value.IsNull()
}

// IsTrue reports whether e is the literal true.
func IsTrue(e Expr) bool {
	literal, ok := e.(Literal)
	return ok && literal.Value.RawEquals(cty.True)
}

// StringOf gives the text of a literal string.
func StringOf(e Expr) (text string, ok bool) {
	if literal, is := e.(Literal); is && literal.Value.Type() == cty.String && !literal.Value.IsNull() {
		return literal.Value.AsString(), true
	}
	return "", false
}

// Equal reports whether the engine would be given the same expression for a and b. Either may be nil.
func Equal(a, b Expr) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return Native(a) == Native(b)
}
