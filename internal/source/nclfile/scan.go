package nclfile

import (
	"regexp"
	"slices"
	"strings"
)

// Field is one name on the left of an equals sign. `a.b = 1` is two fields, the second inside the first.
type Field struct {
	File *File
	// Offset is where the whole dotted path starts.
	Offset int
	// Name is the text up to the first interpolation, and Suffix that after the last.
	Name, Suffix string
	Interpolated bool
	// Item is the field's record's index in an array that is written out, or -1.
	Item int
	// Priority is -1 for `default`, 1 for `force`, and otherwise 0.
	Priority int
	// IsLate says that its value names Tf.late.
	IsLate bool
	// Fields are those written anywhere in its value.
	Fields []*Field
}

// Matches reports whether the field could have a name.
func (f *Field) Matches(name string) bool {
	rest, ok := strings.CutPrefix(name, f.Name)
	return ok && (rest == "" && !f.Interpolated || f.Interpolated && strings.HasSuffix(rest, f.Suffix))
}

// scanner finds imports and fields. It follows only brackets, strings and comments, so it needs no
// change when Nickel gains syntax, and it gets through a file with mistakes.
type scanner struct {
	file    *File
	rest    string
	depth   int
	imports []importOf
}

type importOf struct {
	path     string
	isNickel bool
}

// maxDepth is far beyond what Nickel itself can parse. It keeps a damaged file from using up the stack.
const maxDepth = 10_000

var (
	blank       = regexp.MustCompile(`^(\s+|#[^\n]*)*`)
	stringStart = regexp.MustCompile(`^(m%+|[a-zA-Z][\w'-]*-s%+)?"`)
	word        = regexp.MustCompile(`^_*[a-zA-Z][\w'-]*`)
	operator    = regexp.MustCompile(`^(?s:[=!<>]=|=>|.)`)
	format      = regexp.MustCompile(`^as\s+'(\w+)`)
	dataFile    = regexp.MustCompile(`\.(json|ya?ml|toml|txt)$`)
	escapes     = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t'}
)

func (s *scanner) take(pattern *regexp.Regexp) string {
	text := pattern.FindString(s.rest)
	s.rest = s.rest[len(text):]
	return text
}

func (s *scanner) skip(text string) (found bool) {
	s.take(blank)
	s.rest, found = strings.CutPrefix(s.rest, text)
	return found
}

// expression scans up to a comma or a closing bracket. It gives the fields of all records on the way,
// and the words and operators that stand outside any bracket.
func (s *scanner) expression() (fields []*Field, tokens []string) {
	if s.depth++; s.depth > maxDepth {
		s.rest = ""
	}
	defer func() { s.depth-- }()
	for s.take(blank); s.rest != "" && !strings.ContainsAny(s.rest[:1], ",)]}"); s.take(blank) {
		switch {
		case s.skip("{"):
			s.separated(func(int) { fields = append(fields, s.definition()...) })
		case s.skip("["):
			s.separated(func(index int) {
				inner, _ := s.expression()
				for _, f := range inner {
					f.Item = index
				}
				fields = append(fields, inner...)
			})
		case s.skip("("):
			s.separated(func(int) {
				inner, _ := s.expression()
				fields = append(fields, inner...)
			})
		case stringStart.MatchString(s.rest):
			s.text()
		case word.MatchString(s.rest):
			if tokens = append(tokens, s.take(word)); tokens[len(tokens)-1] == "import" {
				s.importPath()
			}
		default:
			tokens = append(tokens, s.take(operator))
		}
	}
	return fields, tokens
}

// separated scans the parts between commas, and then the closing bracket.
func (s *scanner) separated(part func(index int)) {
	for index := 0; ; index++ {
		if part(index); !s.skip(",") {
			s.take(operator)
			return
		}
	}
}

// definition scans one entry of a record. If that defines no field, as in a contract or an arm of a
// match, it gives the fields inside.
func (s *scanner) definition() []*Field {
	s.take(blank)
	offset := len(s.file.Text) - len(s.rest)
	var path []*Field
	for more := true; more; more = s.skip(".") {
		f := &Field{File: s.file, Offset: offset, Item: -1}
		if s.take(blank); stringStart.MatchString(s.rest) {
			pieces := s.text()
			if f.Name, f.Interpolated = pieces[0], len(pieces) > 1; f.Interpolated {
				f.Suffix = pieces[len(pieces)-1]
			}
		} else if f.Name = s.take(word); f.Name == "" {
			break
		}
		path = append(path, f)
	}
	fields, tokens := s.expression()
	equals := slices.Index(tokens, "=")
	if len(path) == 0 || equals < 0 || slices.Contains(tokens[:equals], "=>") {
		return fields
	}
	if slices.Contains(tokens[:equals], "default") {
		path[len(path)-1].Priority = -1
	} else if slices.Contains(tokens[:equals], "force") {
		path[len(path)-1].Priority = 1
	}
	path[len(path)-1].IsLate = slices.Contains(tokens[equals:], "late")
	for _, f := range slices.Backward(path) {
		f.Fields, fields = fields, []*Field{f}
	}
	return fields
}

// text scans a string, and gives the pieces between its interpolations.
func (s *scanner) text() (pieces []string) {
	percents := strings.Repeat("%", strings.Count(s.take(stringStart), "%"))
	plain, opening := percents == "", percents+"{"
	if plain {
		opening = "%{"
	}
	var piece []byte
	for s.rest != "" {
		switch after, closes := strings.CutPrefix(s.rest, `"`+percents); {
		// In a multiline string, "%{ is a quote before an interpolation.
		case closes && (plain || !strings.HasPrefix(strings.TrimLeft(after, "%"), "{")):
			s.rest = after
			return append(pieces, string(piece))
		case strings.HasPrefix(s.rest, opening):
			s.rest = s.rest[len(opening):]
			s.separated(func(int) { s.expression() })
			pieces, piece = append(pieces, string(piece)), nil
		case plain && len(s.rest) > 1 && s.rest[0] == '\\':
			escaped, isControl := escapes[s.rest[1]]
			if !isControl {
				escaped = s.rest[1]
			}
			piece, s.rest = append(piece, escaped), s.rest[2:]
		default:
			piece, s.rest = append(piece, s.rest[0]), s.rest[1:]
		}
	}
	return append(pieces, string(piece))
}

func (s *scanner) importPath() {
	if s.take(blank); !strings.HasPrefix(s.rest, `"`) {
		return
	}
	path := s.text()[0]
	isNickel := !dataFile.MatchString(path)
	s.take(blank)
	if stated := format.FindStringSubmatch(s.rest); stated != nil {
		isNickel = stated[1] == "Nickel"
	}
	s.imports = append(s.imports, importOf{path, isNickel})
}
