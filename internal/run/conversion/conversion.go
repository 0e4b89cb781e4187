// Package conversion puts package convert to work on a folder: `firn convert`, and the Nix that
// `firn plan -generate-config-out` writes.
//
// A conversion first checks the project as it is, which installs the providers whose schemas give the
// types. It translates in memory, and evaluates the result there. That must have no mistake, and the same
// instances and values as the originals, as far as either has them without the engine. Only then does it write.
package conversion

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/unicode/norm"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/run/folder"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/project"
	"firn/internal/source/vars"
)

// KeptStem starts the name of the file that gets the blocks which Nix cannot declare.
const KeptStem = "unconverted"

// Options says what to do with the files that a folder has.
type Options struct {
	// Keep names the *.tf files to leave as they are.
	Keep []string
	// RenameInfra is the new name of an existing infra.nix, which the new one then imports.
	RenameInfra string
}

// Conversion is a translation that has been checked.
type Conversion struct {
	*convert.Result
	dir string
	// Originals are the paths of the files that were translated.
	Originals []string
	// Written has the new files, in the order in which they are to be shown.
	Written []File
	// KeptFile is the name of the one with the blocks that stay.
	KeptFile string
	// Renamed is the project's earlier infra.nix under its new name, if it had one.
	Renamed *File
	// Compared counts the values that were found to be the same before and after.
	Compared int
}

// File is a new file in the project's folder.
type File struct {
	Name, Text string
	// From is the name of its original, or "".
	From string
}

// Prepare translates the *.tf files of a folder that was opened without a backend. It changes none of the
// project's files.
func Prepare(ctx context.Context, f *folder.Folder, o Options) (*Conversion, error) {
	if f.Terranix != "" {
		return nil, diag.Errorf(diag.Range{}, "the %s that firn convert writes would take the place of the terranix configuration %s", project.MainFile, f.Terranix).
			WithFix("Import that with tf.terranix in an %s of your own, and then convert with -rename-infra=FILE.nix.", project.MainFile)
	}
	sources, err := findSources(f, o.Keep)
	if err != nil {
		return nil, err
	}
	c := &Conversion{dir: f.Dir, Originals: sources.translated}
	if err := c.readInfra(o.RenameInfra); err != nil {
		return nil, err
	}
	files, err := c.read()
	if err != nil {
		return nil, err
	} else if err := c.refuseOverwriting(); err != nil {
		return nil, err
	}
	if found, err := f.Findings(ctx, false); err != nil || found.HasErrors() {
		return nil, append(found, diag.From(err)...)
	}
	in, before, err := inputOf(ctx, f)
	if err != nil {
		return nil, err
	}
	in.Files = files
	if err := sources.describe(&in); err != nil {
		return nil, err
	}
	in.Exposed = append(in.Exposed, wordsInModules(f)...)
	c.Result = convert.Convert(in)
	for i, text := range c.Nix {
		c.Written[i].Text = text
	}
	if c.Kept != "" {
		c.KeptFile = KeptStem + ".tf"
		for n := 2; c.has(c.KeptFile); n++ {
			c.KeptFile = fmt.Sprintf("%s-%d.tf", KeptStem, n)
		}
		c.Written = append(c.Written, File{Name: c.KeptFile, Text: c.Kept})
	}
	if err := c.refuseOverwriting(); err != nil {
		return nil, err
	}
	after, err := c.evaluate(ctx, f, before)
	if err != nil {
		return nil, err
	}
	c.Compared, err = compare(in, after)
	return c, err
}

// readInfra reads the project's own infra.nix, if that is to get another name.
func (c *Conversion) readInfra(name string) error {
	if name == "" {
		return nil
	} else if filepath.Ext(name) != ".nix" || filepath.Base(name) != filepath.Clean(name) {
		return diag.Errorf(diag.Range{}, "-rename-infra takes the name of a Nix file in the project's own folder, and not %q", name).
			WithFix("In any other folder, the paths in %s would lead elsewhere. Give a name such as site.nix.", project.MainFile)
	}
	path := filepath.Join(c.dir, project.MainFile)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return diag.Errorf(diag.Range{}, "-rename-infra needs an %s that is a plain file", project.MainFile).
			WithFix("If there is none, drop the flag. If it is a link, replace it by a file that imports its target.")
	}
	text, err := os.ReadFile(path)
	c.Renamed = &File{Name: filepath.Base(name), Text: string(text), From: project.MainFile}
	return err
}

// read parses the originals, and names their translations.
func (c *Conversion) read() (files []*convert.File, err error) {
	stems := make([]string, len(c.Originals))
	for i, path := range c.Originals {
		file, err := parse(path)
		if err != nil {
			return nil, err
		}
		files, stems[i] = append(files, file), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		name := stems[i] + ".nix"
		if slices.Contains([]string{"flake", "default", "shell"}, stems[i]) || strings.HasSuffix(stems[i], ".test") { // other programs look for these
			name = filepath.Base(path) + ".nix"
		}
		c.Written = append(c.Written, File{Name: name, From: filepath.Base(path)})
	}
	root := slices.Index(stems, "infra")
	if root < 0 {
		root = slices.Index(stems, "main")
	}
	if root < 0 && len(files) == 1 {
		root = 0
	} else if root < 0 {
		root, files, c.Written = len(files), append(files, &convert.File{Body: &hclsyntax.Body{}}), append(c.Written, File{})
	}
	c.Written[root].Name = project.MainFile
	if c.Renamed != nil {
		files[root].Imports = []string{c.Renamed.Name}
	}
	for i, file := range c.Written {
		if i != root {
			files[root].Imports = append(files[root].Imports, file.Name)
		}
	}
	return files, nil
}

// parse reads a file as the engine does, to which a carriage return in a heredoc is text.
func parse(path string) (*convert.File, error) {
	source, err := hclfile.ReadAsEngine(path)
	if err != nil {
		return nil, err
	} else if _, problems := source.Parse(false); problems != nil {
		return nil, problems
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseText(path, bytes.TrimPrefix(text, []byte("\ufeff")))
}

func parseText(path string, text []byte) (*convert.File, error) {
	source := hclfile.Source{Path: path, Text: text}
	body, problems := source.Parse(false)
	if problems != nil {
		return nil, problems
	}
	return &convert.File{Path: path, Text: source.Text, Body: body.(*hclsyntax.Body)}, nil
}

// inputOf gives all but the files of a translation's input, and the configuration that it comes from.
func inputOf(ctx context.Context, f *folder.Folder) (convert.Input, *config.Config, error) {
	schemas, err := f.Schemas(ctx)
	if err != nil {
		return convert.Input{}, nil, err
	}
	e, err := f.Evaluate(ctx, folder.Request{})
	if err != nil {
		return convert.Input{}, nil, err
	}
	in := convert.Input{Variables: map[string]*vars.Declaration{}, Values: f.Values(), Schema: Describer(schemas, e.Config.SourceOf, e.Config.EngineModule)}
	for _, v := range e.Config.Variables {
		in.Variables[v.Name] = v.Declaration
	}
	in.IsPublicText = func(path string) bool { return isPublicText(filepath.Join(f.Dir, path)) }
	return in, e.Config, nil
}

// isPublicText takes a file that only its owner may read for a secret. The engine normalizes what it reads, and Nix does not.
func isPublicText(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode().Perm()&0o044 == 0 {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && utf8.Valid(text) && !bytes.Contains(text, []byte{0}) && norm.NFC.IsNormal(text)
}

// Describer makes convert.Input.Schema.
func Describer(schemas config.Schemas, sourceOf func(provider string) string, module func(name string) *config.EngineModule) func(addr.Block, string) *schema.Block {
	return func(b addr.Block, provider string) (described *schema.Block) {
		// A schema that cannot be read has been reported by the check.
		if kind, ok := schema.KindOf(string(b.Kind)); ok {
			described, _ = schemas.Type(sourceOf(provider), kind, b.Type)
		} else if b.Kind == addr.Provider {
			described, _ = schemas.Provider(sourceOf(b.Name))
		} else if b.Kind == addr.Module && module(b.Name) != nil {
			described = &schema.Block{Attributes: map[string]*schema.Attribute{}}
			for _, v := range module(b.Name).Variables {
				described.Attributes[v.Name] = &schema.Attribute{Type: v.Constraint().WithoutOptionalAttributesDeep(), Optional: true}
			}
		}
		return described
	}
}

// Place is where a range of an original is, once that has its new name.
func Place(at hcl.Range) diag.Range {
	return diag.Range{File: filepath.Base(at.Filename) + backup, Line: at.Start.Line, Column: at.Start.Column}
}
