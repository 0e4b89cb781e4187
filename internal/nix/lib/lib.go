// Package lib gives projects their `lib`: a compact library that is built in, or nixpkgs' own.
//
// The built-in one is the Nix files in nix/, each parsed on first use. Every name in it agrees with
// the one in nixpkgs.
package lib

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

//go:embed nix/*.nix
var sources embed.FS

// Builtin makes the built-in library. The extra members are added at its top, also for the modules
// that it evaluates.
func Builtin(ev *eval.Evaluator, extra ...eval.Attr) (eval.Value, error) {
	top, err := loadFile(ev, "default")
	if err != nil {
		return nil, err
	}
	titles := titles{}
	builtins.ExplainMissing(ev, titles.explain)
	return ev.Call(0, top, eval.NewAttrs([]eval.Attr{
		{Name: eval.Intern("load"), Value: eval.NewPrimop("loadSection", 1, loadSection)},
		{Name: eval.Intern("publish"), Value: eval.NewPrimop("publishSection", 2, titles.publish)},
		{Name: eval.Intern("extra"), Value: eval.NewAttrs(append([]eval.Attr{}, extra...))},
	}))
}

func loadFile(ev *eval.Evaluator, name string) (eval.Value, error) {
	source, err := sources.ReadFile("nix/" + name + ".nix")
	if err != nil {
		return nil, err
	}
	return ev.EvalString(string(source), builtins.OwnFiles+"lib/"+name+".nix", "/", nil)
}

func loadSection(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	return loadFile(ev, name)
}

// titles names the sets of the library by where their members are defined, so that it also knows
// `lib // { … }`.
type titles map[syntax.Pos]string

func (t titles) publish(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	title, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	set, err := ev.ForceAttrs(pos, args[1])
	if err != nil {
		return nil, err
	}
	for _, attr := range set.Unordered() {
		if attr.Pos != 0 && strings.HasPrefix(ev.Range(attr.Pos).File, builtins.OwnFiles) {
			t[attr.Pos] = title
			break
		}
	}
	return set, nil
}

func (t titles) explain(set *eval.Attrs, name string) string {
	for _, attr := range set.Unordered() {
		if title, ok := t[attr.Pos]; ok {
			return strings.TrimSpace(fmt.Sprintf(
				"%s The built-in lib has no %s.%s. For all of nixpkgs' lib, pass -lib=DIR, or give the flake a nixpkgs input.",
				diag.DidYouMean(name, set.Names()), title, syntax.QuoteName(name)))
		}
	}
	return ""
}

// Load imports nixpkgs' own library. The folder is its lib/, or a checkout that has one.
func Load(ev *eval.Evaluator, dir string) (eval.Value, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, candidate := range []string{filepath.Join(absolute, "lib"), absolute} {
		if isFile(filepath.Join(candidate, "default.nix")) && isFile(filepath.Join(candidate, "attrsets.nix")) {
			if candidate, err = filepath.EvalSymlinks(candidate); err != nil {
				return nil, err
			}
			builtins.MarkLibrary(ev, candidate)
			return ev.Import(candidate)
		}
	}
	return nil, diag.Errorf(diag.Range{}, "%s does not hold nixpkgs' lib", dir).
		WithFix("Give -lib a checkout of nixpkgs or nixpkgs.lib, or the lib folder in one.")
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
