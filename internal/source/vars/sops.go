package vars

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/diag"
	"firn/internal/source/hclfile"
)

// sops encrypts the values of a JSON or YAML file one by one, and adds its own data under the key
// "sops". Any other file, a .tfvars file included, becomes the one value "data" of such a document.

const sopsKey = "sops"

var (
	ciphertext = regexp.MustCompile(`^ENC\[AES256_GCM,data:.*,type:\w+\]$`)
	// sopsLines is how sops' other formats, dotenv and INI, give themselves away.
	sopsLines = regexp.MustCompile(`(?m)^(sops_mac=ENC\[|\[sops\]$)`)
)

// sealedFile is a variables file that sops has encrypted.
type sealedFile struct {
	source *hclfile.Source
	rank   int
	format string // "json" or "yaml"
	// whole says that it was encrypted in one piece. Otherwise names has its variables.
	whole bool
	names []string
}

// asSealed gives nil for a file that is not encrypted.
func asSealed(source *hclfile.Source) (*sealedFile, error) {
	if !bytes.Contains(source.Text, []byte("ENC[")) {
		return nil, nil
	}
	file, parse := &sealedFile{source: source, format: "yaml"}, parseYAML
	if looksLikeJSON(source) {
		file.format, parse = "json", parseJSON
	}
	document, err := parse(source.Text)
	if err != nil || !isSopsDocument(document) {
		if _, invalid := source.Parse(false); invalid != nil && sopsLines.Match(source.Text) {
			return nil, diag.Errorf(diag.Range{}, "sops has encrypted %s as a dotenv or INI file, which cannot hold variables", source.Path).
				WithFix("Encrypt a JSON, YAML or .tfvars file instead.")
		}
		return nil, nil
	}
	file.names = slices.DeleteFunc(slices.Sorted(maps.Keys(document.AsValueMap())), func(name string) bool { return name == sopsKey })
	if file.format == "json" && filepath.Ext(source.Path) != ".json" && slices.Equal(file.names, []string{"data"}) {
		file.whole, file.names = true, nil
	}
	return file, nil
}

func parseYAML(text []byte) (cty.Value, error) {
	return ctyyaml.Standard.Unmarshal(text, cty.DynamicPseudoType)
}

func parseJSON(text []byte) (cty.Value, error) {
	var document ctyjson.SimpleJSONValue
	err := document.UnmarshalJSON(text)
	return document.Value, err
}

func isSopsDocument(v cty.Value) bool {
	has := func(t cty.Type, name string) bool { return t.IsObjectType() && t.HasAttribute(name) }
	return has(v.Type(), sopsKey) && has(v.Type().AttributeType(sopsKey), "mac")
}

// holdsCiphertext reports whether v has a value of sops apart from its document, without which
// nobody can decrypt it.
func holdsCiphertext(v cty.Value) (found bool) {
	_ = cty.Walk(v, func(_ cty.Path, part cty.Value) (bool, error) { // the function returns no error
		found = found || part.Type() == cty.String && !part.IsNull() && ciphertext.MatchString(part.AsString())
		return !found && !isSopsDocument(part), nil
	})
	return found
}

// sealedFileFor is a file, not yet decrypted, that may have the last word on a variable.
func (in *Inputs) sealedFileFor(name string) *sealedFile {
	for _, file := range slices.Backward(in.sealed) {
		if file.rank >= in.given[name].rank && (file.whole || slices.Contains(file.names, name)) {
			return file
		}
	}
	return nil
}

// IsEncrypted reports whether the variable's value is known to come from a file that sops has encrypted.
func (in *Inputs) IsEncrypted(name string) bool {
	file := in.sealedFileFor(name)
	return in.given[name].encrypted || file != nil && !file.whole
}

// SkipEncrypted goes on as if the encrypted files were not there.
func (in *Inputs) SkipEncrypted() { in.sealed = nil }

// Decrypt has the user's sops decrypt the encrypted files. Until then their values are unknown.
func (in *Inputs) Decrypt(ctx context.Context) error {
	for _, file := range in.sealed {
		text, err := file.decrypt(ctx)
		if err != nil {
			return err
		}
		plain := &hclfile.Source{Path: file.source.Path, Text: text}
		if err := in.addValues(plain, looksLikeJSON(plain), input{rank: file.rank, encrypted: true}); err != nil {
			// The parser's words may quote the text.
			place, _, _ := strings.Cut(diag.From(err)[0].Summary, ": ")
			return diag.Errorf(diag.Range{}, "%s: the decrypted text is not a valid variables file", place).
				WithFix("Correct it with `sops edit`. It takes one NAME = VALUE for each variable.")
		}
	}
	in.sealed = nil
	return nil
}

// decrypt gives JSON, or the original text of a file that was encrypted whole. Both pass only through pipes.
func (f *sealedFile) decrypt(ctx context.Context) ([]byte, error) {
	from, to := f.format, "json"
	if f.whole {
		from, to = "binary", "binary"
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "sops", "--decrypt", "--input-type", from, "--output-type", to, "/dev/stdin")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(f.source.Text), &complaint
	text, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, diag.Errorf(diag.Range{}, "%s is encrypted with sops, and there is no sops on the PATH", f.source.Path).
			WithFix("Install sops. In a flake, add pkgs.sops to the project's packages.")
	case err != nil:
		return nil, diag.Errorf(diag.Range{}, "sops cannot decrypt %s: %v", f.source.Path, err).WithDetail("%s", bytes.TrimSpace(complaint.Bytes())).
			WithFix("Run firn with the key with which `sops decrypt` reads that file.")
	}
	source, err := hclfile.Decode(f.source.Path, text)
	if err != nil {
		return nil, err
	}
	return source.Text, nil
}
