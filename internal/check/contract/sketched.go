package contract

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
)

// lateValue checks the sketch of a late value against a type.
func (c *checker) lateValue(u *eval.Unknown, ty cty.Type, nested *schema.NestedBlock, at place) {
	if ty == cty.DynamicPseudoType || c.cfg.SkipLateChecks {
		return
	}
	s := c.cfg.Ev.Sketch(u)
	fit := func(f eval.Form) bool {
		if f.Kind == eval.SetKind && ty.IsPrimitiveType() {
			members, _ := c.cfg.Ev.Contents(f)
			return members.IsStringLike()
		}
		return f.Kind&bridge.KindsFor(ty) != 0 || f.Kind == eval.SetKind && holdsObjects(ty)
	}
	if kinds := s.Kinds() &^ eval.NullKind; kinds != 0 && !slices.ContainsFunc(s.Forms(), fit) {
		c.unlessNull(s, c.wrongType(at, ty, kinds.String()+" that is known after apply"))
		return
	}
	c.alternatives(s, at, func(v eval.Value, at place) { c.value(v, ty, nested, at) })
}

// lateBlocks checks the sketch of a late value that stands for blocks.
func (c *checker) lateBlocks(u *eval.Unknown, at place, visit func(*eval.Attrs, place)) {
	if c.cfg.SkipLateChecks {
		return
	}
	s := c.cfg.Ev.Sketch(u)
	if kinds := s.Kinds() &^ eval.NullKind; kinds != 0 && kinds&(eval.SetKind|eval.ListKind) == 0 {
		c.unlessNull(s, c.notBlock(at, kinds.String()+" that is known after apply"))
		return
	}
	c.alternatives(s, at, func(v eval.Value, at place) { c.eachBody(v, at, visit) })
}

// unlessNull makes a finding a warning if the code may give null instead, which leaves the argument unset.
func (c *checker) unlessNull(s *eval.Sketch, problem *finding) {
	if s.Kinds()&eval.NullKind != 0 && !s.IsFromLeaf() {
		problem.doubt()
	}
}

func (f *finding) doubt() {
	if f.Severity == diag.Error {
		f.Severity, f.Detail = diag.Warning, "This fails the apply if the values that are known later lead here."
	}
}

// maxLateNesting ends the walk of late data that has no end.
const maxLateNesting = 8

// alternatives checks what the user wrote in the lists and sets that a late value may be. Any of that
// may be left out, so what it finds are warnings.
func (c *checker) alternatives(s *eval.Sketch, at place, check func(eval.Value, place)) {
	if at.late++; s.IsFromLeaf() || s.Tested() != eval.NoTest || s.MayBeAnyData() || at.late > maxLateNesting {
		return
	}
	from, partial := len(c.found), c.partial
	c.partial = true
	for _, f := range eval.Only(s.Forms(), eval.ListKind|eval.SetKind) {
		if f.Kind == eval.ListKind {
			for _, part := range f.Elements() {
				check(eval.NewList([]eval.Value{part.Value}), at)
			}
			continue
		}
		if members, _ := c.cfg.Ev.Contents(f); members.IsStringLike() {
			continue
		}
		var written []eval.Attr
		for _, part := range c.cfg.Ev.AsParts(f) {
			if name, ok := part.Name.(*eval.String); ok && c.cfg.UserPos(part.Pos) != 0 {
				written = append(written, eval.Attr{Name: eval.Intern(name.Text()), Pos: part.Pos, Value: part.Value})
			}
		}
		if len(written) > 0 {
			check(eval.NewAttrs(written), at)
		}
	}
	c.partial = partial
	for _, d := range c.found[from:] {
		(*finding)(d).doubt()
	}
}
