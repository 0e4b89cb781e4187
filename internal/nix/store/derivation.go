package store

import (
	"bytes"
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
	Env                   []Variable // sorted by name
	Outputs               []string
	Fixed                 *Content // the promised content of the only output
	Sources               []string
	Inputs                []Input
}

// Variable is one entry of a builder's environment.
type Variable struct{ Name, Value string }

// Input is an output of the derivation with this path.
type Input struct{ Derivation, Output string }

// drv is a derivation whose paths are known. It does not keep its text, which would be twice as
// large: the form shares its strings with the values that it was made from.
type drv struct {
	form
	// identity replaces its path when later derivations are hashed, so that only the content of a
	// fixed output matters, and not how it is fetched.
	identity string
}

// path is "" if there is no such output.
func (d *drv) path(name string) string {
	if i := slices.IndexFunc(d.outputs, func(o output) bool { return o.name == name }); i >= 0 {
		return d.outputs[i].path
	}
	return ""
}

// AddDerivation gives the path of the derivation, and those of its outputs in the order of
// d.Outputs. It keeps d.Args, and changes the other slices.
func (s *Store) AddDerivation(d *Derivation) (drvPath string, outputPaths []string, err error) {
	if strings.HasSuffix(d.Name, ".drv") {
		return "", nil, fmt.Errorf("the name of a derivation may not end in .drv, as %q does", d.Name)
	}
	f := &form{inputs: sortInputs(d.Inputs), sources: sortedSet(d.Sources), system: d.System, builder: d.Builder, args: d.Args, env: d.Env}
	var inputs []Input
	if d.Fixed != nil {
		err = f.nameFixedOutput(d)
	} else if inputs, err = s.byIdentity(f.inputs); err == nil {
		err = s.nameOutputs(f, d, inputs)
	}
	if err != nil {
		return "", nil, err
	}
	if err := CheckName(d.Name + ".drv"); err != nil {
		return "", nil, err
	}
	head := s.scratch[:0].head(f, f.inputs)
	text := head.tail(f)
	s.scratch = text
	digest, made := hexDigest(text), &drv{form: *f}
	made.identity = s.identify(f, inputs, text[len(head):])
	if drvPath = s.textPath(d.Name+".drv", digest, f.references()); s.objects[drvPath] == nil || s.objects[drvPath].derivation == nil {
		made.inputs, made.sources, made.env = slices.Clone(f.inputs), slices.Clone(f.sources), slices.Clone(f.env)
		s.objects[drvPath] = &object{name: d.Name + ".drv", derivation: made}
	}
	for _, name := range d.Outputs {
		outputPaths = append(outputPaths, made.path(name))
	}
	return drvPath, outputPaths, nil
}

func (f *form) nameFixedOutput(d *Derivation) error {
	if !slices.Equal(d.Outputs, []string{"out"}) {
		return errors.New("a derivation with outputHash must have the one output \"out\"")
	}
	f.outputs = []output{{"out", d.Fixed.Path(d.Name), d.Fixed.method(), d.Fixed.hex()}}
	f.set("out", f.outputs[0].path)
	return nil
}

// nameOutputs derives the paths of the outputs from the text in which they are blank.
func (s *Store) nameOutputs(f *form, d *Derivation, inputs []Input) error {
	f.outputs = make([]output, len(d.Outputs))
	for i, name := range sortedSet(slices.Clone(d.Outputs)) {
		f.outputs[i].name = name
		f.set(name, "")
	}
	s.scratch = s.scratch[:0].head(f, inputs).tail(f)
	blank := hexDigest(s.scratch)
	for i := range f.outputs {
		o, name := &f.outputs[i], d.Name
		if o.name != "out" {
			name += "-" + o.name
		}
		if err := CheckName(name); err != nil {
			return err
		}
		o.path = makePath(append(s.scratch[:0], "output:"+o.name...), blank, name)
		f.set(o.name, o.path)
	}
	return nil
}

// byIdentity gives the inputs with their identities in place of their paths.
func (s *Store) byIdentity(inputs []Input) ([]Input, error) {
	replaced := make([]Input, len(inputs))
	for i, input := range inputs {
		made, err := s.outputsOf(input.Derivation)
		if err != nil {
			return nil, err
		}
		if made.path(input.Output) == "" {
			return nil, fmt.Errorf("the derivation %s has no output %q", input.Derivation, input.Output)
		}
		replaced[i] = Input{made.identity, input.Output}
	}
	return sortInputs(replaced), nil
}

func (f *form) isFixed() bool { return len(f.outputs) == 1 && f.outputs[0].hash != "" }

// identify takes the inputs by their identity, and the tail of the text, which they do not change.
func (s *Store) identify(f *form, inputs []Input, tail aterm) string {
	if f.isFixed() {
		out := f.outputs[0]
		return hexDigest([]byte("fixed:out:" + out.method + ":" + out.hash + ":" + out.path))
	}
	start := len(s.scratch) // the tail may lie before it
	s.scratch = append(s.scratch.head(f, inputs), tail...)
	return hexDigest(s.scratch[start:])
}

// outputsOf also reads derivations that only the store on disk has.
func (s *Store) outputsOf(path string) (*drv, error) {
	if o := s.objects[path]; o != nil && o.derivation != nil {
		return o.derivation, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read a derivation: %w", err)
	}
	f, err := parseForm(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the derivation %s: %w", path, err)
	}
	var inputs []Input
	if !f.isFixed() {
		if inputs, err = s.byIdentity(f.inputs); err != nil {
			return nil, err
		}
	}
	made := &drv{*f, s.identify(f, inputs, aterm{}.tail(f))}
	s.objects[path] = &object{name: path[len(Dir())+digestLength+2:], derivation: made}
	return made, nil
}

func parseForm(text []byte) (*form, error) {
	d, err := derivation.ReadDerivation(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	f := &form{sources: sortedSet(d.InputSources), system: d.Platform, builder: d.Builder, args: d.Arguments}
	for _, name := range slices.Sorted(maps.Keys(d.Outputs)) {
		o := d.Outputs[name]
		f.outputs = append(f.outputs, output{name, o.Path, o.HashAlgorithm, o.Hash})
	}
	for path, names := range d.InputDerivations {
		for _, name := range names {
			f.inputs = append(f.inputs, Input{path, name})
		}
	}
	f.inputs = sortInputs(f.inputs)
	for name, value := range d.Env {
		f.set(name, value)
	}
	return f, nil
}

// AddClosure makes d depend on everything that another derivation needs or makes.
func (s *Store) AddClosure(d *Derivation, drvPath string) error {
	if _, err := s.outputsOf(drvPath); err != nil {
		return err
	}
	for _, path := range s.closure(drvPath) {
		d.Sources = append(d.Sources, path)
		if o := s.objects[path]; o != nil && o.derivation != nil {
			for _, output := range o.derivation.outputs {
				d.Inputs = append(d.Inputs, Input{path, output.name})
			}
		}
	}
	return nil
}
