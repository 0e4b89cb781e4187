package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/nix-community/go-nix/pkg/nixbase32"
	"github.com/nix-community/go-nix/pkg/nixhash"
	"github.com/nix-community/go-nix/pkg/storepath"
)

// Dir is where Nix keeps its store.
func Dir() string { return cmp.Or(os.Getenv("NIX_STORE_DIR"), storepath.StoreDir) }

const (
	digestLength  = 32
	maxNameLength = 211
)

// ErrName is the class of the errors of CheckName.
var ErrName = errors.New("not a valid name for a store path")

// CheckName says why a store path cannot have this name.
func CheckName(name string) error {
	first, _, _ := strings.Cut(name, "-")
	illegal := strings.IndexFunc(name, func(r rune) bool {
		letterOrDigit := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !letterOrDigit && !strings.ContainsRune("+-._?=", r)
	})
	switch {
	case name == "" || len(name) > maxNameLength:
		return fmt.Errorf("%q is %w: it must have 1 to %d characters", name, ErrName, maxNameLength)
	case first == "." || first == "..":
		return fmt.Errorf("%q is %w", name, ErrName)
	case illegal >= 0:
		return fmt.Errorf("%q is %w: only letters, digits and + - . _ ? = are allowed", name, ErrName)
	}
	return nil
}

// Split divides a clean path in the store into the store path and the rest, "" or "/…".
func Split(path string) (storePath, rest string, ok bool) {
	inside, ok := strings.CutPrefix(path, Dir()+"/")
	base, _, _ := strings.Cut(inside, "/")
	if !ok || len(base) < digestLength+2 || base[digestLength] != '-' ||
		nixbase32.ValidateString(base[:digestLength]) != nil || CheckName(base[digestLength+1:]) != nil {
		return "", "", false
	}
	end := len(Dir()) + 1 + len(base)
	return path[:end], path[end:], true
}

// IsPath reports whether path is a store path, with nothing after it.
func IsPath(path string) bool {
	_, rest, ok := Split(path)
	return ok && rest == ""
}

// Placeholder is what stands for an output's path until it is built.
func Placeholder(output string) string {
	digest := sha256.Sum256([]byte("nix-output:" + output))
	return "/" + nixbase32.EncodeToString(digest[:])
}

func hexDigest(text []byte) string {
	digest := sha256.Sum256(text)
	return string(hex.AppendEncode(make([]byte, 0, 2*sha256.Size), digest[:]))
}

// makePath appends to kind.
func makePath(kind []byte, sha256Hex, name string) string {
	dir := Dir()
	for _, field := range []string{"sha256", sha256Hex, dir, name} {
		kind = append(append(kind, ':'), field...)
	}
	digest := sha256.Sum256(kind)
	return dir + "/" + nixbase32.EncodeToString(nixhash.CompressHash(digest[:], storepath.PathHashSize)) + "-" + name
}

// Content is an address by content: the hash of a file, or of a tree's archive.
type Content struct {
	Hash      *nixhash.Hash
	Recursive bool
}

func (c Content) method() string {
	if c.Recursive {
		return "r:" + c.Hash.Algo().String()
	}
	return c.Hash.Algo().String()
}

func (c Content) hex() string { return hex.EncodeToString(c.Hash.Digest()) }

func (c Content) fingerprint() string { return "fixed:out:" + c.method() + ":" + c.hex() + ":" }

// Path is the store path that has this content and name.
func (c Content) Path(name string) string {
	if c.method() == "r:sha256" {
		return makePath([]byte("source"), c.hex(), name)
	}
	return makePath([]byte("output:out"), hexDigest([]byte(c.fingerprint())), name)
}
