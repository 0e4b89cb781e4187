package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/lower"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
)

// exporting is how an export changes evaluation.
type exporting struct {
	open    map[string]bool // variables that stay the engine's, although they have a value
	untyped bool            // there are no schemas
	builds  bool            // store paths must exist, although no state is read
}

// Exported is a project's Nix part as files that the engine runs by itself.
type Exported struct {
	Main []byte
	// Overrides are the files for what .tflocals and .tfoverride files change, and Main cannot hold.
	Overrides map[string][]byte
}

// Export evaluates the project for an engine that runs without firn. Its error lists what needs firn.
func Export(ctx context.Context, o Options) (_ *Exported, err error) {
	if text, err := exportTerranix(o); text != nil || err != nil {
		return &Exported{Main: text}, err
	}
	o.NoBackend, o.VariablesOptional = true, true
	p, err := Open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	p.export.builds = true
	checked, err := p.Evaluate(ctx, Request{Export: true})
	if checked == nil && !errors.Is(err, engine.ErrInterrupted) {
		checked, err = p.evaluateUntyped(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	pass, err := p.openVariables(ctx, checked)
	if err != nil {
		return nil, err
	}
	var obstacles diag.List
	for _, obstacle := range pass.Program.Obstacles() {
		obstacles = append(obstacles, obstacle.Diagnostic)
	}
	for _, r := range pass.Config.Requirements() {
		if r.Name == "firn" {
			obstacles = append(obstacles, pass.Config.Errorf(r.Pos, "this object needs firn: it belongs to firn's own provider").
				WithFix("Deploy with another tool, and forget the object with a removed block."))
		}
	}
	if len(obstacles) > 0 {
		return nil, firstOf(obstacles.Unique())
	}
	return p.exportFiles(pass)
}

// mostObstacles is how many reasons a refused export gives. Each instance of a block may have its own.
const mostObstacles = 20

func firstOf(obstacles diag.List) diag.List {
	if len(obstacles) <= mostObstacles {
		return obstacles
	}
	// One reason for each place comes first, so that one large block does not hide the others.
	var first, rest diag.List
	seen := map[diag.Range]bool{}
	for _, d := range obstacles {
		if seen[d.Range] {
			rest = append(rest, d)
		} else {
			first, seen[d.Range] = append(first, d), true
		}
	}
	count := diag.Errorf(diag.Range{}, "%d more reasons are not shown, of %d in all", len(obstacles)-mostObstacles, len(obstacles))
	return append(slices.Concat(first, rest)[:mostObstacles], count.WithFix("`firn explain` lists every late value."))
}

// evaluateUntyped goes on without the providers or modules that could not be installed.
func (p *Project) evaluateUntyped(ctx context.Context, cause error) (*Pass, error) {
	p.export.untyped = true
	pass, _, err := p.evaluateOnce(ctx, Request{Export: true})
	if err != nil || !pass.Config.Uninstalled && len(pass.Program.EngineModules()) == 0 {
		return nil, cause
	}
	if err := p.check(pass); err != nil {
		return nil, err
	}
	p.Warn(diag.Warnf(diag.Range{}, "exporting without schemas, so names and types of arguments are not checked").
		WithDetail("%s", diag.From(cause)[0].Summary))
	return pass, nil
}

// openVariables evaluates again with as many variables as possible left to the engine. One that Nix
// needs the value of keeps the value that it has now.
func (p *Project) openVariables(ctx context.Context, checked *Pass) (*Pass, error) {
	// The engine by itself plans with a provider's configuration as far as that is known.
	r := Request{Export: true, Facts: map[string]lower.Fact{}}
	for _, u := range checked.Program.Units {
		if u.Address.Kind == addr.Provider {
			r.Facts[u.Address.String()] = lower.Fact{Value: cty.True}
		}
	}
	p.export.open = map[string]bool{}
	for name := range p.values {
		p.export.open[name] = true
	}
	for {
		pass, _, err := p.evaluateOnce(ctx, r)
		if err != nil {
			return nil, err
		}
		before := len(p.export.open)
		for _, b := range variablesNeeded(pass) {
			if b.Kind == addr.Variable {
				delete(p.export.open, b.Name)
			}
		}
		if len(p.export.open) == before && pass.Diagnostics.HasErrors() {
			clear(p.export.open)
		}
		if len(p.export.open) == before {
			return pass, pass.Diagnostics.Err()
		}
	}
}

func variablesNeeded(pass *Pass) (reads []addr.Block) {
	for _, obstacle := range pass.Program.Obstacles() {
		reads = append(reads, obstacle.Reads...)
	}
	for _, u := range pass.Program.Units {
		for _, late := range u.Lates {
			for _, l := range late.Leaves {
				if _, fromNix := l.Source.(*config.Reference); fromNix && u.Address.Kind == addr.Terraform {
					reads = append(reads, config.ReadBy(l)...) // Terraform allows no variable there
				}
			}
		}
	}
	return reads
}

// object is a level of the exported document.
type object = map[string]any

func within(parent object, names ...string) object {
	for _, name := range names {
		if parent[name] == nil {
			parent[name] = object{}
		}
		parent = parent[name].(object)
	}
	return parent
}

func (p *Project) exportFiles(pass *Pass) (*Exported, error) {
	layout := pass.Program.Layout(nil)
	if waits := layout.AllWaits(); len(waits) > 0 {
		return nil, diag.Errorf(waits[0].Range, "%s cannot be exported: it waits for %s", waits[0].Display, strings.Join(waits[0].For, ", "))
	}
	files, err := layout.Files(lower.FileOptions{Standalone: true})
	if err != nil {
		return nil, err
	}
	var document object
	decoder := json.NewDecoder(bytes.NewReader(files.Contents[lower.MainFile]))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	for _, v := range pass.Config.Variables {
		if err := p.exportVariable(pass, v, document); err != nil {
			return nil, err
		}
	}
	exported := &Exported{Overrides: maps.Clone(files.Contents)}
	delete(exported.Overrides, lower.MainFile)
	if locals, ok := p.Files.AddedLocals(); ok {
		clear(exported.Overrides)
		for name, code := range locals {
			within(document, "locals")[name] = "${" + code + "}"
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(document)
	exported.Main = text.Bytes()
	return exported, err
}

// exportVariable gives a variable its validations, and today's value as its default. If Nix has used
// that value, it allows no other.
func (p *Project) exportVariable(pass *Pass, v *config.Variable, document object) error {
	value, known := p.values[v.Name]
	known = known && !v.IsSecret()
	fixed := known && !p.export.open[v.Name]
	if fixed {
		p.Warn(diag.Warnf(v.Range, "var.%s is fixed at its present value, because Nix needs that value", v.Name).
			WithFix("To change it, export again."))
	}
	if v.Body == nil {
		return nil
	}
	block := within(document, "variable", v.Name)
	if known {
		text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		if err != nil {
			return err
		}
		block["default"] = json.RawMessage(text)
	}
	if fixed {
		block["validation"] = object{
			"condition":     fmt.Sprintf("${jsonencode(var.%s) == jsonencode(%s)}", v.Name, bridge.Literal(value)),
			"error_message": "This variable was fixed when the configuration was exported.",
		}
	} else if blocks, ok := pass.Program.Validations(v); !ok {
		p.Warn(diag.Warnf(v.Range, "the validations of var.%s are left out, because they need firn", v.Name).
			WithFix(`To keep them, write each condition as tf.expr "…".`))
	} else if blocks != nil {
		block["validation"] = blocks
	}
	return nil
}
