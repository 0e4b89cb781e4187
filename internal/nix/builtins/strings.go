package builtins

import (
	"path"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/regex"
	"firn/internal/nix/syntax"
)

var stringBuiltins = []definition{
	{"toString", 1, toString},
	{"stringLength", 1, stringLength},
	{"substring", 3, substring},
	{"concatStringsSep", 2, concatStringsSep},
	{"replaceStrings", 3, replaceStrings},
	{"match", 2, match},
	{"split", 2, split},
	{"baseNameOf", 1, baseNameOf},
	{"dirOf", 1, dirOf},
	{"splitVersion", 1, splitVersion},
	{"compareVersions", 2, compareVersions},
	{"parseDrvName", 1, parseDrvName},
}

// The shortest strings are shared, since taking strings apart byte by byte is common.
var emptyString, byteStrings = eval.NewString(""), func() (all [256]*eval.String) {
	for i := range all {
		all[i] = eval.NewString(string([]byte{byte(i)}))
	}
	return all
}()

// piece is a part of a string, with the given context.
func piece(text string, context eval.Context) *eval.String {
	switch {
	case context != nil || len(text) > 1:
		return eval.NewStringWithContext(text, context)
	case text == "":
		return emptyString
	}
	return byteStrings[text[0]]
}

func toString(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return ev.Coerce(pos, args[0], eval.CoerceMore|eval.KeepPaths)
}

func stringLength(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.CoerceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	return eval.NewInt(int64(len(s.Text()))), ev.Inspect(s)
}

func substring(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	start, err := ev.ForceInt(pos, args[0])
	if err != nil {
		return nil, err
	}
	if start < 0 {
		return nil, ev.Errorf(pos, "negative start position in 'substring'")
	}
	n, err := ev.ForceInt(pos, args[1])
	if err != nil {
		return nil, err
	}
	s, err := ev.CoerceString(pos, args[2])
	if err != nil {
		return nil, err
	}
	text := s.Text()[min(start, int64(len(s.Text()))):]
	if n >= 0 && n < int64(len(text)) {
		text = text[:n]
	}
	return piece(text, s.Context()), ev.Inspect(s)
}

func concatStringsSep(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	separator, err := ev.ForceString(pos, args[0])
	if err != nil {
		return nil, err
	}
	items, err := ev.ForceList(pos, args[1])
	if err != nil {
		return nil, err
	}
	parts, size := make([]*eval.String, 0, fewItems), 0
	if len(items) > fewItems {
		parts = make([]*eval.String, 0, len(items))
	}
	for _, item := range items {
		s, err := ev.CoerceString(pos, item)
		if err != nil {
			return nil, err
		}
		if size += len(s.Text()); len(parts) > 0 {
			size += len(separator.Text())
		}
		if err := ev.CheckStringLength(pos, int64(size)); err != nil {
			return nil, err
		}
		parts = append(parts, s)
	}
	var b eval.Builder
	b.Grow(size)
	b.AddContext(separator.Context())
	for i, s := range parts {
		if i > 0 {
			b.Add(separator.Text())
		}
		b.Append(s)
	}
	return b.Finish(ev, pos)
}

func replaceStrings(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	from, err := ev.ForceList(pos, args[0])
	if err != nil {
		return nil, err
	}
	to, err := ev.ForceList(pos, args[1])
	if err != nil {
		return nil, err
	}
	if len(from) != len(to) {
		return nil, ev.Errorf(pos, "'from' and 'to' arguments passed to builtins.replaceStrings have different lengths")
	}
	var mayStart [256]bool
	patterns, hasEmpty := make([]string, 0, 2*fewItems), false
	for _, item := range from {
		pattern, err := ev.ForceString(pos, item)
		if err != nil {
			return nil, err
		}
		if patterns = append(patterns, pattern.Text()); pattern.Text() == "" {
			hasEmpty = true
		} else {
			mayStart[pattern.Text()[0]] = true
		}
	}
	s, err := ev.ForceString(pos, args[2])
	if err != nil {
		return nil, err
	}
	var b eval.Builder
	text, copied, changed := s.Text(), 0, false
	for at := 0; at <= len(text); at++ {
		if !hasEmpty && (at == len(text) || !mayStart[text[at]]) {
			continue
		}
		i := firstPrefix(patterns, text[at:])
		if i < 0 {
			continue
		}
		replacement, err := ev.ForceString(pos, to[i])
		if err != nil {
			return nil, err
		}
		if !changed {
			b.Grow(len(text) + len(replacement.Text()))
		}
		b.Add(text[copied:at])
		b.Append(replacement)
		copied, changed = at+len(patterns[i]), true
		at = max(at, copied-1)
	}
	if !changed {
		return s, nil
	}
	b.Add(text[copied:])
	b.AddContext(s.Context())
	return b.Finish(ev, pos)
}

func firstPrefix(patterns []string, text string) int {
	for i, pattern := range patterns {
		if pattern == "" || text != "" && pattern[0] == text[0] && strings.HasPrefix(text, pattern) {
			return i
		}
	}
	return -1
}

// maxCachedRegexes bounds the cache, since a program can make any number of patterns.
const maxCachedRegexes = 2000

// regexAndText forces the arguments of match and split.
func regexAndText(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (*regex.Regex, string, error) {
	pattern, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, "", err
	}
	cache := hostOf(ev).regexes
	re := cache[pattern]
	if re == nil {
		if re, err = regex.Compile(pattern); err != nil {
			return nil, "", ev.Errorf(pos, "invalid regular expression %s: %v", eval.Describe(eval.NewString(pattern)), err)
		}
		if len(cache) == maxCachedRegexes {
			clear(cache)
		}
		cache[pattern] = re
	}
	s, err := ev.ForceString(pos, args[1])
	if err != nil {
		return nil, "", err
	}
	return re, s.Text(), nil
}

func groups(text string, offsets []int) *eval.List {
	if len(offsets) == 2 {
		return emptyList
	}
	list := eval.MakeList(len(offsets)/2 - 1)
	for i := range list.Items() {
		if start, end := offsets[2*i+2], offsets[2*i+3]; end >= 0 {
			list.Items()[i] = piece(text[start:end], nil)
		} else {
			list.Items()[i] = eval.Null{}
		}
	}
	return list
}

func matchFailed(ev *eval.Evaluator, pos syntax.Pos, err error) error {
	return ev.Fail(eval.LimitError, pos, "cannot match the regular expression: %v", err)
}

func match(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	re, text, err := regexAndText(ev, pos, args)
	if err != nil {
		return nil, err
	}
	if err := ev.Inspect(eval.NewString(text)); err != nil {
		return nil, err
	}
	offsets, err := re.Match(text)
	if err != nil {
		return nil, matchFailed(ev, pos, err)
	}
	if offsets == nil {
		return eval.Null{}, nil
	}
	return groups(text, offsets), nil
}

func split(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	re, text, err := regexAndText(ev, pos, args)
	if err != nil {
		return nil, err
	}
	var items []eval.Value
	end := 0
	err = re.Each(text, func(offsets []int) {
		if len(items) <= eval.MaxListLength {
			items, end = append(items, piece(text[end:offsets[0]], nil), groups(text, offsets)), offsets[1]
		}
	})
	if err != nil {
		return nil, matchFailed(ev, pos, err)
	}
	if items == nil {
		return listOf(ev, args[1:]), nil // with its context, as in Nix
	}
	return eval.NewList(append(items, piece(text[end:], nil))), ev.CheckListLength(pos, int64(len(items)))
}

func baseNameOf(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	s, err := ev.Coerce(pos, args[0], eval.KeepPaths)
	if err != nil {
		return nil, err
	}
	text := strings.TrimSuffix(s.Text(), "/")
	return piece(text[strings.LastIndexByte(text, '/')+1:], s.Context()), nil
}

func dirOf(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	v, err := ev.Force(args[0])
	if err != nil {
		return nil, err
	}
	if p, ok := v.(*eval.Path); ok {
		return eval.NewPath(path.Dir(p.Text())), nil
	}
	s, err := ev.Coerce(pos, v, eval.KeepPaths)
	if err != nil {
		return nil, err
	}
	slash := strings.LastIndexByte(s.Text(), '/')
	if slash < 0 {
		return piece(".", s.Context()), nil
	}
	return piece(s.Text()[:max(slash, 1)], s.Context()), nil
}
