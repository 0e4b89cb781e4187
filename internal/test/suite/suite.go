// Package suite finds and reads *.test.nix files.
//
// All of a test that is plain data is read here, once: its variables, its mocks and what it expects.
// Its expr and its source need the evaluator of the step that runs them, which selects them again.
package suite

import (
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/vars"
	"firn/internal/test/mock"
)

// Test is one attribute of a file.
type Test struct {
	File, Name string
	At         diag.Range
	// Mistake says why the test cannot run, if it cannot. A file that cannot be read is a test with no name.
	Mistake error

	Env  string
	Real []Provider
	// Mock holds for all steps. A test without steps has one, which has no mock of its own.
	Mock  *mock.Node
	Steps []*Step
}

// Provider is an entry of real.
type Provider struct {
	Name string
	At   diag.Range
}

// Step is one apply, and what is expected of it.
type Step struct {
	At   diag.Range
	Vars []vars.Arg
	Mock *mock.Node
	// Folder is the project that source names, and Module the module. With neither, it is the test's own project.
	Folder string
	Module *Place

	Expr *Place
	// Expected is cty.NilVal, and ExpectedError nil, if the step does not have it.
	Expected      cty.Value
	ExpectedError *regexp.Regexp
	ExpectedAt    diag.Range
}

// Place is an attribute of a test or of one of its steps.
type Place struct {
	file, test string
	step       int // -1 for the test itself
	key        string
}

// Select gives the attribute as another evaluator has it. arguments are those of the file.
func (p *Place) Select(ev *eval.Evaluator, arguments map[string]eval.Value) (eval.Attr, error) {
	tests, err := open(ev, p.file, arguments)
	if err != nil {
		return eval.Attr{}, err
	}
	test, _ := tests.Get(p.test)
	body, err := ev.ForceAttrs(test.Pos, test.Value)
	if err == nil && p.step >= 0 {
		steps, _ := body.Get("steps")
		var items []eval.Value
		if items, err = ev.ForceList(steps.Pos, steps.Value); err == nil {
			body, err = ev.ForceAttrs(steps.Pos, items[p.step])
		}
	}
	if err != nil {
		return eval.Attr{}, err
	}
	a, _ := body.Get(p.key)
	return a, nil
}
