package hclfile

import (
	"strings"
	"testing"
)

func TestOnlyDepthIsLimited(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, maxDepth+1) }
	for text, tooDeep := range map[string]bool{
		many("(") + "1" + many(")"):                      true,
		many("!") + "true":                               true,
		many("1 + ") + "1":                               true,
		many("a ? b : ") + "c":                           true,
		"a" + many("[i]"):                                true,
		"(" + many("-\n") + "1)":                         true,
		`"` + many("%{ if a }") + many("%{endif}") + `"`: true,
		"[" + many("-1 + f(2), ") + "]":                  false,
		"{\n" + many("a = -[1][0] # note\n") + "}":       false,
		`"` + many("${-a}-") + `"`:                       false,
	} {
		_, problems := ParseExpression([]byte(text), "")
		if problems.HasErrors() != tooDeep || tooDeep && !strings.Contains(problems.Error(), "nested more than") {
			t.Errorf("%.30q: %.200v", text, problems)
		}
	}
}
