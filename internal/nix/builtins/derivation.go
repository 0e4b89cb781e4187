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
	ev      *eval.Evaluator
	pos     syntax.Pos
	context []eval.ContextElem

	structured  bool // the attributes reach the builder as JSON
	ignoreNulls bool
	jsonMembers []string

	hash                    *string
	hashAlgorithm, hashMode string
}

func derivationStrict(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	name, err := required(ev, pos, set, symName)
	if err != nil {
		return nil, err
	}
	r := &recipe{ev: ev, pos: pos}
	r.Env, r.Inputs, r.Outputs = map[string]string{}, map[string][]string{}, []string{"out"}
	if r.Name, err = ev.ForceText(pos, name); err != nil {
		return nil, err
	}
	if err := r.read(set); err != nil {
		return nil, err
	}
	if late := hostOf(ev).LateDerivation; late != nil {
		if outputs := late(&r.Derivation); outputs != nil {
			return outputs, nil
		}
	}
	drvPath, outputs, err := hostOf(ev).store.AddDerivation(&r.Derivation)
	if err != nil {
		return nil, err
	}
	members := []eval.Attr{member("drvPath", eval.NewStringWithContext(drvPath, eval.Context{{Kind: eval.ContextAllOutputs, Path: drvPath}}))}
	for output, path := range outputs {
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
	for _, attr := range set.Sorted() {
		if err := r.attribute(attr.Name.String(), attr.Value); err != nil {
			return r.ev.AddContext(err, attr.Pos, "while evaluating the attribute '"+attr.Name.String()+"' of the derivation '"+r.Name+"'")
		}
	}
	if r.structured {
		r.Env["__json"] = "{" + strings.Join(r.jsonMembers, ",") + "}"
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
	return r.addInputs()
}

func (r *recipe) addInputs() error {
	for _, ref := range eval.NewContext(r.context...) {
		switch ref.Kind {
		case eval.ContextPath:
			r.Sources = append(r.Sources, ref.Path)
		case eval.ContextOutput:
			r.Inputs[ref.Path] = append(r.Inputs[ref.Path], ref.Output)
		case eval.ContextAllOutputs:
			if err := hostOf(r.ev).store.AddClosure(&r.Derivation, ref.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep gives a string's text, and makes the derivation depend on its context.
func (r *recipe) keep(s *eval.String, err error) (string, error) {
	if err != nil {
		return "", err
	}
	r.context = append(r.context, s.Context()...)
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
	if r.Env[name], err = r.keep(r.ev.Coerce(r.pos, v, eval.CoerceMore)); err != nil {
		return err
	}
	if name == "outputs" {
		return r.setOutputs(strings.FieldsFunc(r.Env[name], func(c rune) bool { return strings.ContainsRune(" \t\n\r", c) }))
	}
	return r.setting(name, r.Env[name])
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
		r.hash = &text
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
