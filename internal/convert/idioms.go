package convert

import (
	"regexp"
	"slices"
	"strings"

	"firn/internal/nix/layout"
)

// structural are the functions whose idioms look at no more than the outermost form of their arguments.
var structural = []string{"concat", "keys", "length", "lookup", "merge", "try", "values"}

// barePath is a relative path that Nix reads as it is written.
var barePath = regexp.MustCompile(`^(\./)?([\w+-][\w.+-]*/)*[\w+-][\w.+-]*$`)

// idiom gives the way to write a call in plain Nix, or nil if none means the same for arguments of these types.
func (c call) idiom() func(need) layout.Node {
	// Nix evaluates less than the engine, and its functions take more, so they fail less often.
	if c.expands || len(c.args) == 0 || c.scope.strict && c.name != "try" {
		return nil
	}
	first, last := c.args[0], c.args[len(c.args)-1]
	allAre := func(test func(value) bool) bool {
		return !slices.ContainsFunc(c.args, func(arg value) bool { return !test(arg) })
	}
	when := func(holds bool, arguments int, write func(need) layout.Node) func(need) layout.Node {
		if !holds || arguments > 0 && len(c.args) != arguments {
			return nil
		}
		return write
	}
	onTexts := func(function string) func(need) layout.Node {
		return when(true, 2, func(need) layout.Node { return lib(function, last.text(), first.text()) })
	}
	switch c.name {
	case "length":
		return when(first.isContainer(), 1, func(need) layout.Node {
			if first.isKeyed() {
				return lib("length", lib("attrNames", first.write(same)))
			}
			return lib("length", first.write(same))
		})
	case "keys":
		return when(true, 1, func(need) layout.Node { return lib("attrNames", first.write(same)) })
	case "values":
		return when(true, 1, func(n need) layout.Node { return lib("attrValues", first.write(n)) })
	case "merge":
		return when(allAre(func(arg value) bool { return arg.notNull && arg.isKeyed() }), 0, c.chain("//", member("lib", "mergeAttrsList")))
	case "concat":
		staysApart := slices.ContainsFunc(c.args, value.isStructure)
		return when(allAre(value.isIndexed) && (staysApart || c.isUniform()), 0, c.chain("++", member("lib", "concatLists")))
	case "lookup":
		element := first.element()
		asItIs := first.isStructure() || first.literal || last.kind == nullKind || last.isEmpty() || last.kind == element.kind && last.isPrimitive()
		return when(asItIs, 3, func(n need) layout.Node {
			found := layout.Dot(first.write(max(n, same)), c.args[1].step())
			found.Default = last.write(n)
			return found
		})
	case "try":
		paths := c.args[:len(c.args)-1]
		return when(len(paths) > 0 && !last.lazy && !slices.ContainsFunc(paths, func(arg value) bool { return !arg.isPath || arg.total }), 0, c.fallbacks)
	case "contains":
		return when(last.isPrimitive() && !last.wide, 2, func(need) layout.Node { return lib("elem", last.write(same), first.write(same)) })
	case "join":
		return when(last.isNixList() && last.element().kind == stringKind, 2, func(need) layout.Node {
			return lib("concatStringsSep", first.text(), last.write(same))
		})
	case "split":
		separator, _ := first.constantText()
		return when(separator != "", 2, func(need) layout.Node { return lib("splitString", first.text(), last.text()) })
	case "replace":
		// Between slashes, the engine takes it for a regular expression.
		old, _ := c.args[len(c.args)/2].constantText()
		return when(old != "" && (len(old) == 1 || !strings.HasPrefix(old, "/")), 3, func(need) layout.Node {
			return lib("replaceStrings", layout.ListOf(layout.Quoted(old)), layout.ListOf(last.text()), first.text())
		})
	case "startswith":
		return onTexts("hasPrefix")
	case "endswith":
		return onTexts("hasSuffix")
	case "trimprefix":
		return onTexts("removePrefix")
	case "trimsuffix":
		return onTexts("removeSuffix")
	case "max", "min":
		return when(allAre(func(arg value) bool { return arg.kind == numberKind && !arg.wide }), 2, func(need) layout.Node {
			return lib(c.name, first.write(same), last.write(same))
		})
	case "tostring":
		return when(first.notNull && first.isPrimitive(), 1, func(need) layout.Node { return first.text() })
	case "file":
		path, _ := first.constantText()
		// What Nix has read is written into the engine's configuration, where a key or a password must not be.
		return when(barePath.MatchString(path) && !c.scope.unstored && c.IsPublicText(path), 1, func(need) layout.Node {
			return apply(member("builtins", "readFile"), layout.Word("./"+strings.TrimPrefix(path, "./")))
		})
	}
	return nil
}

// chain joins the arguments by an operator. If they have comments, it gives a list of them to the function
// that does the same, since only a list has a place for those.
func (c call) chain(operator string, onList layout.Node) func(need) layout.Node {
	return func(n need) layout.Node {
		if c.hasCommentedArgument() {
			list := &layout.List{}
			for i, arg := range c.args {
				list.Members = append(list.Members, placed(&layout.Member{Value: arg.write(max(n, same))}, c.code.Args[i].Range()))
			}
			return apply(onList, list)
		}
		whole := c.args[0].write(max(n, same))
		for _, arg := range c.args[1:] {
			whole = &layout.Binary{Left: whole, Op: operator, Right: arg.write(max(n, same))}
		}
		return whole
	}
}

func (c call) hasCommentedArgument() bool {
	gap := c.code.OpenParenRange
	for _, arg := range c.code.Args {
		if gap.End = arg.Range().Start; strings.ContainsAny(c.source(gap), "#/") {
			return true
		}
		gap.Start = arg.Range().End
	}
	gap.End = c.code.CloseParenRange.End
	return strings.ContainsAny(c.source(gap), "#/")
}

// fallbacks writes a try whose arguments, but for the last, are selections.
func (c call) fallbacks(n need) layout.Node {
	whole := c.args[len(c.args)-1].write(n)
	for _, arg := range slices.Backward(c.args[:len(c.args)-1]) {
		if path, ok := arg.write(n).(*layout.Select); ok { // it is something else only in a pass that is thrown away
			whole = &layout.Select{Of: path.Of, Path: path.Path, Default: whole}
		}
	}
	return whole
}
