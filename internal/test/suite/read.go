package suite

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
	"firn/internal/source/vars"
	"firn/internal/test/mock"
)

var (
	stepKeys = []string{"var", "mock", "source", "expr", "expected", "expectedError"}
	testKeys = append([]string{"env", "real", "steps"}, stepKeys...)
	mockKeys = []string{"resource", "data", "ephemeral", "module", "type", "function"}
)

// Reader reads the tests of one project.
type Reader struct {
	Ev  *eval.Evaluator
	Dir string
	// Arguments are those of a file that is a function.
	Arguments map[string]eval.Value
}

// open gives the set of a file's tests.
func open(ev *eval.Evaluator, file string, arguments map[string]eval.Value) (*eval.Attrs, error) {
	v, err := ev.Import(file)
	if err == nil {
		v, err = ev.Force(v)
	}
	if function, ok := v.(*eval.Lambda); ok && err == nil {
		var given []eval.Attr
		formals, _, _ := function.Formals()
		for name, argument := range arguments {
			if function.TakesAnyMember() || slices.Contains(formals, name) {
				given = append(given, eval.Attr{Name: eval.Intern(name), Value: argument})
			}
		}
		if i := slices.IndexFunc(formals, func(name string) bool { return arguments[name] == nil }); i >= 0 {
			return nil, diag.Errorf(ev.Range(function.Pos()), "a file of tests does not get the argument %q", formals[i]).
				WithFix("It gets %s. The project's own arguments go to each expr: expr = { resource, ... }: …;", strings.Join(slices.Sorted(maps.Keys(arguments)), " and "))
		}
		v, err = ev.Force(ev.Apply(function, eval.NewAttrs(given)))
	}
	if err != nil {
		return nil, err
	}
	tests, ok := v.(*eval.Attrs)
	if !ok {
		return nil, diag.Errorf(diag.Range{File: file, Line: 1, Column: 1}, "a file of tests must be a set, not %s", eval.TypeName(v)).
			WithFix("Write { NAME = { expr = …; expected = …; }; }.")
	}
	return tests, nil
}

// Read gives the tests of a file, in the order in which they are written.
func (r Reader) Read(file string) (tests []*Test) {
	whole := diag.Range{File: file, Line: 1, Column: 1}
	set, err := open(r.Ev, file, r.Arguments)
	if err == nil && set.Len() == 0 {
		err = diag.Errorf(whole, "this file has no test").WithFix("Add one, or delete the file.")
	}
	if err != nil {
		return []*Test{{File: file, At: whole, Mistake: err}}
	}
	for _, a := range set.Sorted() {
		t := &Test{File: file, Name: a.Name.String(), At: cmp.Or(r.own(a.Pos), whole)}
		t.Mistake, tests = r.test(t, a), append(tests, t)
	}
	slices.SortStableFunc(tests, func(a, b *Test) int { return cmp.Compare(a.At.Line, b.At.Line) })
	return tests
}

// own is a position, unless it lies in a library, as that of an attribute which lib.genAttrs has made.
func (r Reader) own(pos syntax.Pos) diag.Range {
	if pos == 0 || !r.Ev.IsUsers(pos) {
		return diag.Range{}
	}
	return r.Ev.Range(pos)
}

// set forces a set that may have only some keys. With none, it may have any.
func (r Reader) set(v eval.Value, at diag.Range, what string, keys []string) (*eval.Attrs, error) {
	v, err := r.Ev.Force(v)
	if err != nil {
		return nil, err
	}
	set, ok := v.(*eval.Attrs)
	if !ok {
		return nil, diag.Errorf(at, "%s must be a set, not %s", what, eval.TypeName(v))
	}
	for _, a := range set.Sorted() {
		if name := a.Name.String(); keys != nil && !slices.Contains(keys, name) {
			return nil, diag.Errorf(cmp.Or(r.own(a.Pos), at), "%s has no key %q", what, name).
				WithFix("%s", cmp.Or(diag.DidYouMean(name, keys), "Its keys are "+strings.Join(keys, ", ")+"."))
		}
	}
	return set, nil
}

func (r Reader) test(t *Test, a eval.Attr) error {
	body, err := r.set(a.Value, t.At, "a test", testKeys)
	if err != nil {
		return err
	}
	if env, ok := body.Get("env"); ok {
		if t.Env, err = r.Ev.ForceText(env.Pos, env.Value); err != nil {
			return err
		}
	}
	if t.Real, err = r.real(body, t.At); err != nil {
		return err
	}
	common, err := r.step(&Step{At: t.At}, body, Place{file: t.File, test: t.Name, step: -1})
	if err != nil {
		return err
	}
	t.Mock, common.Mock, t.Steps = common.Mock, nil, []*Step{common}
	if steps, ok := body.Get("steps"); ok {
		if t.Steps, err = r.steps(t, common, steps); err != nil {
			return err
		}
	}
	if len(t.Steps) == 0 || !t.Steps[len(t.Steps)-1].expects() {
		at := t.At
		if len(t.Steps) > 0 {
			at = t.Steps[len(t.Steps)-1].At
		}
		return diag.Errorf(at, "this test expects nothing").WithFix("End it with expr and expected, or with expectedError.")
	}
	return nil
}

func (s *Step) expects() bool { return s.Expr != nil || s.ExpectedError != nil }

func (r Reader) real(body *eval.Attrs, at diag.Range) (providers []Provider, err error) {
	a, ok := body.Get("real")
	if !ok {
		return nil, nil
	}
	items, err := r.Ev.ForceList(a.Pos, a.Value)
	for i := 0; err == nil && i < len(items); i++ {
		p := Provider{At: cmp.Or(r.own(a.Pos), at)}
		if p.Name, err = r.Ev.ForceText(a.Pos, items[i]); p.Name == "firn" {
			err = diag.Errorf(p.At, "firn's own provider cannot be real: a test never contacts a host").WithFix("Remove it from this list.")
		}
		providers = append(providers, p)
	}
	return providers, err
}

// steps reads a test's steps, each of which starts from the test's own variables and source.
func (r Reader) steps(t *Test, common *Step, a eval.Attr) (steps []*Step, err error) {
	at := cmp.Or(r.own(a.Pos), t.At)
	if common.expects() {
		return nil, diag.Errorf(common.ExpectedAt, "a test with steps expects nothing by itself").WithFix("Move this into one of its steps.")
	}
	items, err := r.Ev.ForceList(a.Pos, a.Value)
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		body, err := r.set(item, at, "a step", stepKeys)
		if err != nil {
			return nil, err
		}
		step := &Step{At: at, Vars: slices.Clone(common.Vars), Folder: common.Folder, Module: common.Module}
		if body.Len() > 0 {
			step.At = cmp.Or(r.own(slices.MinFunc(body.Sorted(), func(a, b eval.Attr) int { return cmp.Compare(a.Pos, b.Pos) }).Pos), at)
		}
		if _, err := r.step(step, body, Place{file: t.File, test: t.Name, step: i}); err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (r Reader) step(s *Step, body *eval.Attrs, place Place) (*Step, error) {
	for _, a := range body.Sorted() {
		at, here := cmp.Or(r.own(a.Pos), s.At), place
		var err error
		switch here.key = a.Name.String(); here.key {
		case "var":
			err = r.variables(s, a, at)
		case "mock":
			if _, err = r.set(a.Value, at, "mock", mockKeys); err == nil {
				s.Mock, err = r.mock(a, at)
			}
		case "source":
			err = r.source(s, a, at, here)
		case "expr":
			s.Expr, s.ExpectedAt = &here, cmp.Or(s.ExpectedAt, at)
		case "expected":
			s.ExpectedAt = at
			s.Expected, err = r.value(a)
		case "expectedError":
			s.ExpectedAt = at
			s.ExpectedError, err = r.pattern(a, at)
		}
		if err != nil {
			return nil, err
		}
	}
	switch hasValue := s.Expected != cty.NilVal; {
	case hasValue && s.ExpectedError != nil:
		return nil, diag.Errorf(s.ExpectedAt, "a test cannot have both expected and expectedError").WithFix("Remove one, or use steps.")
	case hasValue && s.Expr == nil:
		return nil, diag.Errorf(s.ExpectedAt, "this test has no expr to compare with expected").WithFix("Add expr = { resource, ... }: …;")
	case !hasValue && s.Expr != nil && s.ExpectedError == nil:
		return nil, diag.Errorf(s.ExpectedAt, "this test expects nothing of its expr").WithFix("Add expected = …; or expectedError = \"…\";")
	}
	return s, nil
}

func (r Reader) value(a eval.Attr) (cty.Value, error) {
	return (&bridge.Converter{Ev: r.Ev, Root: r.Dir}).ToCty(a.Value, a.Pos)
}

func (r Reader) pattern(a eval.Attr, at diag.Range) (*regexp.Regexp, error) {
	text, err := r.Ev.ForceText(a.Pos, a.Value)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, diag.Errorf(at, "expectedError is not a regular expression").WithDetail("%v", err).WithFix(`In a Nix string, write "\\(" for a plain bracket.`)
	} else if text == "" {
		return nil, diag.Errorf(at, "this test expects nothing of its error").WithFix("Write a part of the message.")
	}
	return pattern, nil
}

func (r Reader) variables(s *Step, a eval.Attr, at diag.Range) error {
	set, err := r.set(a.Value, at, "var", nil)
	if err != nil {
		return err
	}
	for _, variable := range set.Sorted() {
		v, err := r.value(variable)
		if err != nil {
			return err
		}
		s.Vars = append(s.Vars, vars.Arg{Set: &vars.Setting{Name: variable.Name.String(), Value: v, At: cmp.Or(r.own(variable.Pos), at)}})
	}
	return nil
}

func (r Reader) source(s *Step, a eval.Attr, at diag.Range, place Place) error {
	v, err := r.Ev.Force(a.Value)
	s.Folder, s.Module = "", &place
	switch v := v.(type) {
	case *eval.Attrs, *eval.Lambda:
	case *eval.Path:
		if info, err := os.Stat(v.Text()); err != nil {
			return diag.Errorf(at, "the source %s does not exist", v.Text()).WithFix("A relative path starts at the test's own file.")
		} else if info.IsDir() {
			s.Folder, s.Module = v.Text(), nil
		}
	default:
		if err == nil {
			err = diag.Errorf(at, "source must be a path or a module, not %s", eval.TypeName(v)).WithFix("Write source = ../module.nix; without quotes.")
		}
	}
	return err
}

func (r Reader) mock(a eval.Attr, at diag.Range) (*mock.Node, error) {
	v, err := r.value(a)
	if err != nil {
		return nil, err
	}
	return r.node("mock", v, a.Value, at), nil
}

// node gives each part of a value its place. written is the value in Nix, which converting has forced.
func (r Reader) node(path string, v cty.Value, written eval.Value, at diag.Range) *mock.Node {
	n := &mock.Node{Path: path, At: at, Value: v, Members: map[string]*mock.Node{}}
	written, _ = r.Ev.Force(written)
	switch written := written.(type) {
	case *eval.List:
		for i, item := range written.Items() {
			n.Members[strconv.Itoa(i)] = r.node(path+"["+strconv.Itoa(i)+"]", v.Index(cty.NumberIntVal(int64(i))), item, at)
		}
	case *eval.Attrs:
		for _, a := range written.Sorted() {
			if name := cty.NormalizeString(a.Name.String()); v.Type().IsObjectType() { // a derivation is a string
				n.Members[name] = r.node(path+"."+syntax.QuoteName(name), v.GetAttr(name), a.Value, cmp.Or(r.own(a.Pos), at))
			}
		}
	}
	return n
}
