package contract

import (
	"fmt"
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
)

// The parts of a path that pick one of several values: any such, and those in a list.
var (
	indexes   = regexp.MustCompile(`\[[^]]*\]`)
	positions = regexp.MustCompile(`\[\d+\]`)
)

// tally counts the blocks of one name. A late value may turn out to be none.
type tally struct {
	sure, maybe int
	unbounded   bool // the number itself is not known
}

// eachBody visits what stands for blocks: a set, or a list of sets.
func (c *checker) eachBody(v eval.Value, at place, visit func(*eval.Attrs, place)) (count tally) {
	v, ok := c.content(v, at)
	if !ok {
		return tally{unbounded: true}
	}
	items := []eval.Value{v}
	list, isList := v.(*eval.List)
	if isList {
		items = list.Items()
	}
	for i, item := range items {
		here := at
		if isList {
			here = at.element(fmt.Sprintf("[%d]", i), 0)
		}
		item, ok := c.content(item, here)
		switch item := item.(type) {
		case eval.Null:
		case *eval.Attrs:
			count.sure++
			// An item of a list has no position of its own, but its members do.
			if isList && item.Len() > 0 && item.Sorted()[0].Pos != 0 {
				here.pos = item.Sorted()[0].Pos
			}
			visit(item, here)
		case *eval.List:
			inner := c.eachBody(item, here, visit)
			count = tally{count.sure + inner.sure, count.maybe + inner.maybe, count.unbounded || inner.unbounded}
		case *eval.Unknown:
			if ty := lateType(item); ty.IsPrimitiveType() {
				c.notBlock(here, describeLate(item))
			} else {
				c.cfg.Sketching(func() { c.lateBlocks(item, here, visit) })
			}
			c.late(item, here)
			count.maybe++
			count.unbounded = count.unbounded || !isList
		default:
			if ok {
				c.notBlock(here, eval.TypeName(item))
			}
			count.unbounded = true
		}
	}
	return count
}

func (c *checker) notBlock(at place, got string) *finding {
	return c.errorf(at, "%q of %s is a block, not %s", at.name, at.owner, got).
		advise("Write it as a set, or several as a list of sets.")
}

// blocks checks the nested blocks of one name. repeated says that a dynamic block adds more.
func (c *checker) blocks(v eval.Value, nested *schema.NestedBlock, at place, repeated bool) {
	if nested.Variants != nil || nested.Nesting == schema.NestingMap {
		c.labelled(v, nested, at)
		return
	}
	count := c.eachBody(v, at, func(set *eval.Attrs, here place) { c.body(set, nested.Block, here) })
	if nested.Deprecated && count.sure > 0 {
		c.deprecated(at, nested.Description)
	}
	most := nested.MaxItems
	if nested.HoldsOne() {
		most = 1
	}
	switch {
	case most > 0 && count.sure > most:
		c.errorf(at, "%s takes at most %s, not %d", at.owner, blockCount(most, at.name), count.sure).
			advise("Remove %d of them.", count.sure-most)
	case !repeated && at.late == 0 && !count.unbounded && nested.Nesting != schema.NestingGroup && count.sure+count.maybe < nested.MinItems:
		c.errorf(at, "%s needs at least %s, not %d", at.owner, blockCount(nested.MinItems, at.name), count.sure).
			advise("Add %d more.", nested.MinItems-count.sure-count.maybe)
	}
}

func blockCount(n int, name string) string {
	if n == 1 {
		return fmt.Sprintf("1 %q block", name)
	}
	return fmt.Sprintf("%d %q blocks", n, name)
}

// labelled checks blocks that are written under a label, as in provisioner.local-exec.
func (c *checker) labelled(v eval.Value, nested *schema.NestedBlock, at place) {
	c.eachBody(v, at, func(labels *eval.Attrs, outer place) {
		for _, label := range labels.Sorted() {
			here, block := outer.member(label), nested.Block
			if nested.Variants != nil {
				block = nested.Variants[here.name]
			}
			if block != nil {
				c.eachBody(label.Value, here, func(set *eval.Attrs, here place) { c.body(set, block, here) })
			} else if v, ok := c.peek(label.Value, here); ok && !isNull(v) {
				c.unknownLabel(nested, at.name, here)
			}
		}
	})
}

func (c *checker) unknownLabel(nested *schema.NestedBlock, kind string, at place) {
	problem := c.errorf(at, "there is no %s %q", kind, at.name)
	if !c.coreIsCurrent {
		problem.Severity = diag.Warning
	}
	if problem.Fix = diag.DidYouMean(at.name, nested.Labels()); problem.Fix == "" {
		problem.advise("Write %s.NAME = { … }, where NAME is one of %v.", kind, nested.Labels())
	}
}

// dynamicBlocks checks a body's `dynamic`, and lists the names of the blocks that it makes.
func (c *checker) dynamicBlocks(set *eval.Attrs, block *schema.Block, at place) (names []string) {
	dynamic, ok := set.Get("dynamic")
	if _, taken := block.Member("dynamic"); !ok || taken || block.Open {
		return nil
	}
	count := c.eachBody(dynamic.Value, at.member(dynamic), func(labels *eval.Attrs, outer place) {
		for _, label := range labels.Sorted() {
			here := outer.member(label)
			member, _ := block.Member(here.name)
			if member.Inner == nil {
				problem := c.errorf(here, "%s has no block %q", at.path(), here.name)
				if problem.Fix = diag.DidYouMean(here.name, block.Names()); problem.Fix == "" || member.Attribute != nil {
					problem.Fix = seeSchema(at.path())
				}
				continue
			}
			names = append(names, here.name)
			c.eachBody(label.Value, here, func(set *eval.Attrs, here place) { c.body(set, dynamicSchema(member.Inner.Block), here) })
		}
	})
	if count.maybe > 0 || count.unbounded {
		return block.Names()
	}
	return names
}

func dynamicSchema(content *schema.Block) *schema.Block {
	return &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"for_each": {Type: cty.DynamicPseudoType, Required: true},
			"iterator": {Type: cty.String, Optional: true},
			"labels":   {Type: cty.List(cty.String), Optional: true},
		},
		Blocks: map[string]*schema.NestedBlock{"content": {Block: content, MinItems: 1}},
	}
}
