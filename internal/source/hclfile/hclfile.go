// Package hclfile reads the engine's file formats however an editor saved them, and reports their
// faults as diagnostics.
package hclfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"firn/internal/diag"
)

// MaxSize is the largest file that Read accepts.
const MaxSize = 256 << 20

// Source is the text of a file as UTF-8, with no byte order mark and with every line ended by LF.
type Source struct {
	Path string
	Text []byte
}

// Read loads a file that only firn reads. It may be UTF-8, or UTF-16 with a byte order mark.
func Read(path string) (*Source, error) { return load(path, unicode.BOMOverride(transform.Nop)) }

// ReadAsEngine loads a file that the engine opens too, and so must be UTF-8.
func ReadAsEngine(path string) (*Source, error) { return load(path, transform.Nop) }

func load(path string, decoder transform.Transformer) (*Source, error) {
	raw, err := readLimited(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.Range{}, "the file %s does not exist", path).
			WithFix("Check its name. A relative path starts at the project's folder.")
	}
	if err != nil {
		return nil, diag.Errorf(diag.Range{}, "cannot read %s", path).WithDetail("%v", err)
	}
	return decode(path, raw, decoder)
}

// Decode is Read for content that is on no disk.
func Decode(path string, raw []byte) (*Source, error) {
	return decode(path, raw, unicode.BOMOverride(transform.Nop))
}

func decode(path string, raw []byte, decoder transform.Transformer) (*Source, error) {
	at := diag.Range{File: path}
	if len(raw) > MaxSize {
		return nil, diag.Errorf(at, "the file is larger than %d MiB", MaxSize>>20)
	}
	text, _, err := transform.Bytes(decoder, raw)
	if err != nil || !isText(text) {
		return nil, diag.Errorf(at, "line %d is not valid UTF-8", firstInvalidLine(text)).
			WithFix("Save the file as UTF-8, and not as UTF-16 or in a code page.")
	}
	text, hasMark := bytes.CutPrefix(text, []byte("\ufeff"))
	if hasMark && strings.HasSuffix(path, ".json") {
		return nil, diag.Errorf(at, "the file starts with a byte order mark, which the engine cannot read in JSON").
			WithFix("Save it as UTF-8 without one.")
	}
	s := &Source{Path: path, Text: bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))}
	if !bytes.HasSuffix(s.Text, []byte("\n")) {
		s.Text = append(s.Text, '\n')
	}
	return s, nil
}

func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxSize+1))
}

func isText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

func firstInvalidLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !isText(line) {
			break
		}
	}
	return number
}

// Parse reads the text in the native syntax or as JSON.
func (s *Source) Parse(isJSON bool) (hcl.Body, diag.List) {
	if problems := checkNesting(s.Text, s.Path, isJSON, hclsyntax.LexConfig); problems != nil {
		return nil, s.Diagnostics(problems)
	}
	var file *hcl.File
	var problems hcl.Diagnostics
	if isJSON {
		file, problems = hcljson.Parse(s.Text, s.Path)
	} else {
		file, problems = hclsyntax.ParseConfig(s.Text, s.Path, hcl.InitialPos)
	}
	if problems.HasErrors() {
		// What follows a syntax error is mostly its echo.
		return nil, s.Diagnostics(problems)[:1]
	}
	return file.Body, nil
}

// Range converts a place in this file. HCL's columns count characters, and ours count bytes.
func (s *Source) Range(r hcl.Range) diag.Range {
	column := func(p hcl.Pos) int {
		offset := min(p.Byte, len(s.Text))
		return offset - bytes.LastIndexByte(s.Text[:offset], '\n')
	}
	return diag.Range{File: s.Path, Line: r.Start.Line, Column: column(r.Start), EndLine: r.End.Line, EndColumn: column(r.End)}
}

// Slice is the text at a place in this file.
func (s *Source) Slice(r hcl.Range) string { return string(r.SliceBytes(s.Text)) }

// Diagnostics converts what HCL says about this file.
func (s *Source) Diagnostics(problems hcl.Diagnostics) diag.List {
	var list diag.List
	for _, p := range problems {
		d := &diag.Diagnostic{Summary: p.Summary, Detail: p.Detail, Range: diag.Range{File: s.Path}}
		if p.Severity == hcl.DiagWarning {
			d.Severity = diag.Warning
		}
		if p.Subject != nil {
			d.Range = s.Range(*p.Subject)
		}
		list = append(list, d)
	}
	return list
}

// Unquoted moves each diagnostic's place into its summary, so that the line is named but never
// printed. It is for files that may hold secrets.
func Unquoted(list ...*diag.Diagnostic) diag.List {
	for _, d := range list {
		if d.Range.Line != 0 {
			d.Summary = Place(d.Range) + ": " + d.Summary
			d.Range = diag.Range{}
		}
	}
	return list
}

// ReadLines gives the lines of one of firn's own small files, without blank ones and comments.
func ReadLines(path string) (lines []string, err error) {
	source, err := Read(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(source.Text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, nil
}
