package preview

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"firn/internal/nix/eval"
)

// maxSingleDenials bounds the worlds in which just one assumption is denied. Each costs part of an evaluation.
const maxSingleDenials = 4

// weigh sets the doubt of each finding that rests on an assumption. It does if its part is free of
// errors in a world where that does not hold.
func (e *evaluation) weigh(findings []*finding) {
	open := slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return obstacle(f.err, e.request) })
	named := slices.DeleteFunc(slices.Clone(open), func(f *finding) bool { return !f.byName })
	e.retry(premises{noLateNames: true}, named, "a late name differs from all others")
	if e.request.Args.some(Root, func(part Value, _ string) bool { return part.MayBeDropped }) {
		e.retry(premises{dropped: true}, open, "nix.public keeps the values that only the engine may know to be sensitive")
	}

	open = slices.DeleteFunc(open, func(f *finding) bool { return f.doubt != "" || len(f.used) == 0 })
	if len(open) == 0 {
		return
	}
	// Most mistakes have nothing to do with any assumption, and one world shows that.
	used, assumed := open[len(open)-1].used, "no late value is null or empty"
	if len(used) == 1 {
		assumed = used[0].String()
	}
	repeated := e.retry(premises{denied: used}, open, assumed)
	// But that world may fail for another reason, and an assertion may want exactly one of several values.
	open = slices.DeleteFunc(open, func(f *finding) bool {
		return f.doubt != "" || !f.isAssertion() && slices.Contains(repeated, f)
	})
	var tried []assumption
	for _, f := range open {
		for _, a := range slices.Backward(f.recent) {
			if len(used) > 1 && len(tried) < maxSingleDenials && !slices.Contains(tried, a) {
				tried = append(tried, a)
				e.retry(premises{denied: []assumption{a}}, open, a.String())
			}
		}
	}
}

var conflict = regexp.MustCompile(`has conflicting definition|is defined multiple times`)

// behindConditions is for a system in which late conditions decide which parts exist. With each taken to
// hold, the parts can be seen. But no values may make all hold, and libraries have errors for such cases.
// So a mistake counts only if it lies in the user's files, or comes again when none holds.
func (e *evaluation) behindConditions(reaches map[string]*Reach) []*finding {
	t := e.begin(premises{conditions: allHold})
	t.reaches = reaches
	t.all(e.request)
	var kept, suspect []*finding
	for _, f := range t.doubted() {
		if _, message := placeAndMessage(f.err); !e.describe(f).Range.IsZero() && !conflict.MatchString(message) || obstacle(f.err, e.request) {
			kept = append(kept, f)
		} else {
			suspect = append(suspect, f)
		}
	}
	kept = append(kept, e.retry(premises{conditions: noneHolds}, suspect, "")...)
	for _, f := range kept {
		f.doubt = inSomeBranch
	}
	if t.lateConfig != nil {
		kept = append(kept, &finding{err: fmt.Errorf("%s decides which modules or options it has", t.lateConfig)})
	}
	return kept
}

// mayRestOnName reports whether an error could go away if a late name equalled another.
func (w *world) mayRestOnName(err error) bool {
	_, message := placeAndMessage(err)
	if match := quotedOption.FindStringSubmatch(message); match != nil && strings.Contains(message, match[0]+" does not exist") {
		path := splitOption(match[1])
		return isLate(path[len(path)-1])
	}
	// A message may quote a name, which gives it a new mark.
	about := w.in(message).arguments
	return w.missedName || slices.ContainsFunc(w.lateNames, func(name eval.Symbol) bool {
		return slices.ContainsFunc(w.in(name.String()).arguments, func(argument string) bool { return slices.Contains(about, argument) })
	})
}

func (a assumption) String() string {
	if a.notNull {
		return a.argument + " is not null"
	}
	return a.argument + " is not empty"
}

// retry forces the parts of some findings in another world. It gives those that come again as they were.
func (e *evaluation) retry(p premises, findings []*finding, assumed string) (repeated []*finding) {
	var t *tour
	for _, f := range findings {
		if f.doubt != "" {
			continue
		} else if t == nil {
			t = e.begin(p)
		}
		t.findings = nil
		if t.force(f.part); slices.ContainsFunc(t.findings, f.same) {
			repeated = append(repeated, f)
		} else if !slices.ContainsFunc(t.findings, f.mayBeHiddenBy) {
			f.doubt = fmt.Sprintf("The preview assumes that %s. This fails the build if that is so.", assumed)
		}
	}
	return repeated
}

// mayBeHiddenBy reports whether another error in f's part may stand in its place. Assertions fail one by one.
func (f *finding) mayBeHiddenBy(other *finding) bool {
	own, isAssertion := errors.AsType[*failedAssertion](f.err)
	theirs, otherIsAssertion := errors.AsType[*failedAssertion](other.err)
	return !otherIsAssertion || isAssertion && own.pos == theirs.pos
}
