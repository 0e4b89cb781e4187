package preview

import (
	_ "embed"
	"slices"
	"strings"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// walksList is for a builtin that stops at the first late item of its last argument, although its
// result depends on the other late items too.
func (c call) walksList() (eval.Value, error) {
	v, err := c.run()
	if on := eval.StoppedOn(err); on != nil {
		return nil, c.Beside(on, c.args[len(c.args)-1])
	}
	return v, err
}

// asksEach is walksList for a builtin that calls its first argument on each item. The results count too.
func (c call) asksEach() (eval.Value, error) {
	v, err := c.walksList()
	on := eval.StoppedOn(err)
	// Calling again within a call that is made again would double the work with each level.
	if on == nil || c.askingAgain {
		return v, err
	}
	c.askingAgain = true
	defer func() { c.askingAgain = false }()
	items, _ := c.ev.ForceList(c.pos, c.args[1]) // a late list has none
	results := slices.Clone(items)
	c.ev.ApplyEach(c.args[0], results)
	return nil, c.Beside(on, eval.NewList(results))
}

// Beside implements eval.Assumer.
func (w *world) Beside(on *eval.Unknown, operand eval.Value) error {
	return w.stop(joined(append(w.lateIn(operand, maxListNesting), originOf(on))...))
}

// maxListNesting is enough for the definitions that a late lib.mkIf beside them hides.
const maxListNesting = 6

// lateIn gives the origins of a value, or of the items of a list. Sets hold much that nothing evaluates,
// so it enters only their member `value`, where pairs and definitions have their content. What fails is left to the build.
func (w *world) lateIn(v eval.Value, nesting int) (from []*origin) {
	switch v, _ := w.ev.Peek(v); v := v.(type) {
	case *eval.Unknown:
		return []*origin{originOf(v)}
	case *eval.String:
		return w.each(v.Text())
	case *eval.Attrs:
		if a, ok := v.Get("value"); ok && nesting > 0 {
			return w.lateIn(a.Value, nesting-1)
		}
	case *eval.List:
		for i := 0; nesting > 0 && i < len(v.Items()); i++ {
			from = append(from, w.lateIn(v.Items()[i], nesting-1)...)
		}
	}
	return from
}

//go:embed lists.nix
var listsCode string

// importFile keeps a late order from making a whole list late. NixOS sorts its file systems by whether
// one's device lies in another, and decides from that list which units exist.
func (c call) importFile() (eval.Value, error) {
	imported, err := c.run()
	target, _ := c.ev.Peek(c.args[0])
	if path, ok := target.(*eval.Path); err != nil || !ok || !strings.HasSuffix(path.Text(), "/lib/lists.nix") {
		return imported, err
	}
	return c.ev.EvalString(listsCode, builtins.OwnFiles+"lists.nix", "/", map[string]eval.Value{
		"imported": imported, "isCertain": eval.NewBuiltin("isCertain", 1, isCertain),
	})
}

func isCertain(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	holds, err := ev.ForceBool(pos, args[0])
	if eval.StoppedOn(err) != nil {
		return eval.Bool(false), nil
	}
	return eval.Bool(holds), err
}
