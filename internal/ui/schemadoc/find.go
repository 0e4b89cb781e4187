// Package schemadoc presents schemas to people: it finds a type by its name, and writes its
// documentation and a Nix skeleton.
package schemadoc

import (
	"maps"
	"path"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/schema"
)

// Topic is something that can be documented: a type, a core block, or a member of one.
type Topic struct {
	// Path is the topic's full name, such as ["resource", "aws_instance", "root_block_device"].
	Path   []string
	Source string // the provider; empty for the engine's own blocks
	Member schema.Member
	// depth is how much of Path names the top-level block.
	depth int
}

// shortNames lets the nested core blocks that people look for be named directly.
var shortNames = map[string]string{
	"backend": "terraform", "cloud": "terraform",
	"lifecycle": "resource", "provisioner": "resource", "connection": "resource",
}

// Find gives the topic for TYPE[.PATH], or nil if the first part names none.
func Find(set *schema.Set, query string) (*Topic, error) {
	steps := strings.Split(query, ".")
	if parent, ok := shortNames[steps[0]]; ok {
		steps = append([]string{parent}, steps...)
	}
	topic, rest, err := findRoot(set, steps)
	if topic == nil {
		return nil, err
	}
	for _, step := range rest {
		name := strings.Join(topic.Path, ".")
		if topic.Member.Inner == nil {
			return nil, diag.Errorf(diag.Range{}, "%s is a %s, which has no %q", name, schema.TypeName(topic.Member.Attribute.Type), step).
				WithFix("Run `firn schema %s`.", name)
		}
		member, ok := topic.Member.Inner.Member(step)
		if !ok {
			problem := diag.Errorf(diag.Range{}, "%s has no %q", name, step)
			if problem.Fix = diag.DidYouMean(step, topic.Member.Inner.Names()); problem.Fix == "" {
				problem.Fix = "Run `firn schema " + name + "` to see what it has."
			}
			return nil, problem
		}
		topic.Path, topic.Member = append(topic.Path, step), member
	}
	return topic, nil
}

func findRoot(set *schema.Set, steps []string) (topic *Topic, rest []string, err error) {
	core, isCore := schema.Core().Member(steps[0])
	if !isCore {
		for _, kind := range schema.Kinds {
			if topic, err := FindType(set, kind, steps[0]); topic != nil || err != nil {
				return topic, steps[1:], err
			}
		}
		return nil, nil, nil
	}
	if len(steps) > 1 {
		kind, isKind := schema.KindOf(steps[0])
		if isKind {
			topic, err = FindType(set, kind, steps[1])
		} else if steps[0] == "provider" {
			topic, err = FindProvider(set, steps[1])
		}
		if topic != nil || err != nil {
			return topic, steps[2:], err
		}
		if _, isMeta := core.Inner.Member(steps[1]); isKind && !isMeta {
			return nil, nil, nil
		}
	}
	return &Topic{Path: []string{steps[0]}, Member: core, depth: 1}, steps[1:], nil
}

// FindType gives the topic of a type in any provider, or nil. Where several have it, as google and
// google-beta do, the first by name counts.
func FindType(set *schema.Set, kind schema.Kind, name string) (*Topic, error) {
	for _, source := range set.Sources() {
		if block, err := set.Type(source, kind, name); block != nil || err != nil {
			return newTopic(kind.String(), name, source, block, err)
		}
	}
	return nil, nil
}

// FindProvider gives the topic of a provider's configuration, or nil.
func FindProvider(set *schema.Set, name string) (*Topic, error) {
	for _, source := range set.Sources() {
		if path.Base(source) == name {
			block, err := set.Provider(source)
			return newTopic("provider", name, source, block, err)
		}
	}
	return nil, nil
}

func newTopic(key, name, source string, block *schema.Block, err error) (*Topic, error) {
	if err != nil {
		return nil, err
	}
	member := schema.Member{Name: name, Inner: &schema.NestedBlock{Block: block}}
	return &Topic{Path: []string{key, name}, Source: source, Member: member, depth: 2}, nil
}

// Index lists the name of every type, provider and core block that Find takes, sorted.
func Index(set *schema.Set) []string {
	names := slices.Collect(maps.Keys(schema.Core().Blocks))
	for name, parent := range shortNames {
		names = append(names, name)
		for _, label := range schema.Core().Blocks[parent].Blocks[name].Labels() {
			names = append(names, name+"."+label)
		}
	}
	for _, source := range set.Sources() {
		names = append(names, "provider."+path.Base(source))
		for _, kind := range schema.Kinds {
			for _, name := range set.Names(source, kind) {
				names = append(names, kind.String()+"."+name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Search lists the names in the index that hold every one of the words, or fails with the nearest.
func Search(set *schema.Set, words []string) ([]string, error) {
	index := Index(set)
	found := slices.DeleteFunc(slices.Clone(index), func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, strings.ToLower(word)) })
	})
	if len(found) > 0 {
		return found, nil
	}
	query := strings.Join(words, " ")
	for _, name := range index {
		_, bare, _ := strings.Cut(name, ".")
		index = append(index, bare)
	}
	problem := diag.Errorf(diag.Range{}, "no type of the installed providers matches %q", query)
	if problem.Fix = diag.DidYouMean(query, index); problem.Fix == "" {
		problem.Fix = "Add its provider to terraform.required_providers, or run `firn schema` to see the installed ones."
	}
	return nil, problem
}
