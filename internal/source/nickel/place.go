package nickel

import (
	"cmp"
	"slices"

	"firn/internal/nix/syntax"
	"firn/internal/source/nclfile"
)

// place says where a part of the configuration is written. Nickel's export has no positions, so its
// names are matched with the fields in the files, from the top-level keys down. A name that has no
// field on that way may come from a function or a `let`. It is placed at the only field of that name
// that nothing else accounts for, and otherwise at the nearest part around it that has a place.
type place struct {
	project *Project
	pos     syntax.Pos
	// inside are the fields that are written in the part's definitions.
	inside []*nclfile.Field
	// spare and loose are the fields that nothing accounts for, by name: those in the definitions
	// around it, and those under no top-level key.
	spare, loose map[string][]*nclfile.Field
}

// within places the members of a record.
func (p place) within(names []string) map[string]place {
	byName := map[string][]*nclfile.Field{}
	var interpolated []*nclfile.Field
	for _, f := range p.inside {
		if f.Interpolated {
			interpolated = append(interpolated, f)
		} else {
			byName[f.Name] = append(byName[f.Name], f)
		}
	}
	found, used := map[string][]*nclfile.Field{}, map[*nclfile.Field]bool{}
	for _, name := range names {
		if found[name] = byName[name]; found[name] == nil {
			found[name] = closest(interpolated, name)
		}
		for _, f := range found[name] {
			used[f] = true
		}
	}
	if unused := slices.DeleteFunc(slices.Clone(p.inside), func(f *nclfile.Field) bool { return used[f] }); len(unused) > 0 {
		p.spare = map[string][]*nclfile.Field{}
		index(p.spare, unused)
	}
	places := map[string]place{}
	for name, fields := range found {
		for _, candidates := range [][]*nclfile.Field{p.spare[name], p.loose[name]} {
			if fields == nil && len(candidates) == 1 {
				fields = candidates
			}
		}
		places[name] = p.at(fields)
	}
	return places
}

// closest gives the interpolated fields that spell out most of a name.
func closest(fields []*nclfile.Field, name string) (best []*nclfile.Field) {
	most := 0
	for _, f := range fields {
		if length := len(f.Name) + len(f.Suffix); f.Matches(name) && length > most {
			best, most = []*nclfile.Field{f}, length
		} else if f.Matches(name) && length == most {
			best = append(best, f)
		}
	}
	return best
}

func index(byName map[string][]*nclfile.Field, fields []*nclfile.Field) {
	for _, f := range fields {
		byName[f.Name] = append(byName[f.Name], f)
		index(byName, f.Fields)
	}
}

// at is the place of a member that the fields define. Without any, it stays where p is.
func (p place) at(fields []*nclfile.Field) place {
	p.inside = nil
	for _, f := range fields {
		p.inside = append(p.inside, f.Fields...)
	}
	if len(fields) > 0 {
		winner := slices.MaxFunc(fields, func(a, b *nclfile.Field) int { return cmp.Compare(rank(a), rank(b)) })
		p.pos = p.project.position(winner.File, winner.Offset)
	}
	return p
}

// rank orders the definitions of one name. Among equals, messages are most often about the late one.
func rank(f *nclfile.Field) int {
	if f.IsLate {
		return 2*f.Priority + 1
	}
	return 2 * f.Priority
}

// each places the items of an array. They have places of their own if the array is written out.
func (p place) each(count int) []place {
	byItem := map[int][]*nclfile.Field{}
	for _, f := range p.inside {
		byItem[f.Item] = append(byItem[f.Item], f)
	}
	places := slices.Repeat([]place{p}, count)
	if byItem[-1] == nil && byItem[count-1] != nil && byItem[count] == nil {
		for i := range places {
			places[i].inside = byItem[i]
		}
	}
	return places
}

func (p *Project) position(file *nclfile.File, offset int) syntax.Pos {
	// The evaluator drops a byte order mark, which must not push a position past the end.
	return p.texts[file].Pos(max(0, offset-len(file.Text)+len(p.texts[file].Source)))
}
