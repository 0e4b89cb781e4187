package convert_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/diff"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/engine/schema"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"
)

// The folders in FIRN_TEST_FOLDERS are translated without schemas. The nixfmt in FIRN_TEST_NIXFMT must leave the result as it is.
func TestNixfmtChangesNothing(t *testing.T) {
	if os.Getenv("FIRN_TEST_NIXFMT") == "" {
		t.Skip("FIRN_TEST_NIXFMT is not set")
	}
	lines := 0
	for _, dir := range filepath.SplitList(os.Getenv("FIRN_TEST_FOLDERS")) {
		in := inputWithoutSchemas(t, dir)
		for i, nix := range convert.Convert(in).Nix {
			nixfmt := exec.CommandContext(t.Context(), os.Getenv("FIRN_TEST_NIXFMT"), "-")
			nixfmt.Stdin = strings.NewReader(nix)
			if formatted, err := nixfmt.Output(); err != nil || string(formatted) != nix {
				t.Errorf("%v\n%s", err, diff.Diff(in.Files[i].Path, []byte(nix), "nixfmt", formatted))
			}
			lines += strings.Count(nix, "\n")
		}
	}
	t.Logf("%d lines", lines)
}

func inputWithoutSchemas(t *testing.T, dir string) convert.Input {
	t.Helper()
	written, err := tffiles.Load(dir, true, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	in := convert.Input{
		Variables: map[string]*vars.Declaration{}, Schema: func(addr.Block, string) *schema.Block { return nil }, IsPublicText: func(string) bool { return false },
	}
	for _, v := range written.Variables {
		in.Variables[v.Name] = v
	}
	for _, path := range written.Paths {
		source, err := hclfile.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := source.Parse(false) // loading has parsed it
		in.Files = append(in.Files, &convert.File{Path: path, Text: source.Text, Body: body.(*hclsyntax.Body)})
	}
	return in
}
