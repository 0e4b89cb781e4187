package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"firn/internal/engine"
)

// The providers that need no installing.
const (
	BuiltinSource = "terraform.io/builtin/terraform"
	FirnSource    = "firn.invalid/firn/firn"
)

// NeedsInstalling reports whether init must install a provider: any but those two.
func NeedsInstalling(source string) bool { return source != BuiltinSource && source != FirnSource }

// Engine says which program gives the schemas.
type Engine = engine.Release

// Set holds the schemas of the installed providers. It is safe for concurrent use.
//
// A source is "namespace/name", "name" for the namespace hashicorp, or a full address.
type Set struct {
	engine   Engine
	archives map[string]archive // by full address

	mutex   sync.Mutex
	decoded map[[2]string]*Block // by address and entry
}

func newSet(engine Engine) *Set {
	return &Set{engine: engine, archives: map[string]archive{}, decoded: map[[2]string]*Block{}}
}

// Parse reads the output of `providers schema -json`, with no cache.
func Parse(engine Engine, output []byte) (*Set, error) {
	set := newSet(engine)
	return set, set.add(output)
}

// add takes from the engine's output the providers that the set lacks.
func (s *Set) add(output []byte) error {
	var document jsonDocument
	if err := json.Unmarshal(output, &document); err != nil {
		return fmt.Errorf("cannot read the provider schemas that the engine gave: %w", err)
	}
	if !strings.HasPrefix(document.FormatVersion, "1.") {
		return fmt.Errorf("the engine gave provider schemas in format %q, and firn reads format 1", document.FormatVersion)
	}
	for address, provider := range document.Providers {
		if s.archives[address] == nil {
			s.archives[address] = newArchive(provider)
		}
	}
	return nil
}

// Engine is the program that the schemas came from.
func (s *Set) Engine() Engine { return s.engine }

func (s *Set) address(source string) string {
	source = strings.ToLower(source)
	switch strings.Count(source, "/") {
	case 0:
		if source == "terraform" {
			return BuiltinSource
		}
		return s.engine.Registry() + "/hashicorp/" + source
	case 1:
		return s.engine.Registry() + "/" + source
	}
	return source
}

// Sources lists the providers, sorted, without the engine's default host.
func (s *Set) Sources() []string {
	var sources []string
	for address := range maps.Keys(s.archives) {
		sources = append(sources, strings.TrimPrefix(address, s.engine.Registry()+"/"))
	}
	slices.Sort(sources)
	return sources
}

// Has reports whether the provider is in the set.
func (s *Set) Has(source string) bool { return s.archives[s.address(source)] != nil }

// Type is the schema of one of a provider's types, or nil if there is no such type.
func (s *Set) Type(source string, kind Kind, name string) (*Block, error) {
	return s.entry(source, entryName(kind, name))
}

// Provider is the schema of a provider's configuration, or nil if there is no such provider.
func (s *Set) Provider(source string) (*Block, error) { return s.entry(source, providerEntry) }

func (s *Set) entry(source, name string) (*Block, error) {
	address := s.address(source)
	if s.archives[address][name] == nil {
		return nil, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := [2]string{address, name}
	if block := s.decoded[key]; block != nil {
		return block, nil
	}
	block, err := s.archives[address].block(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the schema of %s in %s: %w", name, source, err)
	}
	s.decoded[key] = block
	return block, nil
}

// Names lists a provider's types of one kind, sorted.
func (s *Set) Names(source string, kind Kind) []string {
	var names []string
	prefix := entryName(kind, "")
	for entry := range s.archives[s.address(source)] {
		if name, ok := strings.CutPrefix(entry, prefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// AnyType is the schema of a type, whichever provider has it, or nil. Where several have it, as
// google and google-beta do, it takes what any of them takes.
func (s *Set) AnyType(kind Kind, name string) (union *Block, err error) {
	fresh := s.Fresh() // absorb changes the blocks
	for _, source := range s.Sources() {
		block, err := fresh.Type(source, kind, name)
		switch {
		case err != nil:
			return nil, err
		case union == nil:
			union = block
		case block != nil:
			union.absorb(block)
		}
	}
	return union, nil
}

// Equal reports whether two sets hold the same schemas.
func (s *Set) Equal(other *Set) bool {
	return maps.EqualFunc(s.archives, other.archives, func(a, b archive) bool { return maps.EqualFunc(a, b, bytes.Equal) })
}

// Fresh is a set of the same schemas that has decoded none yet.
func (s *Set) Fresh() *Set {
	fresh := newSet(s.engine)
	fresh.archives = s.archives
	return fresh
}
