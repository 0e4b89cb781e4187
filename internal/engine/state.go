package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/addr"
)

// State is a snapshot of the engine's state. It holds secrets in clear.
type State struct {
	Lineage string
	Serial  uint64
	Objects []Object
	Outputs map[string]Output
}

// Object is one instance of a resource or a data source.
type Object struct {
	Address             string // with instance keys, as the engine writes it
	Resource            string // without any key, the module's included
	Module              string // with instance keys; "" at the root
	Data                bool
	Type, Name          string
	Key                 cty.Value // NilVal, a string or a number
	Provider            string    // such as provider["registry/namespace/name"].alias
	Attributes          json.RawMessage
	SensitiveAttributes []string // top-level names with anything sensitive inside
	Dependencies        []string

	Tainted, Deposed, CreateBeforeDestroy bool

	sensitivePaths [][]pathStep
}

// pathStep is the name of an attribute, or an object that holds a key or an index.
type pathStep struct{ Value json.RawMessage }

// secrets gives the parts of the object's attributes that are sensitive.
func (o Object) secrets() (parts []json.RawMessage) {
	for _, path := range o.sensitivePaths {
		part := o.Attributes
		for _, step := range path {
			part = step.into(part)
		}
		parts = append(parts, part)
	}
	return parts
}

// into gives the member of value that the step names, or all of value if it has no such member.
func (step pathStep) into(value json.RawMessage) json.RawMessage {
	if inner := (pathStep{}); json.Unmarshal(step.Value, &inner) == nil { // a key or an index is wrapped with its type
		step = inner
	}
	var (
		name    string
		index   uint
		members map[string]json.RawMessage
		items   []json.RawMessage
	)
	if json.Unmarshal(step.Value, &name) == nil && json.Unmarshal(value, &members) == nil {
		return members[name]
	}
	if json.Unmarshal(step.Value, &index) == nil && json.Unmarshal(value, &items) == nil && index < uint(len(items)) {
		return items[index]
	}
	return value
}

// Output is a root output in the state.
type Output struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
}

// Cty is the output's value with its type.
func (o Output) Cty() (cty.Value, error) {
	ty, err := ctyjson.UnmarshalType(o.Type)
	if err != nil {
		return cty.NilVal, err
	}
	return ctyjson.Unmarshal(o.Value, ty)
}

// State reads the state from its backend. Where there is none yet, it is empty.
func (s *Session) State(ctx context.Context) (*State, error) {
	text, err := s.queryJSON(ctx, s.pool.Lease, s.withVariables([]string{"state", "pull"}, "-no-color"))
	if err != nil {
		return nil, err
	}
	return ParseState(text)
}

type stateFile struct {
	Version   int
	Lineage   string
	Serial    uint64
	Outputs   map[string]Output
	Resources []struct {
		Module, Mode, Type, Name, Provider string
		Instances                          []stateInstance
	}
}

type stateInstance struct {
	Key                       json.RawMessage `json:"index_key"`
	Status, Deposed, Provider string
	Attributes                json.RawMessage
	Sensitive                 [][]pathStep `json:"sensitive_attributes"`
	Dependencies              []string
	CreateBeforeDestroy       bool `json:"create_before_destroy"`
}

// ParseState reads a state file that is not encrypted. No text is an empty state.
func ParseState(text []byte) (*State, error) {
	if len(text) == 0 {
		return &State{}, nil
	}
	var file stateFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("cannot read the state: %w", err)
	}
	if file.Version != 4 {
		return nil, fmt.Errorf("the state has format version %d, and firn reads only version 4", file.Version)
	}
	state := &State{Lineage: file.Lineage, Serial: file.Serial, Outputs: file.Outputs}
	for _, r := range file.Resources {
		if r.Mode != "managed" && r.Mode != "data" {
			continue
		}
		address := r.Type + "." + r.Name
		if r.Mode == "data" {
			address = "data." + address
		}
		if r.Module != "" {
			address = r.Module + "." + address
		}
		resource := addr.WithoutKeys(address)
		for _, i := range r.Instances {
			key, err := i.key()
			if err != nil {
				return nil, fmt.Errorf("cannot read the state of %s: %w", address, err)
			}
			provider := r.Provider
			if provider == "" { // OpenTofu's providers with for_each are recorded by instance
				provider = i.Provider
			}
			state.Objects = append(state.Objects, Object{
				Address: address + addr.Index(key), Resource: resource, Module: r.Module,
				Data: r.Mode == "data", Type: r.Type, Name: r.Name, Key: key, Provider: provider,
				Attributes: i.Attributes, sensitivePaths: i.Sensitive, SensitiveAttributes: i.sensitiveNames(), Dependencies: i.Dependencies,
				Tainted: i.Status == "tainted", Deposed: i.Deposed != "", CreateBeforeDestroy: i.CreateBeforeDestroy,
			})
		}
	}
	return state, nil
}

func (i stateInstance) key() (cty.Value, error) {
	switch {
	case len(i.Key) == 0 || string(i.Key) == "null":
		return cty.NilVal, nil
	case i.Key[0] == '"':
		return ctyjson.Unmarshal(i.Key, cty.String)
	default:
		return ctyjson.Unmarshal(i.Key, cty.Number)
	}
}

func (i stateInstance) sensitiveNames() []string {
	var names []string
	for _, path := range i.Sensitive {
		var name string
		if len(path) > 0 && json.Unmarshal(path[0].Value, &name) == nil {
			names = append(names, name)
			continue
		}
		// The mark is on the whole object.
		var all map[string]json.RawMessage
		_ = json.Unmarshal(i.Attributes, &all)
		for name := range all {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
