package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/nix-community/go-nix/pkg/derivation"
)

// Derivation is a build step before its paths are known.
type Derivation struct {
	Name, System, Builder string
	Args                  []string
	Env                   map[string]string
	Outputs               []string
	Fixed                 *Content // the promised content of the only output
	Sources               []string
	Inputs                map[string][]string // outputs, by the path of their derivation
}

// outputs is what later derivations need to know of an earlier one.
type outputs struct {
	paths map[string]string
	// identity replaces its path when they are hashed, so that only the content of a fixed output
	// matters, and not how it is fetched.
	identity string
}

// AddDerivation gives the path of the derivation and those of its outputs. It completes d.Env.
func (s *Store) AddDerivation(d *Derivation) (string, map[string]string, error) {
	if strings.HasSuffix(d.Name, ".drv") {
		return "", nil, fmt.Errorf("the name of a derivation may not end in .drv, as %q does", d.Name)
	}
	form := &derivation.Derivation{
		Outputs: map[string]*derivation.Output{}, InputSources: d.Sources, InputDerivations: d.Inputs,
		Platform: d.System, Builder: d.Builder, Arguments: d.Args, Env: d.Env,
	}
	if err := s.nameOutputs(d, form); err != nil {
		return "", nil, err
	}
	made, err := s.summarise(form)
	if err != nil {
		return "", nil, err
	}
	references := slices.AppendSeq(slices.Clone(d.Sources), maps.Keys(d.Inputs))
	path, err := s.AddText(d.Name+".drv", aterm(form, d.Inputs), references)
	if err != nil {
		return "", nil, err
	}
	s.objects[path].derivation = made
	return path, made.paths, nil
}

func (s *Store) nameOutputs(d *Derivation, form *derivation.Derivation) error {
	if d.Fixed != nil {
		if !slices.Equal(d.Outputs, []string{"out"}) {
			return errors.New("a derivation with outputHash must have the one output \"out\"")
		}
		d.Env["out"] = d.Fixed.Path(d.Name)
		form.Outputs["out"] = &derivation.Output{Path: d.Env["out"], HashAlgorithm: d.Fixed.method(), Hash: d.Fixed.hex()}
		return nil
	}
	for _, output := range d.Outputs {
		d.Env[output], form.Outputs[output] = "", &derivation.Output{}
	}
	blank, err := s.summarise(form)
	if err != nil {
		return err
	}
	for _, output := range d.Outputs {
		name := d.Name
		if output != "out" {
			name += "-" + output
		}
		if err := CheckName(name); err != nil {
			return err
		}
		d.Env[output] = makePath("output:"+output, blank.identity, name)
		form.Outputs[output].Path = d.Env[output]
	}
	return nil
}

func (s *Store) summarise(d *derivation.Derivation) (*outputs, error) {
	made := &outputs{paths: map[string]string{}}
	for name, output := range d.Outputs {
		made.paths[name] = output.Path
	}
	if out := d.Outputs["out"]; out != nil && out.Hash != "" {
		made.identity = hexDigest("fixed:out:" + out.HashAlgorithm + ":" + out.Hash + ":" + out.Path)
		return made, nil
	}
	inputs := map[string][]string{}
	for path, names := range d.InputDerivations {
		input, err := s.outputsOf(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if _, ok := input.paths[name]; !ok {
				return nil, fmt.Errorf("the derivation %s has no output %q", path, name)
			}
		}
		inputs[input.identity] = append(inputs[input.identity], names...)
	}
	made.identity = hexDigest(aterm(d, inputs))
	return made, nil
}

// outputsOf also reads derivations that only the store on disk has.
func (s *Store) outputsOf(path string) (*outputs, error) {
	if o := s.objects[path]; o != nil && o.derivation != nil {
		return o.derivation, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read a derivation: %w", err)
	}
	form, err := derivation.ReadDerivation(strings.NewReader(string(text)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the derivation %s: %w", path, err)
	}
	made, err := s.summarise(form)
	if err != nil {
		return nil, err
	}
	s.objects[path] = &object{
		name: path[len(Dir())+digestLength+2:], text: string(text), derivation: made,
		references: slices.AppendSeq(form.InputSources, maps.Keys(form.InputDerivations)),
	}
	return made, nil
}

// AddClosure makes d depend on everything that another derivation needs or makes.
func (s *Store) AddClosure(d *Derivation, drvPath string) error {
	if _, err := s.outputsOf(drvPath); err != nil {
		return err
	}
	for _, path := range s.closure(drvPath) {
		d.Sources = append(d.Sources, path)
		if o := s.objects[path]; o != nil && o.derivation != nil {
			d.Inputs[path] = slices.AppendSeq(d.Inputs[path], maps.Keys(o.derivation.paths))
		}
	}
	return nil
}

var atermEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// aterm is the text of a .drv file. go-nix's writer does not escape arguments.
func aterm(d *derivation.Derivation, inputs map[string][]string) string {
	quote := func(texts ...string) string {
		quoted := make([]string, len(texts))
		for i, text := range texts {
			quoted[i] = `"` + atermEscapes.Replace(text) + `"`
		}
		return strings.Join(quoted, ",")
	}
	set := func(texts []string) string {
		return "[" + quote(slices.Compact(slices.Sorted(slices.Values(texts)))...) + "]"
	}
	return "Derive(" + strings.Join([]string{
		tuples(d.Outputs, func(name string, o *derivation.Output) string { return quote(name, o.Path, o.HashAlgorithm, o.Hash) }),
		tuples(inputs, func(path string, names []string) string { return quote(path) + "," + set(names) }),
		set(d.InputSources),
		quote(d.Platform, d.Builder),
		"[" + quote(d.Arguments...) + "]",
		tuples(d.Env, func(name, value string) string { return quote(name, value) }),
	}, ",") + ")"
}

func tuples[T any](entries map[string]T, fields func(string, T) string) string {
	var written []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		written = append(written, "("+fields(key, entries[key])+")")
	}
	return "[" + strings.Join(written, ",") + "]"
}
