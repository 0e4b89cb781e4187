package eval

import "firn/internal/nix/syntax"

// Advisor knows what users of the host may mean by a name that Nix does not have. Its methods give
// the fix for an error, or "" if they have none.
type Advisor interface {
	// Undefined is for a variable and the names that are selected from it. isTypo says that a defined name is much like it.
	Undefined(name string, selected []string, isTypo bool) string
	// Missing is for a name that a set lacks.
	Missing(set *Attrs, name string) string
}

// SetAdvisor replaces the advisor.
func (ev *Evaluator) SetAdvisor(a Advisor) { ev.advisor = a }

// advise improves the fix of an undefined variable.
func (ev *Evaluator) advise(err *Error, name string, selected []string, isTypo bool) *Error {
	if ev.advisor == nil {
		return err
	}
	if fix := ev.advisor.Undefined(name, selected, isTypo); fix != "" {
		err.Fix = fix
	}
	return err
}

// staticNames gives the names of a path, up to the first that is computed.
func staticNames(path []syntax.Name) (names []string) {
	for _, step := range path {
		if step.Dynamic != nil {
			break
		}
		names = append(names, step.Text)
	}
	return names
}
