package syntax

import (
	"fmt"
	"strconv"
	"strings"

	"firn/internal/diag"
)

// MaxNesting is how deeply expressions may nest. It is the size of the stack of Nix's own parser.
const MaxNesting = 10_000

// Parser parses one file after another, each into the memory of the tree before. The zero value is ready.
type Parser struct {
	// HasPipes is asked at each |> and <| whether they are allowed. If it is nil, they are.
	HasPipes func() bool
	pools    pools
}

type parser struct {
	scanner
	*pools
	hasPipes func() bool
	file     *File
	depth    int
}

// Parse parses a whole file. Its error is a *diag.Diagnostic.
func Parse(file *File) (Expr, error) { return new(Parser).Parse(file) }

// Parse is like the function, but its tree is valid only until the next call.
func (from *Parser) Parse(file *File) (expr Expr, err error) {
	// The first error ends parsing, from any depth.
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *diag.Diagnostic:
			expr, err = nil, failure
		default:
			panic(failure)
		}
	}()
	from.pools.reset()
	p := &parser{scanner: scanner{source: file.Source}, pools: &from.pools, hasPipes: from.HasPipes, file: file}
	if p.has(0, "\xff\xfe") || p.has(0, "\xfe\xff") {
		return nil, p.errorAt(0, 0, "this file is in UTF-16").WithFix("Save it as UTF-8.")
	}
	p.next()
	expr = p.expr()
	if p.token != endOfFile {
		panic(p.unexpected("end of file"))
	}
	return expr, nil
}

func (p *parser) errorAt(start, end int, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(p.file.Range(p.file.Pos(start), p.file.Pos(end)), format, args...)
}

func (p *parser) unexpected(expecting string) *diag.Diagnostic {
	found := fmt.Sprintf("'%.40s'", p.text())
	switch {
	case p.token == endOfFile:
		found = "end of file"
	case p.atPipe():
		return p.errorAt(p.start, p.end, "syntax error, unexpected %s, expecting %s", found, expecting).
			WithFix("Put parentheses around the pipe. One chain cannot have both |> and <|.")
	case p.text() == "/*":
		return p.errorAt(p.start, p.end, "syntax error, this comment never ends").WithFix("Close it with */.")
	case p.token == illegal:
		found = "character " + strconv.Quote(p.text())
	}
	return p.errorAt(p.start, p.end, "syntax error, unexpected %s, expecting %s", found, expecting)
}

func (p *parser) accept(t Token) bool {
	if p.token != t {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(t Token) {
	if !p.accept(t) {
		panic(p.unexpected("'"+t.String()+"'").WithFix("Add the missing '%s'.", t))
	}
}

// close ends what the bracket at open began.
func (p *parser) close(t Token, open int) {
	if !p.accept(t) {
		panic(p.unclosed(t, open))
	}
}

func (p *parser) unclosed(t Token, open int) *diag.Diagnostic {
	d := p.unexpected("'"+t.String()+"'").WithNote(p.file.Range(p.file.Pos(open), p.file.Pos(open+1)), "opened here")
	switch {
	case d.Fix != "":
	case t == closeBracket && p.token == comma:
		d.Fix = "Separate the elements of a list with spaces, not commas."
	case t == closeBracket && strings.HasPrefix(strings.TrimSpace(p.file.Source[open+1:]), "for "):
		d.Fix = "Nix has no for. Write map (x: …) list, and builtins.filter for a condition."
	case t == closeBracket && p.text() == "*":
		d.Fix = "Nix has no [*]. Write map (x: x.name) list."
	case t == closeParen && p.token == comma:
		d.Fix = "Nix separates arguments with spaces: f a b. For a function of the engine, write tf.call \"NAME\" [ a b ]."
	case t == closeBracket && p.token != endOfFile && p.token != semicolon && p.token != closeBrace:
		d.Fix = "Put parentheses around an element that is more than a name, a literal or a selection."
	default:
		d.WithFix("Add the missing '%s'.", t)
	}
	return d
}

func (p *parser) peek() Token {
	ahead := p.scanner
	ahead.next()
	return ahead.token
}

// since is the span from an offset to the end of the last token that was consumed.
func (p *parser) since(start int) Span { return p.span(start, p.previousEnd) }

func (p *parser) span(start, end int) Span { return Span{p.file.Pos(start), p.file.Pos(end)} }

func (p *parser) enter() {
	if p.depth++; p.depth > MaxNesting {
		panic(p.errorAt(p.start, p.end, "expressions are nested more than %d levels deep", MaxNesting).
			WithFix("Name the inner parts in a let."))
	}
}

func (p *parser) expr() Expr {
	start := p.start
	var e Expr
	switch {
	case p.token == identifier && p.startsLambda(), p.token == openBrace && p.startsPattern():
		e = p.lambda()
	case p.accept(keywordAssert):
		cond, body := p.clause()
		e = &Assert{Span: p.since(start), Cond: cond, Body: body}
	case p.accept(keywordWith):
		set, body := p.clause()
		e = &With{Span: p.since(start), Set: set, Body: body}
	case p.token == keywordLet && p.peek() != openBrace:
		p.next()
		bindings := p.allBindings()
		p.expect(keywordIn)
		body := p.nested()
		e = &Let{Span: p.since(start), Bindings: bindings, Body: body}
	case p.accept(keywordIf):
		cond := p.nested()
		p.expect(keywordThen)
		then := p.nested()
		if !p.accept(keywordElse) {
			panic(p.unexpected("'else'").WithFix("In Nix every 'if' has an 'else'."))
		}
		otherwise := p.nested()
		e = &If{Span: p.since(start), Cond: cond, Then: then, Else: otherwise}
	default:
		e = p.pipes()
	}
	return e
}

// atPipe reports whether the token is |> or <|, and refuses both unless they are switched on.
func (p *parser) atPipe() bool {
	isPipe := p.token == pipeInto || p.token == pipeFrom
	if isPipe && p.hasPipes != nil && !p.hasPipes() {
		panic(p.errorAt(p.start, p.end, "syntax error, the experimental operator '%s' is switched off", p.token).
			WithFix("Add the line \"extra-experimental-features = pipe-operators\" to nix.conf or to NIX_CONFIG, as for Nix."))
	}
	return isPipe
}

// pipes parses x |> f |> g and g <| f <| x. Both are the calls g (f x).
func (p *parser) pipes() Expr {
	start := p.start
	e := p.operators(0)
	if !p.atPipe() {
		return e
	}
	if p.token == pipeFrom {
		return p.pipesFrom(start, e)
	}
	for p.accept(pipeInto) {
		fn := p.operand(0)
		e = &Call{Span: p.since(start), Func: fn, Args: []Expr{e}}
	}
	return e
}

func (p *parser) pipesFrom(start int, fn Expr) Expr {
	if !p.accept(pipeFrom) {
		return fn
	}
	p.enter()
	next := p.start
	arg := p.pipesFrom(next, p.operators(0))
	p.depth--
	return &Call{Span: p.since(start), Func: fn, Args: []Expr{arg}}
}

func (p *parser) nested() Expr {
	p.enter()
	e := p.expr()
	p.depth--
	return e
}

// clause parses "HEAD; BODY".
func (p *parser) clause() (head, body Expr) {
	head = p.nested()
	p.expect(semicolon)
	return head, p.nested()
}

// precedence is how tightly an infix operator binds; zero for other tokens.
var precedence = [tokenCount]int{
	Implies: 1, Or: 2, And: 3, Equal: 4, NotEqual: 4, Less: 5, LessEqual: 5, Greater: 5, GreaterEqual: 5,
	Update: 6, Plus: 8, Minus: 8, Times: 9, Divide: 9, Concat: 10, question: 11,
}

const (
	notPrecedence    = 7
	negatePrecedence = 12
)

// operators parses an expression whose operators bind more tightly than above.
func (p *parser) operators(above int) Expr {
	start := p.start
	left := p.prefixed()
	for precedence[p.token] > above {
		op, opPos, level := p.token, p.file.Pos(p.start), precedence[p.token]
		p.next()
		switch op {
		case question:
			names := p.attrPath()
			left = &HasAttr{Span: p.since(start), Set: left, Path: names}
			continue
		case Implies, Update, Concat:
			level--
		}
		right := p.operand(level)
		left = &Binary{Span: p.since(start), Op: op, OpPos: opPos, Left: left, Right: right}
		if op >= Equal && op <= GreaterEqual && precedence[p.token] == level {
			panic(p.errorAt(p.start, p.end, "syntax error, unexpected '%s': comparisons do not chain", p.token).
				WithFix("Add parentheses, or join the comparisons with &&."))
		}
	}
	return left
}

func (p *parser) operand(above int) Expr {
	p.enter()
	e := p.operators(above)
	p.depth--
	return e
}

func (p *parser) prefixed() Expr {
	start, op, level := p.start, p.token, negatePrecedence
	switch op {
	case Not:
		level = notPrecedence
	case Minus:
	default:
		return p.call()
	}
	p.next()
	operand := p.operand(level)
	return &Unary{Span: p.since(start), Op: op, Operand: operand}
}

func (p *parser) call() Expr {
	start := p.start
	fn := p.selection()
	args := p.selections()
	if args == nil {
		return fn
	}
	return p.calls.New(Call{Span: p.since(start), Func: fn, Args: args})
}

// selections parses the arguments of a call, or the items of a list.
func (p *parser) selections() []Expr {
	mark := p.exprs.mark()
	for p.startsSimple() {
		p.exprs.push(p.selection())
	}
	return p.exprs.take(mark)
}

func (p *parser) startsSimple() bool {
	switch p.token {
	case identifier, integer, float, path, searchPath, uri, quote, indentedQuote,
		openParen, openBracket, openBrace, keywordRec:
		return true
	case keywordLet:
		return p.peek() == openBrace
	}
	return false
}

func (p *parser) selection() Expr {
	start := p.start
	e := p.simple()
	if p.token == keywordOr {
		// Old code passes a function named "or" as an argument, and Nix still allows it.
		or := &Var{Span: p.span(p.start, p.end), Name: "or"}
		p.next()
		return &Call{Span: p.since(start), Func: e, Args: []Expr{or}}
	}
	if !p.accept(dot) {
		return e
	}
	selection := p.selects.New(Select{Set: e, Path: p.attrPath()})
	if p.accept(keywordOr) {
		p.enter()
		selection.Default = p.selection()
		p.depth--
	}
	selection.Span = p.since(start)
	return selection
}

func (p *parser) simple() Expr {
	start := p.start
	switch p.token {
	case quote:
		return p.quoted()
	case indentedQuote:
		return p.indented()
	case path:
		return p.path()
	case openParen:
		p.next()
		e := p.nested()
		p.close(closeParen, start)
		return e
	case openBracket:
		return p.list()
	case openBrace:
		return p.attrs(start, false)
	case keywordRec:
		p.next()
		return p.attrs(start, true)
	case keywordLet:
		if p.startsSimple() {
			p.next()
			set := p.attrs(start, true)
			return &Select{Span: set.Span, Set: set, Path: []Name{{Span: set.Span, Text: "body"}}}
		}
	}
	e := p.literal()
	p.next()
	return e
}

func (p *parser) literal() Expr {
	span, text := p.span(p.start, p.end), p.text()
	switch p.token {
	case identifier:
		return p.vars.New(Var{Span: span, Name: text})
	case uri:
		return &String{Span: span, Value: text}
	case searchPath:
		return &SearchPath{Span: span, Name: text[1 : len(text)-1]}
	case integer:
		value, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			panic(p.errorAt(p.start, p.end, "invalid integer '%.40s'", text).WithFix("Integers have 64 bits. Use a float or a string."))
		}
		return &Int{Span: span, Value: value}
	case float:
		const smallestNormal = 0x1p-1022
		value, err := strconv.ParseFloat(text, 64)
		digits, _, _ := strings.Cut(strings.ToLower(text), "e")
		if err != nil || value < smallestNormal && strings.ContainsAny(digits, "123456789") {
			panic(p.errorAt(p.start, p.end, "invalid float '%.40s'", text).WithFix("Floats have 64 bits. Use a string."))
		}
		return &Float{Span: span, Value: value}
	}
	d := p.unexpected("an expression")
	switch p.token {
	case keywordIf, keywordLet, keywordWith, keywordAssert:
		d.WithFix("Put parentheses around the whole '%s'.", p.token)
	case interpolate:
		d.Fix = "${…} belongs inside a string. Here, write the expression alone."
	case illegal:
		if text == "'" {
			d.Fix = "Strings take double quotes."
		}
	}
	panic(d)
}

func (p *parser) list() Expr {
	start := p.start
	p.enter()
	p.next()
	items := p.selections()
	p.close(closeBracket, start)
	p.depth--
	return p.lists.New(List{Span: p.since(start), Items: items})
}
