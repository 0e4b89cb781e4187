package eval

import (
	"slices"
	"strings"
)

// ranked is a member's place in a slice, with a number to sort it by.
type ranked struct {
	key   uint64
	index uint32
}

// manyToSort is the length from which a radix sort beats comparing.
const manyToSort = 256

// sortRanked sorts by key, keeping the order of equal ones. spare is as long as items.
func sortRanked(items, spare []ranked) {
	var varying uint64
	for _, item := range items {
		varying |= item.key ^ items[0].key
	}
	from, to := items, spare
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, item := range from {
			next[byte(item.key>>shift)]++
		}
		total := 0
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, item := range from {
			digit := byte(item.key >> shift)
			to[next[digit]] = item
			next[digit]++
		}
		from, to = to, from
	}
	copy(items, from)
}

// orderBySymbol sorts members, and keeps the first of each name.
func orderBySymbol(attrs []Attr) []Attr {
	const fewEnoughToMove = 16
	switch {
	case len(attrs) <= fewEnoughToMove:
		slices.SortStableFunc(attrs, func(a, b Attr) int { return int(a.Name) - int(b.Name) })
	case len(attrs) < manyToSort:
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
	default:
		order := make([]ranked, 2*len(attrs))
		for i := range attrs {
			order[i] = ranked{uint64(attrs[i].Name), uint32(i)}
		}
		sortRanked(order[:len(attrs)], order[len(attrs):])
		ordered := make([]Attr, len(attrs))
		for i := range ordered {
			ordered[i] = attrs[order[i].index]
		}
		attrs = ordered
	}
	return slices.CompactFunc(attrs, func(a, b Attr) bool { return a.Name == b.Name })
}

// ByName visits the members in the order of their names.
func (a *Attrs) ByName(visit func(i int, attr *Attr)) {
	const fewItems = 64
	attrs := a.Unordered()
	var small [fewItems]ranked
	order, spare := small[:], []ranked(nil)
	if len(attrs) > fewItems {
		order = make([]ranked, len(attrs))
	}
	if order = order[:len(attrs)]; len(attrs) >= manyToSort {
		spare = make([]ranked, len(attrs))
	}
	for i := range order {
		order[i].index = uint32(i)
	}
	sortNames(attrs, order, spare, 0)
	for i, entry := range order {
		visit(i, &attrs[entry.index])
	}
}

// sortNames orders members whose names agree before offset. Eight bytes of a name at a time are its
// key, so that most comparisons need not fetch the name.
func sortNames(attrs []Attr, order, spare []ranked, offset int) {
	const keyBytes, deepest = 8, 256
	for i := range order {
		name := attrs[order[i].index].Name.String()
		var key uint64
		for j := range keyBytes {
			if key <<= 8; offset+j < len(name) {
				key |= uint64(name[offset+j])
			}
		}
		order[i].key = key
	}
	if len(order) < manyToSort || offset >= deepest {
		slices.SortFunc(order, func(a, b ranked) int {
			if a.key < b.key {
				return -1
			} else if a.key > b.key {
				return 1
			}
			return strings.Compare(attrs[a.index].Name.String(), attrs[b.index].Name.String())
		})
		return
	}
	sortRanked(order, spare[:len(order)])
	for len(order) > 0 {
		same := 1
		for same < len(order) && order[same].key == order[0].key {
			same++
		}
		if same > 1 {
			sortNames(attrs, order[:same], spare, offset+keyBytes)
		}
		order = order[same:]
	}
}
