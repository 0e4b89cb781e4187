package nixarg

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nixos/preview"
	"firn/internal/source/config"
)

// Use is a NixOS system that the project's blocks need, and that is not built yet.
type Use struct {
	preview.Request
	// Name is the system's in messages, and At the call of nix.nixos.
	Name string
	At   diag.Range
	// ReadBy are the addresses of what needs it.
	ReadBy []string
	// Certain is false if it is needed only in a branch that a late value may not choose.
	Certain bool
	// Late says that not even its source or its name is known.
	Late bool
	// From names the leaves behind each late argument, by its path.
	From map[string][]string
}

// Planned gives the arguments of a job as far as a plan knew them, or cty.NilVal, and whether the job has succeeded.
type Planned func(job *eval.Leaf) (args cty.Value, done bool)

// Uses lists the systems to preview, those of waiting definitions included. planned may be nil.
func (a *Argument) Uses(c *config.Config, planned Planned) []*Use {
	if !a.hasSystems && len(c.AllWaits()) == 0 {
		return nil
	}
	f := &finder{Config: c, planned: planned, byRequest: map[string]*Use{}}
	c.Sketching(func() {
		for _, w := range c.AllWaits() {
			for _, t := range w.Templates().List {
				if a.hasSystems {
					f.find(t.Body.Body(), reader{certain: !t.Conditional && t.Tested == eval.NoTest})
				}
			}
		}
		if !a.hasSystems {
			return
		}
		for _, b := range slices.Clone(c.Blocks) {
			for _, instance := range b.Instances {
				if b.ReachesEngine() && (len(c.Targets) == 0 || b.Address.Kind != addr.Output) {
					f.find(instance.Body(), reader{address: instance.Display(), certain: true})
				}
			}
		}
		for _, q := range c.Questions {
			f.find(eval.NewLeaf(q.Leaf), reader{certain: true})
		}
	})
	for _, u := range f.uses {
		slices.Sort(u.ReadBy)
		u.ReadBy = slices.Compact(u.ReadBy)
	}
	slices.SortStableFunc(f.uses, func(a, b *Use) int { return cmp.Compare(a.Name, b.Name) })
	return f.uses
}

type finder struct {
	*config.Config
	planned   Planned
	uses      []*Use
	byRequest map[string]*Use
}

// reader is where a value is needed.
type reader struct {
	address string
	certain bool
	depth   config.Depth
}

// find passes over mistakes: lowering has reported them.
func (f *finder) find(v eval.Value, r reader) {
	v, err := f.Plain(v, 0)
	if err != nil || r.depth.Exceeded() {
		return
	}
	r.depth = r.depth.Next()
	switch v := v.(type) {
	case *eval.List:
		for _, item := range v.Items() {
			f.find(item, r)
		}
	case *eval.Attrs:
		if v.IsStringLike() {
			f.find(config.AsString(v, 0), r)
			return
		}
		for _, a := range v.Sorted() {
			f.find(a.Value, r)
		}
	case *eval.Unknown:
		leaves, _ := f.Ev.Leaves(v, nil)
		for _, l := range leaves {
			if len(l.Args) == 0 {
				continue
			}
			inner := r
			inner.certain = r.certain && (sameCall(v.StuckOn(), l) || alwaysReads(v.Term(), l))
			if job, ok := l.Source.(*build); ok && job.system != nil && job.system.previewed {
				f.add(l, job, inner)
			}
			f.find(eval.NewList(l.Args), inner)
		}
	}
}

// sameCall compares leaves by their places, since code that stops is run again and makes a new leaf.
func sameCall(a, b *eval.Leaf) bool { return a == b || a != nil && len(a.Args) > 0 && a.Pos == b.Pos }

func alwaysReads(t *eval.Term, l *eval.Leaf) bool {
	if t == nil {
		return false
	} else if t.Op == eval.TermIf {
		return alwaysReads(t.Args[0], l)
	}
	return sameCall(t.Leaf, l) || slices.ContainsFunc(t.Args, func(arg *eval.Term) bool { return alwaysReads(arg, l) })
}

func (f *finder) add(l *eval.Leaf, job *build, r reader) {
	known := cty.NilVal
	if f.planned != nil {
		args, done := f.planned(l)
		if done {
			return
		}
		known = partOf(args, cty.Zero)
	}
	use := job.system.describe(known, f.planned)
	key := fmt.Sprintf("%v %#v", use.At, use.Request)
	if f.byRequest[key] == nil {
		f.byRequest[key], f.uses = use, append(f.uses, use)
	}
	use = f.byRequest[key]
	if use.Certain = use.Certain || r.certain; r.address != "" {
		use.ReadBy = append(use.ReadBy, r.address)
	}
	wanted := (&describer{Config: f.Config, from: map[string][]string{}}).value(job.attr, partOf(known, cty.StringVal("attr")), "", 0)
	path, err := attributePath(knownData(wanted))
	if err == nil && strings.TrimSuffix(strings.Join(path, "."), ".drvPath") == toplevel {
		use.Whole = true
	} else if err == nil && len(path) > 0 && !slices.ContainsFunc(use.Attrs, func(other []string) bool { return slices.Equal(other, path) }) {
		use.Attrs = append(use.Attrs, path)
	}
}

// describe gives a use of the system that needs no part of it yet. known is its job's argument in a plan, if any.
func (s *system) describe(known cty.Value, jobs Planned) *Use {
	use := &Use{At: s.Ev.Range(s.pos), From: map[string][]string{}}
	use.Args.Kind = preview.Set
	texts := map[string]string{}
	for _, a := range s.given.Sorted() {
		name := a.Name.String()
		d, planned := &describer{Config: s.Config, planned: jobs, from: map[string][]string{}}, partOf(known, cty.StringVal(name))
		v, _ := s.Ev.Peek(a.Value)
		if path, ok := v.(*eval.Path); ok && isSource(name) {
			texts[name] = path.Text()
		} else if name == "specialArgs" {
			use.Args, use.From = d.value(v, planned, preview.Root, 0), d.from
		} else if name != "preview" {
			texts[name], ok = knownData(d.value(v, planned, name, 0)).(string)
			use.Late = use.Late || !ok
		}
	}
	use.Source = s.sourceOf(texts)
	use.Name = cmp.Or(use.Source.Name, filepath.Base(use.File))
	return use
}
