package eval

import (
	"os"
	"path"
	"slices"
	"strings"

	"firn/internal/nix/heap"
	"firn/internal/nix/syntax"
)

const (
	// maxTreeDepth bounds what the parser builds without nesting, such as a + b + c + ….
	maxTreeDepth = 50_000
	// guardInterval is how many nodes may be running inside one another before one counts as depth.
	guardInterval = 16
)

// workspace is the memory that loading a file needs only while it lasts. Compiled code holds no part of it.
type workspace struct {
	parser      syntax.Parser
	merged      heap.Arena[mergedAttrs]
	defined     heap.Arena[definition]
	operandRoom heap.Arena[operand]
}

func (ev *Evaluator) takeWorkspace() *workspace {
	w := ev.spare
	if w == nil {
		return &workspace{parser: syntax.Parser{HasPipes: ev.config.HasPipes}}
	}
	ev.spare = nil
	w.merged.Reset()
	w.defined.Reset()
	w.operandRoom.Reset()
	return w
}

// compiler turns one file's syntax into nodes. After an error it goes on, and its result is dropped.
type compiler struct {
	ev   *Evaluator
	file *syntax.File
	dir  string
	err  *Error
	*workspace

	depth     int // of the whole tree
	unguarded int // since the nearest thunk, function or guard
}

func (c *compiler) fail(err *Error) node {
	if c.err == nil || err.Pos < c.err.Pos {
		c.err = err
	}
	return &constNode{Null{}}
}

func (c *compiler) code(expr syntax.Expr, s *scope) code {
	unguarded := c.unguarded
	c.unguarded = 0
	n := c.compile(expr, s)
	c.unguarded = unguarded
	return code{node: n, pos: expr.Extent().From}
}

func (c *compiler) operand(expr syntax.Expr, s *scope) operand { return operand{c.code(expr, s)} }

func (c *compiler) operands(exprs []syntax.Expr, s *scope) []operand {
	operands := make([]operand, len(exprs))
	for i, expr := range exprs {
		operands[i] = c.operand(expr, s)
	}
	return operands
}

func (c *compiler) compile(expr syntax.Expr, s *scope) node {
	if c.depth >= maxTreeDepth {
		return c.fail(c.ev.Fail(LimitError, expr.Extent().From, "this expression is nested more than %d levels deep", maxTreeDepth).
			WithFix("Put the parts in a list, and join them with a function."))
	}
	if c.err != nil && c.err.Pos < expr.Extent().From {
		return &constNode{Null{}}
	}
	c.depth++
	c.unguarded++
	n := c.node(expr, s)
	if c.unguarded%guardInterval == 0 {
		n = &guardNode{body: n, pos: expr.Extent().From}
	}
	c.unguarded--
	c.depth--
	return n
}

func (c *compiler) node(expr syntax.Expr, s *scope) node {
	switch expr := expr.(type) {
	case *syntax.Int:
		return &constNode{NewInt(expr.Value)}
	case *syntax.Float:
		return &constNode{Float(expr.Value)}
	case *syntax.String:
		return newStringNode(expr.Value)
	case *syntax.Interpolation:
		return &interpolationNode{parts: c.parts(expr.Parts, s)}
	case *syntax.Path:
		return c.path(expr, s)
	case *syntax.SearchPath:
		name := &syntax.String{Span: expr.Span, Value: expr.Name}
		return c.callByName("__findFile", expr.Span, s, &syntax.Var{Span: expr.Span, Name: "__nixPath"}, name)
	case *syntax.Var:
		if expr.Name == "__curPos" {
			return &constNode{c.position(expr.From)}
		}
		return c.variable(expr.Name, expr.From, s)
	case *syntax.List:
		return newListNode(c.operands(expr.Items, s))
	case *syntax.Attrs:
		return c.attrs(c.definitions(expr), s)
	case *mergedAttrs:
		return c.attrs(expr, s)
	case *syntax.Let:
		return c.let(expr, s)
	case *syntax.Select:
		n := &selectNode{pos: expr.From}
		if name, ok := expr.Set.(*syntax.Var); ok && name.Name != "__curPos" {
			n.set = c.variable(name.Name, name.From, s, expr.Path...)
		} else {
			n.set = c.compile(expr.Set, s)
		}
		n.path = c.attrPath(expr.Path, s)
		if expr.Default != nil {
			n.fallback = c.compile(expr.Default, s)
		}
		return n
	case *syntax.HasAttr:
		return &hasAttrNode{set: c.compile(expr.Set, s), path: c.attrPath(expr.Path, s)}
	case *syntax.Lambda:
		return c.lambda(expr, s)
	case *syntax.Call:
		return c.call(expr, s)
	case *syntax.With:
		return &withNode{set: c.operand(expr.Set, s), body: c.compile(expr.Body, &scope{up: s, isWith: true})}
	case *syntax.Assert:
		span := expr.Cond.Extent()
		text := c.file.Source[c.file.Offset(span.From):c.file.Offset(span.To)]
		return &assertNode{cond: c.placed(expr.Cond, s), body: c.compile(expr.Body, s), text: text, pos: expr.From}
	case *syntax.If:
		return &ifNode{cond: c.placed(expr.Cond, s), then: c.compile(expr.Then, s), otherwise: c.compile(expr.Else, s)}
	case *syntax.Unary:
		if expr.Op == syntax.Not {
			return &notNode{c.placed(expr.Operand, s)}
		}
		zero := &syntax.Int{Span: expr.Span}
		return c.binary(&syntax.Binary{Span: expr.Span, Op: syntax.Minus, OpPos: expr.From, Left: zero, Right: expr.Operand}, s)
	case *syntax.Binary:
		return c.binary(expr, s)
	}
	panic("eval: a kind of syntax has no node")
}

func (c *compiler) placed(expr syntax.Expr, s *scope) placed {
	return placed{node: c.compile(expr, s), pos: expr.Extent().From}
}

func (c *compiler) parts(exprs []syntax.Expr, s *scope) []placed {
	parts := make([]placed, len(exprs))
	for i, expr := range exprs {
		parts[i] = c.placed(expr, s)
	}
	return parts
}

func (c *compiler) position(pos syntax.Pos) Value {
	if !path.IsAbs(c.file.Name) {
		return Null{}
	}
	line, column := c.file.LineColumn(pos)
	return NewAttrs([]Attr{
		{Name: Intern("file"), Value: NewString(c.file.Name)},
		{Name: Intern("line"), Value: Int(line)},
		{Name: Intern("column"), Value: Int(column)},
	})
}

func (c *compiler) path(expr *syntax.Path, s *scope) node {
	dir, text := c.dir, expr.Text
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		home := c.ev.config.Home
		if home == nil {
			home = os.UserHomeDir
		}
		var err error
		if dir, err = home(); err != nil {
			return c.fail(c.ev.Errorf(expr.From, "cannot resolve the path '%s': %v", text, err))
		}
		text = rest
	} else if path.IsAbs(text) {
		dir = "/"
	}
	absolute := path.Join(dir, text)
	if expr.Parts == nil {
		return &constNode{NewPath(absolute)}
	}
	if strings.HasSuffix(text, "/") {
		absolute += "/"
	}
	start := placed{node: &constNode{NewString(absolute)}, pos: expr.From}
	return &interpolationNode{parts: append([]placed{start}, c.parts(expr.Parts, s)...), isPath: true}
}

func (c *compiler) attrPath(names []syntax.Name, s *scope) []attrName {
	steps := make([]attrName, len(names))
	for i, name := range names {
		if steps[i].pos = name.From; name.Dynamic != nil {
			steps[i].dynamic = c.compile(name.Dynamic, s)
		} else {
			steps[i].symbol = Intern(name.Text)
		}
	}
	return steps
}

func (c *compiler) lambda(expr *syntax.Lambda, s *scope) node {
	n := &lambdaNode{param: expr.Param.Text, pos: expr.From}
	inner := &scope{up: s}
	var formals []syntax.Formal
	if expr.Pattern != nil {
		formals = expr.Pattern.Formals
		slices.SortStableFunc(formals, func(a, b syntax.Formal) int { return int(Intern(a.Name.Text)) - int(Intern(b.Name.Text)) })
		n.pattern = &pattern{formals: make([]formal, len(formals)), ellipsis: expr.Pattern.Ellipsis}
	}
	inner.names = make([]string, 0, len(formals)+1)
	for i, f := range formals {
		if f.Name.Text == n.param || i > 0 && f.Name.Text == formals[i-1].Name.Text {
			c.fail(c.ev.Fail(SyntaxError, f.Name.From, "duplicate formal function argument '%s'", f.Name.Text).WithFix("Remove one of the two."))
		}
		inner.names = append(inner.names, f.Name.Text)
	}
	if n.param != "" {
		inner.names = append(inner.names, n.param)
	}
	for i, f := range formals {
		n.pattern.formals[i] = formal{name: Intern(f.Name.Text), pos: f.Name.From}
		if f.Default != nil {
			n.pattern.formals[i].fallback = new(c.operand(f.Default, inner))
		}
	}
	if n.body = c.code(expr.Body, inner); n.pattern == nil {
		n.plainParams = 1
		if next, ok := n.body.node.(*lambdaNode); ok {
			n.plainParams += next.plainParams
		}
	}
	return n
}

func (c *compiler) call(expr *syntax.Call, s *scope) node {
	return &callNode{fn: c.compile(expr.Func, s), args: c.operands(expr.Args, s), pos: expr.From}
}

func (c *compiler) callByName(name string, span syntax.Span, s *scope, args ...syntax.Expr) node {
	return c.call(&syntax.Call{Span: span, Func: &syntax.Var{Span: span, Name: name}, Args: args}, s)
}

// operatorNames are the variables that Nix's parser turns these operators into. Code may rebind them.
var operatorNames = map[syntax.Token]string{
	syntax.Minus: "__sub", syntax.Times: "__mul", syntax.Divide: "__div", syntax.Less: "__lessThan",
}

func (c *compiler) binary(expr *syntax.Binary, s *scope) node {
	op, left, right := expr.Op, expr.Left, expr.Right
	negate := op == syntax.NotEqual || op == syntax.LessEqual || op == syntax.GreaterEqual
	switch op {
	case syntax.Greater, syntax.LessEqual:
		op, left, right = syntax.Less, right, left
	case syntax.GreaterEqual:
		op = syntax.Less
	case syntax.NotEqual:
		op = syntax.Equal
	}
	var n node
	if name := operatorNames[op]; name != "" && c.isRebound(name, s) {
		n = c.callByName(name, expr.Span, s, left, right)
	} else {
		n = newOperator(op, pair{left: c.placed(left, s), right: c.placed(right, s), pos: expr.OpPos})
	}
	if negate {
		return &notNode{placed{node: n, pos: expr.OpPos}}
	}
	return n
}

func (c *compiler) isRebound(name string, s *scope) bool {
	_, found := s.lookup(name)
	return found
}
