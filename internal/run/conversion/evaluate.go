package conversion

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/check"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/run/folder"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/project"
	"firn/internal/source/tffiles"
)

// evaluate evaluates and checks the project as it will be, with the providers and modules that it has now.
func (c *Conversion) evaluate(ctx context.Context, f *folder.Folder, before *config.Config) (*config.Config, error) {
	options := f.Options
	options.Notify, options.Warn = nil, nil
	p, err := project.New(options)
	if err != nil {
		return nil, err
	}
	reader := project.Reader{Engine: f.Session().Engine.Release, Editing: true, Unsaved: map[string]string{}}
	for _, file := range c.newFiles() {
		reader.Unsaved[filepath.Join(f.Dir, file.Name)] = file.Text
	}
	if err := p.Read(ctx, reader); err != nil {
		return nil, err
	}
	in, err := p.Input(ctx, nil)
	if err != nil {
		return nil, err
	}
	if in.Files, err = c.remaining(f); err != nil {
		return nil, err
	}
	if c.Renamed == nil { // otherwise the project has found it
		in.Modules = append([]eval.Value{eval.NewPath(filepath.Join(f.Dir, project.MainFile))}, in.Modules...)
	}
	in.Schemas, in.Functions, in.EngineModule, in.LocalModule, in.Stored = before.Schemas, before.Functions, before.EngineModule, before.LocalModule, before.Stored
	lowered := lower.Lower(in, lower.Options{Terms: folder.ToApply.Terms})
	found := check.All(lowered.Config, lowered.Graph, slices.Concat(lowered.Diagnostics, lowered.Graph.Mistakes()).Unique())
	var mistakes diag.List
	for _, d := range found {
		if d.Severity == diag.Error {
			mistakes = append(mistakes, inUnwritten(d, reader.Unsaved))
		}
	}
	if len(mistakes) > 0 {
		return nil, append(mistakes, unchanged("the translation does not pass firn's check"))
	}
	return lowered.Config, ctx.Err()
}

// remaining reads the files in the engine's language that the project will still have.
func (c *Conversion) remaining(f *folder.Folder) (*tffiles.Files, error) {
	dir, err := f.TempFile("remaining")
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "firn-"+KeptStem+".tf"), []byte(c.Kept), 0o600))
	var locals, overrides []string
	for _, path := range f.Files.Paths {
		_, _, isEngines := tffiles.SplitName(filepath.Base(path))
		switch {
		case slices.Contains(c.Originals, path):
		case isEngines:
			err = errors.Join(err, os.Symlink(path, filepath.Join(dir, filepath.Base(path))))
		case path == f.Env.OverrideFile || slices.ContainsFunc(f.OverrideFiles, func(name string) bool { return hclfile.In(f.Dir, name) == path }):
			overrides = append(overrides, path)
		default:
			locals = append(locals, path)
		}
	}
	if err != nil {
		return nil, err
	}
	return tffiles.Load(dir, f.Session().Engine.Can(engine.ReadTofuFiles), locals, overrides)
}

// inUnwritten moves the line of a diagnostic into its text, if the file is not on the disk for it to be quoted from.
func inUnwritten(d *diag.Diagnostic, texts map[string]string) *diag.Diagnostic {
	text, ok := texts[d.Range.File]
	if lines := strings.Split(text, "\n"); ok && d.Range.Line > 0 && d.Range.Line <= len(lines) {
		d.Detail = strings.TrimSpace(fmt.Sprintf("Line %d of %s would be: %s\n%s", d.Range.Line, filepath.Base(d.Range.File), strings.TrimSpace(lines[d.Range.Line-1]), d.Detail))
		d.Range, d.Notes, d.Fix = diag.Range{}, nil, ""
	}
	return d
}

func unchanged(summary string) *diag.Diagnostic {
	return diag.Errorf(diag.Range{}, "%s, so no file was changed", summary).
		WithFix("Move the block concerned to a file of its own, and name that file with -keep.")
}
