package nickel

import (
	"slices"
	"strings"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/source/nickel/contracts"
	"firn/internal/source/tffiles"
)

// The strings that Tf.late's function returns are templates, like all others, so they may hold
// references. But text that came from a late value must stay text, whatever it looks like. So where
// the inputs have a $ or a % and the result has a template, the function runs a second time, on inputs
// in which those two are masked. A mask in that result shows which of them is only text.

// The masks are noncharacters, which Unicode keeps for such use. Tf.literal knows them too.
const dollarMask, percentMask = "\uFDD0", "\uFDD1"

var (
	mask   = strings.NewReplacer("$", dollarMask, "%", percentMask)
	unmask = strings.NewReplacer(dollarMask, "$", percentMask, "%")
)

// late is the value of Tf.late at p.
func (m *module) late(p part) eval.Value {
	given := p.members()[marker].members()["inputs"]
	given.path, given.place, given.isInput = p.path, p.place, true
	inputs := m.translate(given)
	return eval.Suspend(p.pos, []eval.Value{inputs}, func(ev *eval.Evaluator) (eval.Value, error) {
		known, err := builtins.JSON(ev, inputs)
		if err != nil {
			return nil, err
		}
		result, err := m.compute(p, known)
		if err != nil {
			return nil, err
		}
		return ev.Peek(m.translate(result))
	})
}

// compute calls the function of the late value at p. Its inputs reach Nickel only through a pipe.
func (m *module) compute(p part, known string) (result part, err error) {
	call := func(code, known string) string {
		argument := " (std.deserialize 'Json " + contracts.Quote(known) + "))"
		if p.depthInBlock() < 0 && !p.isInput { // the blocks beside it are translated already
			return "(" + code + "." + contracts.Quote(marker) + ".compute" + argument
		}
		return "(" + m.library("_settle") + " " + code + argument
	}
	result = p
	result.code, result.maskedCode = call(p.code, known), call(p.maskedCode, mask.Replace(known))
	result.inCallback = p.inCallback || p.isInput || p.depthInBlock() > 0
	result.hasTemplateText = p.hasTemplateText || tffiles.IsTemplate(known)
	if result.data, err = m.run(m.ctx, result.query, p.pos); err != nil {
		return result, err
	}
	if result.masked = result.data; result.maskedCode != result.code && holdsTemplate(result.data) {
		// The function may well fail on masked inputs. templateOf then has nothing to go by.
		result.masked, _ = m.run(m.ctx, query{contracts: p.contracts, code: result.maskedCode, isSurvey: p.isSurvey, isQuiet: true}, p.pos)
	}
	return result, m.ctx.Err()
}

func holdsTemplate(data any) bool {
	switch data := data.(type) {
	case string:
		return tffiles.IsTemplate(data)
	case []any:
		return slices.ContainsFunc(data, holdsTemplate)
	case map[string]any:
		for name, member := range data {
			if tffiles.IsTemplate(name) || holdsTemplate(member) {
				return true
			}
		}
	}
	return false
}

// templateOf escapes in s what came from late values. masked is s in the run with masked inputs.
func (m *module) templateOf(p part, s string, masked any) (template string, isTemplate bool, err error) {
	if !tffiles.IsTemplate(s) {
		return "", false, nil
	}
	other, ok := masked.(string)
	// Masks change how text sorts, which does no harm if that leaves no template.
	if ok && !tffiles.IsTemplate(other) && slices.Equal(characters(other), characters(s)) {
		return "", false, nil
	}
	if !ok || unmask.Replace(other) != unmask.Replace(s) {
		if !p.hasTemplateText {
			return s, true, nil
		}
		return "", false, m.scope.Config().Errorf(p.pos, `firn cannot tell whether the "${" or "%%{" in this result is a template, or text from a late value`).
			WithFix("Pass the text through Tf.literal before you compute on it further.")
	}
	var escaped strings.Builder
	masks := []rune(other)
	for i, char := range []rune(s) {
		if char == masks[i] {
			escaped.WriteRune(char)
		} else {
			escaped.WriteString(`${"` + string(char) + `"}`)
		}
	}
	return escaped.String(), true, nil
}

// characters gives those of a text in order, without masks.
func characters(text string) []rune {
	return slices.Sorted(slices.Values([]rune(unmask.Replace(text))))
}
