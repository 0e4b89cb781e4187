// Package lowertest lowers Nix text to a graph for tests. It starts no engine. The types that a project
// may use are terraform_data and those of the made-up provider "demo", which package schematest has.
package lowertest

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/functions"
	"firn/internal/engine/schema"
	"firn/internal/engine/schema/schematest"
	"firn/internal/graph"
	"firn/internal/lower"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
	"firn/internal/source/project"
)

// preamble stands before a project's Nix text, on the same line so that positions keep their lines.
const preamble = "{ resource, data, module, local, var, lib, tf, ... }: let d = resource.terraform_data; in "

const builtinProvider = `"terraform.io/builtin/terraform": {"resource_schemas": {"terraform_data": {"block": {"attributes": {
  "id": {"type": "string", "computed": true}, "output": {"type": "dynamic", "computed": true},
  "input": {"type": "dynamic", "optional": true}, "triggers_replace": {"type": "dynamic", "optional": true}}}}}},`

// Project is what to lower. Only Nix is required.
type Project struct {
	// Nix is infra.nix without its arguments. The usual ones are in scope, and d is resource.terraform_data.
	Nix string
	// Files are further files, such as Nix modules and *.tf files, by their names.
	Files map[string]string
	// Facts go by the keys of questions. The key of a reference is its text.
	Facts   graph.Facts
	Targets []string
	Missed  map[string][]*eval.Leaf
	// Terms is bridge.Term if it is nil.
	Terms bridge.TermWriter
	// Functions compute tf.call at once. Without them, every call is left to the engine.
	Functions *functions.Catalog
	// Trace hears what builtins.trace prints.
	Trace func(string)
}

// Graph lowers a project that has only infra.nix. A mistake in it fails the test.
func Graph(t testing.TB, nix string) *graph.Graph {
	t.Helper()
	return Project{Nix: nix}.Lower(t).Graph
}

// Lower lowers the project. A mistake in it fails the test.
func (p Project) Lower(t testing.TB) *lower.Result {
	t.Helper()
	result, found := p.Try(t)
	must(t, found.Err())
	return result
}

// Try lowers the project, and gives its mistakes and warnings too.
func (p Project) Try(t testing.TB) (*lower.Result, diag.List) {
	t.Helper()
	options := lower.Options{Terms: p.Terms, Missed: p.Missed}
	if options.Terms == nil {
		options.Terms = bridge.Term
	}
	result := lower.Lower(p.Input(t), options)
	return result, append(result.Graph.Mistakes(), result.Diagnostics...).Unique()
}

// Input writes the project into a temporary folder, and reads that as far as a configuration's input.
func (p Project) Input(t testing.TB) config.Input {
	t.Helper()
	dir, files := t.TempDir(), map[string]string{project.MainFile: preamble + p.Nix}
	maps.Copy(files, p.Files)
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	const list = `"provider_schemas": {`
	schemas, err := schema.Parse(schematest.Tofu, bytes.Replace(schematest.DemoJSON, []byte(list), []byte(list+builtinProvider), 1))
	must(t, err)
	sources, err := project.New(project.Options{Dir: dir, Notify: p.Trace})
	must(t, err)
	must(t, sources.Read(t.Context(), project.Reader{Engine: schematest.Tofu, Schemas: func() *schema.Set { return schemas }}))
	in, err := sources.Input(t.Context(), nil)
	must(t, err)
	in.Schemas, in.Facts, in.Functions = schemas, p.Facts, p.Functions
	in.EngineModule = func(string) *config.EngineModule { return nil }
	in.Stored = func() []addr.Block { return nil }
	for _, target := range p.Targets {
		parsed, err := addr.Parse(target)
		must(t, err)
		in.Targets = append(in.Targets, parsed)
	}
	return in
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
