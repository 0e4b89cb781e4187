// Package tffiles reads what a project holds in the engine's own language: *.tf files and their
// overrides, .tflocals and .tfoverride. It learns what they declare and what that refers to. The
// engine evaluates them, and merges the overrides.
package tffiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/source/hclfile"
	"firn/internal/source/vars"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Files is the part of a project that is not Nix.
type Files struct {
	Blocks            []*Block
	Variables         []*vars.Declaration
	RequiredProviders map[string]Requirement
	Backend           string // its type, "cloud", or ""
	Moves             []Move
	Removed           []string              // the from of each removed block
	Places            map[string]diag.Range // where a moved or removed block has each of those addresses
	Paths             []string              // every file that was read
	Unsteady          bool                  // some code calls a function such as timestamp

	byAddress         map[string]*Block
	variableOverrides []variableBlock // of variables that no *.tf file declares
	terraformBlocks   []string        // their text
	lastOverride      string          // the name of the last *_override.tf
	locals            []layerLocal
	overrides         []layerOverride
	generated         map[string][]span
}

// Requirement is an entry of required_providers.
type Requirement struct{ Source, Version string }

// Move is a moved block.
type Move struct{ From, To string }

// role says how a file's blocks join those read before.
type role uint8

const (
	declares role = iota
	overrides
	overridesAsLayer
)

// Load reads the project in dir. localFiles and overrideFiles are applied in order, after
// terraform.tflocals. Files that firn generated are skipped.
func Load(dir string, withTofuFiles bool, localFiles, overrideFiles []string) (*Files, error) {
	primary, overriding, err := configurationFiles(dir, withTofuFiles)
	if err != nil {
		return nil, err
	}
	f := &Files{RequiredProviders: map[string]Requirement{}, Places: map[string]diag.Range{}, byAddress: map[string]*Block{}}
	overriding = slices.DeleteFunc(overriding, IsGenerated)
	if len(overriding) > 0 {
		f.lastOverride = filepath.Base(overriding[len(overriding)-1])
	}
	if _, err := os.Stat(filepath.Join(dir, "terraform.tflocals")); err == nil {
		localFiles = append([]string{"terraform.tflocals"}, localFiles...)
	}
	for _, group := range []struct {
		paths         []string
		engineReadsIt bool
		add           func(*file) error
	}{
		{slices.DeleteFunc(primary, IsGenerated), true, func(src *file) error { return f.add(src, declares) }},
		{overriding, true, func(src *file) error { return f.add(src, overrides) }},
		{localFiles, false, f.addLocalsLayer},
		{overrideFiles, false, f.addOverrideLayer},
	} {
		for _, path := range group.paths {
			if !group.engineReadsIt {
				path = hclfile.In(dir, path)
			}
			src, err := parseFile(path, group.engineReadsIt)
			if err != nil {
				return nil, err
			}
			if err := group.add(src); err != nil {
				return nil, err
			}
			native, isNative := src.body.(*hclsyntax.Body)
			f.Paths, f.Unsteady = append(f.Paths, path), f.Unsteady || isNative && callsUnsteady(native)
		}
	}
	return f, nil
}

// Block is the block at an address, or nil.
func (f *Files) Block(address string) *Block { return f.byAddress[address] }

var topLevel = labelled("resource type name", "data type name", "ephemeral type name", "module name", "output name",
	"provider name", "variable name", "check name", "action type name", "locals", "terraform", "import", "moved", "removed")

func (f *Files) add(src *file, r role) error {
	content, _, problems := src.body.PartialContent(topLevel)
	if problems.HasErrors() {
		return src.Diagnostics(problems)
	}
	for _, block := range content.Blocks {
		if err := f.addTopLevel(src, block, r); err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) addTopLevel(src *file, block *hcl.Block, r role) error {
	switch block.Type {
	case "variable":
		return f.addVariable(variableBlock{src, block}, r)
	case "terraform":
		f.addSettings(src, block)
	case "moved":
		attrs := attributes(block.Body)
		f.Moves = append(f.Moves, Move{From: f.noteAddress(src, attrs["from"]), To: f.noteAddress(src, attrs["to"])})
	case "removed":
		f.Removed = append(f.Removed, f.noteAddress(src, attributes(block.Body)["from"]))
	case "locals":
		for _, attr := range inOrder(attributes(block.Body)) {
			if err := f.merge(newLocal(src, attr), r); err != nil {
				return err
			}
		}
	default:
		return f.merge(newBlock(src, block), r)
	}
	return nil
}

func (f *Files) noteAddress(src *file, attr *hcl.Attribute) string {
	text := addressText(src, attr)
	if attr != nil {
		f.Places[text] = src.Range(attr.Expr.Range())
	}
	return text
}

func (f *Files) merge(b *Block, r role) error {
	if b.Kind == "import" {
		f.Blocks = append(f.Blocks, b.summarize())
		return nil
	}
	for i := range b.Settings {
		b.Settings[i].Overrides = r != declares
	}
	base := f.byAddress[b.Address]
	switch {
	case base == nil:
		b.NoBase, b.Layer = r != declares, r != declares
		f.byAddress[b.Address] = b
		f.Blocks = append(f.Blocks, b.summarize())
	case r == declares:
		return diag.Errorf(b.Range, "%s is declared twice", b.Address).WithNote(base.Range, "the first declaration").
			WithFix("Rename or remove one of them.")
	default:
		base.Layer = base.Layer || r == overridesAsLayer
		base.override(b)
	}
	return nil
}

func (f *Files) addSettings(src *file, block *hcl.Block) {
	for _, inner := range blocksIn(block.Body, "required_providers", "backend type", "cloud", "encryption") {
		f.terraformBlocks = append(f.terraformBlocks, inner.Type+strings.Join(inner.Labels, " "))
		for _, s := range settingsOf(src, inner.Body) {
			f.terraformBlocks = append(f.terraformBlocks, s.Name+"="+s.Text)
		}
		switch inner.Type {
		case "backend", "cloud":
			f.Backend = backendType(inner)
		case "required_providers":
			for name, attr := range attributes(inner.Body) {
				f.RequiredProviders[name] = requirement(attr.Expr)
			}
		}
	}
}

func requirement(expr hcl.Expression) Requirement {
	pairs, problems := hcl.ExprMap(expr)
	if problems.HasErrors() {
		return Requirement{Version: constantString(expr)}
	}
	var r Requirement
	for _, pair := range pairs {
		switch constantString(pair.Key) {
		case "source":
			r.Source = constantString(pair.Value)
		case "version":
			r.Version = constantString(pair.Value)
		}
	}
	return r
}
