package builtins

import (
	"slices"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

// recipe gathers a derivation from its attributes.
type recipe struct {
	store.Derivation
	ev     *eval.Evaluator
	pos    syntax.Pos
	wholes []string // the derivations of which it needs everything

	structured  bool // the attributes reach the builder as JSON
	ignoreNulls bool
	jsonMembers []string

	hash                    *string
	hashAlgorithm, hashMode string
}

// takeRecipe gives an empty recipe, with the memory of an earlier one if there is any.
func (h *host) takeRecipe() *recipe {
	r := new(recipe)
	if n := len(h.spareRecipes); n > 0 {
		r, h.spareRecipes = h.spareRecipes[n-1], h.spareRecipes[:n-1]
	}
	*r = recipe{Derivation: store.Derivation{Env: r.Env[:0], Sources: r.Sources[:0], Inputs: r.Inputs[:0], Outputs: onlyOut}}
	return r
}

var onlyOut = []string{"out"}

func derivationStrict(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	name, err := required(ev, pos, set, symName)
	if err != nil {
		return nil, err
	}
	h := hostOf(ev)
	r := h.takeRecipe()
	defer func() { h.spareRecipes = append(h.spareRecipes, r) }()
	r.ev, r.pos = ev, pos
	if r.Name, err = ev.ForceText(pos, name); err != nil {
		return nil, err
	}
	if err := r.read(set); err != nil {
		return nil, err
	}
	if h.LateDerivation != nil {
		if outputs := h.LateDerivation(&r.Derivation); outputs != nil {
			return outputs, nil
		}
	}
	drvPath, outputs, err := h.store.AddDerivation(&r.Derivation)
	if err != nil {
		return nil, err
	}
	members := make([]eval.Attr, 1, 1+len(outputs))
	members[0] = member("drvPath", eval.NewStringWithContext(drvPath, eval.Context{{Kind: eval.ContextAllOutputs, Path: drvPath}}))
	for i, path := range outputs {
		output := r.Outputs[i]
		members = append(members, member(output, eval.NewStringWithContext(path, eval.Context{{Kind: eval.ContextOutput, Path: drvPath, Output: output}})))
	}
	return eval.NewAttrs(members), nil
}

func (r *recipe) read(set *eval.Attrs) (err error) {
	if err := store.CheckName(r.Name); err != nil {
		return r.ev.Errorf(r.pos, "invalid derivation name: %v", err)
	}
	if r.structured, err = optionalBool(r.ev, r.pos, set, "__structuredAttrs", false); err != nil {
		return err
	}
	if r.ignoreNulls, err = optionalBool(r.ev, r.pos, set, "__ignoreNulls", false); err != nil {
		return err
	}
	set.ByName(func(_ int, attr *eval.Attr) {
		if err != nil {
			return
		}
		if err = r.attribute(attr.Name.String(), attr.Value); err != nil {
			err = r.ev.AddContext(err, attr.Pos, "while evaluating the attribute '"+attr.Name.String()+"' of the derivation '"+r.Name+"'")
		}
	})
	if err != nil {
		return err
	}
	if r.structured {
		r.Env = append(r.Env, store.Variable{Name: "__json", Value: "{" + strings.Join(r.jsonMembers, ",") + "}"})
	}
	if r.Builder == "" {
		return r.ev.Errorf(r.pos, "required attribute 'builder' missing")
	}
	if r.System == "" {
		return r.ev.Errorf(r.pos, "required attribute 'system' missing")
	}
	if r.hash != nil {
		hash, err := parseHashOrEmpty(*r.hash, r.hashAlgorithm)
		if err != nil {
			return err
		}
		r.Fixed = &store.Content{Hash: hash, Recursive: r.hashMode == "recursive" || r.hashMode == "nar"}
	}
	slices.Sort(r.wholes)
	for _, drvPath := range slices.Compact(r.wholes) {
		if err := hostOf(r.ev).store.AddClosure(&r.Derivation, drvPath); err != nil {
			return err
		}
	}
	return nil
}

// keep gives a string's text, and makes the derivation depend on its context.
func (r *recipe) keep(s *eval.String, err error) (string, error) {
	if err != nil {
		return "", err
	}
	for _, ref := range s.Context() {
		switch ref.Kind {
		case eval.ContextPath:
			r.Sources = append(r.Sources, ref.Path)
		case eval.ContextOutput:
			r.Inputs = append(r.Inputs, store.Input{Derivation: ref.Path, Output: ref.Output})
		case eval.ContextAllOutputs:
			r.wholes = append(r.wholes, ref.Path)
		}
	}
	return s.Text(), nil
}

func (r *recipe) attribute(name string, v eval.Value) error {
	if name == "__ignoreNulls" || name == "__structuredAttrs" && r.structured {
		return nil
	}
	v, err := r.ev.Force(v)
	if err != nil || r.ignoreNulls && v == (eval.Null{}) {
		return err
	}
	switch {
	case name == "__contentAddressed" || name == "__impure":
		wanted, err := r.ev.ForceBool(r.pos, v)
		if wanted {
			return r.ev.Errorf(r.pos, "%s is an experimental feature of Nix, and is not supported", name)
		}
		return err
	case name == "args":
		items, err := r.ev.ForceList(r.pos, v)
		r.Args = make([]string, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			r.Args[i], err = r.keep(r.ev.Coerce(r.pos, items[i], eval.CoerceMore))
		}
		return err
	case r.structured:
		return r.structuredAttribute(name, v)
	}
	text, err := r.keep(r.ev.Coerce(r.pos, v, eval.CoerceMore))
	if err != nil {
		return err
	}
	if r.Env = append(r.Env, store.Variable{Name: name, Value: text}); name == "outputs" {
		return r.setOutputs(strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t\n\r", c) }))
	}
	return r.setting(name, text)
}

func (r *recipe) structuredAttribute(name string, v eval.Value) error {
	key, err := r.keep(writeJSON(r.ev, r.pos, eval.NewString(name), 0))
	if err != nil {
		return err
	}
	value, err := r.keep(writeJSON(r.ev, r.pos, v, 0))
	if err != nil {
		return err
	}
	r.jsonMembers = append(r.jsonMembers, key+":"+value)
	var text string
	switch name {
	case "outputs":
		outputs, err := forceTexts(r.ev, r.pos, v)
		if err != nil {
			return err
		}
		return r.setOutputs(outputs)
	case "builder":
		text, err = r.keep(r.ev.ForceString(r.pos, v))
	case "system", "outputHash", "outputHashAlgo", "outputHashMode":
		text, err = r.ev.ForceText(r.pos, v)
	}
	if err != nil {
		return err
	}
	return r.setting(name, text)
}

// setting takes note of an attribute that Nix itself reads.
func (r *recipe) setting(name, text string) error {
	switch name {
	case "builder":
		r.Builder = text
	case "system":
		r.System = text
	case "outputHash":
		r.hash = new(text)
	case "outputHashAlgo":
		if _, err := parseAlgorithm(text); err == nil { // Nix ignores any other
			r.hashAlgorithm = text
		}
	case "outputHashMode":
		if r.hashMode = text; text != "flat" && text != "recursive" && text != "nar" {
			return r.ev.Errorf(r.pos, "invalid value '%s' for 'outputHashMode' attribute", text).WithFix(`Use "flat" or "recursive".`)
		}
	}
	return nil
}

func (r *recipe) setOutputs(outputs []string) error {
	if r.Outputs = outputs; len(outputs) == 0 {
		return r.ev.Errorf(r.pos, "derivation cannot have an empty set of outputs")
	}
	for i, output := range outputs {
		if output == "drvPath" {
			return r.ev.Errorf(r.pos, "invalid derivation output name 'drvPath'")
		}
		if slices.Contains(outputs[:i], output) {
			return r.ev.Errorf(r.pos, "duplicate derivation output '%s'", output)
		}
	}
	return nil
}
