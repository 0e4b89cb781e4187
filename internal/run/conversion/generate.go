package conversion

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/schema"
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
	text, err := askEngine(ctx, f, prepared, common)
	if text == nil {
		return 0, err
	}
	schemas, err := f.Schemas(ctx)
	if err != nil {
		return 0, err
	}
	describe := Describer(schemas, prepared.Config.SourceOf, prepared.Config.EngineModule)
	file, err := tidy(text, describe, prepared.Graph.Display)
	if err != nil {
		return 0, err
	}
	result := convert.Convert(convert.Input{Files: []*convert.File{file}, Schema: describe, IsPublicText: func(string) bool { return false }})
	if len(result.KeptBlocks) > 0 {
		return 0, diag.Errorf(diag.Range{}, "what the engine has generated has no form in Nix, because %s", result.KeptBlocks[0].Reason).
			WithFix("Run `firn tofu plan -generate-config-out=FILE.tf`.")
	}
	return len(file.Body.Blocks), writeNew(path, result.Nix[0], 0o644)
}

// askEngine gives what the engine generates, or nil if that is nothing. Its plan is thrown away.
func askEngine(ctx context.Context, f *folder.Folder, prepared *run.Prepared, common engine.Common) ([]byte, error) {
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
	}
	return text, err
}

// tidy parses what the engine has generated. It sorts the blocks, and drops the comments between them and the arguments that are not set.
// display gives an address as the user writes it.
func tidy(text []byte, describe func(addr.Block, string) *schema.Block, display func(string) string) (*convert.File, error) {
	const name = "generated.tf"
	file, err := parseText(name, text)
	if err != nil {
		return nil, err
	}
	var blocks []string
	for _, b := range file.Body.Blocks {
		block, address := string(b.Range().SliceBytes(text)), convert.AddressOf(b.Type, b.Labels).String()
		if written := display(address); written != address {
			block = "# This is " + written + ". It keeps its address if you move it into that module under that name.\n" + block
		}
		blocks = append(blocks, block)
	}
	slices.Sort(blocks)
	if file, err = parseText(name, []byte(strings.Join(blocks, "\n\n")+"\n")); err != nil {
		return nil, err
	}
	for _, b := range file.Body.Blocks {
		address := convert.AddressOf(b.Type, b.Labels)
		provider := addr.ImpliedProvider(address.Type)
		if a := b.Body.Attributes["provider"]; a != nil {
			if named, problems := hcl.AbsTraversalForExpr(a.Expr); !problems.HasErrors() {
				provider = named.RootName()
			}
		}
		dropUnset(file, b.Body, describe(address, provider))
	}
	return file, nil
}

// dropUnset takes out the arguments that are null, unless a comment says that the engine has withheld a secret.
// Many providers report an unset value as "" or 0, and then refuse it as an argument. So those go too, where
// the provider fills in what is left out. described may be nil.
func dropUnset(file *convert.File, body *hclsyntax.Body, described *schema.Block) {
	if described == nil {
		described = &schema.Block{}
	}
	for name, a := range body.Attributes {
		line, _, _ := bytes.Cut(file.Text[a.Expr.Range().Start.Byte:], []byte("\n"))
		isFilledIn := described.Attributes[name] != nil && described.Attributes[name].Computed
		if value := string(line); value == "null" || isFilledIn && (value == `""` || value == "0") {
			delete(body.Attributes, name)
		}
	}
	for _, b := range body.Blocks {
		var inner *schema.Block
		if nested := described.Blocks[b.Type]; nested != nil {
			inner = nested.Block
		}
		dropUnset(file, b.Body, inner)
	}
}
