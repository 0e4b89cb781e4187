package eval

import (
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
	// under has the members that attrs lacks, if this is a small update of a large set that nothing
	// has walked through yet. It has no under of its own.
	under *Attrs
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

// Len is the number of members.
func (a *Attrs) Len() int { return len(a.Unordered()) }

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
	} else if a.under != nil {
		return a.under.Find(name)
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
func (a *Attrs) Unordered() []Attr {
	if a.under != nil {
		a.flatten()
	}
	return a.attrs
}

func (a *Attrs) flatten() {
	a.attrs, a.under = merge(make([]Attr, 0, len(a.under.attrs)+len(a.attrs)), a.under.attrs, a.attrs), nil
}

// Sorted gives the members by name, in a new slice.
func (a *Attrs) Sorted() []Attr {
	sorted := make([]Attr, a.Len())
	a.ByName(func(i int, attr *Attr) { sorted[i] = *attr })
	return sorted
}

// Names gives the members' names, sorted.
func (a *Attrs) Names() []string {
	names := make([]string, a.Len())
	a.ByName(func(i int, attr *Attr) { names[i] = attr.Name.String() })
	return names
}

// Update is a // b.
func (a *Attrs) Update(b *Attrs) *Attrs { return a.update(b, &allocator{spent: slabBudget}) }

func (a *Attrs) update(b *Attrs, from *allocator) *Attrs {
	if len(a.attrs) == 0 {
		return &Attrs{b.attrs, b.under}
	}
	right := b.Unordered()
	if len(right) == 0 {
		return &Attrs{a.attrs, a.under}
	}
	left, under := a.attrs, a.under
	if under == nil && liesThinly(len(right), len(left)) {
		left, under = nil, a
	} else if under != nil && !liesThinly(len(left)+len(right), len(under.attrs)) {
		left, under = a.Unordered(), nil
	}
	result := from.makeAttrs(len(left) + len(right))
	result.attrs, result.under = merge(result.attrs[:0], left, right), under
	return result
}

// liesThinly reports whether a layer of changes is cheaper than a copy of the set. Each update copies
// the layer, and the set is copied when the layer is full, so the square root is where they balance.
func liesThinly(layer, set int) bool {
	const smallestUnder = 128
	return set >= smallestUnder && layer*layer <= 2*set
}

// merge appends the members of both in order. Of two with one name, right's wins.
func merge(merged, left, right []Attr) []Attr {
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
	return append(append(merged, left...), right...)
}
