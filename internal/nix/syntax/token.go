package syntax

// Token is a kind of word. The exported ones are the operators.
type Token uint8

// The tokens.
const (
	endOfFile Token = iota
	illegal
	identifier
	integer
	float
	path
	searchPath
	uri
	quote
	indentedQuote
	interpolate
	openParen
	closeParen
	openBracket
	closeBracket
	openBrace
	closeBrace
	semicolon
	colon
	comma
	dot
	ellipsis
	assign
	at
	pipeInto
	pipeFrom

	keywordIf
	keywordThen
	keywordElse
	keywordAssert
	keywordWith
	keywordLet
	keywordIn
	keywordRec
	keywordInherit
	keywordOr

	Implies
	Or
	And
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	Update
	Not
	Plus
	Minus
	Times
	Divide
	Concat
	question
	tokenCount
)

var spellings = [tokenCount]string{
	quote: `"`, indentedQuote: "''", interpolate: "${", openParen: "(", closeParen: ")", openBracket: "[",
	closeBracket: "]", openBrace: "{", closeBrace: "}", semicolon: ";", colon: ":", comma: ",", dot: ".",
	ellipsis: "...", assign: "=", at: "@", question: "?", pipeInto: "|>", pipeFrom: "<|",

	keywordIf: "if", keywordThen: "then", keywordElse: "else", keywordAssert: "assert", keywordWith: "with",
	keywordLet: "let", keywordIn: "in", keywordRec: "rec", keywordInherit: "inherit", keywordOr: "or",

	Implies: "->", Or: "||", And: "&&", Equal: "==", NotEqual: "!=", Less: "<", LessEqual: "<=", Greater: ">",
	GreaterEqual: ">=", Update: "//", Not: "!", Plus: "+", Minus: "-", Times: "*", Divide: "/", Concat: "++",
}

func (t Token) String() string { return spellings[t] }

// word is the keyword that text spells, or identifier.
func word(text string) Token {
	for _, t := range keywords[text[0]] {
		if spellings[t] == text {
			return t
		}
	}
	return identifier
}

// keywords lists for each first byte the keywords that start with it.
var keywords = func() (table [256][]Token) {
	for t := keywordIf; t <= keywordOr; t++ {
		table[spellings[t][0]] = append(table[spellings[t][0]], t)
	}
	return table
}()

// punctuation lists for each first byte the tokens that start with it, the longest first.
var punctuation = func() (table [256][]Token) {
	for length := len("..."); length > 0; length-- {
		for t, text := range spellings {
			if len(text) == length && word(text) == identifier {
				table[text[0]] = append(table[text[0]], Token(t))
			}
		}
	}
	return table
}()
