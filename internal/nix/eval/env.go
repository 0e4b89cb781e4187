package eval

import "unsafe"

// env is a scope at run time: a link to the enclosing scope, followed in memory by its slots.
//
// Every call makes one, so it is one allocation with no slice header. The compiler knows the size
// of each scope and gives out only slots within it. This file holds all of the package's use of unsafe.
type env struct {
	up    *env
	first Value
}

func (a *allocator) newEnv(up *env, slots int) *env {
	if slots <= 1 {
		return a.scopeWith(up, nil)
	}
	// The link takes the pointer half of a spare first element, where the collector sees it.
	room := a.values.many(a, slots+1)
	e := (*env)(unsafe.Add(unsafe.Pointer(&room[0]), unsafe.Sizeof(uintptr(0))))
	e.up = up
	return e
}

func (e *env) slot(i int) *Value {
	return (*Value)(unsafe.Add(unsafe.Pointer(&e.first), uintptr(i)*unsafe.Sizeof(e.first)))
}

// slots are the first n slots.
func (e *env) slots(n int) []Value { return unsafe.Slice(&e.first, n) }

func (e *env) outer(levels int) *env {
	for ; levels > 0; levels-- {
		e = e.up
	}
	return e
}

// ownedString makes a string of bytes that nothing will change, without copying them.
func ownedString(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }
