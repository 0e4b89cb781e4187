// Package nickel makes a project's main.ncl one more module of its root.
//
// The real Nickel runs at least twice. A survey, without contracts, tells which types and providers
// are in use. Their contracts are then written, and the export under them becomes Nix values, in
// which templates are leaves. Tf.late leaves a marker in the export. That becomes a Nix computation on
// the marker's inputs which runs Nickel again, so callbacks, rounds and secrecy are those of Nix.
package nickel

import (
	"context"
	"path/filepath"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/nclfile"
	"firn/internal/source/nickel/contracts"
)

// Host is what a project gives to its Nickel files.
type Host struct {
	Ev  *eval.Evaluator
	Dir string
	// EnvFile is merged with main.ncl, unless it is "".
	EnvFile string
	// Schemas gives those of the installed providers, or nil.
	Schemas func() *schema.Set
	Warn    func(*diag.Diagnostic)
	// ReadOnly makes do with the contracts that an earlier run has written.
	ReadOnly bool
}

// Project is the Nickel files of a project, as they were when it was opened.
type Project struct {
	Host
	// Files are those that make up the configuration, without their imports.
	Files []string

	sources *nclfile.Sources
	texts   map[*nclfile.File]*syntax.File
	runs    map[query]*outcome
}

// Open reads the Nickel files in host.Dir. It gives nil if they are no source of the project.
func Open(host Host) (*Project, error) {
	main := filepath.Join(host.Dir, nclfile.Main)
	if !nclfile.IsProject(host.Dir) {
		warnOfExport(host, main)
		return nil, nil
	}
	p := &Project{Host: host, Files: []string{main}, texts: map[*nclfile.File]*syntax.File{}, runs: map[query]*outcome{}}
	if host.EnvFile != "" {
		p.Files = append(p.Files, host.EnvFile)
	}
	p.sources = nclfile.Load(host.Dir, p.Files...)
	for _, f := range p.sources.Files {
		builtins.ObserveFile(p.Ev, f.Path)
		if f.Absent { // Nickel goes on to look in the folders that this lists
			builtins.ObserveEnv(p.Ev, nclfile.ImportPath)
		}
		text, err := p.Ev.AddSource(f.Path, f.Text)
		if err != nil {
			return nil, err
		}
		p.texts[f] = text
	}
	return p, nil
}

// warnOfExport tells those who export by hand when the export is missing, or older than its sources. It also
// tells those who do not, and whose main.ncl is left alone only because a *.tf.json file has come.
func warnOfExport(host Host, main string) {
	if !nclfile.LacksExport(host.Dir) {
		return
	}
	host.Warn(diag.Warnf(diag.Range{File: main}, "firn does not evaluate %s, and no export of it is up to date", nclfile.Main).
		WithFix("Export it again. %s", HowToAdopt))
}

// HowToAdopt is the advice for a main.ncl that firn leaves alone.
const HowToAdopt = `For firn to evaluate main.ncl, make it import "./schema.ncl", and delete your own file of that name and any export.`

// Source gives the hook for config.Input, which is nil if p is.
func (p *Project) Source(ctx context.Context) func(*config.Scope) eval.Value {
	if p == nil {
		return nil
	}
	return func(root *config.Scope) eval.Value {
		m := &module{Project: p, ctx: ctx, scope: root}
		return eval.Suspend(p.start(), nil, func(*eval.Evaluator) (eval.Value, error) { return m.value() })
	}
}

// start is the place for what has no better one.
func (p *Project) start() syntax.Pos { return p.texts[p.sources.Files[0]].Pos(0) }

// main is the Nickel expression for the whole project.
func (p *Project) main() string {
	var imports []string
	for _, path := range p.Files {
		imports = append(imports, "(import "+contracts.Quote(path)+")")
	}
	return "(" + strings.Join(imports, " & ") + ")"
}
