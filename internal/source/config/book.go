package config

import (
	"firn/internal/addr"
)

var keysOf = map[Repeat]addr.Keys{Single: addr.NoKeys, ForEach: addr.TextKeys, Count: addr.NumberKeys}

// Book knows the Nix modules and the blocks that are loaded so far.
func (c *Config) Book() *addr.Book {
	if c.book == nil {
		c.book = addr.NewBook()
		for address, written := range c.written {
			if !written.NoBase {
				c.book.Declare(nil, address, address)
			}
		}
	}
	for ; c.inBook < len(c.Blocks); c.inBook++ {
		b := c.Blocks[c.inBook]
		switch {
		case b.IsNixCall:
			c.book.AddCall(b.Scope.modulePath(), b.Local.Name, keysOf[b.Repeat])
			for _, instance := range b.Instances {
				c.book.AddInstance(b.Scope.modulePath(), addr.Step{Name: b.Local.Name, Key: instance.Key})
			}
		case b.Local.Kind.HasType() || b.Local.Kind == addr.Module:
			c.book.Declare(b.Scope.modulePath(), b.Local, b.Address)
		}
	}
	return c.book
}

// WholeBook is Book with what the templates say of instances that wait or are gone. Ask only once the configuration is loaded.
func (c *Config) WholeBook() *addr.Book {
	book := c.Book()
	for _, w := range c.AllWaits() {
		addTemplates(book, w.Templates())
	}
	for _, b := range c.Blocks {
		if b.IsNixCall && b.Wait == nil && (b.Repeat != Single || b.Disabled) {
			addTemplates(book, b.Templates())
		}
	}
	return book
}

func addTemplates(book *addr.Book, templates *Templates) {
	for _, t := range templates.List {
		var path []addr.Step
		for _, step := range t.Modules {
			book.AddCall(path, starred(step.Name), keysOf[step.Repeat])
			path = append(path, addr.Step{Name: starred(step.Name)})
		}
		book.AddLikely(path, addr.Block{Kind: t.Kind, Type: t.Type, Name: starred(t.Name)})
	}
}

// modulePath is Path, step by step.
func (s *Scope) modulePath() []addr.Step {
	if s.Parent == nil {
		return nil
	}
	return append(s.Parent.modulePath(), addr.Step{Name: s.Call.Block.Local.Name, Key: s.Call.Key})
}

// FromRoot is an address that is relative to the scope, as seen from the root.
func (s *Scope) FromRoot(a addr.Address) addr.Address {
	a.Modules = append(s.modulePath(), a.Modules...)
	return a
}
