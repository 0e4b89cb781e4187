package conversion

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/convert"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/run"
	"firn/internal/run/folder"
)

// Generate writes a Nix module that declares each resource which an import block names and nothing declares.
// It gives how many there are, and writes nothing if there is none.
func Generate(ctx context.Context, f *folder.Folder, path string, common engine.Common) (int, error) {
	if filepath.Ext(path) != ".nix" {
		return 0, diag.Errorf(diag.Range{}, "-generate-config-out writes Nix, so the file's name must end in .nix").
			WithFix("For the engine's own language, run `firn tofu plan -generate-config-out=FILE.tf`.")
	} else if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
		return 0, diag.Errorf(diag.Range{}, "%s exists already, and -generate-config-out overwrites nothing", filepath.Base(path)).WithFix("Name a new file.")
	}
	prepared, err := run.Prepare(ctx, f)
	if err != nil {
		return 0, err
	}
	file, err := askEngine(ctx, f, prepared, common)
	if file == nil {
		return 0, err
	}
	schemas, err := f.Schemas(ctx)
	if err != nil {
		return 0, err
	}
	result := convert.Convert(convert.Input{
		Files: []*convert.File{file}, Schema: Describer(schemas, prepared.Config.SourceOf, prepared.Config.EngineModule), IsPublicText: func(string) bool { return false },
	})
	if len(result.KeptBlocks) > 0 {
		return 0, diag.Errorf(diag.Range{}, "what the engine has generated has no form in Nix, because %s", result.KeptBlocks[0].Reason).
			WithFix("Run `firn tofu plan -generate-config-out=FILE.tf`.")
	}
	return len(file.Body.Blocks), writeNew(path, result.Nix[0], 0o644)
}

// askEngine gives what the engine generates, or nil if that is nothing. Its plan is thrown away.
func askEngine(ctx context.Context, f *folder.Folder, prepared *run.Prepared, common engine.Common) (*convert.File, error) {
	generated, err := f.TempFile("generated.tf")
	if err != nil {
		return nil, err
	}
	files, err := f.Write(prepared.Evaluation, prepared.Layout.Select())
	if err != nil {
		return nil, err
	}
	prepared.Callbacks.Start(nil)
	result, err := f.Session().Plan(ctx, engine.PlanOptions{Out: generated + "plan", GenerateConfigOut: generated, NoRefresh: true, Common: common}, nil)
	if err != nil {
		return nil, err
	}
	// The engine writes the file even if its plan fails, as it does where two of the arguments exclude each other.
	text, err := os.ReadFile(generated)
	if errors.Is(err, os.ErrNotExist) {
		return nil, files.Locate(result.Diagnostics...).Err()
	} else if err != nil {
		return nil, err
	}
	file, err := parseText(generated, text)
	if err != nil {
		return nil, err
	}
	// The engine writes the blocks in any order, between comments of its own.
	var blocks []string
	for _, b := range file.Body.Blocks {
		blocks = append(blocks, string(b.Range().SliceBytes(file.Text))+"\n\n")
	}
	slices.Sort(blocks)
	if file, err = parseText(generated, []byte(strings.Join(blocks, ""))); err == nil {
		dropUnset(file, file.Body)
	}
	return file, err
}

// dropUnset takes out the arguments that are null. It leaves those with a comment, which says that the engine has withheld a secret.
func dropUnset(file *convert.File, body *hclsyntax.Body) {
	for name, a := range body.Attributes {
		if at := a.Expr.Range(); strings.HasPrefix(string(file.Text[at.Start.Byte:min(at.End.Byte+1, len(file.Text))]), "null\n") {
			delete(body.Attributes, name)
		}
	}
	for _, b := range body.Blocks {
		dropUnset(file, b.Body)
	}
}
