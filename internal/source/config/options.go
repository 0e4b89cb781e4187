package config

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// Options that modules declare are merged by the lib's evalModules, since their types are Nix
// code. The engine's keys never go through it.

// optionNames gives the top-level names that modules declare options under.
func (s *Scope) optionNames() (map[string]syntax.Pos, error) {
	c := s.config
	names := map[string]syntax.Pos{}
	for _, declared := range s.declared {
		v, err := c.Plain(declared.value, declared.pos)
		if err != nil {
			return nil, err
		}
		set, ok := v.(*eval.Attrs)
		if !ok {
			return nil, c.Errorf(declared.pos, "options must be a set, not %s", eval.TypeName(v))
		}
		for _, a := range set.Sorted() {
			if kindOfKey[a.Name.String()] != "" {
				return nil, c.Errorf(a.Pos, "%q is a key of the engine, and cannot be declared as an option", a.Name).
					WithFix("Give the option another name.")
			}
			names[a.Name.String()] = a.Pos
		}
	}
	return names, nil
}

// evaluateOptions calls evalModules on the declarations, and on the definitions of what they declare.
func (s *Scope) evaluateOptions() (eval.Value, error) {
	c := s.config
	names, err := s.optionNames()
	if err != nil {
		return nil, err
	}
	var modules []eval.Value
	for _, name := range slices.Sorted(maps.Keys(names)) {
		sources, err := s.root.sources(name)
		if err != nil {
			return nil, err
		}
		for _, source := range slices.Backward(append(definitionsOf(sources), s.givenByCall(name)...)) {
			modules = append(modules, attrsOf(
				attr("_file", 0, eval.NewString(c.Ev.Range(source.pos).String())),
				attr("config", 0, attrsOf(attr(name, source.pos, source.wrapped())))))
		}
	}
	for _, declared := range s.declared {
		modules = append(modules, attrsOf(attr("_file", 0, eval.NewString(declared.file)), attr("options", declared.pos, declared.value)))
	}
	return c.Ev.EvalString("lib.evalModules { inherit modules; }", builtins.OwnFiles+"options", c.Dir,
		map[string]eval.Value{"lib": s.Args["lib"], "modules": eval.NewList(modules)})
}

// givenByCall gives the definitions that a Nix module's call has for one of its options. A variable of that name goes first.
func (s *Scope) givenByCall(name string) []definition {
	if s.Call == nil || name != "lifecycle" && slices.Contains(callMeta, name) {
		return nil
	}
	options, _ := s.optionNames() // loading the scope reports mistakes
	variables, _ := s.variableNames()
	if _, isOption := options[name]; !isOption || slices.Contains(variables, name) {
		return nil
	} else if t := s.Call.template; t != nil && t.Open {
		return []definition{define(eval.Anything(), s.Call.Pos)}
	}
	return s.Call.args[name]
}

// checkOptions has evalModules check the definitions, which it does when any part of its result is read.
func (s *Scope) checkOptions(pos syntax.Pos) error {
	if len(s.config.targets) > 0 {
		return nil
	}
	_, err := s.config.Ev.Peek(selectPath(s.options, pos, "config"))
	return s.config.placed(err, pos)
}

// wrapped is the definition with the wrappers that were pushed down to it.
func (d definition) wrapped() eval.Value {
	v := d.value
	if d.priority != normalPriority {
		v = attrsOf(attr("_type", 0, eval.NewString("override")), attr("priority", 0, eval.Int(d.priority)), attr("content", 0, v))
	}
	for _, guard := range slices.Backward(d.guards) {
		v = attrsOf(attr("_type", 0, eval.NewString("if")), attr("condition", 0, guard), attr("content", 0, v))
	}
	return v
}

// selectPath is v.a.b…, computed when it is needed.
func selectPath(v eval.Value, pos syntax.Pos, names ...string) eval.Value {
	return eval.Suspend(pos, []eval.Value{v}, func(ev *eval.Evaluator) (eval.Value, error) {
		v := v
		for _, name := range names {
			forced, err := ev.Force(v)
			if err != nil {
				return nil, err
			}
			var member eval.Attr
			if set, ok := forced.(*eval.Attrs); ok {
				member, _ = set.Get(name)
			}
			if v = member.Value; v == nil {
				return nil, ev.Errorf(pos, "attribute %q is missing", name)
			}
		}
		return ev.Peek(v)
	})
}

// checkKeys reports the keys that are neither the engine's nor declared options.
func (s *Scope) checkKeys(keys []string) {
	c := s.config
	options, err := s.optionNames()
	if err != nil {
		c.Report(err)
		return
	}
	for _, key := range keys {
		first := s.root.members[key][0]
		_, isOption := options[key]
		_, isKey := kindOfKey[key]
		isRule := slices.Contains(ruleKeys, key)
		late := slices.IndexFunc(s.root.members[key], func(s *source) bool { return s.late != nil })
		switch {
		case late >= 0 && (isOption || isRule || key == "terraform" || key == "variable" || key == "_module"):
			c.Report(c.Errorf(s.root.members[key][late].pos, "a definition whose names are late may only add blocks, but this one sets %q", key).
				WithFix("Use lib.mkIf for the condition, or move %q out of it.", key))
		case isOption:
			c.Report(s.checkOptions(first.pos))
		case key == "imports" || key == "options":
			c.Report(c.Errorf(first.pos, "%q cannot be conditional", key).WithFix("Move it to the top of a module whose keys do not depend on the configuration."))
		case key == "action":
			c.Report(eval.AsFault(eval.Undeclared, c.Errorf(first.pos, "an action block cannot be written in Nix").
				WithFix("Write it in a *.tf file, where it can read objects from Nix. Their lifecycle.action_trigger can name it.")))
		case !isOption && !isKey && !isRule && key != "_module":
			candidates := slices.Concat(slices.Collect(maps.Keys(kindOfKey)), slices.Collect(maps.Keys(options)), moduleKeys, ruleKeys)
			c.Report(eval.AsFault(eval.Undeclared, c.Errorf(first.pos, "%q is not a key of the engine, nor a declared option", key).
				WithFix("%s", cmp.Or(diag.DidYouMean(key, candidates), "Use a key such as resource, data or output, or declare it with options."+key+" = lib.mkOption { … }."))))
		}
	}
}
