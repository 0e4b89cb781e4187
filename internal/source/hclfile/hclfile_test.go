package hclfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text string) (*Source, error) {
	path := filepath.Join(t.TempDir(), "é x.tfvars")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	const plain = "a = \"é😀\"\nb = <<END\nline\nEND\n"
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, text := range []string{crlf, "\ufeff" + plain, strings.TrimSpace(plain), "\ufeff" + strings.TrimSpace(crlf), little, big} {
		if s, err := read(t, text); err != nil || string(s.Text) != plain {
			t.Errorf("%q gives %+v, %v", text, s, err)
		}
	}
}

func TestUnreadableTextIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"a\x00=\x001\x00":                       "UTF-16",
		"a = 1\nb = \"\xe9\"":                   "line 2 is not valid UTF-8",
		"a = " + strings.Repeat("[", 5_000_000): "nested more than",
		"\"é\" = = 1":                           ".tfvars:1:1",
		"é = = 1":                               ".tfvars:1:6",
	} {
		s, err := read(t, text)
		if err == nil {
			_, list := s.Parse(false)
			err = list.Err()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}
