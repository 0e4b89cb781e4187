package eval

import (
	"slices"
	"strings"

	"firn/internal/nix/syntax"
)

// Attr is one member of a set.
type Attr struct {
	Name  Symbol
	Pos   syntax.Pos
	Value Value
}

// Attrs is a Nix attribute set.
type Attrs struct {
	attrs []Attr // ordered by symbol
}

var emptyAttrs = &Attrs{}

// NewAttrs makes a set from members in any order, and keeps the slice. Of several members with one
// name, the first wins.
func NewAttrs(attrs []Attr) *Attrs {
	for i := 1; i < len(attrs); i++ {
		if attrs[i-1].Name >= attrs[i].Name {
			return &Attrs{attrs: orderBySymbol(attrs)}
		}
	}
	return &Attrs{attrs: attrs}
}

func orderBySymbol(attrs []Attr) []Attr {
	const fewEnoughToMove = 16
	if len(attrs) <= fewEnoughToMove {
		slices.SortStableFunc(attrs, func(a, b Attr) int { return int(a.Name) - int(b.Name) })
	} else {
		// Sorting plain integers is several times faster, and the index keeps it stable.
		keys := make([]uint64, len(attrs))
		for i := range attrs {
			keys[i] = uint64(attrs[i].Name)<<32 | uint64(i)
		}
		slices.Sort(keys)
		ordered := make([]Attr, len(attrs))
		for i, key := range keys {
			ordered[i] = attrs[uint32(key)]
		}
		attrs = ordered
	}
	return slices.CompactFunc(attrs, func(a, b Attr) bool { return a.Name == b.Name })
}

// Len is the number of members.
func (a *Attrs) Len() int { return len(a.attrs) }

// Get finds a member by name.
func (a *Attrs) Get(name string) (Attr, bool) {
	if attr := a.Find(Intern(name)); attr != nil {
		return *attr, true
	}
	return Attr{}, false
}

// Find is the member with that symbol, or nil. The caller must not change it.
func (a *Attrs) Find(name Symbol) *Attr {
	if i := searchAttrs(a.attrs, name); i < len(a.attrs) && a.attrs[i].Name == name {
		return &a.attrs[i]
	}
	return nil
}

// searchAttrs is the index of the first member whose symbol is not below name.
func searchAttrs(attrs []Attr, name Symbol) int {
	low, high := 0, len(attrs)
	for low < high {
		middle := int(uint(low+high) >> 1)
		if attrs[middle].Name < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Unordered gives the members by symbol, without copying: for work in which order does not show.
// NewAttrs need not sort what is built in this order. The caller must not change the slice.
func (a *Attrs) Unordered() []Attr { return a.attrs }

// Sorted gives the members by name, in a new slice.
func (a *Attrs) Sorted() []Attr {
	sorted := slices.Clone(a.attrs)
	slices.SortFunc(sorted, func(x, y Attr) int { return strings.Compare(x.Name.String(), y.Name.String()) })
	return sorted
}

// Names gives the members' names, sorted.
func (a *Attrs) Names() []string {
	names := make([]string, len(a.attrs))
	for i, attr := range a.attrs {
		names[i] = attr.Name.String()
	}
	slices.Sort(names)
	return names
}

// Update is a // b.
func (a *Attrs) Update(b *Attrs) *Attrs { return a.update(b, &allocator{spent: slabBudget}) }

func (a *Attrs) update(b *Attrs, from *allocator) *Attrs {
	left, right := a.attrs, b.attrs
	if len(left) == 0 {
		return b
	}
	if len(right) == 0 {
		return a
	}
	result := from.makeAttrs(len(left) + len(right))
	merged := result.attrs[:0]
	const lopsided = 8 // from this ratio on, copying whole runs beats comparing each member
	if len(left) > lopsided*len(right) {
		for _, attr := range right {
			i := searchAttrs(left, attr.Name)
			merged = append(append(merged, left[:i]...), attr)
			if i < len(left) && left[i].Name == attr.Name {
				i++
			}
			left = left[i:]
		}
		right = nil
	}
	for len(left) > 0 && len(right) > 0 {
		if left[0].Name < right[0].Name {
			merged, left = append(merged, left[0]), left[1:]
			continue
		}
		if left[0].Name == right[0].Name {
			left = left[1:]
		}
		merged, right = append(merged, right[0]), right[1:]
	}
	result.attrs = append(append(merged, left...), right...)
	return result
}
