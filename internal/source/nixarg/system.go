package nixarg

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
	"firn/internal/nixos/preview"
)

// system is one call of nix.nixos.
type system struct {
	helpers
	pos   syntax.Pos
	given *eval.Attrs
	// arguments are the specialArgs as the system's modules see them.
	arguments eval.Value
	previewed bool
}

const toplevel = "config.system.build.toplevel"

func (h helpers) nixos(pos syntax.Pos, arg eval.Value) (eval.Value, error) {
	given, err := h.given("nix.nixos", pos, arg, "name", "specialArgs", "preview")
	if err != nil {
		return nil, err
	}
	_, isFlake := given.Get("flake")
	if _, named := given.Get("name"); isFlake && !named {
		return nil, h.Errorf(pos, "nix.nixos needs a name with a flake").WithFix("Set name to one of the flake's nixosConfigurations.")
	}
	s := &system{helpers: h, pos: pos, given: given, arguments: eval.NewAttrs(nil), previewed: true}
	if a, ok := given.Get("specialArgs"); ok {
		s.arguments = s.asData(a.Value)
	}
	if a, ok := given.Get("preview"); ok {
		v, err := h.Ev.Peek(a.Value)
		wanted, isBool := v.(eval.Bool)
		if err != nil {
			return nil, err
		} else if !isBool && !eval.IsUnknown(v) {
			return nil, h.Errorf(a.Pos, "preview must be true or false, not %s", eval.TypeName(v))
		}
		s.previewed = bool(wanted) // so a variable that check has no value for turns it off
	}
	h.hasSystems = true
	inputs := h.inputs(given)
	part := func(pos syntax.Pos, path eval.Value) (eval.Value, error) {
		return h.leaf(&build{helper: "nix.nixos", system: s, attr: path}, pos, append(slices.Clone(inputs), attr("attr", pos, path))), nil
	}
	whole, _ := part(pos, eval.NewString(toplevel))
	derivation, _ := part(pos, eval.NewString(toplevel+".drvPath"))
	disko, _ := part(pos, eval.NewString("config.system.build.diskoScript"))
	return eval.NewAttrs([]eval.Attr{
		attr("toplevel", pos, whole), attr("diskoScript", pos, disko), attr("build", pos, function("build", part)),
		attr("derivation", pos, derivation), attr("config", pos, s.sealed(eval.Suspend(pos, nil, s.config))),
	}), nil
}

// config evaluates the system with the unknowns in its specialArgs, and assumes nothing.
func (s *system) config(ev *eval.Evaluator) (eval.Value, error) {
	texts := map[string]string{}
	for _, a := range s.given.Sorted() {
		if name := a.Name.String(); isSource(name) || name == "name" {
			text, err := ev.Coerce(a.Pos, a.Value, eval.KeepPaths)
			if err != nil {
				return nil, err
			}
			texts[name] = text.Text()
		}
	}
	evaluated, err := preview.System(ev, s.sourceOf(texts), s.arguments)
	if err != nil {
		return nil, err
	}
	return ev.Select(s.pos, evaluated, eval.Intern("config"))
}

// sourceOf makes a local flake or file absolute, and finds one that is in no store yet where it was made from.
func (s *system) sourceOf(texts map[string]string) preview.Source {
	onDisk := func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		if _, _, inStore := store.Split(path); inStore && builtins.OnDisk(s.Ev, path) != "" {
			return builtins.OnDisk(s.Ev, path)
		}
		return path
	}
	source := preview.Source{Flake: strings.TrimSuffix(texts["flake"], "/flake.nix"), Name: texts["name"]}
	if parsed, err := url.Parse(source.Flake); source.Flake == "" {
		source.File = onDisk(texts["file"])
	} else if filepath.IsAbs(source.Flake) || strings.HasPrefix(source.Flake, ".") {
		source.Flake = onDisk(source.Flake)
	} else if err == nil && parsed.Scheme == "path" {
		source.Flake = "path:" + onDisk(strings.TrimPrefix(source.Flake, "path:"))
	}
	return source
}

// asData is an argument as the system's modules get it in a build.
func (s *system) asData(v eval.Value) eval.Value {
	return eval.Suspend(s.pos, []eval.Value{v}, func(ev *eval.Evaluator) (eval.Value, error) {
		peeked, err := ev.Peek(v)
		if err != nil {
			return nil, err
		}
		if u := eval.AsUnknown(peeked); u != nil && u.Leaf() != nil {
			p, isPublic := u.Leaf().Source.(*public)
			if !isPublic {
				return u, nil
			} else if _, err := p.compute(); err != nil {
				return nil, err
			} else if p.filtered == nil {
				return nil, errNotNow
			}
			kept, _ := p.filtered.Get("value")
			return ev.Peek(s.asData(kept.Value))
		}
		forced, err := ev.Force(v)
		_, isPath := forced.(*eval.Path)
		if set, ok := forced.(*eval.Attrs); isPath || ok && set.IsStringLike() {
			return ev.CoerceString(s.pos, forced)
		}
		return mapParts(forced, s.asData), err
	})
}

// mapParts changes the members of a set or the items of a list, and leaves any other value as it is.
func mapParts(v eval.Value, change func(eval.Value) eval.Value) eval.Value {
	switch v := v.(type) {
	case *eval.List:
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = change(item)
		}
		return eval.NewList(items)
	case *eval.Attrs:
		attrs := slices.Clone(v.Unordered())
		for i, a := range attrs {
			attrs[i].Value = change(a.Value)
		}
		return eval.NewAttrs(attrs)
	}
	return v
}

// errNotNow is for code that only looks at what the program may never read. No thunk keeps it.
var errNotNow = errors.New("the system's config is not evaluated before it is read")

// sealed is a part of the system's config, which the look-ahead and sketching do not enter: it is as
// large as NixOS. Whatever is late in it may need all the leaves of the system's arguments.
func (s *system) sealed(v eval.Value) eval.Value {
	return eval.SuspendSketched(s.pos, []eval.Value{s.arguments}, func(ev *eval.Evaluator) (eval.Value, error) {
		if ev.MayAct() != nil {
			return nil, errNotNow
		}
		peeked, err := ev.Peek(v)
		if u := eval.AsUnknown(peeked); err != nil || u != nil && u.Leaf() != nil {
			return peeked, err
		}
		forced, err := ev.Force(v)
		if on := eval.StoppedOn(err); on != nil && on.StuckOn() != nil {
			_, err = ev.Force(eval.NewLeaf(on.StuckOn()))
		}
		return mapParts(forced, s.sealed), err
	}, func(d *eval.Draft) { d.Add(eval.FormsOf(eval.AllKinds)...) })
}
