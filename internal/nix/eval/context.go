package eval

import (
	"cmp"
	"slices"
	"strings"

	"firn/internal/nix/syntax"
)

// ContextKind is the way in which a string refers to a store object.
type ContextKind uint8

// The kinds, in Nix's order.
const (
	ContextPath       ContextKind = iota // the store path itself
	ContextAllOutputs                    // a derivation with everything it can build
	ContextOutput                        // one output of a derivation
)

// ContextElem is one store object that a string refers to.
type ContextElem struct {
	Kind   ContextKind
	Path   string
	Output string // for ContextOutput
}

// Context is a sorted set of references. It is never changed once made.
type Context []ContextElem

// NewContext makes a context from references in any order, and keeps the slice.
func NewContext(elems ...ContextElem) Context {
	slices.SortFunc(elems, func(a, b ContextElem) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Path, b.Path), strings.Compare(a.Output, b.Output))
	})
	return slices.Compact(elems)
}

// contextOf is all that some strings refer to, or nil. If only one has a context, that is shared.
func contextOf(parts []*String) *Context {
	var last *Context
	total := 0
	for _, part := range parts {
		if part.context != nil && part.context != last {
			last, total = part.context, total+len(*part.context)
		}
	}
	if last == nil || total == len(*last) {
		return last
	}
	all := make([]ContextElem, 0, total)
	last = nil
	for _, part := range parts {
		if part.context != nil && part.context != last {
			last, all = part.context, append(all, *part.context...)
		}
	}
	return new(NewContext(all...))
}

// Builder joins text and contexts into a string. The zero value is empty.
type Builder struct {
	text     strings.Builder
	context  []ContextElem
	overflow bool
}

// Grow makes room for n more bytes.
func (b *Builder) Grow(n int) { b.text.Grow(min(n, MaxStringLength)) }

// Add appends text. Past MaxStringLength it is dropped, and Finish fails.
func (b *Builder) Add(text string) {
	if b.overflow = b.overflow || b.text.Len()+len(text) > MaxStringLength; !b.overflow {
		b.text.WriteString(text)
	}
}

// AddContext adds references without text.
func (b *Builder) AddContext(context Context) { b.context = append(b.context, context...) }

// Append appends a string's text and context.
func (b *Builder) Append(s *String) {
	b.Add(s.text)
	if s.context != nil {
		b.AddContext(*s.context)
	}
}

// Finish gives the string, or an error at pos if it grew past the limit.
func (b *Builder) Finish(ev *Evaluator, pos syntax.Pos) (*String, error) {
	if b.overflow {
		return nil, ev.CheckStringLength(pos, MaxStringLength+1)
	}
	if b.context == nil {
		return NewString(b.text.String()), nil
	}
	return NewStringWithContext(b.text.String(), NewContext(b.context...)), nil
}
