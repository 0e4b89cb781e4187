// Package nixarg is the module argument nix: nix.build, nix.nixos and nix.public.
//
// A build is a leaf whose source is a config.Job. Its one argument is the set that the user wrote,
// so the engine calls back for it as soon as every late value in that set is known.
package nixarg

import (
	"cmp"
	"slices"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/nixbuild"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
)

// Argument is what all scopes of a project share. The lock on its evaluator guards it.
type Argument struct {
	builder   *nixbuild.Builder
	filtering map[syntax.Pos]bool // the uses of nix.public that are being computed
}

// New makes the argument of a project whose builds builder runs.
func New(builder *nixbuild.Builder) *Argument {
	return &Argument{builder: builder, filtering: map[syntax.Pos]bool{}}
}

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
	inputs, err := h.inputs("nix.build", pos, arg, "attr", "args")
	if err != nil {
		return nil, err
	}
	return h.leaf(&build{helper: "nix.build"}, pos, inputs), nil
}

func (h helpers) nixos(pos syntax.Pos, arg eval.Value) (eval.Value, error) {
	inputs, err := h.inputs("nix.nixos", pos, arg, "name", "specialArgs")
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(inputs, func(a eval.Attr) bool { return a.Name.String() == name })
	}
	if has("flake") && !has("name") {
		return nil, h.Errorf(pos, "nix.nixos needs a name with a flake").WithFix("Set name to one of the flake's nixosConfigurations.")
	}
	part := func(pos syntax.Pos, path eval.Value) (eval.Value, error) {
		return h.leaf(&build{helper: "nix.nixos", isNixOS: true}, pos, append(slices.Clone(inputs), attr("attr", pos, path))), nil
	}
	toplevel, _ := part(pos, eval.NewString("config.system.build.toplevel"))
	disko, _ := part(pos, eval.NewString("config.system.build.diskoScript"))
	return eval.NewAttrs([]eval.Attr{
		attr("toplevel", pos, toplevel), attr("diskoScript", pos, disko), attr("build", pos, function("build", part)),
	}), nil
}

func (h helpers) leaf(job *build, pos syntax.Pos, inputs []eval.Attr) eval.Value {
	job.builder, job.project, job.at = h.builder, h.Dir, h.Ev.Range(pos)
	return eval.NewLeaf(&eval.Leaf{Source: job, Args: []eval.Value{eval.NewAttrs(inputs)}, Type: eval.StringType, NotNull: true, Pos: pos})
}

// inputs checks the names in a helper's argument, and readies its values for the trip through the engine's types.
func (h helpers) inputs(helper string, pos syntax.Pos, arg eval.Value, selector, values string) ([]eval.Attr, error) {
	v, err := h.Ev.Force(arg)
	if err != nil {
		return nil, err
	}
	set, ok := v.(*eval.Attrs)
	if !ok {
		return nil, h.Errorf(pos, "%s takes a set, not %s", helper, eval.TypeName(v)).WithFix("Write %s { flake = ./.; %s = …; }.", helper, selector)
	}
	var inputs []eval.Attr
	sources := 0
	for _, a := range set.Sorted() {
		switch name := a.Name.String(); name {
		case "flake", "file":
			sources++
			a.Value = h.source(name, a.Value, cmp.Or(a.Pos, pos))
		case selector, values:
			a.Value = h.exactly(a.Value, cmp.Or(a.Pos, pos))
		default:
			return nil, h.Errorf(cmp.Or(a.Pos, pos), "%s has no argument %q", helper, name).WithFix("%s", cmp.Or(
				diag.DidYouMean(name, []string{"flake", "file", selector, values}), "It takes flake or file, "+selector+" and "+values+"."))
		}
		inputs = append(inputs, a)
	}
	if sources != 1 {
		return nil, h.Errorf(pos, "%s needs either flake or file", helper).WithFix("Set one of them, such as flake = ./.;")
	}
	return inputs, nil
}
