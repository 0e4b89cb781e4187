package mock

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"firn/internal/engine/schema"
)

var (
	blockNestings = map[schema.Nesting]tfprotov6.SchemaNestedBlockNestingMode{
		schema.NestingSingle: tfprotov6.SchemaNestedBlockNestingModeSingle, schema.NestingGroup: tfprotov6.SchemaNestedBlockNestingModeGroup,
		schema.NestingList: tfprotov6.SchemaNestedBlockNestingModeList, schema.NestingSet: tfprotov6.SchemaNestedBlockNestingModeSet,
		schema.NestingMap: tfprotov6.SchemaNestedBlockNestingModeMap,
	}
	objectNestings = map[schema.Nesting]tfprotov6.SchemaObjectNestingMode{
		schema.NestingSingle: tfprotov6.SchemaObjectNestingModeSingle, schema.NestingList: tfprotov6.SchemaObjectNestingModeList,
		schema.NestingSet: tfprotov6.SchemaObjectNestingModeSet, schema.NestingMap: tfprotov6.SchemaObjectNestingModeMap,
	}
)

// wireBlock is a schema in the protocol's form.
func wireBlock(described *schema.Block) (*tfprotov6.SchemaBlock, error) {
	block := &tfprotov6.SchemaBlock{}
	for _, name := range described.Names() {
		if nested := described.Blocks[name]; nested != nil {
			inner, err := wireBlock(nested.Block)
			if err != nil {
				return nil, err
			}
			block.BlockTypes = append(block.BlockTypes, &tfprotov6.SchemaNestedBlock{
				TypeName: name, Block: inner, Nesting: blockNestings[nested.Nesting], MinItems: int64(nested.MinItems), MaxItems: int64(nested.MaxItems),
			})
			continue
		}
		attribute, err := wireAttribute(name, described.Attributes[name])
		if err != nil {
			return nil, err
		}
		block.Attributes = append(block.Attributes, attribute)
	}
	return block, nil
}

func wireAttribute(name string, a *schema.Attribute) (*tfprotov6.SchemaAttribute, error) {
	attribute := &tfprotov6.SchemaAttribute{Name: name, Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	if a.Nested != nil {
		inner, err := wireBlock(a.Nested.Block)
		if err == nil {
			attribute.NestedType = &tfprotov6.SchemaObject{Attributes: inner.Attributes, Nesting: objectNestings[a.Nested.Nesting]}
		}
		return attribute, err
	}
	text, err := a.Type.MarshalJSON()
	if err == nil {
		attribute.Type, err = tftypes.ParseJSONType(text) //nolint:staticcheck // It is the only way into tftypes.
	}
	return attribute, err
}

// requireNothing lets a module be tested without the provider block that its caller would have.
func requireNothing(block *tfprotov6.SchemaBlock) {
	for _, a := range block.Attributes {
		a.Optional, a.Required = a.Optional || a.Required, false
	}
	for _, nested := range block.BlockTypes {
		if nested.MinItems = 0; nested.Nesting == tfprotov6.SchemaNestedBlockNestingModeSingle {
			nested.MaxItems = 0
		}
	}
}
