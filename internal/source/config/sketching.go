package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/functions"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
)

// Sketching runs code that reads sketches or templates. It leaves the configuration as it is, and
// builds, fetches and prints nothing.
func (c *Config) Sketching(run func()) {
	if c.Ev.IsSketching() {
		run()
		return
	}
	uninstalled, shapes, diagnostics := c.Uninstalled, c.Shapes, c.Diagnostics
	c.Ev.Sketching(c.mayWrite, run)
	c.Uninstalled, c.Shapes, c.Diagnostics = uninstalled, shapes, diagnostics
}

// TypeOf says in words what is certain about the type of a late value, or gives "".
func (c *Config) TypeOf(v eval.Value) (text string) {
	c.Sketching(func() { text = c.Ev.TypeOf(v) })
	return text
}

// mayWrite reports whether the apply may write a file, so that what it holds now shows nothing. That
// is taken to be so if an argument of some block names it.
func (c *Config) mayWrite(path string) bool {
	if c.texts == nil {
		c.texts = map[string]bool{}
		for _, b := range slices.Clone(c.Blocks) {
			if kind := b.Address.Kind; !kind.HasType() && kind != addr.Module || b.IsNixCall {
				continue
			}
			for _, instance := range append(slices.Clip(b.Instances), b.Sample) {
				if instance != nil {
					c.noteTexts(instance.Body(), 0, map[eval.Value]bool{})
				}
			}
		}
	}
	name := filepath.Base(path)
	if _, asked := c.named[name]; !asked {
		c.named[name] = false
		whole := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w.-])`)
		for text := range c.texts {
			c.named[name] = c.named[name] || strings.Contains(text, name) && whole.MatchString(text)
		}
	}
	return c.named[name]
}

func (c *Config) noteTexts(v eval.Value, depth int, seen map[eval.Value]bool) {
	if v, _ = c.Ev.Peek(v); depth > MaxDepth || seen[v] || len(seen) > bridge.MaxParts {
		return
	}
	seen[v] = true
	switch v := v.(type) {
	case *eval.String:
		c.texts[v.Text()] = true
	case *eval.Path:
		c.texts[v.Text()] = true
	case *eval.List:
		for _, item := range v.Items() {
			c.noteTexts(item, depth+1, seen)
		}
	case *eval.Attrs:
		if !v.IsStringLike() {
			for _, a := range v.Unordered() {
				c.noteTexts(a.Value, depth+1, seen)
			}
		}
	case *eval.Unknown:
		for terms := []*eval.Term{v.Term()}; len(terms) > 0 && terms[0] != nil; terms = append(terms[1:], terms[0].Args...) {
			if terms[0].Op == eval.TermValue {
				c.noteTexts(terms[0].Value, depth+1, seen)
			}
		}
	}
}

// Findings gives the errors and warnings that the sketch of a value at pos shows, if it is evaluated at those odds.
func (c *Config) Findings(s *eval.Sketch, odds Odds, pos syntax.Pos) (found diag.List) {
	if err := s.Failure(); err != nil {
		found = c.finding(err, odds, pos)
	}
	for _, doubt := range s.Doubts() {
		if !odds.Tested.MayRuleOut(doubt.Err.Fault()) {
			found = append(found, doubted(c.describe(doubt.Err, pos)))
		}
	}
	return found
}

// finding is the diagnostic, if any, for an error that is certain where code with those odds runs.
// A body must be right for a collection of any size. But what is under a late condition may rightly
// rely on it, so there only a mistake that no data can mend is an error. So may a body rely on a
// setting that is null wherever its collection is empty.
func (c *Config) finding(err error, odds Odds, pos syntax.Pos) diag.List {
	d, fault := c.describe(err, pos), eval.FaultOf(err)
	switch {
	case fault == eval.Unsure:
		return nil
	case odds.Count == eval.One:
	case fault == eval.Deliberate, odds.Tested.MayRuleOut(fault) && fault < eval.Undeclared:
		return nil
	case odds.Tested != eval.NoTest, odds.Conditional && fault < eval.LateMisfit, eval.IsAboutNull(err):
		d = doubted(d)
	}
	return diag.List{d}
}

func doubted(d *diag.Diagnostic) *diag.Diagnostic {
	d.Severity = diag.Warning
	d.Detail = strings.TrimSpace(d.Detail + " This fails the apply if the values that are known later lead here.")
	return d
}

// describe gives err as a diagnostic of its own, at pos unless it has a place in the user's files.
func (c *Config) describe(err error, pos syntax.Pos) *diag.Diagnostic {
	d := *diag.From(err)[0]
	if !c.Ev.IsUsersFile(d.Range.File) && pos != 0 {
		d.Range = c.Ev.Range(pos)
	}
	return &d
}

// Sketch says that a call fails if an argument does, unless it is there to catch that.
func (c *Call) Sketch(d *eval.Draft, l *eval.Leaf) {
	if c.Function != "try" && c.Function != "can" {
		for i, arg := range l.Args {
			d.NeedAll(arg)
			s, ty := d.Of(arg), functions.Parameter(c.Function, i)
			kinds := s.Kinds()
			if s.IsFromLeaf() { // only the code's own null can be meant
				kinds &^= eval.NullKind
			}
			if kinds != 0 && kinds&(bridge.KindsFor(ty)|eval.NullKind) == 0 {
				d.Refuse(l.Pos, "argument %d of %s must be %s, not %s", i+1, c.Function, bridge.KindsOf(ty), kinds)
			}
		}
	}
	if c.Function != "sensitive" && c.Function != "nonsensitive" || len(l.Args) != 1 {
		d.Add(eval.ShapeForms(bridge.ShapeOf(functions.ResultType(c.Function, len(l.Args))), c)...)
		return
	}
	// Only the kinds pass, so that no piece of a secret is shown. The engine has no paths, and one kind of number.
	kinds := d.Of(l.Args[0]).Kinds()
	if kinds&eval.SetKind != 0 || kinds&eval.PathKind != 0 {
		kinds |= eval.StringKind
	}
	if kinds&eval.NumberKinds != 0 {
		kinds |= eval.NumberKinds
	}
	if slices.ContainsFunc(d.Of(l.Args[0]).Forms(), func(f eval.Form) bool { _, ok := f.Known.(*eval.Namespace); return ok }) {
		kinds = eval.AllKinds
	}
	d.Add(eval.FormsOf(kinds &^ (eval.PathKind | eval.FunctionKind))...)
}
