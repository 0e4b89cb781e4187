package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// errTooEarly is what reading the configuration gives while its modules are still being collected.
var errTooEarly = errors.New("cycle: the list of imports cannot depend on the configuration; import the module always, and put lib.mkIf in it")

// maxModules stops a function that imports itself without end.
const maxModules = 1_000_000

// moduleKeys are the keys of a module that define nothing.
var moduleKeys = []string{"imports", "options", "config", "key", "_file", "_class"}

type declaredOptions struct {
	file  string
	value eval.Value
	pos   syntax.Pos
}

// collect applies the modules and their imports, and hands their definitions to the root node.
func (s *Scope) collect(modules []eval.Value, pos syntax.Pos) error {
	c := s.config
	var queue, defs []definition
	for _, m := range modules {
		queue = append(queue, define(m, pos))
	}
	seen := map[string]bool{}
	var sources []*source
	for i := 0; i < len(queue); i++ {
		if i > maxModules {
			return c.Errorf(queue[i].pos, "more than %d modules are imported", maxModules).WithFix("Check whether a module imports itself.")
		}
		d, err := s.applyModule(queue[i], seen)
		if err != nil {
			return err
		}
		if d.value == nil {
			continue
		}
		v, err := c.Plain(d.value, d.pos)
		set, isSet := v.(*eval.Attrs)
		_, unknown := v.(*eval.Unknown)
		switch {
		case unknown || errors.Is(err, errTooEarly):
			sources = append(sources, &source{definition: d, rank: []int{-i}, module: true})
			continue
		case err != nil:
			return err
		case !isSet:
			return s.moduleError(d, "a module must be a set, or a function that gives one, not %s", eval.TypeName(v))
		}
		if key, named, err := earlyAs[*eval.String](c, set, "key", d.pos, "a string"); err != nil {
			return err
		} else if named && seen["key "+key.Text()] {
			continue
		} else if named {
			seen["key "+key.Text()] = true
		}
		if queue, err = s.appendImports(queue, set, d); err != nil {
			return err
		}
		if a, ok := set.Get("options"); ok {
			s.declared = append(s.declared, declaredOptions{file: c.Ev.Range(a.Pos).File, value: a.Value, pos: a.Pos})
		}
		defs = c.moduleDefinitions(withoutKeys(set, "imports", "options"), d)
		for j, d := range defs {
			// NixOS merges modules in the reverse of the order in which it finds them.
			sources = append(sources, &source{definition: d, rank: []int{-i, j}})
		}
	}
	for _, source := range sources {
		source.node = s.root
	}
	s.root.unopened, s.collected = sources, true
	return nil
}

// applyModule reads and calls a module. Its value is nil if the file was imported before.
func (s *Scope) applyModule(d definition, seen map[string]bool) (definition, error) {
	c := s.config
	v, err := c.Ev.Peek(d.value)
	if file, ok := modulePath(v); ok {
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			file = filepath.Join(file, "default.nix")
		}
		if seen[file] {
			return definition{}, nil
		}
		seen[file] = true
		if d.pos == 0 {
			s.file = file
		}
		if v, err = c.Ev.Import(file); err == nil {
			v, err = c.Ev.Peek(v)
		}
	}
	if err != nil {
		return d, c.placed(err, d.pos)
	}
	d.value = v
	if eval.IsFunction(v) {
		if f, ok := v.(*eval.Lambda); ok {
			d.pos = cmp.Or(c.UserPos(f.Pos()), d.pos, f.Pos())
		}
		d.value = c.Ev.Apply(v, s.argumentsFor(v, d.pos))
	}
	return d, nil
}

func modulePath(v eval.Value) (string, bool) {
	switch v := v.(type) {
	case *eval.Path:
		return v.Text(), true
	case *eval.String:
		return v.Text(), filepath.IsAbs(v.Text())
	}
	return "", false
}

func (s *Scope) moduleError(d definition, format string, args ...any) error {
	problem := s.config.Errorf(d.pos, format, args...).WithFix("A module looks like { resource, ... }: { resource.TYPE.NAME = { … }; }.")
	if problem.Range.IsZero() {
		problem.Range = diag.Range{File: s.file, Line: 1, Column: 1}
	}
	return problem
}

func (s *Scope) appendImports(queue []definition, module *eval.Attrs, d definition) ([]definition, error) {
	c := s.config
	a, ok := module.Get("imports")
	if !ok {
		return queue, nil
	}
	pos := cmp.Or(a.Pos, d.pos)
	v, err := c.Ev.Peek(a.Value)
	if _, unknown := v.(*eval.Unknown); unknown || errors.Is(err, errTooEarly) {
		return nil, c.Errorf(pos, "%v", errTooEarly)
	} else if err != nil {
		return nil, err
	}
	list, ok := v.(*eval.List)
	if !ok {
		return nil, c.Errorf(pos, "imports must be a list, not %s", eval.TypeName(v)).WithFix("Write imports = [ ./file.nix ];")
	}
	for _, item := range list.Items() {
		queue = append(queue, define(item, pos))
	}
	return queue, nil
}

// moduleDefinitions splits a module into its config and the keys that stand beside it.
func (c *Config) moduleDefinitions(module *eval.Attrs, d definition) []definition {
	d.value = withoutKeys(module, "config", "key", "_file", "_class")
	defs := []definition{d}
	if a, ok := module.Get("config"); ok {
		defs = append(defs, c.member(d, a))
	}
	return defs
}

func withoutKeys(set *eval.Attrs, names ...string) *eval.Attrs {
	return eval.NewAttrs(slices.DeleteFunc(slices.Clone(set.Sorted()), func(a eval.Attr) bool { return slices.Contains(names, a.Name.String()) }))
}

// argumentsFor gives a module function the arguments that it names, or all if it takes more.
func (s *Scope) argumentsFor(function eval.Value, pos syntax.Pos) eval.Value {
	var names []string
	takesAll := true
	if f, ok := function.(*eval.Lambda); ok {
		formals, ellipsis, isPattern := f.Formals()
		names, takesAll = formals, ellipsis || !isPattern
	}
	if takesAll {
		names = union(names, slices.Collect(maps.Keys(s.Args)))
	}
	attrs := make([]eval.Attr, len(names))
	for i, name := range names {
		v, standard := s.Args[name]
		if !standard {
			v = lazily(pos, func() (eval.Value, error) { return s.extraArgument(name, pos) })
		}
		attrs[i] = attr(name, 0, v)
	}
	return eval.NewAttrs(attrs)
}

// extraArgument is the value that _module.args gives a name.
func (s *Scope) extraArgument(name string, pos syntax.Pos) (eval.Value, error) {
	c := s.config
	sources, err := s.root.child("_module").child("args").sources(name)
	if err != nil {
		return nil, err
	}
	left, _, err := c.forcing().winners(definitionsOf(sources))
	switch {
	case err != nil:
		return nil, err
	case len(left) == 0:
		return nil, c.Errorf(pos, "this module asks for the argument %q, which nothing provides", name).
			WithFix("%s", cmp.Or(hclNames[name], diag.DidYouMean(name, slices.Collect(maps.Keys(s.Args))), "Set _module.args."+name+" in a module."))
	case len(left) > 1:
		return nil, c.Errorf(left[1].pos, "_module.args.%s is defined more than once", name).
			WithNote(c.Ev.Range(left[0].pos), "it is also defined here").
			WithFix("Remove one, or say which wins with lib.mkForce or lib.mkDefault.")
	}
	return left[0].value, nil
}
