package folder

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/source/config"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// State reads the state, once until ForgetState.
func (f *Folder) State(ctx context.Context) (*engine.State, error) {
	s, err := f.stored(ctx)
	if err != nil {
		return nil, err
	}
	return s.State, nil
}

func (f *Folder) stored(ctx context.Context) (_ *stored, err error) {
	if f.state == nil {
		state := f.localState()
		if state == nil {
			if state, err = f.Session().State(ctx); err != nil {
				return nil, err
			}
		}
		f.state = index(state)
	}
	return f.state, nil
}

// localState reads the state of a project with no backend itself, which saves starting the engine
// in each round. It gives nil for anything but a whole, unencrypted file.
func (f *Folder) localState() *engine.State {
	if !f.keepsStateHere {
		return nil
	}
	path := filepath.Join(f.Session().Dir, "terraform.tfstate")
	if name := f.Session().Workspace; name != "" {
		path = filepath.Join(f.Session().Dir, "terraform.tfstate.d", name, "terraform.tfstate")
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &engine.State{}
	} else if len(text) == 0 {
		return nil
	}
	state, _ := engine.ParseState(text)
	return state
}

// ForgetState makes State read the backend again.
func (f *Folder) ForgetState() { f.state = nil }

// stored is a state, indexed for guessing.
type stored struct {
	*engine.State
	blocks  []addr.Block
	byBlock map[addr.Block][]*engine.Object
	objects map[string]*engine.Object
}

func index(state *engine.State) *stored {
	s := &stored{State: state, byBlock: map[addr.Block][]*engine.Object{}, objects: map[string]*engine.Object{}}
	for i := range state.Objects {
		if object := &state.Objects[i]; !object.Deposed {
			b := addr.BlockOf(object.Address)
			if s.byBlock[b] == nil {
				s.blocks = append(s.blocks, b)
			}
			s.byBlock[b], s.objects[object.Address] = append(s.byBlock[b], object), object
		}
	}
	return s
}

// after is the state with each object where some moves take it.
func (s *stored) after(moves []graph.Move) *stored {
	if !slices.ContainsFunc(moves, s.isMovedBy) {
		return s
	}
	moved := *s.State
	moved.Objects = slices.Clone(moved.Objects)
	for i, object := range moved.Objects {
		address, _ := graph.Destination(object.Address, moves)
		if parsed, err := addr.Parse(address); err == nil && s.objects[address] == nil {
			moved.Objects[i].Address, moved.Objects[i].Key = address, parsed.Key
		}
	}
	return index(&moved)
}

func (s *stored) isMovedBy(move graph.Move) bool {
	return move.To != "" && s.byBlock[addr.BlockOf(move.From)] != nil
}

// fact is a reference's last known value.
func (s *stored) fact(c *config.Config, ref graph.Reference) (graph.Fact, bool) {
	if ref.Block.Kind != addr.Resource && ref.Block.Kind != addr.Data {
		return graph.Fact{}, false
	}
	if ref.Attribute == "" {
		return s.whole(c, ref)
	}
	object := s.objects[ref.Instance]
	var attributes map[string]json.RawMessage
	if object == nil || json.Unmarshal(object.Attributes, &attributes) != nil {
		return graph.Fact{}, false
	}
	// This fails if the provider has changed the attribute since it wrote the state.
	v, err := ctyjson.Unmarshal(attributes[ref.Attribute], ref.Type)
	return graph.Fact{Value: v, Secret: ref.Secret || slices.Contains(object.SensitiveAttributes, ref.Attribute)}, err == nil
}

// whole is the last known value of an instance, or of all instances of a block.
func (s *stored) whole(c *config.Config, ref graph.Reference) (graph.Fact, bool) {
	objects := s.byBlock[ref.Block]
	if object := s.objects[ref.Instance]; object != nil {
		objects = []*engine.Object{object}
	}
	described, _ := c.SchemaAt(ref.Block)
	if described == nil || len(objects) == 0 {
		return graph.Fact{}, false
	}
	var fact graph.Fact
	for _, attribute := range described.Attributes {
		fact.Secret = fact.Secret || attribute.Sensitive
	}
	var items []cty.Value
	members := map[string]cty.Value{}
	for _, object := range objects {
		v, err := ctyjson.Unmarshal(object.Attributes, described.ImpliedType())
		fact.Secret = fact.Secret || len(object.SensitiveAttributes) > 0
		switch {
		case err != nil:
			return graph.Fact{}, false
		case object.Address == ref.Instance:
			fact.Value = v
		case object.Key.Type() == cty.String:
			members[object.Key.AsString()] = v
			fact.Value = cty.EmptyObjectVal
		default:
			items = append(items, v)
		}
	}
	if len(members) > 0 {
		fact.Value = cty.ObjectVal(members)
	} else if len(items) > 0 {
		fact.Value = cty.TupleVal(items)
	}
	return fact, true
}
