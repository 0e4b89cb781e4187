package schema

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	lang "github.com/hashicorp/hcl-lang/schema"
	terraformschema "github.com/hashicorp/terraform-schema/schema"
	tofuschema "github.com/opentofu/opentofu-schema/schema"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine"
)

// Core is the schema of a whole configuration, without what providers add: its Blocks are
// "resource" (the meta-arguments), "terraform", "output" and the other top-level keys. The names
// that users choose, such as an output's, are not part of it.
//
// It is what either engine's schema library says, with the corrections in corrections.go. So it
// errs on the side of accepting: the engine has the last word.
var Core = sync.OnceValue(func() *Block {
	newest := version.Must(version.NewVersion("1.99.0"))
	// Both fail only for a version older than any that they describe.
	tofu, _ := tofuschema.CoreModuleSchemaForVersion(newest)
	terraform, _ := terraformschema.CoreModuleSchemaForVersion(newest)
	root := fromLibrary(tofu)
	root.absorb(fromLibrary(terraform))
	correct(root)
	return root
})

// CoreCovers reports whether Core was checked against this release of the engine or a later one.
// A newer engine may take names that Core lacks.
func CoreCovers(e Engine) bool { return e.Can(engine.RunWithFirn) && !e.Can(engine.OutgrowCoreSchema) }

// With is b with the members of other, where b has none of that name.
func (b *Block) With(other *Block) *Block {
	both := &Block{
		Attributes: map[string]*Attribute{}, Blocks: map[string]*NestedBlock{},
		Description: b.Description, Deprecated: b.Deprecated, Open: b.Open || other.Open,
	}
	maps.Copy(both.Attributes, other.Attributes)
	maps.Copy(both.Blocks, other.Blocks)
	for name, attribute := range b.Attributes {
		delete(both.Blocks, name)
		both.Attributes[name] = attribute
	}
	for name, nested := range b.Blocks {
		delete(both.Attributes, name)
		both.Blocks[name] = nested
	}
	return both
}

// WithMeta is the whole body of a top-level block: a provider's schema, and the engine's own
// arguments for that key.
func WithMeta(key string, body *Block) *Block {
	whole := Core().Blocks[key].With(body)
	whole.Description, whole.Deprecated = body.Description, body.Deprecated
	return whole
}

func newBlock() *Block {
	return &Block{Attributes: map[string]*Attribute{}, Blocks: map[string]*NestedBlock{}}
}

// absorb adds to b, at every depth, what only other has. What either leaves optional is optional.
func (b *Block) absorb(other *Block) {
	for name, theirs := range other.Attributes {
		if ours := b.Attributes[name]; ours != nil {
			ours.Required = ours.Required && theirs.Required
			ours.Optional = !ours.Required
			ours.Deprecated = ours.Deprecated && theirs.Deprecated
			if !ours.Type.Equals(theirs.Type) {
				ours.Type = cty.DynamicPseudoType
			}
		} else if b.Blocks[name] == nil {
			b.Attributes[name] = theirs
		}
	}
	for name, theirs := range other.Blocks {
		ours := b.Blocks[name]
		if ours == nil {
			delete(b.Attributes, name)
			b.Blocks[name] = theirs
			continue
		}
		ours.absorb(theirs.Block)
		for label, body := range theirs.Variants {
			if ours.Variants[label] == nil {
				ours.Variants[label] = body
			} else {
				ours.Variants[label].absorb(body)
			}
		}
	}
}

func fromLibrary(body *lang.BodySchema) *Block {
	block := newBlock()
	if body == nil {
		block.Open = true
		return block
	}
	block.Description, block.Deprecated, block.Open = body.Description.Value, body.IsDeprecated, body.AnyAttribute != nil
	for name, attribute := range body.Attributes {
		block.addFromLibrary(name, attribute)
	}
	for name, nested := range body.Blocks {
		block.Blocks[name] = nestedFromLibrary(nested)
	}
	if body.Extensions != nil && body.Extensions.Count {
		block.Attributes["count"] = &Attribute{Type: cty.Number, Optional: true, Description: "How many instances to make."}
	}
	if body.Extensions != nil && body.Extensions.ForEach {
		block.Attributes["for_each"] = &Attribute{Type: cty.DynamicPseudoType, Optional: true, Description: "Makes one instance for each member."}
	}
	return block
}

func (b *Block) addFromLibrary(name string, in *lang.AttributeSchema) {
	// The libraries describe some blocks of backends as objects. In JSON the two look alike.
	if object, ok := in.Constraint.(lang.Object); ok {
		body := fromLibrary(&lang.BodySchema{Attributes: object.Attributes, Description: in.Description})
		b.Blocks[name] = &NestedBlock{Block: body, Nesting: NestingList}
		return
	}
	b.Attributes[name] = &Attribute{
		Type: constraintType(in.Constraint), Choices: keywords(in.Constraint),
		Required: in.IsRequired, Optional: !in.IsRequired,
		Sensitive: in.IsSensitive, Deprecated: in.IsDeprecated, Description: in.Description.Value,
	}
}

func nestedFromLibrary(in *lang.BlockSchema) *NestedBlock {
	nested := &NestedBlock{Block: fromLibrary(in.Body), Nesting: NestingList, MinItems: int(in.MinItems), MaxItems: int(in.MaxItems)}
	nested.Description = in.Description.Value
	for _, key := range slices.Sorted(maps.Keys(in.DependentBody)) {
		body := fromLibrary(in.DependentBody[key])
		label, isLabel := dependencyLabel(key)
		if !isLabel {
			// A connection's arguments depend on its type, but the engine takes those of any type.
			nested.absorb(body)
			continue
		}
		if nested.Variants == nil {
			nested.Variants = map[string]*Block{}
		}
		if in.Body != nil {
			body.absorb(fromLibrary(in.Body))
		}
		nested.Variants[label] = body
	}
	return nested
}

func dependencyLabel(key lang.SchemaKey) (string, bool) {
	label, ok := strings.CutPrefix(string(key), `{"labels":[{"index":0,"value":"`)
	return strings.TrimSuffix(label, `"}]}`), ok
}

// constraintType is the type of a value, or any type where the engine takes more than a value:
// a reference, a keyword or a type.
func constraintType(constraint lang.Constraint) cty.Type {
	collection := func(of func(cty.Type) cty.Type, element lang.Constraint) cty.Type {
		if ty := constraintType(element); ty != cty.DynamicPseudoType {
			return of(ty)
		}
		return cty.DynamicPseudoType
	}
	switch c := constraint.(type) {
	case lang.AnyExpression:
		return c.OfType
	case lang.LiteralType:
		return c.Type
	case lang.LiteralValue:
		return c.Value.Type()
	case lang.List:
		return collection(cty.List, c.Elem)
	case lang.Set:
		return collection(cty.Set, c.Elem)
	case lang.Map:
		return collection(cty.Map, c.Elem)
	case lang.OneOf:
		differs := func(other lang.Constraint) bool { return !constraintType(other).Equals(constraintType(c[0])) }
		if len(c) > 0 && !slices.ContainsFunc(c, differs) {
			return constraintType(c[0])
		}
	}
	return cty.DynamicPseudoType
}

// keywords lists the words that an argument may be, if it can be nothing else.
func keywords(constraint lang.Constraint) []string {
	choices, _ := constraint.(lang.OneOf)
	var words []string
	for _, choice := range choices {
		keyword, ok := choice.(lang.Keyword)
		if !ok {
			return nil
		}
		words = append(words, keyword.Keyword)
	}
	return words
}
