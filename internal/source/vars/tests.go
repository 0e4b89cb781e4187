package vars

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"firn/internal/source/hclfile"
)

// Tests is what the engine's test files say about the root's variables.
type Tests struct {
	// Names are the variables to which a test file or one of its runs gives a value.
	Names []string
	// Files are the files of variables in the tests' folder, weakest first.
	Files []Arg
}

// ReadTests reads the test files in the project's folder dir, and in its folder of tests.
func ReadTests(dir, folder string) (Tests, error) {
	var tests Tests
	folder = hclfile.In(dir, folder)
	for _, place := range []string{dir, folder} {
		entries, _ := os.ReadDir(place) // a project need not have a folder of tests
		for _, entry := range entries {
			name, isJSON := strings.CutSuffix(entry.Name(), ".json")
			if name = strings.TrimSuffix(name, ".hcl"); !strings.HasSuffix(name, ".tftest") && !strings.HasSuffix(name, ".tofutest") {
				continue
			}
			source, err := hclfile.ReadAsEngine(filepath.Join(place, entry.Name()))
			if err != nil {
				return tests, err
			}
			body, problems := source.Parse(isJSON)
			if problems != nil {
				return tests, problems
			}
			tests.Names = append(tests.Names, namesSetIn(body)...)
		}
	}
	if filepath.Clean(folder) != dir {
		automatic, _ := automaticFiles(folder)
		for _, name := range automatic {
			tests.Files = append(tests.Files, Arg{File: true, Text: filepath.Join(folder, name)})
		}
	}
	tests.Names = slices.Compact(slices.Sorted(slices.Values(tests.Names)))
	return tests, nil
}

// namesSetIn lists the variables of a test file or of a run. What is wrong there, the engine reports.
func namesSetIn(body hcl.Body) (names []string) {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variables"}, {Type: "run", LabelNames: []string{"name"}}}})
	for _, block := range content.Blocks {
		if block.Type == "run" {
			names = append(names, namesSetIn(block.Body)...)
			continue
		}
		attributes, _ := block.Body.JustAttributes()
		for name := range attributes {
			names = append(names, name)
		}
	}
	return names
}
