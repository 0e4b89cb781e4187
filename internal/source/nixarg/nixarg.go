// Package nixarg is the module argument nix: nix.build, nix.nixos and nix.public.
//
// A build is a leaf whose source is a config.Job. Its one argument is the set that the user wrote,
// so the engine calls back for it as soon as every late value in that set is known.
//
// A NixOS system is also evaluated by firn itself: for its config (system.go), and in a preview, for
// which uses.go says what the project uses of it and what is known of its arguments.
package nixarg

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/nixbuild"
	"firn/internal/nix/syntax"
	"firn/internal/nixos/preview"
	"firn/internal/source/config"
)

// Argument is what all scopes of a project share. The lock on its evaluator guards it.
type Argument struct {
	Previewer *preview.Previewer
	builder   *nixbuild.Builder
	filtering map[syntax.Pos]bool // the uses of nix.public that are being computed
	// hasSystems says that nix.nixos has been called.
	hasSystems bool
}

// New makes the argument of a project whose builds builder runs. That is nil where nothing is built.
func New(builder *nixbuild.Builder, previewer *preview.Previewer) *Argument {
	return &Argument{Previewer: previewer, builder: builder, filtering: map[syntax.Pos]bool{}}
}

// HasSystems reports whether any evaluation has called nix.nixos.
func (a *Argument) HasSystems() bool { return a.hasSystems }

type helpers struct {
	*config.Config
	*Argument
}

// For gives the argument as the modules of one scope see it.
func (a *Argument) For(scope *config.Scope) eval.Value {
	h := helpers{scope.Config(), a}
	set := eval.NewAttrs([]eval.Attr{
		attr("build", 0, function("nix.build", h.build)),
		attr("nixos", 0, function("nix.nixos", h.nixos)),
		attr("public", 0, function("nix.public", h.public)),
	})
	return config.Helpers(set, func(_ *eval.Evaluator, name string, pos syntax.Pos) error {
		return h.Errorf(pos, "nix has no helper %q", name).WithFix("It has nix.build, nix.nixos and nix.public.")
	})
}

func attr(name string, pos syntax.Pos, v eval.Value) eval.Attr {
	return eval.Attr{Name: eval.Intern(name), Pos: pos, Value: v}
}

func function(name string, fn func(pos syntax.Pos, arg eval.Value) (eval.Value, error)) eval.Value {
	return eval.NewBuiltin(name, 1, func(_ *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		arg := args[0]
		return eval.Suspend(pos, []eval.Value{arg}, func(*eval.Evaluator) (eval.Value, error) { return fn(pos, arg) }), nil
	})
}

func (h helpers) build(pos syntax.Pos, arg eval.Value) (eval.Value, error) {
	given, err := h.given("nix.build", pos, arg, "attr", "args")
	if err != nil {
		return nil, err
	}
	return h.leaf(&build{helper: "nix.build"}, pos, h.inputs(given)), nil
}

func (h helpers) leaf(job *build, pos syntax.Pos, inputs []eval.Attr) eval.Value {
	job.builder, job.project, job.at = h.builder, h.Dir, h.Ev.Range(pos)
	return eval.NewLeaf(&eval.Leaf{Source: job, Args: []eval.Value{eval.NewAttrs(inputs)}, Type: eval.StringType, NotNull: true, Pos: pos})
}

// given checks the names in a helper's argument. Each member that it gives has a place.
func (h helpers) given(helper string, pos syntax.Pos, arg eval.Value, names ...string) (*eval.Attrs, error) {
	v, err := h.Ev.Force(arg)
	if err != nil {
		return nil, err
	}
	set, ok := v.(*eval.Attrs)
	if !ok {
		return nil, h.Errorf(pos, "%s takes a set, not %s", helper, eval.TypeName(v)).WithFix("Write %s { flake = ./.; %s = …; }.", helper, names[0])
	}
	members, sources := slices.Clone(set.Sorted()), 0
	for i, a := range members {
		members[i].Pos = cmp.Or(a.Pos, pos)
		if name := a.Name.String(); isSource(name) {
			sources++
		} else if last := len(names) - 1; !slices.Contains(names, name) {
			return nil, h.Errorf(members[i].Pos, "%s has no argument %q", helper, name).WithFix("%s", cmp.Or(
				diag.DidYouMean(name, append([]string{"flake", "file"}, names...)), "It takes flake or file, "+strings.Join(names[:last], ", ")+" and "+names[last]+"."))
		}
	}
	if sources != 1 {
		return nil, h.Errorf(pos, "%s needs either flake or file", helper).WithFix("Set one of them, such as flake = ./.;")
	}
	return eval.NewAttrs(members), nil
}

func isSource(name string) bool { return name == "flake" || name == "file" }

// inputs readies what a build is given for the trip through the engine's types.
func (h helpers) inputs(given *eval.Attrs) (inputs []eval.Attr) {
	for _, a := range given.Sorted() {
		switch name := a.Name.String(); {
		case isSource(name):
			inputs = append(inputs, attr(name, a.Pos, h.source(name, a.Value, a.Pos)))
		case name != "preview":
			inputs = append(inputs, attr(name, a.Pos, h.exactly(a.Value, a.Pos)))
		}
	}
	return inputs
}
