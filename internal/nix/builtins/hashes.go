package builtins

import (
	_ "crypto/md5" // nixhash finds the algorithms through crypto's registry
	_ "crypto/sha1"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/nix-community/go-nix/pkg/nixhash"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

var formatBuiltins = []definition{
	{"toJSON", 1, toJSON},
	{"fromJSON", 1, fromJSON},
	{"fromTOML", 1, fromTOML},
	{"toXML", 1, toXML},
	{"hashString", 2, hashing(stringText)},
	{"hashFile", 2, hashing(fileText)},
	{"convertHash", 1, convertHash},
}

func parseAlgorithm(name string) (nixhash.Algorithm, error) {
	algorithm, err := nixhash.ParseAlgorithm(name)
	if err != nil {
		return 0, fmt.Errorf("unknown hash algorithm '%s', expected 'md5', 'sha1', 'sha256' or 'sha512'", name)
	}
	return algorithm, nil
}

// parseHash reads a hash in any of Nix's notations. The algorithm may be "" if the text names it.
func parseHash(text, algorithmName string) (*nixhash.Hash, error) {
	var expected *nixhash.Algorithm
	if algorithmName != "" {
		algorithm, err := parseAlgorithm(algorithmName)
		if err != nil {
			return nil, err
		}
		expected = &algorithm
	}
	padded := text
	if prefix, digest, isSRI := strings.Cut(text, "-"); isSRI {
		// Nix needs no padding, and reads nothing after it. Hashes in nixpkgs rely on both.
		digest, _, _ = strings.Cut(digest, "=")
		padded = prefix + "-" + digest + "==="[:(4-len(digest)%4)%4]
	}
	parsed, err := nixhash.ParseAny(padded, expected)
	if err == nil && len(parsed.Digest()) != parsed.Algo().Func().Size() {
		err = fmt.Errorf("it has the wrong length for %s", parsed.Algo())
	}
	if err != nil {
		return nil, fmt.Errorf("invalid hash '%s': %w", text, err)
	}
	return &parsed.Hash, nil
}

// parseHashOrEmpty takes "" for zeros, as Nix does to let a first build report the right hash.
func parseHashOrEmpty(text, algorithmName string) (*nixhash.Hash, error) {
	if text != "" {
		return parseHash(text, algorithmName)
	}
	algorithm, err := parseAlgorithm(algorithmName)
	if err != nil {
		return nil, err
	}
	return nixhash.NewHash(algorithm, make([]byte, algorithm.Func().Size()))
}

func stringText(ev *eval.Evaluator, pos syntax.Pos, v eval.Value) (string, error) {
	s, err := ev.ForceString(pos, v)
	if err != nil {
		return "", err
	}
	return s.Text(), nil
}

func hashing(content func(*eval.Evaluator, syntax.Pos, eval.Value) (string, error)) eval.Func {
	return func(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
		name, err := ev.ForceText(pos, args[0])
		if err != nil {
			return nil, err
		}
		algorithm, err := parseAlgorithm(name)
		if err != nil {
			return nil, err
		}
		text, err := content(ev, pos, args[1])
		if err != nil {
			return nil, err
		}
		digest := algorithm.Func().New()
		_, _ = io.WriteString(digest, text) // a hash takes anything
		return eval.NewString(hex.EncodeToString(digest.Sum(nil))), nil
	}
}

var hashFormats = map[string]nixhash.Encoding{
	"base16": nixhash.Base16, "nix32": nixhash.NixBase32, "base32": nixhash.NixBase32,
	"base64": nixhash.Base64, "sri": nixhash.SRI,
}

func convertHash(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	var given [3]string
	for i, name := range []string{"hash", "hashAlgo", "toHashFormat"} {
		if _, ok := set.Get(name); !ok && name != "hashAlgo" {
			return nil, ev.MissingAttr(pos, set, name)
		}
		if given[i], err = optionalText(ev, pos, set, name, ""); err != nil {
			return nil, err
		}
	}
	format, ok := hashFormats[given[2]]
	if !ok {
		return nil, ev.Errorf(pos, "unknown hash format '%s', expected 'base16', 'nix32', 'base64' or 'sri'", given[2])
	}
	hash, err := parseHash(given[0], given[1])
	if err != nil {
		return nil, err
	}
	return eval.NewString(hash.Format(format, format == nixhash.SRI)), nil
}
