package syntax

func (p *parser) attrs(start int, rec bool) *Attrs {
	open := p.start
	p.expect(openBrace)
	bindings := p.allBindings()
	p.close(closeBrace, open)
	return p.sets.New(Attrs{Span: p.since(start), Rec: rec, Bindings: bindings})
}

func (p *parser) allBindings() []Binding {
	mark := p.bindings.mark()
	for {
		start := p.start
		var binding Binding
		switch {
		case p.accept(keywordInherit):
			binding = p.inherit()
		case p.startsName():
			binding.Path = p.attrPath()
			if !p.accept(assign) {
				panic(p.unexpected("'.' or '='").WithFix("An attribute is written as name = value; with dots between nested names."))
			}
			binding.Value = p.nested()
		default:
			return p.bindings.take(mark)
		}
		p.endBinding(binding.Value)
		binding.Span = p.since(start)
		p.bindings.push(binding)
	}
}

// endBinding expects the semicolon, and says where it was probably left out.
func (p *parser) endBinding(value Expr) {
	if p.accept(semicolon) {
		return
	}
	d := p.unexpected("';'")
	missingAt := p.file.Pos(p.previousEnd)
	// Without the semicolon, the next attribute's name was read as an argument of this value.
	if call, ok := rightmost(value).(*Call); ok && p.token == assign {
		before := append([]Expr{call.Func}, call.Args...)[len(call.Args)-1]
		missingAt = before.Extent().To
	}
	if d.Fix == "" {
		line, _ := p.file.LineColumn(missingAt)
		d.WithFix("End the attribute on line %d with ';'.", line)
	}
	panic(d)
}

// rightmost is the innermost expression that ends where e does.
func rightmost(e Expr) Expr {
	for {
		switch outer := e.(type) {
		case *Binary:
			e = outer.Right
		case *Unary:
			e = outer.Operand
		case *If:
			e = outer.Else
		case *Let:
			e = outer.Body
		case *With:
			e = outer.Body
		case *Lambda:
			e = outer.Body
		default:
			return e
		}
	}
}

func (p *parser) inherit() (binding Binding) {
	if open := p.start; p.accept(openParen) {
		binding.Source = p.nested()
		p.close(closeParen, open)
	}
	mark := p.names.mark()
	for p.startsName() {
		start := p.start
		name := p.name()
		if name.Dynamic != nil {
			panic(p.errorAt(start, p.previousEnd, "dynamic attributes not allowed in inherit").WithFix("Write it as ${name} = value;"))
		}
		p.names.push(name)
	}
	binding.Path = p.names.take(mark)
	return binding
}

func (p *parser) startsName() bool {
	return p.token == identifier || p.token == keywordOr || p.token == quote || p.token == interpolate
}

func (p *parser) attrPath() []Name {
	mark := p.names.mark()
	for {
		p.names.push(p.name())
		if !p.accept(dot) {
			return p.names.take(mark)
		}
	}
}

func (p *parser) name() Name {
	start := p.start
	var e Expr
	switch p.token {
	case identifier, keywordOr:
		return p.identifier()
	case quote:
		e = p.quoted()
	case interpolate:
		e = p.interpolated(start)
		p.next()
	default:
		panic(p.unexpected("an attribute name").WithFix("Quote a name that is a keyword or a number. For an element of a list, use builtins.elemAt."))
	}
	if literal, ok := e.(*String); ok {
		return Name{Span: p.since(start), Text: literal.Value}
	}
	return Name{Span: p.since(start), Dynamic: e}
}

func (p *parser) identifier() Name {
	name := Name{Span: p.span(p.start, p.end), Text: p.text()}
	p.next()
	return name
}

func (p *parser) parameter() Name {
	if p.token != identifier {
		panic(p.unexpected("a parameter's name"))
	}
	return p.identifier()
}

// startsLambda tells a parameter from a variable, at the name.
func (p *parser) startsLambda() bool {
	next := p.skipBlanks(p.end)
	return p.has(next, ":") || p.has(next, "@")
}

// startsPattern tells a function's { a, b }: from a set, at the brace.
func (p *parser) startsPattern() bool {
	ahead := p.scanner
	ahead.next()
	first := ahead.token
	ahead.next()
	switch first {
	case ellipsis:
		return true
	case closeBrace:
		return ahead.token == colon || ahead.token == at
	case identifier:
		return ahead.token == comma || ahead.token == question || ahead.token == closeBrace
	}
	return false
}

func (p *parser) lambda() Expr {
	start := p.start
	lambda := &Lambda{}
	if p.token == openBrace {
		lambda.Pattern = p.pattern()
		if p.accept(at) {
			lambda.Param = p.parameter()
		}
	} else {
		lambda.Param = p.parameter()
		if p.accept(at) {
			lambda.Pattern = p.pattern()
		}
	}
	p.expect(colon)
	lambda.Body = p.nested()
	lambda.Span = p.since(start)
	return lambda
}

func (p *parser) pattern() *Pattern {
	start := p.start
	p.expect(openBrace)
	pattern, mark := &Pattern{}, p.formals.mark()
	for p.token != closeBrace {
		if pattern.Ellipsis = p.accept(ellipsis); pattern.Ellipsis {
			break
		}
		formal := Formal{Name: p.parameter()}
		if p.accept(question) {
			formal.Default = p.nested()
		}
		p.formals.push(formal)
		if p.token != closeBrace {
			p.expect(comma)
		}
	}
	p.close(closeBrace, start)
	pattern.Span, pattern.Formals = p.since(start), p.formals.take(mark)
	return pattern
}
