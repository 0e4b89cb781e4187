package eval

import "slices"

// builtin looks at a use of a builtin: for real if the call can be evaluated, and otherwise by how
// that builtin uses its arguments.
func (l *looker) builtin(b *Builtin, d *demand) {
	args := slices.Clone(b.applied)
	for len(args) < b.arity {
		switch {
		case d == nil:
			return
		case d.kind == useCall:
			args, d = append(args, d.arg), d.rest
		case d.isDeep():
			args, d = append(args, l.anything()), whole
		default:
			return
		}
	}
	result, err := l.ev.call(0, b, args[len(b.applied):])
	switch {
	case d == nil:
	case err == nil:
		l.value(result, d)
	case !l.mayPass(err):
	case b.fromHost:
		l.incomplete = l.incomplete || StoppedOn(err) != nil || l.isMadeUp(args)
		l.escape(args, d)
	case !l.inspects(b.name, args) && !l.listFlow(b.name, args, d) && !l.setFlow(b.name, args, d):
		l.escape(args, d)
	}
}

// escape is right for any builtin. The cases below only find fewer leaves, where objects and
// derivations pass through builtins that do not use all of them.
func (l *looker) escape(args []Value, d *demand) {
	for _, arg := range args {
		l.value(arg, whole)
	}
	l.escapeArguments(d)
}

// inspects covers the builtins whose result holds no part of their arguments.
func (l *looker) inspects(name string, args []Value) bool {
	var each *demand
	switch name {
	case "length", "attrNames", "typeOf", "functionArgs",
		"isAttrs", "isBool", "isFloat", "isFunction", "isInt", "isList", "isNull", "isPath", "isString":
		each = shallow
	case "toString", "toJSON", "stringLength", "substring", "concatStringsSep", "baseNameOf", "dirOf",
		"unsafeDiscardStringContext":
		each = data
	case "throw", "abort":
		// Libraries describe any value in their messages, with code that is endless to follow.
		l.within(messageSteps, args[0], data)
		return true
	case "derivationStrict":
		each = l.anyAttr(data)
	default:
		return false
	}
	for _, arg := range args {
		l.value(arg, each)
	}
	return true
}

func (l *looker) listFlow(name string, args []Value, d *demand) bool {
	first, last := args[0], args[len(args)-1]
	item := func() Value { return l.part(last, l.element(nil)) }
	switch name {
	case "seq", "trace":
		l.value(first, shallow)
		l.value(last, d)
	case "deepSeq", "addErrorContext":
		l.value(first, whole)
		l.value(last, d)
	case "head", "concatLists":
		l.value(first, l.element(d))
	case "elemAt":
		l.value(last, shallow)
		l.value(first, l.element(d))
	case "tail":
		l.value(first, d)
	case "map":
		l.value(last, shallow)
		l.mapped(first, d.ofElements(), item())
	case "genList":
		l.value(last, shallow)
		l.mapped(first, d.ofElements(), l.anything())
	case "concatMap":
		l.value(last, shallow)
		l.mapped(first, d, item())
	case "all", "any":
		l.value(last, shallow)
		l.mapped(first, shallow, item())
	case "filter":
		l.mapped(first, shallow, item())
		l.value(last, d)
	case "sort":
		l.mapped(first, shallow, item(), item())
		l.value(last, d)
	case "foldl'":
		l.value(last, shallow)
		l.mapped(first, whole, l.anything(), item())
		l.escape(args[1:2], d)
	default:
		return false
	}
	return true
}

// mapped is a function that a builtin forces and then calls; d is the demand on its results.
func (l *looker) mapped(fn Value, d *demand, args ...Value) {
	l.value(fn, shallow)
	if d != nil {
		l.value(fn, l.called(d, args...))
	}
}

func (l *looker) setFlow(name string, args []Value, d *demand) bool {
	first, last := args[0], args[len(args)-1]
	switch name {
	case "getAttr":
		l.value(last, l.named(first, d))
	case "hasAttr":
		l.value(last, l.named(first, nil))
	case "attrValues":
		l.value(first, l.anyAttr(d.ofElements()))
	case "mapAttrs":
		l.value(last, shallow)
		l.mapped(first, l.ofMembers(d), l.anything(), l.part(last, l.anyAttr(nil)))
	case "listToAttrs":
		l.value(first, l.element(l.attr(Intern("name"), shallow)))
		l.value(first, l.element(l.attr(Intern("value"), l.ofMembers(d))))
	case "removeAttrs":
		l.value(first, shallow)
		l.value(first, l.ofPiece(d))
		l.value(last, whole)
	case "tryEval":
		l.value(first, shallow)
		l.value(first, l.ofMembers(d))
	default:
		return false
	}
	return true
}
