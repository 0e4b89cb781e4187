// Package hclfile reads the engine's file formats however an editor saved them, and reports their
// faults as diagnostics.
package hclfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"golang.org/x/text/encoding/unicode"

	"firn/internal/diag"
)

// MaxSize is the largest file that Read accepts.
const MaxSize = 256 << 20

var utf8BOM = []byte("\xef\xbb\xbf")

// Source is the text of a file as UTF-8, with no byte order mark and with every line ended by LF.
type Source struct {
	Path string
	Text []byte

	utf16, bom bool
}

// Read loads a file, which may be UTF-8 or UTF-16 with a byte order mark.
func Read(path string) (*Source, error) {
	at := diag.Range{File: path}
	raw, err := readLimited(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.Range{}, "the file %s does not exist", path).
			WithFix("Check its name. A relative path starts at the project's folder.")
	}
	if err != nil {
		return nil, diag.Errorf(diag.Range{}, "cannot read %s", path).WithDetail("%v", err)
	}
	if len(raw) > MaxSize {
		return nil, diag.Errorf(at, "the file is larger than %d MiB", MaxSize>>20)
	}
	s := &Source{Path: path}
	if bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff")) {
		s.utf16 = true
		if raw, err = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(raw); err != nil {
			return nil, diag.Errorf(at, "the file is damaged UTF-16").WithFix("Save it as UTF-8.")
		}
	}
	raw, s.bom = bytes.CutPrefix(raw, utf8BOM)
	if bytes.IndexByte(raw, 0) >= 0 {
		return nil, diag.Errorf(at, "the file holds NUL bytes, as UTF-16 without a byte order mark does").
			WithFix("Save it as UTF-8.")
	}
	if !utf8.Valid(raw) {
		return nil, diag.Errorf(at, "line %d is not valid UTF-8", firstInvalidLine(raw)).WithFix("Save the file as UTF-8.")
	}
	s.Text = bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n"))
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

func firstInvalidLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			break
		}
	}
	return number
}

// CheckEngineReads refuses an encoding that Read understands and the engine does not. It is for the
// files that the engine opens by itself.
func (s *Source) CheckEngineReads(isJSON bool) error {
	at := diag.Range{File: s.Path}
	switch {
	case s.utf16:
		return diag.Errorf(at, "the file is UTF-16, which the engine cannot read").WithFix("Save it as UTF-8.")
	case s.bom && isJSON:
		return diag.Errorf(at, "the file starts with a byte order mark, which the engine cannot read in JSON").
			WithFix("Save it as UTF-8 without one.")
	}
	return nil
}

// Parse reads the text in the native syntax or as JSON.
func (s *Source) Parse(isJSON bool) (hcl.Body, diag.List) {
	if problem := s.checkDepth(isJSON); problem != nil {
		return nil, diag.List{problem}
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

// maxDepth keeps the parsers, which recurse, far from the end of the stack.
const maxDepth = 10000

func (s *Source) checkDepth(isJSON bool) *diag.Diagnostic {
	opening, closing := "([{", ")]}"
	if isJSON {
		opening, closing = "[{", "]}"
	}
	depth := 0
	for _, c := range s.Text {
		if bytes.IndexByte([]byte(opening), c) >= 0 {
			if depth++; depth > maxDepth {
				return diag.Errorf(diag.Range{File: s.Path}, "brackets are nested more than %d deep", maxDepth)
			}
		} else if depth > 0 && bytes.IndexByte([]byte(closing), c) >= 0 {
			depth--
		}
	}
	return nil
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
