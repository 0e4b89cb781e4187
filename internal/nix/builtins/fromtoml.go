package builtins

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

func fromTOML(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	text, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	if hasEndlessKey(text) {
		return nil, ev.Fail(eval.LimitError, pos, "cannot read TOML: a key has more than %d parts", maxKeyParts)
	}
	table := map[string]any{}
	err = toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &table)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return nil, ev.Errorf(pos, "cannot read TOML: line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	var v eval.Value
	if err == nil {
		v, err = tomlValue(table)
	}
	if err != nil {
		return nil, ev.Errorf(pos, "cannot read TOML: %v", err)
	}
	return v, nil
}

// maxKeyParts keeps the decoder, which recurses once for each part of a dotted key, within its stack.
const maxKeyParts = 10_000

func hasEndlessKey(text string) bool {
	for stretch := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == ',' || c == '=' }) {
		if strings.Count(stretch, ".") > maxKeyParts {
			return true
		}
	}
	return false
}

func tomlValue(decoded any) (_ eval.Value, err error) {
	switch decoded := decoded.(type) {
	case bool:
		return eval.Bool(decoded), nil
	case int64:
		return eval.Int(decoded), nil
	case float64:
		return eval.Float(decoded), nil
	case string:
		if strings.Contains(decoded, "\x00") {
			return nil, errNul
		}
		return eval.NewString(decoded), nil
	case []any:
		items := make([]eval.Value, len(decoded))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = tomlValue(decoded[i])
		}
		return eval.NewList(items), err
	case map[string]any:
		members := make([]eval.Attr, 0, len(decoded))
		for name, item := range decoded {
			if strings.Contains(name, "\x00") {
				return nil, errNul
			}
			v, err := tomlValue(item)
			if err != nil {
				return nil, err
			}
			members = append(members, member(name, v))
		}
		return eval.NewAttrs(members), nil
	}
	return nil, errors.New("dates and times are not supported")
}
