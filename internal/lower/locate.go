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

// Locate restates diagnostics of the engine in terms of the user's own files. Each gives one or more.
func (f *Files) Locate(reported ...*diag.Diagnostic) diag.List {
	p := f.layout.Program
	var located diag.List
	for _, d := range diag.List(reported).Unique() {
		failures := p.failuresBehind(d, f.originOf(d.Range))
		if len(failures) == 0 {
			located = append(located, f.atSource(*d))
		}
		for _, failure := range failures {
			restated := *failure
			restated.Severity, restated.Address = d.Severity, p.Display(d.Address)
			located = append(located, &restated)
		}
	}
	return located.Unique()
}

func (f *Files) originOf(at diag.Range) origin {
	if lines := f.lines[at.File]; at.Line > 0 && at.Line <= len(lines) {
		return lines[at.Line-1]
	}
	return origin{}
}

// failuresBehind lists the failures of callbacks that the engine reports as d. Of a missing result
// in a batch it tells the line but not the instance, so that stands for all of the line's.
func (p *Program) failuresBehind(d *diag.Diagnostic, from origin) (failures diag.List) {
	if match := failurePattern.FindStringSubmatch(d.Detail); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(p.running.failures) {
			return diag.List{p.running.failures[i]}
		}
	}
	for _, key := range from.batched {
		if failure := p.running.failed[key]; failure != nil && d.Summary == "Invalid index" {
			failures = append(failures, failure)
		}
	}
	return failures
}

func (f *Files) atSource(d diag.Diagnostic) *diag.Diagnostic {
	p := f.layout.Program
	if _, generated := f.lines[d.Range.File]; generated {
		from := f.originOf(d.Range)
		d.Range = p.ev.Range(cmp.Or(from.byInstance[d.Address], from.pos))
	} else if at, copied := p.Config.Files.Locate(d.Range); copied {
		d.Range = at
	} else if d.Range.File != "" && !filepath.IsAbs(d.Range.File) {
		d.Range.File = filepath.Join(p.Config.Dir, d.Range.File)
	}
	if u := p.units[addr.BlockOf(d.Address)]; d.Range.IsZero() && u != nil {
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
