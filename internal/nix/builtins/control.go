package builtins

import (
	"os"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var controlBuiltins = []definition{
	{"abort", 1, failWith(eval.AbortError, "evaluation aborted with the following error message: '%s'")},
	{"throw", 1, failWith(eval.ThrownError, "%s")},
	{"tryEval", 1, tryEval},
	{"addErrorContext", 2, addErrorContext},
	{"seq", 2, seq},
	{"deepSeq", 2, deepSeq},
	{"trace", 2, trace},
	{"warn", 2, warn},
	{"traceVerbose", 2, lastArgument},
	{"break", 1, lastArgument},
	{"typeOf", 1, typeOf},
	{"isAttrs", 1, isType(setType)},
	{"isBool", 1, isType(boolType)},
	{"isFloat", 1, isType(floatType)},
	{"isFunction", 1, isType(lambdaType)},
	{"isInt", 1, isType(intType)},
	{"isList", 1, isType(listType)},
	{"isNull", 1, isType(nullType)},
	{"isPath", 1, isType(pathType)},
	{"isString", 1, isType(stringType)},
}

func failWith(kind eval.ErrorKind, format string) eval.Func {
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		message, err := ev.CoerceString(pos, args[0])
		if err != nil {
			return nil, err
		}
		return nil, ev.Fail(kind, pos, format, message.Text())
	}
}

var symSuccess, symValue = eval.Intern("success"), eval.Intern("value")

func tryEval(ev *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
	value, err := args[0], ev.Seq(args[0])
	if eval.IsCatchable(err) {
		value = eval.Bool(false)
	} else if err != nil {
		return nil, err
	}
	return newSet(eval.Attr{Name: symSuccess, Value: eval.Bool(err == nil)}, eval.Attr{Name: symValue, Value: value}), nil
}

func addErrorContext(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	failure := ev.Seq(args[1])
	if failure == nil || eval.StoppedOn(failure) != nil {
		return args[1], failure
	}
	note, err := ev.Coerce(pos, args[0], eval.KeepPaths)
	if err != nil {
		return nil, err
	}
	return nil, ev.AddContext(failure, pos, note.Text())
}

func seq(ev *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
	return args[1], ev.Seq(args[0])
}

func deepSeq(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return args[1], ev.ForceDeep(pos, args[0])
}

func trace(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	message, err := ev.Force(args[0])
	if err != nil {
		return nil, err
	}
	if s, ok := message.(*eval.String); ok {
		ev.Trace(pos, "trace: "+s.Text())
	} else {
		ev.Trace(pos, "trace: "+eval.Show(message))
	}
	return args[1], nil
}

func warn(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	message, err := ev.ForceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	ev.Trace(pos, "evaluation warning: "+message.Text())
	if os.Getenv("NIX_ABORT_ON_WARN") == "1" {
		return nil, ev.Fail(eval.AbortError, pos, "stopped at a warning, because NIX_ABORT_ON_WARN is set")
	}
	return args[1], nil
}

func lastArgument(_ *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
	return args[len(args)-1], nil
}

// The results of builtins.typeOf.
var (
	boolType, floatType, intType   = eval.NewString("bool"), eval.NewString("float"), eval.NewString("int")
	lambdaType, listType, nullType = eval.NewString("lambda"), eval.NewString("list"), eval.NewString("null")
	pathType, setType, stringType  = eval.NewString("path"), eval.NewString("set"), eval.NewString("string")
)

func typeOf(ev *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
	return forceType(ev, args[0])
}

func forceType(ev *eval.Evaluator, v eval.Value) (*eval.String, error) {
	v, err := ev.Peek(v)
	if _, isNamespace := v.(*eval.Namespace); err == nil && !isNamespace { // its members need not be listed
		v, err = ev.Force(v)
	}
	switch v.(type) {
	case *eval.Attrs, *eval.Namespace:
		return setType, nil
	case *eval.String:
		return stringType, nil
	case *eval.List:
		return listType, nil
	case eval.Int:
		return intType, nil
	case eval.Bool:
		return boolType, nil
	case eval.Null:
		return nullType, nil
	case eval.Float:
		return floatType, nil
	case *eval.Path:
		return pathType, nil
	}
	return lambdaType, err
}

func isType(want *eval.String) eval.Func {
	return func(ev *eval.Evaluator, _ syntax.Pos, args []eval.Value) (eval.Value, error) {
		got, err := forceType(ev, args[0])
		return eval.Bool(got == want), err
	}
}
