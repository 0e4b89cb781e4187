package preview

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/syntax"
)

const optionName = `(?:"[^"]*"|[^\s."'` + "`" + `]+)`

var (
	quotedOption = regexp.MustCompile("option [`'](" + optionName + `(?:\.` + optionName + `)*)'`)
	dottedOption = regexp.MustCompile(`[A-Za-z][\w-]*(?:\.(?:[\w-]+|"[^"]*"))+`)
	optionNames  = regexp.MustCompile(optionName)
	definedIn    = regexp.MustCompile("In `(/[^\n]*?)'")
)

// place moves a diagnostic to the definition that its message names, and out of any library.
func (e *evaluation) place(d *diag.Diagnostic, message string, usersFiles []string) {
	isUsers := e.ev.IsUsersFile(d.Range.File)
	var options []string
	if match := quotedOption.FindStringSubmatch(message); match != nil {
		options = match[1:]
	} else if !isUsers {
		for _, note := range d.Notes {
			if match := quotedOption.FindStringSubmatch(note.Text); match != nil {
				options = append(options, match[1])
			}
		}
		options = append(dottedOption.FindAllString(message, -1), options...)
	}
	var named []string
	for _, match := range definedIn.FindAllStringSubmatch(message, -1) {
		if slices.Contains(usersFiles, match[1]) {
			named = append(named, match[1])
		}
	}
	// A module that is written inline has the name of the file that evaluates it.
	for _, candidates := range [][]string{named, usersFiles} {
		for _, option := range options {
			if at := findDefinition(candidates, splitOption(option)); !at.IsZero() {
				d.Range, d.Notes = at, slices.DeleteFunc(d.Notes, func(n diag.Note) bool { return !strings.Contains(n.Text, "option") })
				return
			}
		}
	}
	if !isUsers {
		if !d.Range.IsZero() && !strings.HasPrefix(d.Range.File, "<") {
			d.WithNote(d.Range, "raised here")
		}
		if d.Range = (diag.Range{}); len(named) > 0 {
			d.Range.File = named[0]
		}
	}
}

// splitOption gives the names of an option's path, without the places in lists.
func splitOption(option string) (path []string) {
	for _, name := range optionNames.FindAllString(option, -1) {
		if name = strings.Trim(name, `"`); !strings.HasPrefix(name, "[definition") {
			path = append(path, name)
		}
	}
	return path
}

// findDefinition gives the binding that comes closest to defining an option.
func findDefinition(files []string, option []string) diag.Range {
	s := search{option: option}
	var set syntax.FileSet
	for _, name := range files {
		text, _ := os.ReadFile(name) // what cannot be read or parsed has no definitions
		if file, err := set.Add(name, string(text)); err == nil {
			if expr, err := syntax.Parse(file); err == nil {
				s.file = file
				s.walk(expr, nil)
			}
		}
	}
	return s.best
}

type search struct {
	option []string
	file   *syntax.File
	best   diag.Range
	score  int
}

// walk visits the bindings in an expression. outer holds the names of the bindings around it.
func (s *search) walk(expr syntax.Expr, outer []syntax.Name) {
	var inner []syntax.Expr
	switch expr := expr.(type) {
	case *syntax.Attrs:
		for _, b := range expr.Bindings {
			for i, name := range b.Path {
				if b.Value == nil {
					s.consider(append(slices.Clip(outer), name))
				} else {
					s.consider(slices.Concat(outer, b.Path[:i+1]))
				}
			}
			if len(outer) > 0 || len(b.Path) > 0 && b.Path[0].Text != "options" {
				s.walk(b.Value, slices.Concat(outer, b.Path))
			}
		}
	case *syntax.Let:
		for _, b := range expr.Bindings {
			s.walk(b.Value, nil)
		}
		inner = append(inner, expr.Body)
	case *syntax.List:
		inner = expr.Items
	case *syntax.Call:
		inner = expr.Args
	case *syntax.Lambda:
		inner = append(inner, expr.Body)
	case *syntax.With:
		inner = append(inner, expr.Body)
	case *syntax.Assert:
		inner = append(inner, expr.Body)
	case *syntax.If:
		inner = append(inner, expr.Then, expr.Else)
	case *syntax.Binary:
		inner = append(inner, expr.Left, expr.Right)
	}
	for _, expr := range inner {
		s.walk(expr, outer)
	}
}

// consider rates a path of bindings by how many names at its end match the option: best from the
// option's start to its end, and otherwise from its start, or up to its end.
func (s *search) consider(path []syntax.Name) {
	if path[0].Text == "options" {
		return
	}
	for end := len(s.option); end > 0; end-- {
		n, literal := 0, 0
		for ; n < min(end, len(path)); n++ {
			name := path[len(path)-1-n]
			if name.Dynamic == nil && name.Text != s.option[end-1-n] {
				break
			} else if name.Dynamic == nil {
				literal++
			}
		}
		score := 0
		switch fromStart, toEnd := n == end, end == len(s.option); {
		case literal == 0:
		case fromStart && toEnd:
			score = 4*len(s.option) + literal
		case toEnd && n == len(path):
			score = 2*len(s.option) + literal
		case fromStart && n > 1:
			score = n + literal
		}
		if last := path[len(path)-1]; score > s.score {
			s.score, s.best = score, s.file.Range(last.From, last.To)
		}
	}
}
