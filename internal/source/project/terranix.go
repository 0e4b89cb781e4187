package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/terranix"
)

func (p *Project) readTerranix(modules eval.Value, pos syntax.Pos) *terranix.Configuration {
	return terranix.New(terranix.Host{Ev: p.ev, Dir: p.Dir, Lib: p.lib, Inputs: p.flake, Realise: p.realise}, modules, pos)
}

// terranixModule is tf.terranix.
func (p *Project) terranixModule(s *config.Scope, modules eval.Value, pos syntax.Pos) eval.Value {
	return p.readTerranix(modules, pos).Module(s)
}

// TerranixSetting is the file that remembers -terranix. Without it, the project's *.tf files alone would
// pass for the whole configuration, so it is the user's to commit, and not in the cache.
const (
	TerranixSetting = ".firn-terranix"
	terranixHeader  = "# The terranix module that firn reads in place of infra.nix. Commit this file.\n"
	// formerTerranixSetting is where the first release kept it.
	formerTerranixSetting = ".firn/.terranix"
)

func (p *Project) hasMainFile() bool {
	_, err := os.Lstat(filepath.Join(p.Dir, MainFile))
	return err == nil
}

// RememberTerranix lets later commands, and other clones, do without the flag.
func (p *Project) RememberTerranix() error {
	if p.Terranix == "" || p.hasMainFile() {
		return nil
	}
	name := p.Portable(p.Terranix)
	if remembered, _ := p.readTerranixSetting(TerranixSetting); remembered == name {
		return nil
	}
	err := atomicfile.Write(filepath.Join(p.Dir, TerranixSetting), []byte(terranixHeader+name+"\n"), 0o644)
	if err == nil {
		p.Notify("Wrote " + TerranixSetting + ", so that -terranix is not needed again. Commit it.")
		_ = os.Remove(filepath.Join(p.Dir, formerTerranixSetting))
	}
	return err
}

// recallTerranix takes the last -terranix again, as long as the project has no infra.nix.
func (p *Project) recallTerranix() (err error) {
	if p.Terranix != "" || p.hasMainFile() {
		return nil
	}
	for _, file := range []string{TerranixSetting, formerTerranixSetting} {
		if _, missing := os.Lstat(filepath.Join(p.Dir, file)); missing != nil {
			continue
		}
		if p.Terranix, err = p.readTerranixSetting(file); err != nil {
			return err
		}
		if _, missing := os.Stat(p.Absolute(p.Terranix)); missing != nil {
			return diag.Errorf(diag.Range{File: filepath.Join(p.Dir, file)}, "the terranix module %q, which %s names, does not exist", p.Terranix, file).
				WithFix("If it has moved, pass -terranix=FILE once. If the project no longer uses terranix, delete %s.", file)
		}
		break
	}
	return nil
}

// readTerranixSetting gives the first line of a file that is no comment.
func (p *Project) readTerranixSetting(file string) (string, error) {
	lines, err := hclfile.ReadLines(filepath.Join(p.Dir, file))
	if len(lines) == 0 {
		return "", err
	}
	return lines[0], nil
}

// addTerranix makes the file that -terranix names the root's module.
func (p *Project) addTerranix() error {
	file := p.Absolute(p.Terranix)
	if _, err := os.Stat(file); err != nil {
		return diag.Errorf(diag.Range{}, "the terranix module %s does not exist", p.Terranix).
			WithFix("Name the file that you give to terranix. A relative path starts at the project's folder.")
	}
	module, err := p.ev.EvalString("{ tf, ... }: tf.terranix file", "-terranix", p.Dir, map[string]eval.Value{"file": eval.NewPath(file)})
	p.modules, p.moduleFiles = append(p.modules, module), append(p.moduleFiles, file)
	return err
}

// TerranixJSON gives terranix's own JSON, for which it needs no engine, no provider and no lock.
// It gives nil if the project is more than that JSON can say.
func (p *Project) TerranixJSON(ctx context.Context) ([]byte, error) {
	_, noLocals := os.Stat(filepath.Join(p.Dir, "terraform.tflocals"))
	if p.Terranix == "" || p.Env.NixFile+p.Env.LocalFile+p.Env.OverrideFile != "" || len(p.LocalFiles)+len(p.OverrideFiles) > 0 || noLocals == nil {
		return nil, nil
	}
	p.ev = builtins.NewEvaluator(builtins.Options{Context: ctx, Trace: p.trace, Notify: p.Notify, ShowTrace: p.ShowTrace})
	if err := p.findModules(); err != nil {
		return nil, err
	}
	text, err := p.readTerranix(eval.NewPath(p.moduleFiles[0]), 0).JSON()
	if errors.Is(err, terranix.ErrComputed) {
		return nil, nil
	}
	return text, err
}
