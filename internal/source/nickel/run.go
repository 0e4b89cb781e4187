package nickel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/nix/syntax"
	"firn/internal/source/nclfile"
	"firn/internal/source/nickel/contracts"
)

// contractsFile changes with the types in use. schema.ncl only imports it, and so never changes.
const contractsFile = ".firn/.contracts.ncl"

func (p *Project) contractsPath() string { return filepath.Join(p.Dir, contractsFile) }

// library is the Nickel expression for a field of the contracts.
func (p *Project) library(name string) string {
	return "(import " + contracts.Quote(p.contractsPath()) + ")." + name
}

// query is an expression to export, and the text of the contracts to do it under.
type query struct {
	contracts, code string
	// isSurvey says that these contracts check nothing, so an editor should get the others back.
	isSurvey bool
	// isQuiet drops the traces.
	isQuiet bool
}

type outcome struct {
	data   any
	stderr string
	failed bool
}

// run gives the result of a query. Nickel is pure, so each runs once. pos is for errors that have no place.
func (p *Project) run(ctx context.Context, q query, pos syntax.Pos) (any, error) {
	if p.runs[q] == nil {
		o, err := p.export(ctx, q)
		if err != nil {
			return nil, err
		}
		p.runs[q] = o
	}
	o := p.runs[q]
	traces, report := splitTraces(o.stderr)
	for _, line := range traces {
		if !q.isQuiet {
			p.Ev.Trace(pos, line)
		}
	}
	if o.failed {
		return nil, p.diagnose(report, pos)
	}
	return o.data, nil
}

func (p *Project) export(ctx context.Context, q query) (_ *outcome, err error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv("FIRN_NICKEL"), "nickel"))
	if err != nil {
		return nil, diag.Errorf(diag.Range{File: p.Files[0]}, "%s needs the nickel program, which is not installed", nclfile.Main).
			WithDetail("%v", err).WithFix("Install Nickel (https://nickel-lang.org) and put it on your PATH, or name it in FIRN_NICKEL.")
	}
	if !p.ReadOnly {
		before, unread := os.ReadFile(p.contractsPath())
		if err := p.writeContracts(q.contracts); err != nil {
			return nil, err
		}
		if q.isSurvey && unread == nil {
			defer func() { err = errors.Join(err, p.writeContracts(string(before))) }()
		}
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, "export", "--format=json", "--color=never")
	command.Dir, command.Stdin, command.Stdout, command.Stderr = p.Dir, strings.NewReader(p.library("_exported")+" ("+q.code+")"), &stdout, &stderr
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || ctx.Err() != nil || stderr.Len() == 0 && !exit.Exited()) {
		return nil, diag.Errorf(diag.Range{File: p.Files[0]}, "nickel did not finish: %v", err)
	}
	// Nickel reads the files anew each time, so an edit could mix two configurations in one run.
	for _, f := range p.sources.Files {
		if f.Changed() {
			return nil, diag.Errorf(diag.Range{File: f.Path}, "this file has changed while firn was running").WithFix("Run the command again.")
		}
	}
	o := &outcome{stderr: stderr.String(), failed: err != nil}
	if o.failed {
		return o, nil
	}
	decoder := json.NewDecoder(&stdout)
	decoder.UseNumber()
	if err := decoder.Decode(&o.data); err != nil {
		return nil, diag.Errorf(diag.Range{File: p.Files[0]}, "cannot read what %s exported: %v", program, err)
	}
	return o, nil
}

func (p *Project) writeContracts(text string) error {
	if err := replace(p.contractsPath(), text); err != nil || !p.sources.ImportsSchema {
		return err
	}
	return replace(filepath.Join(p.Dir, nclfile.Schema), nclfile.SchemaHeader+"\nimport "+contracts.Quote(contractsFile)+"\n")
}

// replace writes a file in one step, since an editor may be reading it, and only if it differs.
func replace(path, text string) error {
	if now, err := os.ReadFile(path); err == nil && string(now) == text {
		return nil
	}
	return atomicfile.Write(path, []byte(text), 0o644)
}
