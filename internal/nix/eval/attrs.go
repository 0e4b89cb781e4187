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
//
// Most results of // are only selected from, or updated again. So // copies nothing: it lays the
// members of one set over the other. The layers are merged when something walks through the set.
type Attrs struct {
	attrs []Attr // the top layer, ordered by symbol; empty only if the set is
	under *Attrs // has the members that attrs lacks; may be nil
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

// MaxLen is a bound on Len that is cheap for any set.
func (a *Attrs) MaxLen() (n int) {
	for ; a != nil; a = a.under {
		n += len(a.attrs)
	}
	return n
}

// Get finds a member by name.
func (a *Attrs) Get(name string) (Attr, bool) {
	if attr := a.Find(Intern(name)); attr != nil {
		return *attr, true
	}
	return Attr{}, false
}

// Find is the member with that symbol, or nil. The caller must not change it.
func (a *Attrs) Find(name Symbol) *Attr {
	var guess uint32
	return a.findFrom(name, &guess)
}

// findFrom is Find with a guess at the member's index, which it corrects. One selection in the code
// mostly meets sets of one form, so the index that it found last time saves a search.
func (a *Attrs) findFrom(name Symbol, guess *uint32) *Attr {
	for ; a != nil; a = a.under {
		attrs := a.attrs
		if i := int(*guess); i < len(attrs) && attrs[i].Name == name {
			return &attrs[i]
		}
		if i := searchAttrs(attrs, name); i < len(attrs) && attrs[i].Name == name {
			*guess = uint32(i)
			return &attrs[i]
		}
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
		a.mergeDownTo(nil)
	}
	return a.attrs
}

// mergeDownTo makes one layer of those above rest.
func (a *Attrs) mergeDownTo(rest *Attrs) {
	start := a.MaxLen() - rest.MaxLen()
	room, merged := make([]Attr, start), a.attrs
	start -= len(merged)
	// Each merge starts further left by the size of its layer, so it never overtakes what it reads.
	for layer := a.under; layer != rest; layer = layer.under {
		start -= len(layer.attrs)
		merged = merge(room[start:start], layer.attrs, merged)
	}
	a.attrs, a.under = merged, rest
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
	const fewEnoughToMerge = 6
	switch {
	case len(a.attrs) == 0 && len(b.attrs) == 0:
		return emptyAttrs
	case len(a.attrs) == 0:
		return from.newAttrs(b.attrs, b.under)
	case len(b.attrs) == 0:
		return from.newAttrs(a.attrs, a.under)
	}
	top := b.attrs
	if b.under != nil {
		a = a.update(b.under, from)
	}
	if n := len(a.attrs) + len(top); n <= fewEnoughToMerge {
		return from.newAttrs(merge(from.attrs.many(from, n)[:0], a.attrs, top), a.under)
	}
	a.makeRoomForLayer()
	return from.newAttrs(top, a)
}

// makeRoomForLayer keeps searches short. It merges layers from the top down to one that is much
// larger than they are together, so a long series of updates copies each member only a few times.
func (a *Attrs) makeRoomForLayer() {
	const maxLayers, muchLarger = 10, 3
	layers := 0
	for layer := a; layer != nil; layer = layer.under {
		layers++
	}
	if layers < maxLayers {
		return
	}
	size, rest := len(a.attrs)+len(a.under.attrs), a.under.under
	for rest != nil && len(rest.attrs) < muchLarger*size {
		size, rest = size+len(rest.attrs), rest.under
	}
	a.mergeDownTo(rest)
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
