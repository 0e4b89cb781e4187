package hclfile

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxDepth keeps HCL's parsers and walks, which recurse, far from the end of the stack.
const maxDepth = 10000

// ParseExpression reads an expression that a user wrote.
func ParseExpression(text []byte, name string) (hclsyntax.Expression, hcl.Diagnostics) {
	if problems := checkNesting(text, name, false, hclsyntax.LexExpression); problems != nil {
		return nil, problems
	}
	return hclsyntax.ParseExpression(text, name, hcl.InitialPos)
}

// ParseTemplate reads a template that a user wrote.
func ParseTemplate(text []byte, name string) (hclsyntax.Expression, hcl.Diagnostics) {
	if problems := checkNesting(text, name, false, hclsyntax.LexTemplate); problems != nil {
		return nil, problems
	}
	return hclsyntax.ParseTemplate(text, name, hcl.InitialPos)
}

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// checkNesting refuses text whose tree would be deeper than maxDepth.
func checkNesting(text []byte, name string, isJSON bool, lex lexer) hcl.Diagnostics {
	if len(text) <= maxDepth {
		return nil
	}
	offset := deepBracket(text, isJSON) // needs no tokens, of which there may be millions
	if offset < 0 && !isJSON {
		tokens, _ := lex(text, name, hcl.InitialPos)
		offset = deepOperator(tokens)
	}
	if offset < 0 {
		return nil
	}
	at := hcl.Pos{Line: 1 + bytes.Count(text[:offset], []byte("\n")), Column: offset - bytes.LastIndexByte(text[:offset], '\n'), Byte: offset}
	return hcl.Diagnostics{{
		Severity: hcl.DiagError, Subject: &hcl.Range{Filename: name, Start: at, End: at},
		Summary: fmt.Sprintf("brackets and operators are nested more than %d deep", maxDepth),
	}}
}

// deepBracket is the offset of the first bracket that opens too deep, or -1.
func deepBracket(text []byte, isJSON bool) int {
	depth := 0
	for offset, c := range text {
		if c == '[' || c == '{' || c == '(' && !isJSON {
			if depth++; depth > maxDepth {
				return offset
			}
		} else if depth > 0 && (c == ']' || c == '}' || c == ')' && !isJSON) {
			depth--
		}
	}
	return -1
}

// deepOperator is the offset of the first token that nests too deep, or -1. Each operator of a chain
// such as a + b + c is one more level, until a comma or the end of an attribute ends the chain.
func deepOperator(tokens hclsyntax.Tokens) int {
	type level struct {
		depth      int  // at its start
		linesCount bool // a line's end ends a chain
	}
	depth, open := 0, []level{{0, true}}
	for _, token := range tokens {
		switch inner := open[len(open)-1]; token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateControl, hclsyntax.TokenTemplateInterp:
			if token.Type != hclsyntax.TokenTemplateInterp { // the parts of a template stand side by side
				depth++
			}
			open = append(open, level{depth, token.Type == hclsyntax.TokenOBrace})
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			if len(open) > 1 {
				depth, open = inner.depth, open[:len(open)-1]
			}
		case hclsyntax.TokenComma:
			depth = inner.depth
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if inner.linesCount && bytes.HasSuffix(token.Bytes, []byte("\n")) {
				depth = inner.depth
			}
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
			hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			depth++
		}
		if depth > maxDepth {
			return token.Range.Start.Byte
		}
	}
	return -1
}
