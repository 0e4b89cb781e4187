package emit

import (
	"firn/internal/addr"
	"firn/internal/graph"
)

// The generated files. The override file adds required_providers, whether or not *.tf files have some.
const (
	BlocksFile   = "firn_blocks.tf"
	SettingsFile = "firn.tf.json"
	OverrideFile = "firn_override.tf.json"
)

// Options is what Files needs besides the selection.
type Options struct {
	// Header is the comment that marks each file as generated.
	Header string
	// Own are the providers that every configuration requires: firn's and the engine's.
	Own graph.Providers
	// Kept are the full sources of further providers to require, so that the lock file keeps them.
	Kept []string
	// SettingsAreTemplates says that the engine reads the strings of the terraform block as templates.
	SettingsAreTemplates bool
}

// Files writes a selection out for an engine that firn runs.
func Files(s *graph.Selection, o Options) (map[string][]byte, SourceMap) {
	blocks := nativePage{newPage("# " + o.Header)}
	settings, overrides := newObject(), newObject()
	settings.members["//"], overrides.members["//"] = plain(o.Header), plain(o.Header)
	for _, b := range s.Blocks {
		if hasNativeForm(b.Address.Kind) {
			blocks.topLevel(b)
		} else {
			settings.addBlock(forEngine(b, o.SettingsAreTemplates))
		}
	}
	eachHelper(s, blocks.local)
	for _, b := range s.Overrides {
		overrides.addBlock(b)
	}
	overrides.require(requirements(s.Graph.Providers, o.Own, o.Kept))
	contents, lines := map[string][]byte{}, SourceMap{}
	for name, p := range map[string]*page{BlocksFile: blocks.page, SettingsFile: settings.encode(), OverrideFile: overrides.encode()} {
		contents[name], lines[name] = p.bytes(), p.lines
	}
	return contents, lines
}

// Export writes a selection as one JSON document that needs nothing of firn's.
func Export(s *graph.Selection, settingsAreTemplates bool) []byte {
	document := newObject()
	for _, b := range s.Blocks {
		document.addBlock(forEngine(b, settingsAreTemplates))
	}
	eachHelper(s, document.addLocal)
	var stated graph.Providers
	for _, p := range s.Graph.Providers {
		if p.Stated {
			stated = append(stated, p)
		}
	}
	document.require(stated)
	return document.encode().bytes()
}

// Backend is the backend or cloud block that Nix declares, as JSON, or "" if there is none.
func Backend(g *graph.Graph) string {
	if settings := g.Settings(); settings != nil {
		for _, name := range []string{"backend", "cloud"} {
			if value := settings.Body.Argument(name); value != nil {
				return string(jsonBody((&graph.Body{}).Set(name, value)).encode().bytes())
			}
		}
	}
	return ""
}

// eachHelper visits each helper of a selection once, though several blocks may share it.
func eachHelper(s *graph.Selection, visit func(name string, value graph.Expr, from graph.Origin)) {
	seen := map[string]bool{}
	for _, b := range s.Blocks {
		for _, h := range b.Helpers {
			if !seen[h.Name] {
				seen[h.Name] = true
				visit(h.Name, h.Value, graph.Origin{Range: b.At})
			}
		}
	}
}

// forEngine makes constants of the strings in the terraform block, for an engine that reads them as they are.
func forEngine(b *graph.Block, settingsAreTemplates bool) *graph.Block {
	if b.Address.Kind != addr.Terraform || settingsAreTemplates {
		return b
	}
	settings := *b
	settings.Body = b.Body.Map(func(value graph.Expr) graph.Expr {
		return graph.RewriteElements(value, func(e graph.Expr) graph.Expr {
			if isText(e) {
				return graph.Constant{Value: e.(graph.Literal).Value}
			}
			return e
		})
	})
	return &settings
}
