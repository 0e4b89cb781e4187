package preview

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

// call is one use of a builtin that may meet late text.
type call struct {
	*world
	name string
	fn   eval.Func
	pos  syntax.Pos
	args []eval.Value
}

// guards stand before the builtins that look at characters, whose result is a string even if an argument
// is late, or that walk a list. The others only pass text on, or ask the world through the evaluator.
var guards = map[string]func(call) (eval.Value, error){
	"match": call.needsText, "split": call.needsText, "splitVersion": call.needsText, "compareVersions": call.needsText,
	"parseDrvName": call.needsText, "fromTOML": call.needsText, "getEnv": call.needsText, "placeholder": call.needsText,
	"convertHash": call.needsData, "parseFlakeRef": call.needsData, "flakeRefToString": call.needsData, "findFile": call.needsData,
	"fetchurl": call.needsData, "fetchTarball": call.needsData, "fetchGit": call.needsData, "fetchMercurial": call.needsData,
	"fetchTree": call.needsData, "getFlake": call.needsData,

	"toString": call.passesText, "concatStringsSep": call.passesText, "toJSON": call.passesText, "toXML": call.passesText,
	"hashString": call.changesText, "replaceStrings": call.replaceStrings, "substring": call.substring,
	"baseNameOf": call.cutsPath, "dirOf": call.cutsPath, "toFile": call.toFile,
	"stringLength": call.stringLength, "fromJSON": call.fromJSON,
	"hasAttr": call.needsMember, "getAttr": call.needsMember,
	"isNull": call.isNull, "tryEval": call.tryEval, "derivationStrict": call.derivationStrict,

	"sort": call.walksList, "elem": call.walksList, "foldl'": call.walksList, "concatLists": call.walksList,
	"filter": call.asksEach, "partition": call.asksEach, "any": call.asksEach, "all": call.asksEach, "concatMap": call.asksEach,
	"import": call.importFile,
}

// wrap implements builtins.Restriction.
func (e *evaluation) wrap(name string, fn eval.Func) eval.Func {
	guard := guards[name]
	if guard == nil {
		return fn
	}
	fetches := strings.HasPrefix(name, "fetch") || name == "getFlake"
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		e.unrepeatable = e.unrepeatable || fetches && !isPinned(ev, args[0])
		return guard(call{e.world, name, fn, pos, args})
	}
}

// isPinned reports whether what a fetcher is given means the same tomorrow, or is a folder that is observed.
func isPinned(ev *eval.Evaluator, v eval.Value) bool {
	switch v, _ := ev.Peek(v); v := v.(type) {
	case *eval.String:
		return filepath.IsAbs(v.Text())
	case *eval.Attrs:
		return slices.ContainsFunc(v.Names(), func(name string) bool { return name == "sha256" || name == "narHash" || name == "rev" })
	}
	return false
}

func (c call) run() (eval.Value, error) { return c.fn(c.ev, c.pos, c.args) }

// lateText is the text of an argument if that is partly late, and otherwise "". The builtin reports any error.
func (c call) lateText(i int) string {
	v, _ := c.ev.Peek(c.args[i])
	switch v.(type) {
	case *eval.String, *eval.Unknown, *eval.Attrs:
		if s, err := c.ev.Coerce(c.pos, v, eval.KeepPaths); err == nil && isLate(s.Text()) {
			return s.Text()
		}
	}
	return ""
}

func (c call) needsText() (eval.Value, error) {
	for i := range c.args {
		if err := c.Read(c.lateText(i)); err != nil {
			return nil, err
		}
	}
	return c.run()
}

func (c call) needsData() (eval.Value, error) {
	if from, _ := c.reach(c.args...); len(from.arguments) > 0 {
		return nil, c.stop(from)
	}
	return c.run()
}

// lateResult is a string that is computed from the arguments, and from whatever else err stopped on.
func (c call) lateResult(err error) (eval.Value, error) {
	from, failure := c.reach(c.args...)
	if failure != nil {
		return nil, failure
	} else if on := eval.StoppedOn(err); on != nil {
		return eval.NewString(c.add(joined(from, originOf(on)))), nil
	}
	key := []string{c.name}
	for i, arg := range c.args {
		key = append(key, cmp.Or(c.lateText(i), eval.Describe(arg)))
	}
	return eval.NewString(c.derive(fmt.Sprintf("%d %q", c.pos, key), from)), nil
}

func (c call) passesText() (eval.Value, error) {
	v, err := c.run()
	if eval.StoppedOn(err) != nil {
		return c.lateResult(err)
	}
	return v, err
}

// unless runs the builtin, whose result stands unless its last argument is late in a way that matters.
func (c call) unless(matters func(eval.Pieces) bool) (eval.Value, error) {
	v, err := c.run()
	if eval.StoppedOn(err) != nil {
		return c.lateResult(err)
	} else if err != nil {
		return nil, err
	}
	if text := c.lateText(len(c.args) - 1); text != "" && matters(piecesOf(text)) {
		return c.lateResult(nil)
	}
	return v, nil
}

func (c call) changesText() (eval.Value, error) {
	return c.unless(func(eval.Pieces) bool { return true })
}

func (c call) replaceStrings() (eval.Value, error) {
	patterns, _ := c.ev.ForceList(c.pos, c.args[0])
	if slices.ContainsFunc(patterns, func(v eval.Value) bool { v, _ = c.ev.Peek(v); return mayBeLate(v) }) {
		return c.lateResult(nil)
	}
	return c.changesText()
}

func (c call) substring() (eval.Value, error) {
	return c.unless(func(pieces eval.Pieces) bool {
		start, _ := c.ev.ForceInt(c.pos, c.args[0])
		length, _ := c.ev.ForceInt(c.pos, c.args[1])
		return length != 0 && max(length, 0) > int64(len(pieces[0]))-start
	})
}

func (c call) cutsPath() (eval.Value, error) {
	return c.unless(func(pieces eval.Pieces) bool { return !strings.Contains(pieces[len(pieces)-1], "/") })
}

func (c call) toFile() (eval.Value, error) {
	if text := c.lateText(0) + c.lateText(1); text != "" {
		return c.latePath(c.in(text), "file"), nil
	}
	return c.run()
}

func (w *world) latePath(from *origin, name string) eval.Value {
	return eval.NewString(fmt.Sprintf("%s/%s-%s", store.Dir(), w.add(from), name))
}

func (c call) stringLength() (eval.Value, error) { return c.gives(eval.NumberType) }
func (c call) fromJSON() (eval.Value, error)     { return c.gives(eval.AnyType) }

// gives makes a leaf of a type where the one argument is late. Unlike a stop, that passes the module system.
func (c call) gives(t eval.Type) (eval.Value, error) {
	if text := c.lateText(0); text != "" {
		return c.in(text).leaf(t), nil
	}
	return c.run()
}

func (c call) needsMember() (eval.Value, error) {
	name, err := c.ev.ForceText(c.pos, c.args[0])
	if err != nil || c.lateNames == nil {
		return c.run()
	}
	if set, err := c.ev.ForceAttrs(c.pos, c.args[1]); err == nil && set.Find(eval.Intern(name)) == nil {
		if err := c.Absent(set, eval.Intern(name)); err != nil {
			return nil, err
		}
	}
	return c.run()
}

func (c call) isNull() (eval.Value, error) {
	equal, err := c.ev.Equal(c.args[0], eval.Null{})
	return eval.Bool(equal), err
}

// tryEval is late if it may have caught an error that was assumed away.
func (c call) tryEval() (eval.Value, error) {
	before := c.passes
	v, err := c.run()
	if err == nil && c.passes > before {
		return nil, c.stop(joined(c.passed))
	}
	return v, err
}

func (c call) derivationStrict() (eval.Value, error) {
	v, err := c.run()
	// A late name or hash is no valid one.
	if err == nil || eval.StoppedOn(err) == nil && !c.hasLateMember("name", "outputHash") {
		return v, err
	}
	set, err := c.ev.ForceAttrs(c.pos, c.args[0])
	if err != nil {
		return nil, err
	}
	var values []eval.Value
	for _, a := range set.Sorted() {
		values = append(values, a.Value)
	}
	from, err := c.reach(values...)
	if err != nil {
		return nil, err
	}
	outputs := []string{"out"}
	if a, ok := set.Get("outputs"); ok {
		items, err := c.ev.ForceList(c.pos, a.Value)
		outputs = make([]string, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			outputs[i], err = c.ev.ForceText(c.pos, items[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return c.lateOutputs(from, "derivation", outputs), nil
}

func (c call) hasLateMember(names ...string) bool {
	set, err := c.ev.ForceAttrs(c.pos, c.args[0])
	return err == nil && slices.ContainsFunc(names, func(name string) bool {
		a, ok := set.Get(name)
		if ok {
			a.Value, _ = c.ev.Peek(a.Value)
		}
		return ok && mayBeLate(a.Value)
	})
}

// lateDerivation implements builtins.Restriction.
func (e *evaluation) lateDerivation(d *store.Derivation) eval.Value {
	from := e.each(d.Builder)
	for _, text := range d.Args {
		from = append(from, e.each(text)...)
	}
	for _, variable := range d.Env {
		from = append(from, e.each(variable.Value)...)
	}
	if from == nil || d.Fixed != nil { // a fixed output has its path from its content alone
		return nil
	}
	return e.world.lateOutputs(joined(from...), d.Name, d.Outputs)
}

func (w *world) lateOutputs(from *origin, name string, outputs []string) eval.Value {
	attrs := []eval.Attr{{Name: eval.Intern("drvPath"), Value: w.latePath(from, name+".drv")}}
	for _, output := range outputs {
		attrs = append(attrs, eval.Attr{Name: eval.Intern(output), Value: w.latePath(from, name)})
	}
	return eval.NewAttrs(attrs)
}
