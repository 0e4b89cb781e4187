package lsp

import (
	"slices"

	"go.lsp.dev/protocol"

	"firn/internal/engine/schema"
	"firn/internal/ui/lsp/outline"
	"firn/internal/ui/schemadoc"
)

// cursor is a place in an open document, with all that is known around it.
type cursor struct {
	*document
	server *server
	offset int
	chain  *outline.Chain // nil in a comment or a string
}

func (s *server) cursorAt(d *document, position protocol.Position) *cursor {
	offset := offsetOf(d.text, position)
	return &cursor{document: d, server: s, offset: offset, chain: d.read().At(offset)}
}

func (c *cursor) word() outline.Word { return c.chain.Words[len(c.chain.Words)-1] }

// argumentOf gives, for each top-level key that declares something, the module argument that reads it.
var argumentOf = map[string]string{
	"resource": "resource", "data": "data", "ephemeral": "ephemeral", "module": "module", "variable": "var", "locals": "local",
}

// labels is how many names follow a top-level key, or the argument that reads it, before the body.
func labels(key string) int {
	switch key {
	case "resource", "data", "ephemeral":
		return 2
	case "terraform", "import", "moved", "removed":
		return 0
	}
	return 1
}

// body is the schema of the top-level block that a path starts with, or nil.
func (c *cursor) body(path []string) (block *schema.Block, source string) {
	var topic *schemadoc.Topic
	// A schema that cannot be read shows in the diagnostics.
	if kind, ok := schema.KindOf(path[0]); ok {
		topic, _ = schemadoc.FindType(c.project.schemas, kind, path[1])
	} else if path[0] == "provider" {
		topic, _ = schemadoc.FindProvider(c.project.schemas, path[1])
	}
	if topic == nil {
		return nil, ""
	}
	return topic.Member.Inner.Block, topic.Source
}

// blockAt is the schema of the set that the module has at a path, or nil.
func (c *cursor) blockAt(path []string) *schema.Block {
	core := schema.Core().Blocks[path[0]]
	if core == nil || len(path) <= labels(path[0]) {
		return nil
	}
	block := core.Block
	if provided, _ := c.body(path); provided != nil {
		block = schema.WithMeta(path[0], provided)
	}
	return descend(block, path[labels(path[0])+1:], true)
}

// descend follows names into a body. Written bodies have no index into a list; values that are read do.
func descend(block *schema.Block, names []string, written bool) *schema.Block {
	for len(names) > 0 {
		member, ok := block.Member(names[0])
		if !ok && written && names[0] == "dynamic" {
			if len(names) < 3 || names[2] != "content" {
				return nil
			}
			names = slices.Concat(names[1:2], names[3:])
			continue
		}
		if member.Inner == nil {
			return nil
		}
		switch names = names[1:]; member.Inner.Nesting {
		case schema.NestingMap:
			if len(names) == 0 {
				return nil
			}
			names = names[1:]
		case schema.NestingList, schema.NestingSet:
			if !written {
				return nil
			}
		}
		block = member.Inner.Block
	}
	return block
}

// declarations lists what the document can refer to: what its own text declares, however
// unfinished, and what the last analysis found in the modules that it is merged with.
func (c *cursor) declarations() []Declaration {
	var found []Declaration
	index := map[[3]string]int{}
	add := func(d Declaration) *Declaration {
		var key [3]string
		copy(key[:], d.Path)
		if _, seen := index[key]; !seen {
			index[key], found = len(found), append(found, d)
		}
		return &found[index[key]]
	}
	analyzed := c.project.last.Declarations
	scope := ""
	if i := slices.IndexFunc(analyzed, func(d Declaration) bool { return d.Range.File == c.file }); i >= 0 {
		scope = analyzed[i].Scope
	}
	for _, d := range analyzed {
		if d.Scope == scope {
			add(d)
		}
	}
	for _, binding := range c.read().Bindings {
		path := binding.Path()
		if size := labels(path[0]) + 1; argumentOf[path[0]] != "" && len(path) >= size && !slices.Contains(path[:size], outline.Any) {
			d := add(Declaration{Path: append([]string{argumentOf[path[0]]}, path[1:size]...)})
			d.Keyed = d.Keyed || binding.Keyed && len(path) == size
		}
	}
	return found
}

// reference is a chain that reads something declared.
type reference struct {
	Declaration
	// rest are the names after the declaration's own, and after the instance's key if that is given.
	rest     []string
	needsKey bool
}

// resolve finds the declaration that names start with. An undeclared object still has its type.
func (c *cursor) resolve(names []string) *reference {
	size := labels(names[0]) + 1
	if len(names) < size {
		return nil
	}
	r := &reference{Declaration: Declaration{Path: names[:size]}, rest: names[size:]}
	for _, d := range c.declarations() {
		if slices.Equal(d.Path, r.Path) {
			r.Declaration = d
		}
	}
	if r.needsKey = r.Keyed && len(r.rest) == 0; r.Keyed && !r.needsKey {
		r.rest = r.rest[1:]
	}
	return r
}

// outputs lists the outputs of the module that a reference names.
func (c *cursor) outputs(r *reference) []Declaration {
	return slices.DeleteFunc(c.declarations(), func(d Declaration) bool {
		return len(d.Path) != 3 || r.Path[0] != "module" || !slices.Equal(d.Path[:2], r.Path)
	})
}
