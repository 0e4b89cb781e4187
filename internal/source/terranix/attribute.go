package terranix

import (
	"cmp"
	"regexp"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/eval"
)

var attributeName = regexp.MustCompile(`"[^"]*"|[^.]+`)

// Attribute finds an output of the flake with these inputs, in the places where `nix build` looks.
func Attribute(ev *eval.Evaluator, inputs eval.Value, attribute string) (eval.Value, error) {
	scope := map[string]eval.Value{"inputs": inputs}
	places, err := ev.EvalString(`let inherit (inputs.self) outputs; system = builtins.currentSystem; in
		[ outputs.packages.${system} or { } outputs.legacyPackages.${system} or { } outputs ]`, "-terranix", "/", scope)
	if err != nil {
		return nil, err
	}
	list, err := ev.ForceList(0, places)
	if err != nil {
		return nil, err
	}
	path := attributeName.FindAllString(cmp.Or(attribute, "default"), -1)
	var suggestion string
	for _, v := range list {
		for i := 0; v != nil && i < len(path); i++ {
			set, err := ev.ForceAttrs(0, v)
			if err != nil {
				return nil, err
			}
			name := strings.Trim(path[i], `"`)
			member, found := set.Get(name)
			if v = member.Value; !found {
				suggestion = cmp.Or(suggestion, diag.DidYouMean(name, set.Names()))
			}
		}
		if v != nil {
			return v, nil
		}
	}
	return nil, diag.Errorf(diag.Range{}, "the flake has no attribute %s, among its packages or elsewhere", strings.Join(path, ".")).
		WithFix("%s", cmp.Or(suggestion, "`nix flake show` lists what it has."))
}
