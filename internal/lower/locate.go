package lower

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"

	"firn/internal/addr"
	"firn/internal/diag"
)

var failurePattern = regexp.MustCompile(regexp.QuoteMeta(failureMark) + `(\d+)\]`)

// Locate restates a diagnostic of the engine in terms of the user's own files.
func (f *Files) Locate(reported *diag.Diagnostic) *diag.Diagnostic {
	p := f.layout.Program
	d := *reported
	if match := failurePattern.FindStringSubmatch(d.Detail); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(p.running.failures) {
			failure := *p.running.failures[i]
			failure.Severity, failure.Address = d.Severity, p.Display(d.Address)
			return &failure
		}
	}
	u := p.units[addr.BlockOf(d.Address)]
	if lines, generated := f.lines[d.Range.File]; generated {
		from := origin{}
		if d.Range.Line > 0 && d.Range.Line <= len(lines) {
			from = lines[d.Range.Line-1]
		}
		d.Range = p.ev.Range(cmp.Or(from.byInstance[d.Address], from.pos))
	} else if at, copied := p.Config.Files.Locate(d.Range); copied {
		d.Range = at
	} else if d.Range.File != "" && !filepath.IsAbs(d.Range.File) {
		d.Range.File = filepath.Join(p.Config.Dir, d.Range.File)
	}
	if d.Range.IsZero() && u != nil {
		d.Range = u.Range
	}
	d.Address = p.Display(d.Address)
	return &d
}

// Display is an engine address as the user would write it: with the Nix modules that it lies in.
func (p *Program) Display(address string) string {
	b := addr.BlockOf(address)
	if u := p.units[b]; u != nil && addr.Within(address, b.String()) {
		return u.Display + address[len(b.String()):]
	}
	return address
}
