package syntax

import (
	"math"
	"slices"
	"sort"
	"strings"

	"firn/internal/diag"
)

// Pos is a place in one of the files of a FileSet. Zero is no place.
type Pos uint32

// MaxFileSize is the largest source text that is accepted, in bytes.
const MaxFileSize = 256 << 20

const byteOrderMark = "\uFEFF"

// File is one source text.
type File struct {
	Name   string
	Source string // without a byte order mark
	base   Pos
	lines  []int32 // the offset of each line, computed on first use
}

// Pos is the position of a byte offset in Source.
func (f *File) Pos(offset int) Pos { return f.base + Pos(offset) }

// Offset is the byte offset in Source of a position in this file.
func (f *File) Offset(pos Pos) int { return int(pos - f.base) }

// LineColumn gives the line and the byte column of pos, both from 1.
func (f *File) LineColumn(pos Pos) (line, column int) {
	if f.lines == nil {
		f.lines = lineStarts(f.Source)
	}
	offset := f.Offset(pos)
	line, exact := slices.BinarySearch(f.lines, int32(offset))
	if exact {
		line++
	}
	return line, offset - int(f.lines[line-1]) + 1
}

// lineStarts follows Nix, where LF, CRLF and a lone CR each end a line.
func lineStarts(source string) []int32 {
	starts := make([]int32, 1, strings.Count(source, "\n")+1)
	for i := range len(source) {
		if source[i] == '\n' || source[i] == '\r' && !strings.HasPrefix(source[i:], "\r\n") {
			starts = append(starts, int32(i+1))
		}
	}
	return starts
}

// Range is the stretch from start up to end.
func (f *File) Range(start, end Pos) diag.Range {
	r := diag.Range{File: f.Name}
	r.Line, r.Column = f.LineColumn(start)
	r.EndLine, r.EndColumn = f.LineColumn(end)
	return r
}

// WordRange is the name or number that starts at pos, with any attribute path after it, or else
// the one byte there.
func (f *File) WordRange(pos Pos) diag.Range {
	start := f.Offset(pos)
	end := start
	for end < len(f.Source) && (isIdentifierByte(f.Source[end]) || f.Source[end] == '.') {
		end++
	}
	return f.Range(pos, f.Pos(min(max(end, start+1), len(f.Source))))
}

// FileSet gives each byte of each of its files a Pos. The zero value is empty.
type FileSet struct {
	files []*File
}

// Add registers a source text.
func (s *FileSet) Add(name, source string) (*File, error) {
	base := Pos(1)
	if len(s.files) > 0 {
		last := s.files[len(s.files)-1]
		base = last.Pos(len(last.Source) + 1)
	}
	if len(source) > MaxFileSize || uint64(base)+uint64(len(source)) >= math.MaxUint32 {
		return nil, diag.Errorf(diag.Range{File: name}, "too much Nix source: the limit is %d MiB for one file and 4 GiB in all", MaxFileSize>>20)
	}
	file := &File{Name: name, Source: strings.TrimPrefix(source, byteOrderMark), base: base}
	s.files = append(s.files, file)
	return file, nil
}

// File is the file that holds pos, or nil for no position.
func (s *FileSet) File(pos Pos) *File {
	i := sort.Search(len(s.files), func(i int) bool { return s.files[i].base > pos })
	if i == 0 {
		return nil
	}
	return s.files[i-1]
}

func isIdentifierByte(c byte) bool { return classes[c]&nameByte != 0 }
