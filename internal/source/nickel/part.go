package nickel

import (
	"fmt"
	"maps"
	"slices"

	"firn/internal/source/nclfile"
	"firn/internal/source/nickel/contracts"
	"firn/internal/source/tffiles"
)

// The fields by which lib.ncl marks a late value, and a mistake with its summary and fix.
const marker, mistakeMarker = "firn:late", "firn:mistake"

// part is a piece of what Nickel exported. The zero part is null.
type part struct {
	data any // as encoding/json decodes it
	// masked is the same piece of a run in which the late inputs had no $ or %, and maskedName its
	// name there. See late.go.
	masked, maskedName any
	// query gives the piece again, and maskedCode is the code of that other run.
	query
	maskedCode string
	// hasTemplateText says that a late input that it derives from looks like a template.
	hasTemplateText bool

	// path has the names that lead to it in the configuration.
	path []string
	// isInput and inCallback say that it is an input of Tf.late, or a result that is only a value.
	isInput, inCallback bool
	place
}

func (p *Project) root(data any, q query) part {
	root := place{project: p, pos: p.start(), loose: map[string][]*nclfile.Field{}}
	var keys []*nclfile.Field
	var sort func(fields []*nclfile.Field)
	sort = func(fields []*nclfile.Field) {
		for _, f := range fields {
			if _, isKey := tffiles.Labels[f.Name]; isKey && !f.Interpolated {
				keys = append(keys, f)
			} else {
				root.loose[f.Name] = append(root.loose[f.Name], f)
				sort(f.Fields)
			}
		}
	}
	for _, file := range p.sources.Files {
		sort(file.Fields)
	}
	root.inside = keys
	return part{data: data, masked: data, query: q, maskedCode: q.code, place: root}
}

// step is p with an expression around its code. The format has one %s.
func (p part) step(format string, args ...any) part {
	p.code = fmt.Sprintf(format, append([]any{p.code}, args...)...)
	p.maskedCode = fmt.Sprintf(format, append([]any{p.maskedCode}, args...)...)
	return p
}

// members gives the parts of a record.
func (p part) members() map[string]part {
	record, _ := p.data.(map[string]any)
	masked, _ := p.masked.(map[string]any)
	maskedNames := map[string]string{}
	for name := range masked {
		maskedNames[unmask.Replace(name)] = name
	}
	members := map[string]part{}
	for name, at := range p.within(slices.Collect(maps.Keys(record))) {
		member := p
		member.data, member.place, member.path = record[name], at, append(slices.Clip(p.path), name)
		member.code += "." + contracts.Quote(name)
		member.maskedName, member.masked = nil, nil
		if other, ok := maskedNames[unmask.Replace(name)]; ok {
			member.maskedName, member.masked = other, masked[other]
			member.maskedCode += "." + contracts.Quote(other)
		}
		members[name] = member
	}
	return members
}

// blocks is members, without a late set of further ones.
func (p part) blocks() map[string]part {
	members := p.members()
	delete(members, marker)
	return members
}

// items gives the parts of an array.
func (p part) items() []part {
	array, _ := p.data.([]any)
	masked, _ := p.masked.([]any)
	items := make([]part, len(array))
	for i, at := range p.each(len(array)) {
		items[i] = p.step("(std.array.at %[2]d %[1]s)", i)
		if items[i].data, items[i].masked, items[i].place = array[i], nil, at; len(masked) == len(array) {
			items[i].masked = masked[i]
		}
	}
	return items
}

// name is the one at a depth of the path, or "".
func (p part) name(depth int) string {
	if depth < len(p.path) {
		return p.path[depth]
	}
	return ""
}

// depthInBlock is 0 for the body of a block, 1 for an argument, and negative for a set of blocks.
// What stands under a key that is not the engine's, such as assertions, counts as an argument.
func (p part) depthInBlock() int {
	if labels, isEngines := tffiles.Labels[p.name(0)]; isEngines {
		return len(p.path) - 1 - labels
	}
	return len(p.path)
}

func without(data any, name string) any {
	record, _ := data.(map[string]any)
	record = maps.Clone(record)
	delete(record, name)
	return record
}
