package contract

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// place is where a value stands in a block.
type place struct {
	owner string // what holds the value, such as "aws_instance.root_block_device"
	name  string // its name there, with any index; empty for a whole top-level block
	pos   syntax.Pos
	depth int
	// late counts the late values that it lies within.
	late int
	// stored says that the value ends up in the state, where nothing ephemeral may go.
	stored bool
	// own says that the schema is the engine's, not a provider's.
	own bool
}

// path names the value itself, as the owner of what it holds.
func (p place) path() string {
	if p.name == "" {
		return p.owner
	}
	return p.owner + "." + p.name
}

// member is the place of one name in the body at p.
func (p place) member(a eval.Attr) place {
	p.owner, p.name, p.pos = p.path(), a.Name.String(), cmp.Or(a.Pos, p.pos)
	p.depth++
	return p
}

// element is the place of a part of the value at p.
func (p place) element(suffix string, pos syntax.Pos) place {
	p.name, p.pos = p.name+suffix, cmp.Or(pos, p.pos)
	p.depth++
	return p
}

// body checks the arguments and nested blocks of one block.
func (c *checker) body(set *eval.Attrs, block *schema.Block, at place) {
	c.missing(block, at, c.members(set, block, at))
}

// members checks what a body has, and lists the names that count as set.
func (c *checker) members(set *eval.Attrs, block *schema.Block, at place) (given []string) {
	repeated := c.dynamicBlocks(set, block, at)
	for _, a := range set.Sorted() {
		name, here := a.Name.String(), at.member(a)
		attribute, nested := block.Attributes[name], block.Blocks[name]
		if attribute == nil && nested == nil && (name == "//" || name == "dynamic" || block.Open) {
			continue
		}
		if at.depth == 0 && c.isMeta(name) {
			here.own, here.stored = true, false
		}
		v, ok := c.peek(a.Value, here)
		switch {
		// In a template, a value may fail only because a stand-in is no real value.
		case !ok && (c.template == nil || c.abandoned || attribute != nil || nested != nil):
		case isNull(v):
			continue
		case attribute != nil:
			c.attribute(v, attribute, here)
		case nested != nil:
			c.blocks(v, nested, here, slices.Contains(repeated, name))
		default:
			// What was meant counts as set, so that one slip gives one message.
			name = c.unknownName(name, block, here)
		}
		given = append(given, name)
	}
	return append(given, repeated...)
}

// unknownName reports a name that a body cannot have, and gives the one that was probably meant.
func (c *checker) unknownName(name string, block *schema.Block, at place) string {
	problem := c.errorf(at, "%s has no argument %q", at.owner, name)
	if at.own && !c.coreIsCurrent {
		problem.Severity = diag.Warning
		problem.Detail = "The engine is newer than firn's description of it, and may know the name."
	}
	if c.template != nil && at.depth == 1 && !c.template.IsWritten(name) {
		problem.doubt()
	}
	meant := diag.Nearest(name, settable(block))
	problem.Fix = cmp.Or(diag.DidYouMean(name, settable(block)), misplaced(name, block), seeSchema(at.owner))
	return meant
}

func settable(block *schema.Block) []string {
	return slices.DeleteFunc(block.Names(), func(name string) bool {
		return block.Attributes[name] != nil && block.Attributes[name].ReadOnly()
	})
}

// misplaced is the fix for an argument that belongs in one of the block's nested blocks.
func misplaced(name string, block *schema.Block) string {
	var homes []string
	for home, nested := range block.Blocks {
		if nested.Attributes[name] != nil && home != "connection" {
			homes = append(homes, home)
		}
	}
	if len(homes) != 1 {
		return ""
	}
	return "Did you mean " + homes[0] + "." + name + "?"
}

func (c *checker) missing(block *schema.Block, at place, given []string) {
	if c.partial || c.abandoned {
		return
	}
	var names []string
	for name, attribute := range block.Attributes {
		if attribute.Required && !slices.Contains(given, name) {
			names = append(names, name)
		}
	}
	for name, nested := range block.Blocks {
		if nested.MinItems > 0 && nested.Nesting != schema.NestingGroup && !slices.Contains(given, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if attribute := block.Attributes[name]; attribute != nil {
			c.errorf(at, "%s needs the argument %q", at.path(), name).advise("Set %s to %s.", name, describe(attribute.Type))
		} else {
			c.errorf(at, "%s needs the block %q", at.path(), name).advise("Add `%s = { … };`.", name)
		}
	}
}

func (c *checker) attribute(v eval.Value, attribute *schema.Attribute, at place) {
	if attribute.ReadOnly() {
		c.errorf(at, "%q of %s is read-only", at.name, at.owner).
			advise("Remove it. The provider sets it, and other blocks can read it.")
		return
	}
	if attribute.Deprecated {
		c.deprecated(at, attribute.Description)
	}
	at.stored = at.stored && !attribute.WriteOnly
	if word, ok := v.(*eval.String); ok && len(attribute.Choices) > 0 && !slices.Contains(attribute.Choices, word.Text()) {
		c.errorf(at, "%q of %s cannot be %q", at.name, at.owner, word.Text()).
			advise(`Use "%s".`, strings.Join(attribute.Choices, `" or "`))
		return
	}
	c.value(v, attribute.Type, attribute.Nested, at)
}

func (c *checker) deprecated(at place, description string) {
	problem := c.warnf(at, "%q of %s is deprecated", at.name, at.owner)
	problem.Detail, problem.Fix = description, seeSchema(at.owner)
}

// seeSchema is the fix that points to the documentation of a body.
func seeSchema(path string) string {
	return "Run `firn schema " + indexes.ReplaceAllString(path, "") + "` to see what it takes."
}
