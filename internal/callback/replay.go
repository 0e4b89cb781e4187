package callback

import (
	"context"

	"github.com/zclconf/go-cty/cty"
)

// call is the last call of one callback.
type call struct{ args, result cty.Value }

// Agrees reports whether this table gives every result that another has given in the engine's last run.
func (t *Table) Agrees(ctx context.Context, other *Table) bool {
	for key, made := range other.calls {
		if result, err := t.Eval(ctx, key, made.args); err != nil || !result.RawEquals(made.result) {
			return false
		}
	}
	return true
}
