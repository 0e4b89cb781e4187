package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// disarm edits the shadow's copies of the configuration files in a real folder, and notes their types.
func (s *Sandbox) disarm(dir string, skip func(name string) bool) error {
	entries, err := os.ReadDir(s.tree.shadowOf(dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if _, _, isConfiguration := tffiles.SplitName(entry.Name()); !isConfiguration || skip(entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(s.tree.shadowOf(path)); err == nil && info.IsDir() {
			continue
		}
		text, err := os.ReadFile(s.tree.shadowOf(path))
		if err != nil {
			return err
		}
		edited, err := disarmed(path, text, s.unprotect, s.use)
		if err == nil && !bytes.Equal(edited, text) {
			err = s.tree.put(path, edited)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// disarmed is a file without what would act by itself. All else keeps its line and column. A file
// that cannot be read is an error, since the engine might find a provisioner in it.
func disarmed(path string, text []byte, unprotect bool, use func(kind, typeName string)) ([]byte, error) {
	e := editor{text: slices.Clone(text), isJSON: strings.HasSuffix(path, ".json")}
	body, problems := (&hclfile.Source{Path: path, Text: text}).Parse(e.isJSON)
	if problems != nil {
		return nil, problems
	}
	for _, block := range tffiles.BlocksIn(body, "resource type name", "data type name", "ephemeral type name", "check name", "terraform", "removed") {
		switch block.Type {
		case "terraform":
			e.dropBlocks(block.Body, "backend type", "cloud", "state_store type", "encryption", "provider_meta name")
		case "check":
			for _, scoped := range tffiles.BlocksIn(block.Body, "data type name") {
				use(scoped.Type, scoped.Labels[0])
			}
		case "resource", "removed":
			e.dropBlocks(block.Body, "provisioner type", "connection")
			for _, lifecycle := range tffiles.BlocksIn(block.Body, "lifecycle") {
				if arguments, _ := lifecycle.Body.JustAttributes(); unprotect && arguments["prevent_destroy"] != nil {
					e.drop(arguments["prevent_destroy"].NameRange, arguments["prevent_destroy"].Range)
				}
			}
		}
		if len(block.Labels) == 2 {
			use(block.Type, block.Labels[0])
		}
	}
	return e.text, nil
}

type editor struct {
	text   []byte
	isJSON bool
}

func (e *editor) dropBlocks(body hcl.Body, headers ...string) {
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			if slices.ContainsFunc(headers, func(header string) bool { return strings.Fields(header)[0] == block.Type }) {
				e.drop(block.TypeRange, block.Range())
			}
		}
		return
	}
	for _, block := range tffiles.BlocksIn(body, headers...) {
		e.drop(block.TypeRange, block.TypeRange)
	}
}

// drop blanks a member of a body. In JSON, where commas would be left over, its name becomes that of a comment.
func (e *editor) drop(name, whole hcl.Range) {
	if e.isJSON {
		whole = name
	}
	for i := whole.Start.Byte; i < whole.End.Byte; i++ {
		if e.text[i] != '\n' && e.text[i] != '\r' {
			e.text[i] = ' '
		}
	}
	if e.isJSON {
		copy(e.text[name.Start.Byte:], `"//"`)
	}
}
