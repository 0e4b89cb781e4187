package eval

import (
	"fmt"
	"strconv"
	"strings"

	"firn/internal/nix/syntax"
)

// Print forces v deeply and writes it as `nix-instantiate --eval --strict` does.
func (ev *Evaluator) Print(v Value) (string, error) {
	if err := ev.ForceDeep(0, v); err != nil {
		return "", err
	}
	p := printer{force: ev.Force, seen: map[Value]bool{}, maxDepth: MaxDepth, maxItems: MaxListLength, maxText: MaxStringLength}
	p.value(v, 0)
	if p.err == nil {
		p.err = ev.CheckStringLength(0, int64(p.out.Len()))
	}
	return p.out.String(), p.err
}

// Show writes what has been evaluated of v so far, as builtins.trace does. It forces nothing.
func Show(v Value) string {
	p := printer{readable: true, seen: map[Value]bool{}, maxDepth: 1000, maxItems: MaxListLength, maxText: MaxStringLength}
	p.value(v, 0)
	return p.out.String()
}

// Describe is a short form of Show, for a message.
func Describe(v Value) string {
	p := printer{readable: true, seen: map[Value]bool{}, maxDepth: 2, maxItems: 5, maxText: 80}
	p.value(v, 0)
	return p.out.String()
}

type printer struct {
	out      strings.Builder
	force    func(Value) (Value, error) // nil to force nothing
	err      error
	readable bool // «thunk» and «lambda», where nix-instantiate has <CODE> and <LAMBDA>
	seen     map[Value]bool

	maxDepth, maxItems, maxText int
}

func (p *printer) value(v Value, depth int) {
	if p.err != nil || p.out.Len() > MaxStringLength {
		return
	}
	identity := v
	if p.force != nil {
		v, p.err = p.force(v)
	}
	switch v := settled(v).(type) {
	case Int:
		p.out.WriteString(strconv.FormatInt(int64(v), 10))
	case Float:
		p.out.WriteString(FormatFloat(float64(v)))
	case Bool:
		p.out.WriteString(strconv.FormatBool(bool(v)))
	case Null:
		p.out.WriteString("null")
	case *String:
		if len(v.text) > p.maxText {
			p.out.WriteString(syntax.Quote(strings.ToValidUTF8(v.text[:p.maxText], "") + "…"))
		} else {
			p.out.WriteString(syntax.Quote(v.text))
		}
	case *Path:
		p.out.WriteString(v.text)
	case *List:
		// Nix keeps a list this short inside the value that holds it, so it repeats only if that does.
		if len(v.items) > 2 {
			identity = v
		}
		p.members(identity, "[ ", "]", len(v.items), depth, func(i int) {
			p.value(v.items[i], depth+1)
			p.out.WriteByte(' ')
		})
	case *Attrs:
		attrs := v.Sorted()
		p.members(v, "{ ", "}", len(attrs), depth, func(i int) {
			p.out.WriteString(syntax.QuoteName(attrs[i].Name.String()) + " = ")
			p.value(attrs[i].Value, depth+1)
			p.out.WriteString("; ")
		})
	default:
		p.out.WriteString(p.opaque(v))
	}
}

func (p *printer) members(container Value, open, closing string, n, depth int, member func(i int)) {
	if n > 0 && p.seen[container] {
		p.out.WriteString("«repeated»")
		return
	}
	p.seen[container] = true
	p.out.WriteString(open)
	for i := range n {
		if i >= p.maxItems || depth >= p.maxDepth {
			p.out.WriteString("… ")
			break
		}
		member(i)
	}
	p.out.WriteString(closing)
}

func (p *printer) opaque(v Value) string {
	plain, readable := "<CODE>", "«thunk»"
	switch v := v.(type) {
	case *Lambda:
		plain, readable = "<LAMBDA>", strings.TrimSpace("«lambda "+v.fn.name)+"»"
	case *Builtin:
		plain, readable = "<PRIMOP>", fmt.Sprintf("«primop %s»", v.name)
		if len(v.applied) > 0 {
			plain, readable = "<PRIMOP-APP>", fmt.Sprintf("«partially applied primop %s»", v.name)
		}
	case *Unknown:
		readable = "«known after apply»"
	case *Namespace:
		if readable = "{ … }"; v.Tag != nil {
			readable = "«" + v.Tag.String() + "»"
		}
	}
	if p.readable {
		return readable
	}
	return plain
}
