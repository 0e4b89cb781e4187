package bridge

import (
	"strconv"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
)

// FitsNix reports whether Nix can hold a value without changing a number or a string in it.
func FitsNix(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		switch {
		case !part.IsKnown():
			return false
		case part.IsNull():
		case part.Type() == cty.String && !utf8.ValidString(part.AsString()):
			return false
		case part.Type() == cty.Number:
			back, err := cty.ParseNumberVal(numberText(fromNumber(part.AsBigFloat())))
			if err != nil || part.AsBigFloat().IsInf() || !back.RawEquals(part) {
				return false
			}
		}
	}
	return true
}

func numberText(number eval.Value) string {
	if f, ok := number.(eval.Float); ok {
		return strconv.FormatFloat(float64(f), 'g', -1, 64)
	}
	return strconv.FormatInt(int64(number.(eval.Int)), 10)
}
