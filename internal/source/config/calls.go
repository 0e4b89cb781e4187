package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// maxCallDepth stops a module that calls itself without end.
const maxCallDepth = 32

// callMeta are the arguments of a module block that are not variables.
var callMeta = []string{"source", "providers", "depends_on", "lifecycle"}

// callKind is which kind of module a call has as its source.
type callKind uint8

const (
	eitherCall callKind = iota // only a late value can tell
	engineCall
	nixCall
)

// kindOf tells the kind of a call, which may be nil. A source under a late condition counts as it is written.
func (c *Config) kindOf(call *Instance) callKind {
	a, ok := call.argIfAny("source")
	if !ok {
		return eitherCall
	}
	kindOf := func(source eval.Value) callKind {
		v, err := c.Decide(source, &Decision{})
		if _, isString := v.(*eval.String); isString {
			return engineCall
		} else if err != nil || eval.IsUnknown(v) { // decideSources reports a mistake
			return eitherCall
		}
		return nixCall
	}
	if kind := kindOf(a.Value); kind != eitherCall {
		return kind
	}
	left, _, _ := c.symbolic().winners(call.args["source"])
	if len(left) == 0 || slices.ContainsFunc(left, func(d definition) bool { return d.unopened || kindOf(d.value) != kindOf(left[0].value) }) {
		return eitherCall
	}
	return kindOf(left[0].value)
}

// decideSources checks what the instances of a module block call.
func (c *Config) decideSources(b *Block, why *Decision) error {
	for _, call := range b.Instances {
		a, ok := call.Arg("source")
		if !ok {
			return c.Errorf(call.Pos, "%s has no source", call.Display()).
				WithFix(`Write source = ./file.nix for a Nix module, or a string such as "./folder" for an engine module.`)
		}
		v, err := c.Decide(a.Value, why)
		if err != nil {
			return err
		}
		if text, isString := v.(*eval.String); isString && strings.HasSuffix(text.Text(), ".nix") {
			return c.Errorf(a.Pos, "a source in quotes is an engine module, but this is a Nix file").WithFix("Remove the quotes.")
		} else if isString == b.IsNixCall && len(why.Missing) == 0 {
			return c.Errorf(a.Pos, "the instances of %s call both Nix modules and engine modules", b.Display()).WithFix("Use lib.mapAttrs to make separate blocks.")
		}
		if err := c.checkQuotedSource(v, a.Pos); err != nil {
			return err
		}
		for _, name := range []string{"for_each", "count"} {
			if defs := call.args[name]; b.IsNixCall && defs != nil && len(why.Missing) == 0 {
				return c.Errorf(defs[0].pos, "%s is only for engine modules, and %s calls a Nix module", name, b.Display()).
					WithFix("For several instances, use tf.forEach or tf.count.")
			}
		}
		if a, ok := call.Arg("providers"); ok && b.IsNixCall {
			if _, err := c.DecideAll(a.Value, a.Pos, why); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i *Instance) prefix() string {
	return i.Block.Scope.Prefix + addr.Step{Name: i.Block.Local.Name, Key: i.Key}.Prefix()
}

// Scope is the Nix module's instance that this call has made, or nil if nothing needed it.
func (i *Instance) Scope() *Scope { return i.child }

// scope instantiates the Nix module that i calls.
func (i *Instance) scope() (*Scope, error) {
	parent := i.Block.Scope
	c := parent.config
	if i.child != nil {
		return i.child, nil
	}
	if c.sealed || len(c.targets) > 0 && c.Ev.IsSketching() {
		return nil, c.stopOn(i.Display(), nil, i.Pos)
	}
	depth := 0
	for s := parent; s != nil && c.endless == nil; s = s.Parent {
		if depth++; depth > maxCallDepth {
			c.endless = c.Errorf(i.Pos, "modules call each other more than %d levels deep", maxCallDepth).WithFix("Check whether this module calls itself.")
		}
	}
	if c.endless != nil { // with two such calls, each level would double the work
		return nil, c.endless
	}
	source, _ := i.Arg("source")
	module, err := c.moduleAt(source)
	if err != nil {
		return nil, err
	}
	s := &Scope{config: c, Parent: parent, Call: i, Path: i.Display(), Prefix: i.prefix(), why: i.Block.Why, modules: []eval.Value{module}}
	if s.providers, err = c.ProviderMap(i, &Decision{}); err != nil {
		return nil, err
	}
	s.prepare()
	i.child = s
	if err := s.collect(s.modules, source.Pos); err != nil {
		i.child = nil
		return nil, err
	}
	c.SourceOf("")
	c.require(s)
	return s, nil
}

// moduleAt gives the module that a source names: a file, a folder's infra.nix, a function or a set.
func (c *Config) moduleAt(source eval.Attr) (eval.Value, error) {
	v, err := c.Decide(source.Value, &Decision{})
	path, isPath := v.(*eval.Path)
	if !isPath {
		return v, err
	}
	file := path.Text()
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, "infra.nix")
		if _, err := os.Stat(file); err != nil {
			return nil, c.Errorf(source.Pos, "this folder has no infra.nix").WithFix(`For a module of *.tf files, put the source in quotes: "./folder".`)
		}
	}
	return eval.NewPath(file), nil
}

// ProviderMap reads a module block's providers argument. It is nil if unset or not known.
func (c *Config) ProviderMap(call *Instance, why *Decision) (map[string]string, error) {
	a, ok := call.Arg("providers")
	if !ok {
		return nil, nil
	}
	v, err := c.DecideAll(a.Value, a.Pos, why)
	if v == nil || v == (eval.Null{}) {
		return nil, err
	}
	malformed := c.Errorf(a.Pos, `providers must be a set of strings, such as { aws = "aws.west"; }`)
	set, ok := v.(*eval.Attrs)
	if !ok {
		return nil, malformed
	}
	providers := map[string]string{}
	for _, entry := range set.Sorted() {
		text, ok := entry.Value.(*eval.String)
		if !ok {
			return nil, malformed
		}
		providers[entry.Name.String()] = text.Text()
	}
	return providers, nil
}

// outputsView is what reading an instance of a Nix module gives.
func (i *Instance) outputsView() *eval.Namespace {
	c := i.Block.Scope.config
	values := map[string]eval.Value{}
	ns := namespace(func(_ *eval.Evaluator, name string, pos syntax.Pos) (eval.Value, bool, error) {
		if values[name] != nil {
			return values[name], true, nil
		}
		s, err := i.scope()
		if err != nil {
			return nil, false, err
		}
		b, err := s.block(addr.Block{Kind: addr.Output, Name: name})
		w := s.nodeOf(addr.Output, "").waiting()
		if b != nil {
			w = b.Wait
		}
		if err == nil && w != nil {
			err = c.stopOn(i.Display()+"."+name, w, pos)
		}
		if b == nil || err != nil {
			return nil, false, err
		}
		c.warnIfDeprecated(b.Instances[0], c.Ev.Range(cmp.Or(c.UserPos(pos), i.Pos)))
		values[name] = lazily(b.Pos, func() (eval.Value, error) { return s.config.outputValue(b.Instances[0]) })
		return values[name], true, nil
	}, func() ([]string, error) {
		s, err := i.scope()
		if err != nil {
			return nil, err
		}
		return s.nodeOf(addr.Output, "").allNames()
	})
	ns.Tag, ns.Bounded = &Object{Instance: i.Display(), Call: []*Instance{i}}, true
	ns.Missing = func(_ *eval.Evaluator, name string, pos syntax.Pos) error {
		names := slices.Collect(maps.Keys(i.child.nodeOf(addr.Output, "").members))
		return c.Errorf(pos, "%s has no output %q", i.Display(), name).
			WithFix("%s", cmp.Or(diag.DidYouMean(name, names), "Add output."+name+".value to the module."))
	}
	return ns
}

// Pattern matches the blocks of the Nix module that i calls, and of those that it calls in turn.
func (i *Instance) Pattern() addr.Pattern { return addr.Pattern{Name: i.prefix(), Module: i.Display()} }

// Within loads the blocks of Nix modules that a pattern matches, and gives the waits that could add to them.
func (c *Config) Within(pattern addr.Pattern) ([]*Block, []*Wait) {
	if len(c.targets) > 0 && !c.sealed {
		c.Root.loadMatching([]addr.Pattern{pattern})
	}
	var blocks []*Block
	for _, b := range c.Blocks {
		if kind := b.Address.Kind; (kind.HasType() || kind == addr.Module) && b.Scope.Parent != nil && b.ReachesEngine() && pattern.Matches(b.Address) &&
			(pattern.Module == "" || addr.Within(b.Scope.Path, pattern.Module)) {
			blocks = append(blocks, b)
		}
	}
	return blocks, slices.DeleteFunc(slices.Clone(c.Waits), func(w *Wait) bool { return w.Pattern.Name == "" || !w.Pattern.Overlaps(pattern) })
}

// takes reports whether a Nix module has a variable or an option of a name.
func (s *Scope) takes(name string) bool {
	variables, _ := s.variableNames() // loading the scope reports mistakes
	options, _ := s.optionNames()
	_, isOption := options[name]
	return isOption || slices.Contains(variables, name)
}

// checkArguments refuses the arguments of the scope's call that its module does not take.
func (s *Scope) checkArguments(variables []string) {
	c := s.config
	options, _ := s.optionNames()
	for _, name := range s.Call.Names() {
		pos, t := s.Call.args[name][0].pos, s.Call.template
		switch {
		case len(s.givenByCall(name)) > 0:
			c.Report(s.checkOptions(pos))
		case s.takes(name) || slices.Contains(callMeta, name):
		case t != nil && !t.IsWritten(name): // what only some instances of a template set may be meant for another module
		case name == "version":
			c.Report(c.Errorf(pos, "version is only for engine modules, and %s calls a Nix module", s.Path).WithFix("Pin the flake input that the module comes from."))
		default:
			what := "variable"
			if len(options) > 0 {
				what = "variable or option"
			}
			c.Report(eval.AsFault(eval.Undeclared, c.Errorf(pos, "%s has no %s %q", s.Path, what, name).
				WithFix("%s", cmp.Or(diag.DidYouMean(name, slices.AppendSeq(slices.Clone(variables), maps.Keys(options))), "Declare it in the module, or remove it here."))))
		}
	}
}
