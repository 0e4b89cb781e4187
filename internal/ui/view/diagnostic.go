package view

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"firn/internal/diag"
)

// Error writes every diagnostic that err stands for.
func (v *View) Error(err error) {
	for _, d := range diag.From(err).Unique() {
		v.Diagnostic(d)
	}
}

// Source gives the text of something that is not a file, such as an expression on the command line.
func (v *View) Source(name, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sources[name] = text
}

// Diagnostic writes one error or warning, with the line that it concerns.
func (v *View) Diagnostic(d *diag.Diagnostic) {
	ink, label, color := v.errInk, "Error:", ansi.Red
	if d.Severity == diag.Warning {
		label, color = "Warning:", ansi.Yellow
	}
	var body strings.Builder
	switch {
	case !d.Range.IsZero() && d.Address != "":
		fmt.Fprintf(&body, "%s, in %s\n", v.Place(d.Range), printable(d.Address))
	case !d.Range.IsZero():
		fmt.Fprintln(&body, v.Place(d.Range))
	case d.Address != "":
		fmt.Fprintf(&body, "in %s\n", printable(d.Address))
	}
	body.WriteString(v.quote(d.Range, color))
	for _, text := range []string{d.Detail, d.Fix} {
		if text = strings.TrimRight(printable(text), "\n"); text != "" {
			fmt.Fprintln(&body, text)
		}
	}
	for _, note := range d.Notes {
		text := printable(note.Text)
		if !note.Range.IsZero() {
			text = v.Place(note.Range) + ": " + text
		}
		fmt.Fprintln(&body, ink.faint(text))
	}
	heading := ink.colored(color, label) + " " + ink.bold(printable(d.Summary)) + "\n\n"
	if body.Len() > 0 {
		heading += indent(body.String()) + "\n"
	}
	v.write(v.Err, heading)
}

// Place is a position as file:line:column.
func (v *View) Place(at diag.Range) string {
	at.File = printable(v.Path(at.File))
	return at.String()
}

func indent(text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			indented.WriteString("  ")
		}
		indented.WriteString(line)
	}
	return indented.String()
}

// How much of a long line is quoted before the marked stretch, and from its start on, in cells.
const quotedBefore, quotedAfter = 80, 120

// quote is the line at which a range starts, with the range marked below it.
func (v *View) quote(at diag.Range, color ansi.BasicColor) string {
	line, ok := v.line(at.File, at.Line)
	if !ok {
		return ""
	}
	start := min(max(at.Column-1, 0), len(line))
	end := start
	if at.EndLine > at.Line {
		end = len(line)
	} else if at.EndLine == at.Line {
		end = min(max(at.EndColumn-1, start), len(line))
	}
	clean := func(text string) string {
		return printable(strings.NewReplacer("\t", "  ", "\ufeff", "").Replace(text))
	}
	before := clean(line[:start])
	if excess := ansi.StringWidth(before) - quotedBefore; excess > 0 {
		before = ansi.TruncateLeft(before, excess, "…")
	}
	number := fmt.Sprint(at.Line)
	marks := strings.Repeat("^", min(max(ansi.StringWidth(clean(line[start:end])), 1), quotedAfter))
	return fmt.Sprintf("%s %s%s\n%s %s%s\n",
		v.errInk.faint(number+" |"), before, ansi.Truncate(clean(line[start:]), quotedAfter, "…"),
		v.errInk.faint(strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", ansi.StringWidth(before)), v.errInk.colored(color, marks))
}

// Only code is quoted. Files of variables and backend settings hold secrets.
var quotable = []string{".nix", ".tf", ".tofu", ".tf.json", ".tofu.json", ".tflocals", ".tfoverride"}

func (v *View) line(file string, number int) (string, bool) {
	v.mu.Lock()
	text, known := v.sources[file]
	v.mu.Unlock()
	if !known && slices.ContainsFunc(quotable, func(suffix string) bool { return strings.HasSuffix(file, suffix) }) {
		if !filepath.IsAbs(file) {
			file = filepath.Join(v.dir, file)
		}
		content, _ := os.ReadFile(file)
		text = string(content)
	}
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return strings.TrimRight(line, "\r\n"), true
		}
	}
	return "", false
}
