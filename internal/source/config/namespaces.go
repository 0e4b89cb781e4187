package config

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// typesView is the resource, data or ephemeral argument.
func (s *Scope) typesView(kind addr.Kind) *eval.Namespace {
	c, n := s.config, s.root.child(kind.Key())
	views := map[string]*eval.Namespace{}
	written := func() []string { return s.writtenNames(kind, func(b addr.Block) string { return b.Type }) }
	ns := namespace(func(_ *eval.Evaluator, typeName string, pos syntax.Pos) (eval.Value, bool, error) {
		if views[typeName] == nil {
			sources, err := n.sources(typeName)
			if len(sources) == 0 && !slices.Contains(written(), typeName) && (kind != addr.Data || len(s.dataInChecks(typeName)) == 0) {
				if w := n.waiting(); w != nil && err == nil {
					err = c.stopOn(s.qualify(addr.Pattern{Kind: kind, Type: typeName}.String()), w, pos)
				}
				return nil, false, err
			}
			views[typeName] = s.blocksView(kind, typeName)
		}
		return views[typeName], true, nil
	}, func() ([]string, error) {
		names, err := n.allNames()
		return union(names, written()), err
	})
	ns.Sketch = func(typeName eval.Pieces) eval.Value { return s.sketchType(kind, typeName) }
	ns.Missing = func(_ *eval.Evaluator, typeName string, pos syntax.Pos) error {
		return s.undeclared(pos, "no "+string(kind)+" of type "+typeName+" is declared", typeName, union(slices.Collect(maps.Keys(n.members)), written()))
	}
	return ns
}

// blocksView is resource.TYPE and its like, or the module argument.
func (s *Scope) blocksView(kind addr.Kind, typeName string) *eval.Namespace {
	return s.namedView(kind, typeName, s.read)
}

// localsView is the local argument.
func (s *Scope) localsView() *eval.Namespace {
	return s.namedView(addr.Local, "", func(local addr.Block, pos syntax.Pos) (eval.Value, error) {
		if written := s.config.written[local]; s.Parent == nil && written != nil {
			leaf := wholeBlock(local, pos)
			leaf.Leaf().Repeats = func() eval.Value { return valueOfCode(written.Settings[0].Expr) }
			return leaf, nil
		}
		b, err := s.block(local)
		if b == nil {
			return nil, err
		}
		return b.Instances[0].local, nil
	})
}

// namedView is the set of a node's blocks. read gives nil for one that is not declared.
func (s *Scope) namedView(kind addr.Kind, typeName string, read func(addr.Block, syntax.Pos) (eval.Value, error)) *eval.Namespace {
	c, n := s.config, s.nodeOf(kind, typeName)
	written := func() []string { return s.writtenOfType(kind, typeName) }
	ns := namespace(func(_ *eval.Evaluator, name string, pos syntax.Pos) (eval.Value, bool, error) {
		local := addr.Block{Kind: kind, Type: typeName, Name: name}
		v, err := read(local, pos)
		if v == nil && err == nil && kind == addr.Data {
			v = s.readInCheck(local)
		}
		if w := n.waiting(); v == nil && err == nil && w != nil && s.blocks[local] == nil {
			err = c.stopOn(s.qualify(local.String()), w, pos)
		}
		return v, v != nil, err
	}, func() ([]string, error) {
		names, err := n.allNames()
		return union(names, written()), err
	})
	if kind != addr.Local {
		ns.Sketch = func(name eval.Pieces) eval.Value { return s.sketchMember(kind, typeName, name) }
	}
	ns.Missing = func(_ *eval.Evaluator, name string, pos syntax.Pos) error {
		local := addr.Block{Kind: kind, Type: typeName, Name: name}
		if known := s.blocks[local]; known != nil {
			return eval.AsFault(eval.Absent, c.Errorf(pos, "%s is not declared", s.qualify(local.String())).
				WithNote(c.Ev.Range(known.sources[0].pos), "this definition does not apply").
				WithFix("Read it under the same condition, or add `or` with a fallback."))
		}
		return s.undeclared(pos, s.qualify(local.String())+" is not declared", name, union(slices.Collect(maps.Keys(n.members)), written()))
	}
	return ns
}

func (s *Scope) undeclared(pos syntax.Pos, summary, name string, candidates []string) error {
	return s.config.Errorf(pos, "%s", summary).WithFix("%s", cmp.Or(diag.DidYouMean(name, candidates), "Declare it, or import the module that does."))
}

func (s *Scope) writtenOfType(kind addr.Kind, typeName string) []string {
	return s.writtenNames(kind, func(b addr.Block) string {
		if b.Type != typeName {
			return ""
		}
		return b.Name
	})
}

// writtenNames lists one label of each block of a kind in the *.tf files, which only the root sees.
func (s *Scope) writtenNames(kind addr.Kind, label func(addr.Block) string) []string {
	names := map[string]bool{}
	for address := range s.config.written {
		if s.Parent == nil && address.Kind == kind && label(address) != "" {
			names[label(address)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
