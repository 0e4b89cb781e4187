package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/terranix"
)

func (p *Project) readTerranix(modules eval.Value, pos syntax.Pos) *terranix.Configuration {
	host := terranix.Host{Ev: p.ev, Dir: p.Dir, Lib: p.lib, Inputs: p.flake, Realise: p.realise, RequireWorkdir: p.requireWorkdir}
	return terranix.New(host, modules, pos)
}

// requireWorkdir refuses to open another state than the one in which terranix's own scripts work.
func (p *Project) requireWorkdir(workdir string) error {
	workdir = hclfile.In(builtins.FindFlake(p.Dir), workdir)
	if real, _ := filepath.EvalSymlinks(workdir); !p.UsesState || real == p.Dir {
		return nil
	}
	return diag.Errorf(diag.Range{}, "this terranix configuration works in %s, and its state may be there", workdir).
		WithFix("Run firn in that folder, which you may have to make, or name it with -chdir.")
}

// terranixAttribute gives the parts of a -terranix of the form FOLDER#ATTRIBUTE. A file of that very name wins.
func (p *Project) terranixAttribute() (folder, attribute string, ok bool) {
	_, missing := os.Stat(p.Absolute(p.Terranix))
	folder, attribute, ok = strings.Cut(p.Terranix, "#")
	return filepath.Clean(hclfile.In(p.Dir, folder)), attribute, ok && missing != nil
}

// PortableTerranix is -terranix in a form that holds in another clone.
func (p *Project) PortableTerranix() string {
	if _, attribute, ok := p.terranixAttribute(); ok {
		return ".#" + attribute
	}
	return p.Portable(p.Terranix)
}

// terranixModule is tf.terranix.
func (p *Project) terranixModule(s *config.Scope, modules eval.Value, pos syntax.Pos) eval.Value {
	return p.readTerranix(modules, pos).Module(s)
}

// addTerranix makes what -terranix names the root's module.
func (p *Project) addTerranix() error {
	file := p.Absolute(p.Terranix)
	p.terranix = eval.NewPath(file)
	if folder, attribute, inFlake := p.terranixAttribute(); inFlake {
		flake := builtins.FindFlake(p.Dir)
		if _, missing := os.Stat(folder); flake == "" || missing != nil || builtins.FindFlake(folder) != flake {
			return diag.Errorf(diag.Range{}, "-terranix=%s names no flake that this folder is part of", p.Terranix).
				WithFix("Write -terranix=.#NAME, for the nearest flake.nix from here up to the root of the git repository.")
		}
		file = filepath.Join(flake, "flake.nix")
		p.terranix = eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) { return terranix.Attribute(ev, p.flake, attribute) })
	} else if _, err := os.Stat(file); err != nil {
		return diag.Errorf(diag.Range{}, "the terranix module %s does not exist", p.Terranix).
			WithFix("Name the file that you give to terranix, or a flake's attribute as .#NAME. A relative path starts at the project's folder.")
	}
	module, err := p.ev.EvalString("{ tf, ... }: tf.terranix given", "-terranix", p.Dir, map[string]eval.Value{"given": p.terranix})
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
	text, err := p.readTerranix(p.terranix, 0).JSON()
	if errors.Is(err, terranix.ErrComputed) {
		return nil, nil
	}
	return text, err
}
