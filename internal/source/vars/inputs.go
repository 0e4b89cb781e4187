package vars

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/source/hclfile"
)

// Arg is a -var or a -var-file of the command line.
type Arg struct {
	File bool
	Text string
	// MustBeEncrypted is for a file whose name says that it holds secrets.
	MustBeEncrypted bool
	// Set, if it is not nil, stands in place of Text.
	Set *Setting
}

// Setting is a value that Nix code gives a variable.
type Setting struct {
	Name  string
	Value cty.Value
	At    diag.Range
}

type origin uint8

const (
	fromEnvironment origin = iota
	fromFile
	fromFlag
	fromPrompt
	fromSetting
)

// input is a value as it was given. What its text means depends on the variable's type.
type input struct {
	origin origin
	text   string
	attr   *hcl.Attribute // with source, instead of text, if it comes from a file
	source *hclfile.Source
	rank   int // the place of its source in the order of precedence
	// encrypted says that sops has decrypted its file.
	encrypted bool
	setting   *Setting
}

func (in input) describe(name string) string {
	switch in.origin {
	case fromEnvironment:
		return "the environment variable TF_VAR_" + name
	case fromFile:
		if in.encrypted {
			return filepath.Base(in.source.Path)
		}
		return hclfile.Place(in.source.Range(in.attr.Expr.Range()))
	case fromSetting:
		return hclfile.Place(in.setting.At)
	case fromFlag:
		return "-var=" + name + "=..."
	default:
		return "the prompt"
	}
}

// Inputs holds, for each name, the given value with the highest precedence.
type Inputs struct {
	// Paths are the files that were read.
	Paths []string

	given  map[string]input
	pinned map[string]cty.Value
	sealed []*sealedFile
}

func (in *Inputs) set(name string, given input) {
	if given.rank >= in.given[name].rank {
		in.given[name] = given
	}
}

// Collect reads the sources of values, weakest first: TF_VAR_ variables, terraform.tfvars,
// terraform.tfvars.json, *.auto.tfvars and *.auto.tfvars.json by name, and then args in order.
func Collect(dir string, environ []string, args []Arg) (*Inputs, error) {
	in := &Inputs{given: map[string]input{}, pinned: map[string]cty.Value{}}
	for _, entry := range environ {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			name, text, _ := strings.Cut(assignment, "=")
			in.given[name] = input{origin: fromEnvironment, text: text}
		}
	}
	automatic, err := automaticFiles(dir)
	if err != nil {
		return nil, err
	}
	for i, name := range automatic {
		if err := in.addAutomaticFile(filepath.Join(dir, name), i); err != nil {
			return nil, err
		}
	}
	return in, in.addArgs(dir, args, len(automatic))
}

// Given is Collect for args alone.
func Given(dir string, args []Arg) (*Inputs, error) {
	in := &Inputs{given: map[string]input{}, pinned: map[string]cty.Value{}}
	return in, in.addArgs(dir, args, 0)
}

func (in *Inputs) addArgs(dir string, args []Arg, firstRank int) (err error) {
	for i, arg := range args {
		if arg.Set != nil {
			in.set(arg.Set.Name, input{origin: fromSetting, setting: arg.Set, rank: firstRank + i})
		} else if arg.File {
			err = in.addNamedFile(dir, arg, firstRank+i)
		} else {
			err = in.addFlag(arg.Text, firstRank+i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func automaticFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var first, rest []string
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case name == "terraform.tfvars":
			first = append(first, entry.Name())
		case strings.HasSuffix(name, ".auto.tfvars"):
			rest = append(rest, entry.Name())
		}
	}
	return append(first, rest...), nil
}

func (in *Inputs) addFlag(assignment string, rank int) error {
	name, text, ok := strings.Cut(assignment, "=")
	// The text is not repeated: it may be a secret that lost its name.
	if !ok || name == "" || strings.TrimSpace(name) != name {
		return diag.Errorf(diag.Range{}, "a -var is not of the form NAME=VALUE").
			WithFix("Write -var=NAME=VALUE, with no space around the equals sign.")
	}
	in.set(name, input{origin: fromFlag, text: text, rank: rank})
	return nil
}

// addAutomaticFile adds a file that the engine opens too.
func (in *Inputs) addAutomaticFile(path string, rank int) error {
	source, err := hclfile.ReadAsEngine(path)
	if err != nil {
		return err
	}
	sealed, err := in.addFile(source, rank)
	if sealed != nil && (sealed.format != "json" || filepath.Ext(path) != ".json") {
		return diag.Errorf(diag.Range{}, "%s is encrypted with sops, but the engine opens a file of that name itself, and cannot read it", path).
			WithFix("Rename it to envs/default.tfsecrets, or to another name that you pass with -var-file.")
	}
	return err
}

func (in *Inputs) addNamedFile(dir string, arg Arg, rank int) error {
	source, err := hclfile.Read(hclfile.In(dir, arg.Text))
	if err != nil {
		return err
	}
	if arg.MustBeEncrypted {
		if sealed, err := asSealed(source); err == nil && sealed == nil {
			return diag.Errorf(diag.Range{}, "%s is not encrypted", source.Path).
				WithFix("Run `sops encrypt --in-place` on it, or move values that are no secrets to a .tfvars file.")
		}
	}
	_, err = in.addFile(source, rank)
	return err
}

// addFile also gives what is known of the file, if it is encrypted.
func (in *Inputs) addFile(source *hclfile.Source, rank int) (*sealedFile, error) {
	in.Paths = append(in.Paths, source.Path)
	sealed, err := asSealed(source)
	if err != nil {
		return nil, err
	} else if sealed == nil {
		isJSON := strings.HasSuffix(source.Path, ".json") || !strings.HasSuffix(source.Path, ".tfvars") && looksLikeJSON(source)
		return nil, in.addValues(source, isJSON, input{rank: rank})
	}
	sealed.rank, in.sealed = rank, append(in.sealed, sealed)
	return sealed, nil
}

func looksLikeJSON(source *hclfile.Source) bool {
	return bytes.HasPrefix(bytes.TrimSpace(source.Text), []byte("{"))
}

// addValues adds each value of a file as an input like given.
func (in *Inputs) addValues(source *hclfile.Source, isJSON bool, given input) error {
	body, list := source.Parse(isJSON)
	if list != nil {
		return hclfile.Unquoted(list...)
	}
	if native, ok := body.(*hclsyntax.Body); ok && len(native.Blocks) > 0 {
		block := native.Blocks[0]
		return hclfile.Unquoted(diag.Errorf(source.Range(block.TypeRange), "a variables file cannot hold a %s block", block.Type).
			WithFix("Write one NAME = VALUE for each variable, and declare the variables in the configuration."))
	}
	attrs, problems := body.JustAttributes()
	if problems.HasErrors() {
		return hclfile.Unquoted(source.Diagnostics(problems)...)
	}
	for name, attr := range attrs {
		given.origin, given.attr, given.source = fromFile, attr, source
		in.set(name, given)
	}
	return nil
}

// Pin sets the values that a saved plan was made with. They win over every other source.
func (in *Inputs) Pin(values map[string]cty.Value) { maps.Copy(in.pinned, values) }

// Has reports whether Value can answer without asking.
func (in *Inputs) Has(d *Declaration) bool {
	_, given := in.given[d.Name]
	_, pinned := in.pinned[d.Name]
	return given || pinned || d.HasDefault()
}

// Value gives the variable's converted value and says where it came from. If it has neither a value
// nor a default, prompt is asked once; a nil prompt makes that an error. A value that may be in a
// file which is still encrypted is unknown.
func (in *Inputs) Value(d *Declaration, prompt func(*Declaration) (string, error)) (v cty.Value, source string, err error) {
	if pinned, ok := in.pinned[d.Name]; ok {
		v, err = d.Convert(pinned)
		return v, "the saved plan", err
	}
	if file := in.sealedFileFor(d.Name); file != nil {
		return cty.UnknownVal(d.Constraint().WithoutOptionalAttributesDeep()), filepath.Base(file.source.Path), nil
	}
	if !in.Has(d) && prompt != nil {
		text, err := prompt(d)
		if err != nil {
			return cty.NilVal, "", err
		}
		in.given[d.Name] = input{origin: fromPrompt, text: text}
	}
	given, ok := in.given[d.Name]
	if !ok || d.HasDefault() {
		// A default that does not fit is a fault even while nothing uses it.
		if v, err = d.Convert(cty.NilVal); err != nil || !ok {
			return v, FromDefault, err
		}
	}
	source = given.describe(d.Name)
	if v, err = given.parse(d); err == nil {
		v, err = d.Convert(v)
	}
	if err != nil {
		problem := diag.From(err)[0]
		problem.Detail = strings.TrimSpace(fmt.Sprintf("The value comes from %s.\n%s", source, problem.Detail))
		return cty.NilVal, source, problem
	}
	return v, source, nil
}

func (in input) parse(d *Declaration) (cty.Value, error) {
	var expr hcl.Expression
	var problems hcl.Diagnostics
	switch {
	case in.setting != nil:
		return in.setting.Value, nil
	case in.attr != nil:
		expr = in.attr.Expr
	case !utf8.ValidString(in.text):
		return cty.NilVal, diag.Errorf(d.Range, "invalid value for var.%s: it is not valid UTF-8", d.Name).
			WithFix("Encode binary data, for example as base64.")
	case !d.HasType || d.Type.IsPrimitiveType():
		return cty.StringVal(in.text), nil
	default:
		expr, problems = hclfile.ParseExpression([]byte(in.text), d.Name)
	}
	var v cty.Value
	if !problems.HasErrors() {
		v, problems = expr.Value(nil)
	}
	if !problems.HasErrors() && in.attr != nil && holdsCiphertext(v) {
		return cty.NilVal, diag.Errorf(d.Range, "invalid value for var.%s: it is ciphertext of sops, in a file without sops' own data", d.Name).
			WithFix("Restore the file as sops wrote it. A value cannot be copied from one file to another while it is encrypted.")
	} else if !problems.HasErrors() {
		return v, nil
	}
	problem := diag.Errorf(d.Range, "invalid value for var.%s: %s", d.Name, strings.ToLower(problems[0].Summary)).
		WithFix(`Write a constant, with strings in double quotes: ["a", "b"] or { name = "a" }.`)
	if in.attr != nil && len(expr.Variables()) > 0 {
		problem.Fix = "Put text in double quotes. A value that refers to something belongs in a .tflocals file."
	}
	if !d.IsSecret() {
		problem.Detail = problems[0].Detail
	}
	return cty.NilVal, problem
}

// Undeclared reports values for variables that do not exist. As in the engine, that is an error for
// a -var, a warning for a file, and nothing for the environment.
func (in *Inputs) Undeclared(declared []string) diag.List {
	var list diag.List
	all := maps.Clone(in.given)
	for _, file := range in.sealed {
		for _, name := range file.names {
			if file.rank >= all[name].rank {
				all[name] = input{origin: fromFile, source: file.source, rank: file.rank, encrypted: true}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		given := all[name]
		if slices.Contains(declared, name) || given.origin == fromEnvironment || given.origin == fromPrompt {
			continue
		}
		d := diag.Errorf(diag.Range{}, "-var sets %q, but no such variable is declared", name)
		if given.encrypted {
			d = diag.Warnf(diag.Range{}, "%s: %q is set, but no such variable is declared", given.describe(name), name)
		} else if given.origin == fromFile {
			d = diag.Warnf(given.source.Range(given.attr.NameRange), "%q is set, but no such variable is declared", name)
		} else if given.origin == fromSetting {
			d = diag.Errorf(given.setting.At, "var.%s is set, but no such variable is declared", name)
		}
		if d.Fix = diag.DidYouMean(name, declared); d.Fix == "" {
			d.Fix = "Declare the variable, or remove the value."
		}
		if given.origin == fromFile {
			d = hclfile.Unquoted(d)[0]
		}
		list = append(list, d)
	}
	return list
}
