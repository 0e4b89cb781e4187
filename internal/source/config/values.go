package config

import (
	"cmp"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/bridge"
)

func attr(name string, pos syntax.Pos, v eval.Value) eval.Attr {
	return eval.Attr{Name: eval.Intern(name), Pos: pos, Value: v}
}

func attrsOf(attrs ...eval.Attr) *eval.Attrs { return eval.NewAttrs(attrs) }

func lazily(pos syntax.Pos, compute func() (eval.Value, error)) eval.Value {
	return eval.Suspend(pos, nil, func(*eval.Evaluator) (eval.Value, error) { return compute() })
}

// members is a namespace as an ordinary set.
func members(ns *eval.Namespace, pos syntax.Pos) eval.Value {
	return eval.Suspend(pos, []eval.Value{ns}, func(ev *eval.Evaluator) (eval.Value, error) { return ev.Force(ns) })
}

// UserPos is pos, or none if it lies in a library.
func (c *Config) UserPos(pos syntax.Pos) syntax.Pos {
	if pos != 0 && !c.Ev.IsUsers(pos) {
		return 0
	}
	return pos
}

// Plain is Peek, except that only an object stays a namespace.
func (c *Config) Plain(v eval.Value, pos syntax.Pos) (eval.Value, error) {
	if err := c.Ev.Stopped(pos); err != nil { // a walk over finished values calls nothing else
		return nil, err
	}
	v, err := c.Ev.Peek(v)
	if ns, ok := v.(*eval.Namespace); ok && ns.Tag == nil {
		return c.Ev.Peek(members(ns, pos))
	}
	return v, eval.Within(err, pos)
}

// Members gives an object, or any other namespace, as an ordinary set, which may be unknown.
func (c *Config) Members(ns *eval.Namespace, pos syntax.Pos) (eval.Value, error) {
	return c.Ev.Peek(members(ns, pos))
}

// AsString is "${v}".
func AsString(v eval.Value, pos syntax.Pos) eval.Value {
	input := v
	if set, ok := v.(*eval.Attrs); ok {
		if _, custom := set.Get("__toString"); !custom {
			path, _ := set.Get("outPath")
			input = path.Value // a derivation's other attributes reach all of nixpkgs
		}
	}
	return eval.Suspend(pos, []eval.Value{input}, func(ev *eval.Evaluator) (eval.Value, error) { return ev.CoerceString(pos, v) })
}

// Converter turns Nix values into the engine's, under k if it is not nil.
func (c *Config) Converter(k *eval.Knowledge) *bridge.Converter {
	return &bridge.Converter{Ev: c.Ev, Knowledge: k, Root: c.Dir, Realise: c.Realise}
}

// early gives an argument that must be known while evaluating, or nil if it is unset.
func (c *Config) early(body *eval.Attrs, name string, pos syntax.Pos) (eval.Value, syntax.Pos, error) {
	a, ok := body.Get(name)
	if !ok {
		return nil, pos, nil
	}
	pos = cmp.Or(a.Pos, pos)
	v, err := c.deeply(a.Value, pos, Depth{}, func(v eval.Value) (eval.Value, error) { return c.Plain(v, pos) })
	if err == nil && v == nil {
		err = c.Errorf(pos, "%q must be known while evaluating, but it depends on a value that is known after apply", name).
			WithFix("Write it as a literal, or take it from a variable that is not sensitive.")
	}
	if v == (eval.Null{}) {
		v = nil
	}
	return v, pos, err
}

// earlyAs is early for an argument of one type.
func earlyAs[T eval.Value](c *Config, body *eval.Attrs, name string, pos syntax.Pos, want string) (value T, set bool, err error) {
	v, pos, err := c.early(body, name, pos)
	if v == nil || err != nil {
		return value, false, err
	}
	if value, set = v.(T); !set {
		err = c.Errorf(pos, "%q must be %s, not %s", name, want, eval.TypeName(v))
	}
	return value, set, err
}

// placed gives the diagnostics of err a position, if they have none.
func (c *Config) placed(err error, pos syntax.Pos) error {
	if err == nil {
		return nil
	}
	list := diag.From(eval.Within(err, pos))
	for _, d := range list {
		if d.Range.IsZero() {
			d.Range = c.Ev.Range(pos)
		}
	}
	return eval.AsFault(eval.FaultOf(err), list.Err())
}
