package engine

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"firn/internal/diag"
)

// Diagnostic is an error or a warning of the engine. It leaves out the engine's quotation of
// source text and values, which may hold secrets.
type Diagnostic struct {
	Warning                  bool
	Kind                     Kind
	Subject                  string // what it is about, for the kinds that say so
	Fix                      string // only if firn made the diagnostic
	Summary, Detail, Address string
	Range                    diag.Range // the file is as the engine names it
	Offset                   int        // the byte at which Range starts; 0 if only the line is known
	Context                  string     // the enclosing block, such as `resource "a" "b"`
	Deprecated               string     // the attribute whose use it warns of, if the engine says so
}

func (d Diagnostic) isError() bool { return !d.Warning }

// OfKind gives a test for diagnostics of any of these kinds.
func OfKind(kinds ...Kind) func(Diagnostic) bool {
	return func(d Diagnostic) bool { return slices.Contains(kinds, d.Kind) }
}

// FailedWith reports whether err is a Failure with a diagnostic of any of these kinds.
func FailedWith(err error, kinds ...Kind) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && slices.ContainsFunc(failure.Diagnostics, OfKind(kinds...))
}

// Diag is d as firn reports it, with firn's advice, and still at the engine's position.
func (d Diagnostic) Diag() *diag.Diagnostic {
	converted := &diag.Diagnostic{Summary: d.Summary, Detail: d.Detail, Fix: d.Fix, Address: d.Address, Range: d.Range}
	if d.Warning {
		converted.Severity = diag.Warning
	}
	if d.Fix == "" {
		d.advise(converted)
	}
	return converted
}

// Failure is the error of a command that the engine ran, and that failed.
type Failure struct{ Diagnostics []Diagnostic }

func (f *Failure) Error() string { return f.Unwrap().Error() }

// Unwrap gives the diagnostics as a diag.List.
func (f *Failure) Unwrap() error {
	list := make(diag.List, len(f.Diagnostics))
	for i, d := range f.Diagnostics {
		list[i] = d.Diag()
	}
	return list
}

// failure explains a failed command from the text that it printed.
func (s *Session) failure(command string, state *os.ProcessState, stderr, stdout string) *Failure {
	if logsToStderr() {
		stderr = logLine.ReplaceAllString(stderr, "")
	}
	shown := s.Secrets.Hide(colourCode.ReplaceAllString(stderr, ""))
	if wasKilled(state) || strings.Contains(stderr, crashBanner) {
		detail := "It changed nothing. Run the command again."
		if command == "apply" {
			detail = "Objects that it was creating may exist without being in the state. " +
				"Run `firn plan` to see what is left to do, and `firn import` for an object that already exists."
		}
		detail += " If the state stays locked, `firn force-unlock` releases it."
		return &Failure{[]Diagnostic{{
			Summary: fmt.Sprintf("%s ended abruptly during %s (%s)", s.Engine.Name(), command, state),
			Detail:  strings.TrimSpace(detail + "\n\n" + strings.TrimSpace(shown)),
		}}}
	}
	for _, text := range []string{stderr, stdout} {
		if found := parseDiagnostics(text); slices.ContainsFunc(found, Diagnostic.isError) {
			s.hideSecrets(found)
			return &Failure{found}
		}
	}
	unexplained := Diagnostic{Summary: fmt.Sprintf("%s %s failed (%s)", s.Engine.Name(), command, state), Detail: strings.TrimSpace(shown)}
	return &Failure{[]Diagnostic{unexplained.classified()}}
}

var (
	logLine     = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT\S+ \[[A-Z]+\].*\n`)
	colourCode  = regexp.MustCompile("\x1b\\[[0-9;]*m")
	frame       = regexp.MustCompile(`(?m)^(│ ?|╷|╵)`)
	headingLine = regexp.MustCompile(`^(Error|Warning): (.*)`)
	placeLine   = regexp.MustCompile(`^  on (.+?) line (\d+)(?:, in (.*))?:$`)
	addressLine = regexp.MustCompile(`^  with (.+),$`)
)

// parseDiagnostics reads the diagnostics of the commands that have no JSON output.
func parseDiagnostics(text string) []Diagnostic {
	var found []Diagnostic
	inQuotation := false
	for line := range strings.SplitSeq(frame.ReplaceAllString(colourCode.ReplaceAllString(text, ""), ""), "\n") {
		if m := headingLine.FindStringSubmatch(line); m != nil {
			found, inQuotation = append(found, Diagnostic{Warning: m[1] == "Warning", Summary: m[2]}), false
			continue
		}
		if len(found) == 0 {
			continue
		}
		d := &found[len(found)-1]
		if m := placeLine.FindStringSubmatch(line); m != nil {
			number, _ := strconv.Atoi(m[2])
			d.Range, d.Context, inQuotation = diag.Range{File: m[1], Line: number, Column: 1}, m[3], true
		} else if m := addressLine.FindStringSubmatch(line); m != nil {
			d.Address = m[1]
		} else if inQuotation {
			inQuotation = line != ""
		} else {
			d.Detail += line + "\n"
		}
	}
	for i := range found {
		found[i].Detail = strings.TrimSpace(found[i].Detail)
		found[i] = found[i].classified()
	}
	return found
}
