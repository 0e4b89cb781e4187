package contract

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// An object that Nix reads is checked as it is read. This file checks those that are named in text.

// references checks the addresses in depends_on and replace_triggered_by.
func (c *checker) references(body *eval.Attrs, top place) {
	if c.partial && c.block.Wait == nil { // with no instances, they never reach the engine
		return
	}
	if c.block.Scope.Config() != c.cfg { // the blocks of a Nix module that waits have no addresses yet
		return
	}
	c.eachAddress(body, "depends_on", top, func(text string, at place) { c.declared(text, at) })
	if c.block.Address.Kind != addr.Resource {
		return
	}
	c.eachNested(body, "lifecycle", top, func(lifecycle *eval.Attrs, at place) {
		c.eachAddress(lifecycle, "replace_triggered_by", at, func(text string, at place) {
			if block, ok := c.declared(text, at); ok && block.Kind == addr.Resource {
				c.attributes(block, text, at)
			}
		})
	})
}

// eachAddress visits the strings and the tf.expr in one argument, which may be a list.
func (c *checker) eachAddress(body *eval.Attrs, name string, at place, visit func(string, place)) {
	a, ok := body.Get(name)
	if !ok {
		return
	}
	at = at.member(a)
	v, _ := c.peek(a.Value, at)
	items := []eval.Value{v}
	if list, ok := v.(*eval.List); ok {
		items = list.Items()
	}
	for _, item := range items {
		if item == nil {
			continue
		}
		switch item, _ := c.peek(item, at); item := item.(type) {
		case *eval.String:
			if text, ok := c.inEngine(item.Text(), at); ok {
				visit(text, at)
			}
		case *eval.Unknown:
			if text, ok := bareCode(item); ok {
				visit(text, at)
			}
		}
	}
}

// inEngine takes the Nix modules out of an address. Lowering reports one that is not valid.
func (c *checker) inEngine(text string, at place) (string, bool) {
	if parsed, err := addr.Parse(text); err == nil {
		flat := c.block.Scope.Flatten(parsed).Address
		return flat, flat != ""
	}
	code, err := c.block.Scope.Expression(text, at.pos)
	if err != nil {
		return "", false
	}
	return bareCode(code)
}

func bareCode(u *eval.Unknown) (string, bool) {
	if u.Leaf() != nil {
		if code, ok := u.Leaf().Source.(*config.Expression); ok && len(code.Parts) == 1 && len(code.Reads) > 0 {
			return code.Parts[0], len(stepsOf(code.Parts[0])) > 1
		}
	}
	return "", false
}

// declared reports whether the block that an address starts with is there, and refuses one that never will be.
func (c *checker) declared(text string, at place) (addr.Block, bool) {
	address := addr.BlockOf(text)
	b, wait := c.cfg.Find(address)
	there := b != nil || c.cfg.Written(address) != nil
	// A block may be missing only because it has a mistake.
	if !there && wait == nil && (address.Kind.HasType() || address.Kind == addr.Module) && !c.cfg.Diagnostics.HasErrors() {
		var others []string
		for _, other := range c.cfg.Blocks {
			others = append(others, other.Display())
		}
		c.errorf(at, "%s names %s, which is not declared", at.path(), c.cfg.Book().Written(address.String())).
			advise("%s", cmp.Or(diag.DidYouMean(c.cfg.Book().Written(address.String()), others), "Declare it, or remove it here."))
	}
	return address, there
}

// providerAlias refuses a block whose provider has an alias that no configuration has. The engine
// would say, with no position, that the configuration was removed.
func (c *checker) providerAlias(body *eval.Attrs, at place) {
	configuration, _, _ := strings.Cut(c.block.Provider, "[")
	name, alias, aliased := strings.Cut(configuration, ".")
	if !aliased || !hclsyntax.ValidIdentifier(name) || !hclsyntax.ValidIdentifier(alias) || c.cfg.Written(c.block.Address) != nil || c.cfg.Diagnostics.HasErrors() {
		return
	}
	if _, wait := c.cfg.Find(addr.Block{Kind: addr.Provider, Name: configuration}); wait != nil {
		return
	}
	declared := c.cfg.Declared(addr.Provider)
	// The engine goes by the provider's source, which may have several names.
	if slices.ContainsFunc(declared, func(other string) bool {
		return strings.HasSuffix(other, "."+alias) && path.Base(c.cfg.SourceOf(other)) == path.Base(c.cfg.SourceOf(name))
	}) {
		return
	}
	if a, ok := body.Get("provider"); ok {
		at = at.member(a)
	}
	problem := c.errorf(at, "the provider configuration %s is not declared", configuration).
		advise("%s", cmp.Or(diag.DidYouMean(configuration, declared), fmt.Sprintf("Declare it: provider.%s = [ { alias = %q; } ];", name, alias)))
	if c.template != nil && c.template.Conditional {
		problem.Severity = diag.Warning
	}
}

// takesValue reports whether an argument of the block is an expression. In others, code may name what is no block, or is gone.
func (c *checker) takesValue(name string) bool {
	kind := c.block.Address.Kind
	return kind == addr.Output && name == "value" || (kind.HasType() || kind == addr.Module) && !c.isMeta(name)
}

// namesInCode refuses a tf.expr in an argument that reads what is not declared. The engine finds that
// in the first plan unless the block waits, so only a template is worth a look-ahead.
func (c *checker) namesInCode(v eval.Value, odds config.Odds, at place) {
	var leaves []*eval.Leaf
	if v, _ = c.cfg.Ev.Peek(v); eval.IsUnknown(v) && eval.AsUnknown(v).Leaf() != nil {
		leaves = append(leaves, eval.AsUnknown(v).Leaf())
	} else if c.template != nil && v != nil {
		leaves, _ = c.cfg.Ev.Leaves(v, nil)
		odds = odds.Times(eval.Optional) // it may lie in a branch
	}
	if leaves == nil || !c.takesValue(at.name) || c.block.Scope.Config() != c.cfg || len(c.cfg.Targets) > 0 || c.cfg.Diagnostics.HasErrors() {
		return
	}
	for _, l := range leaves {
		code, ok := l.Source.(*config.Expression)
		if !ok {
			continue
		}
		for _, read := range code.Reads {
			// A data source may be declared inside a check block.
			if b, wait := c.cfg.Find(read); b != nil || wait != nil || read.Kind == addr.Data || c.cfg.Written(read) != nil {
				continue
			}
			declared := c.cfg.Declared(read.Kind)
			if read.Kind == addr.Variable && slices.Contains(declared, read.Name) {
				continue
			}
			problem := c.errorf(at, "%s is not declared", read).
				advise("%s", cmp.Or(diag.DidYouMean(read.Name, declared), "Declare it, or import the module that does."))
			if odds.Conditional {
				problem.Severity = diag.Warning
			}
		}
	}
}

// attributes checks the names that follow a resource's address against its schema.
func (c *checker) attributes(block addr.Block, text string, at place) {
	described, _ := c.cfg.SchemaAt(block)
	steps := stepsOf(text)
	if described == nil || len(steps) < 3 || steps[0] != block.Type {
		return
	}
	if steps = steps[2:]; steps[0] == "" { // an instance key
		steps = steps[1:]
	}
	ty, owner := described.ImpliedType(), block.Type
	for _, name := range steps {
		switch {
		case ty.IsCollectionType():
			ty = ty.ElementType()
		case ty == cty.DynamicPseudoType || ty.IsTupleType() || name == "":
			return
		case ty.IsObjectType() && ty.HasAttribute(name):
			ty, owner = ty.AttributeType(name), owner+"."+name
		default:
			var names []string
			if ty.IsObjectType() {
				names = slices.Collect(maps.Keys(ty.AttributeTypes()))
			}
			c.errorf(at, "%s has no attribute %q", owner, name).advise("%s", cmp.Or(diag.DidYouMean(name, names), seeSchema(block.Type)))
			return
		}
	}
}

// stepsOf lists the names in a reference such as a.b[each.key].c, with "" for an index. It is nil for other code.
func stepsOf(text string) []string {
	parsed, problems := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	return stepsIn(parsed)
}

func stepsIn(code hclsyntax.Expression) (steps []string) {
	var traversal hcl.Traversal
	switch code := code.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		steps, traversal = []string{code.Traversal.RootName()}, code.Traversal[1:]
	case *hclsyntax.RelativeTraversalExpr:
		steps, traversal = stepsIn(code.Source), code.Traversal
	case *hclsyntax.IndexExpr:
		steps, traversal = stepsIn(code.Collection), hcl.Traversal{hcl.TraverseIndex{}}
	}
	if steps == nil {
		return nil
	}
	for _, step := range traversal {
		name, _ := step.(hcl.TraverseAttr)
		steps = append(steps, name.Name)
	}
	return steps
}

// Imports lists the import blocks whose target is not declared. It is no part of Check, because
// the engine can write the configuration for just such an import.
func Imports(cfg *config.Config) diag.List {
	c := &checker{cfg: cfg}
	for _, b := range cfg.Blocks {
		if b.Address.Kind != addr.Import {
			continue
		}
		c.block = b
		for _, instance := range b.Instances {
			c.eachAddress(instance.Body(), "to", place{owner: "import", pos: instance.Pos}, c.importTarget)
		}
	}
	return withoutRepeats(c.found)
}

func (c *checker) importTarget(text string, at place) {
	before := len(c.found)
	address, _ := c.declared(text, at)
	if len(c.found) > before {
		c.found[before].Detail = "To have its configuration written for you, run `firn plan -generate-config-out=FILE.nix`. That takes an id which the plan knows."
	}
	b := c.cfg.Loaded(address)
	target, err := addr.Parse(text)
	if b == nil || b.Wait != nil || err != nil || address.Kind != addr.Resource || c.cfg.Written(address) != nil {
		return
	}
	if b.Repeat == config.Single && !b.Disabled && slices.ContainsFunc(b.Instances[0].Names(), func(name string) bool { return name == "count" || name == "for_each" }) {
		return // the engine makes the instances
	}
	var addresses []string
	for _, instance := range b.Instances {
		addresses = append(addresses, instance.Display())
	}
	if written := b.Display() + addr.Index(target.Key); !slices.Contains(addresses, written) {
		c.errorf(at, "import.to names %s, but %s has no such instance", written, b.Display()).
			advise("%s", cmp.Or(diag.DidYouMean(written, addresses), "Name one of its instances."))
	}
}
