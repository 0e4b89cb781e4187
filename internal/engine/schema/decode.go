package schema

import (
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// The engine's `providers schema -json` format. Types stay undecoded until one is asked for.
type (
	jsonDocument struct {
		FormatVersion string                  `json:"format_version"`
		Providers     map[string]jsonProvider `json:"provider_schemas"`
	}
	jsonProvider struct {
		Provider   json.RawMessage            `json:"provider"`
		Resources  map[string]json.RawMessage `json:"resource_schemas"`
		Data       map[string]json.RawMessage `json:"data_source_schemas"`
		Ephemerals map[string]json.RawMessage `json:"ephemeral_resource_schemas"`
	}
	jsonBlock struct {
		Attributes  map[string]jsonAttribute `json:"attributes"`
		Blocks      map[string]jsonNested    `json:"block_types"`
		Description string                   `json:"description"`
		Deprecated  bool                     `json:"deprecated"`
	}
	jsonAttribute struct {
		Type        json.RawMessage `json:"type"`
		Nested      *jsonNested     `json:"nested_type"`
		Description string          `json:"description"`
		Deprecated  bool            `json:"deprecated"`
		Required    bool            `json:"required"`
		Optional    bool            `json:"optional"`
		Computed    bool            `json:"computed"`
		Sensitive   bool            `json:"sensitive"`
		WriteOnly   bool            `json:"write_only"`
	}
	// jsonNested is a nested block, a nested_type, or a whole type.
	jsonNested struct {
		Nesting    string                   `json:"nesting_mode"`
		Block      jsonBlock                `json:"block"`
		Attributes map[string]jsonAttribute `json:"attributes"`
		MinItems   int                      `json:"min_items"`
		MaxItems   int                      `json:"max_items"`
	}
)

var nestings = map[string]Nesting{
	"single": NestingSingle, "group": NestingGroup, "list": NestingList, "set": NestingSet, "map": NestingMap,
}

// decoder remembers types by their text, since a few of them make up most of any schema.
type decoder map[string]cty.Type

func decodeType(raw []byte) (*Block, error) {
	var whole jsonNested
	if err := json.Unmarshal(raw, &whole); err != nil {
		return nil, err
	}
	return decoder{}.block(whole.Block)
}

func (d decoder) block(in jsonBlock) (*Block, error) {
	out := &Block{
		Attributes:  make(map[string]*Attribute, len(in.Attributes)),
		Blocks:      make(map[string]*NestedBlock, len(in.Blocks)),
		Description: in.Description,
		Deprecated:  in.Deprecated,
	}
	var err error
	for name, attribute := range in.Attributes {
		if out.Attributes[name], err = d.attribute(attribute); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for name, nested := range in.Blocks {
		if out.Blocks[name], err = d.nested(nested, nested.Block); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return out, nil
}

func (d decoder) nested(in jsonNested, body jsonBlock) (*NestedBlock, error) {
	nesting, ok := nestings[in.Nesting]
	if !ok {
		return nil, fmt.Errorf("unknown nesting mode %q", in.Nesting)
	}
	block, err := d.block(body)
	return &NestedBlock{Block: block, Nesting: nesting, MinItems: in.MinItems, MaxItems: in.MaxItems}, err
}

func (d decoder) attribute(in jsonAttribute) (*Attribute, error) {
	out := &Attribute{
		Required: in.Required, Optional: in.Optional, Computed: in.Computed,
		Sensitive: in.Sensitive, WriteOnly: in.WriteOnly, Deprecated: in.Deprecated,
		Description: in.Description,
	}
	if in.Nested != nil {
		nested, err := d.nested(*in.Nested, jsonBlock{Attributes: in.Nested.Attributes})
		if err != nil {
			return nil, err
		}
		out.Nested, out.Type = nested, nested.collection()
		return out, nil
	}
	ty, seen := d[string(in.Type)]
	if !seen {
		if err := ty.UnmarshalJSON(in.Type); err != nil {
			return nil, err
		}
		d[string(in.Type)] = ty
	}
	out.Type = ty
	return out, nil
}
