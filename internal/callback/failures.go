package callback

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"firn/internal/diag"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// A function can give the engine only a line of text for an error. So the table keeps the whole
// diagnostic, and the text carries its number.

var failureNumber = regexp.MustCompile(`\[firn\s+failure\s+(\d+)\]`)

// fail records a failure, and gives the error for the engine.
func (t *Table) fail(c *lower.Computation, d *diag.Diagnostic) error {
	t.failures, t.failed[c.Key] = append(t.failures, d), d
	return fmt.Errorf("%s [firn failure %d]", d.Summary, len(t.failures)-1)
}

// FailureIn gives the failure that a message of the engine quotes, or nil.
func (t *Table) FailureIn(message string) *diag.Diagnostic {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	if match := failureNumber.FindStringSubmatch(message); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(t.failures) {
			return t.failures[i]
		}
	}
	return nil
}

// FailuresOf lists the failures of those of the callbacks whose last call failed.
func (t *Table) FailuresOf(keys []string) (failures diag.List) {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	for _, key := range keys {
		if failure := t.failed[key]; failure != nil {
			failures = append(failures, failure)
		}
	}
	return failures
}

// Failures is FailuresOf for all callbacks.
func (t *Table) Failures() diag.List {
	t.host.lock.Lock()
	keys := slices.Sorted(maps.Keys(t.failed))
	t.host.lock.Unlock()
	return t.FailuresOf(keys)
}

// safeError is an error of firn's own, which quotes no value.
type safeError struct{ *diag.Diagnostic }

// describe gives what may be shown of an error. Once a secret was read, that is little more than its place.
func (k *knowledge) describe(err error) *diag.Diagnostic {
	d := diag.From(err)[0]
	refusal, refused := errors.AsType[*config.Refusal](err)
	safe, isSafe := errors.AsType[safeError](err)
	switch {
	case isSafe:
		d = safe.Diagnostic
	case refused && (!k.readSecret || !refusal.MessageIsLate):
		d = refusal.Diagnostic()
	case refused:
		d = &diag.Diagnostic{Summary: refusal.Subject.Summary, Range: refusal.Subject.Range, Detail: eval.Hidden}
	case k.readSecret:
		d = eval.Redacted(err)
	}
	if d.Range.IsZero() {
		d.Range = k.table.config.Ev.Range(k.current.Pos)
	}
	return d
}
