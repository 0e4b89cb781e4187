// Package view writes what firn has to say, for people and for programs.
package view

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// View is the pair of streams that a command writes to. Results go to Out, all else to Err.
// Its methods may be called from any goroutine.
type View struct {
	Out, Err io.Writer

	dir            string
	outInk, errInk ink

	mu      sync.Mutex
	sources map[string]string
	status  int // lines of live progress at the bottom of Out
}

// New makes a view that names files relative to dir. Colour is for terminals only, and yields to NO_COLOR.
func New(out, err io.Writer, dir string, noColor bool) *View {
	color := !noColor && os.Getenv("NO_COLOR") == ""
	return &View{
		Out: out, Err: err, dir: dir, sources: map[string]string{},
		outInk: ink(color && isTerminal(out)), errInk: ink(color && isTerminal(err)),
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Color reports whether Out shows colour.
func (v *View) Color() bool { return bool(v.outInk) }

// Printf writes a result.
func (v *View) Printf(format string, args ...any) { v.write(v.Out, fmt.Sprintf(format, args...)) }

// Notify writes a line that tells what firn is doing.
func (v *View) Notify(message string) { v.write(v.Err, v.errInk.faint(printable(message))+"\n") }

// Question writes a prompt, and leaves the cursor after it.
func (v *View) Question(text string) { v.write(v.Err, v.errInk.bold(printable(text))) }

func (v *View) write(w io.Writer, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.eraseStatus()
	_, _ = io.WriteString(w, text)
}

func (v *View) eraseStatus() {
	if v.status > 0 {
		_, _ = io.WriteString(v.Out, "\r"+ansi.CursorUp(v.status)+ansi.EraseScreenBelow)
		v.status = 0
	}
}

// Path is a file's name as the user would write it: relative to the project, unless it lies far outside.
func (v *View) Path(file string) string {
	if relative, err := filepath.Rel(v.dir, file); err == nil && filepath.IsAbs(file) && len(relative) < len(file) {
		return relative
	}
	return file
}

// printable replaces the control characters with which text from elsewhere could redraw the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(ansi.Strip(text), "\r\n", "\n"))
}

// ink styles text if it is true.
type ink bool

func (i ink) paint(style ansi.Style, text string) string {
	if !i || text == "" {
		return text
	}
	return style.Styled(text)
}

func (i ink) bold(text string) string  { return i.paint(ansi.Style{}.Bold(), text) }
func (i ink) faint(text string) string { return i.paint(ansi.Style{}.Faint(), text) }

func (i ink) colored(color ansi.BasicColor, text string) string {
	return i.paint(ansi.Style{}.Bold().ForegroundColor(color), text)
}
