package lsp

import (
	"os"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"firn/internal/ui/lsp/outline"
)

func definition(c *cursor) *protocol.Location {
	if path := c.read().PathAt(c.offset); path != "" {
		return fileAt(filepath.Dir(c.file), path)
	}
	if c.chain == nil || c.chain.IsKey {
		return nil
	}
	if v := c.read().Variable(c.word().Text, c.offset); v != nil && len(c.chain.Words) == 1 {
		return c.locate(v.Word)
	}
	r := c.resolve(c.read().Expand(c.chain))
	if r == nil {
		return nil
	}
	d := c.declared(r)
	if len(d.Path) == len(r.Path) {
		// The text as it stands is newer than the analysis, and also has the arguments.
		for size := len(r.rest); size >= 0; size-- {
			if word, ok := c.binding(slices.Concat(r.Path, r.rest[:size])); ok {
				return c.locate(word)
			}
		}
	}
	if d.Range.IsZero() {
		return nil
	}
	return &protocol.Location{URI: c.server.uriOf(d.Range.File), Range: rangeIn(c.server.textOf(d.Range.File), d.Range)}
}

func (c *cursor) locate(word outline.Word) *protocol.Location {
	return &protocol.Location{URI: c.uri, Range: c.rangeOf(word)}
}

// binding finds the word in the document that first declares what names read.
func (c *cursor) binding(names []string) (outline.Word, bool) {
	for _, b := range c.read().Bindings {
		path := b.Path()
		beyond := len(path) - len(names)
		if beyond >= 0 && beyond < len(b.Words) && argumentOf[path[0]] == names[0] && slices.Equal(path[1:len(names)], names[1:]) {
			return b.Words[len(b.Words)-1-beyond], true
		}
	}
	return outline.Word{}, false
}

// fileAt is the start of the file that a path literal means.
func fileAt(dir, path string) *protocol.Location {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	for _, file := range []string{path, filepath.Join(path, rootFile), filepath.Join(path, "default.nix")} {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return &protocol.Location{URI: uri.File(file)}
		}
	}
	return nil
}
