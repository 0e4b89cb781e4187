package lsp

import (
	"fmt"
	"path"
	"slices"

	"go.lsp.dev/protocol"

	"firn/internal/engine/schema"
	"firn/internal/nix/syntax"
	"firn/internal/ui/schemadoc"
)

type items []protocol.CompletionItem

func complete(c *cursor) *protocol.CompletionList {
	var found items
	switch {
	case c.chain == nil:
	case c.chain.IsKey:
		found = c.keys()
	case c.text[c.word().Start:c.word().End] == c.word().Text || len(c.chain.Words) > 1: // not in a string
		found = c.values()
	}
	return &protocol.CompletionList{Items: append([]protocol.CompletionItem{}, found...)}
}

// keys are the names that can be bound at the cursor.
func (c *cursor) keys() items {
	at := c.chain.Path()
	at = at[:len(at)-1]
	if len(at) == 0 {
		if c.chain.Detached {
			return nil
		}
		return named(protocol.CompletionItemKindKeyword, append(schema.Core().Names(), "imports", "options", "config"))
	}
	if kind, ok := schema.KindOf(at[0]); len(at) == 1 && (ok || at[0] == "provider") {
		var names []string
		for _, source := range c.project.schemas.Sources() {
			if ok {
				names = append(names, c.project.schemas.Names(source, kind)...)
			} else if schema.NeedsInstalling(source) {
				names = append(names, path.Base(source))
			}
		}
		return named(protocol.CompletionItemKindClass, names)
	}
	block := c.blockAt(at)
	if block == nil {
		return nil
	}
	taken := c.read().Siblings(c.chain)
	return members(block, func(m schema.Member) bool { return !m.ReadOnly() && !slices.Contains(taken, m.Name) })
}

// values are the names that can be read at the cursor.
func (c *cursor) values() items {
	if len(c.chain.Words) == 1 {
		names := []string{"resource", "data", "ephemeral", "var", "local", "module", "config", "env", "lib", "tf", "nix"}
		for _, v := range c.read().Variables {
			names = append(names, v.Text)
		}
		return named(protocol.CompletionItemKindVariable, names)
	}
	names := c.read().Expand(c.chain)
	names = names[:len(names)-1]
	if helpers := c.project.last.Helpers[names[0]]; helpers != nil && len(names) == 1 {
		return named(protocol.CompletionItemKindFunction, helpers)
	}
	r := c.resolve(names)
	switch {
	case r == nil:
		return following(c.declarations(), names)
	case r.needsKey:
		return named(protocol.CompletionItemKindEnumMember, r.Keys)
	case r.Path[0] == "module" && len(r.rest) == 0:
		return following(c.outputs(r), r.Path)
	}
	block, _ := c.body(r.Path)
	if block != nil {
		block = descend(block, r.rest, false)
	}
	if block == nil {
		return nil
	}
	return members(block, func(m schema.Member) bool { return m.Attribute == nil || !m.Attribute.WriteOnly })
}

// following offers the name that comes after a prefix in each declaration that has one.
func following(declarations []Declaration, prefix []string) items {
	var names []string
	for _, d := range declarations {
		if len(d.Path) > len(prefix) && slices.Equal(d.Path[:len(prefix)], prefix) {
			names = append(names, d.Path[len(prefix)])
		}
	}
	return named(protocol.CompletionItemKindVariable, names)
}

func named(kind protocol.CompletionItemKind, names []string) items {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	found := make(items, len(names))
	for i, name := range names {
		found[i] = item(kind, name)
	}
	return found
}

func item(kind protocol.CompletionItemKind, name string) protocol.CompletionItem {
	item := protocol.CompletionItem{Label: name, Kind: kind}
	if quoted := syntax.QuoteName(name); quoted != name {
		item.InsertText.Set(quoted)
	}
	return item
}

// members offers a body's members, the required ones first.
func members(block *schema.Block, wanted func(schema.Member) bool) items {
	var found items
	for _, m := range block.Members() {
		if !wanted(m) {
			continue
		}
		offer := item(protocol.CompletionItemKindField, m.Name)
		if m.Attribute == nil {
			offer.Kind = protocol.CompletionItemKindStruct
		}
		offer.Detail.Set(schemadoc.Summary(m))
		offer.SortText.Set(fmt.Sprint(schemadoc.Rank(m), m.Name))
		if m.Description() != "" {
			offer.Documentation = markdown(m.Description())
		}
		if m.Deprecated() {
			offer.Tags = []protocol.CompletionItemTag{protocol.CompletionItemTagDeprecated}
		}
		found = append(found, offer)
	}
	return found
}
