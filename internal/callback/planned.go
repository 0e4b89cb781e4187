package callback

import (
	"github.com/zclconf/go-cty/cty"

	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// jobCall is the last use of a job's leaf by a callback. Its arguments may be partly unknown.
type jobCall struct {
	identity config.Identity
	args     cty.Value
	done     bool
}

// Planned gives the arguments of a job as far as the engine's calls have told them, or cty.NilVal, and
// whether the job has succeeded.
func (t *Table) Planned(l *eval.Leaf) (args cty.Value, done bool) {
	id := t.config.Identify(l)
	if call := t.jobCalls[id.Text]; call != nil && !id.Collides(call.identity) {
		return call.args, call.done
	}
	return cty.NilVal, false
}

func (t *Table) noteJobCall(l *eval.Leaf) *jobCall {
	if t.jobCalls == nil {
		t.jobCalls = map[string]*jobCall{}
	}
	call := &jobCall{identity: t.config.Identify(l)}
	t.jobCalls[call.identity.Text] = call
	return call
}
