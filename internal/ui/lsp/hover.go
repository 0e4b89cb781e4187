package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"firn/internal/engine/schema"
	"firn/internal/ui/schemadoc"
)

func hover(c *cursor) *protocol.Hover {
	if c.chain == nil || c.word().Text == "" {
		return nil
	}
	var paragraphs []string
	if c.chain.IsKey {
		paragraphs = c.describeKey(c.chain.Path())
	} else {
		paragraphs = c.describeValue(c.read().Expand(c.chain))
	}
	paragraphs = slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" })
	if len(paragraphs) == 0 {
		return nil
	}
	return &protocol.Hover{Contents: markdown(strings.Join(paragraphs, "\n\n")), Range: new(c.rangeOf(c.word()))}
}

func markdown(text string) *protocol.MarkupContent {
	return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text}
}

func heading(name, summary string) string {
	if summary == "" {
		return "`" + name + "`"
	}
	return "`" + name + "`: " + summary
}

func (c *cursor) describeKey(path []string) []string {
	last := len(path) - 1
	if last == 0 {
		if core := schema.Core().Blocks[path[0]]; core != nil && !c.chain.Detached {
			return []string{heading(path[0], ""), core.Description}
		}
		return nil
	}
	if last <= labels(path[0]) {
		return c.describeType(path)
	}
	return describeMember(c.blockAt(path[:last]), path[last])
}

func (c *cursor) describeType(path []string) []string {
	block, source := c.body(path)
	if block == nil {
		return nil
	}
	var required []string
	for _, m := range block.Members() {
		if m.Required() {
			required = append(required, "`"+m.Name+"`")
		}
	}
	paragraphs := []string{heading(path[1], path[0]+" of "+source), block.Description}
	if len(required) > 0 {
		paragraphs = append(paragraphs, "Requires "+strings.Join(required, ", ")+".")
	}
	return paragraphs
}

func describeMember(block *schema.Block, name string) []string {
	if block == nil {
		return nil
	}
	m, ok := block.Member(name)
	if !ok {
		return nil
	}
	return []string{heading(name, schemadoc.Summary(m)), m.Description()}
}

func (c *cursor) describeValue(names []string) []string {
	r := c.resolve(names)
	_, isObject := schema.KindOf(names[0])
	switch {
	case isObject && len(names) > 1 && (r == nil || len(r.rest) == 0):
		return c.describeType(names)
	case r == nil:
		return nil
	case isObject:
		block, _ := c.body(r.Path)
		if block == nil {
			return nil
		}
		last := len(r.rest) - 1
		paragraphs := describeMember(descend(block, r.rest[:last], false), r.rest[last])
		if paragraphs != nil && !strings.Contains(paragraphs[0], "read-only") {
			paragraphs = append(paragraphs, "Read this way it is known after apply, and makes a dependency.")
		}
		return paragraphs
	}
	if d := c.declared(r); d.Summary+d.Description != "" {
		return []string{heading(strings.Join(d.Path, "."), d.Summary), d.Description}
	}
	return nil
}

// declared is the innermost declaration that a reference names: a module's output, or its own.
func (c *cursor) declared(r *reference) Declaration {
	for _, output := range c.outputs(r) {
		if len(r.rest) > 0 && output.Path[2] == r.rest[0] {
			return output
		}
	}
	return r.Declaration
}
