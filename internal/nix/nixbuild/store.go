package nixbuild

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nix-community/go-nix/pkg/nar"

	"firn/internal/nix/store"
)

func storePathPattern() string {
	return regexp.QuoteMeta(store.Dir()) + `/[0-9a-df-np-sv-z]{32}-[A-Za-z0-9+._?=-]+`
}

// IsStorePath reports whether path has the form of a top-level path in the store.
func IsStorePath(path string) bool {
	return regexp.MustCompile("^" + storePathPattern() + "$").MatchString(path)
}

// IsDerivation reports whether a store path is a derivation, and so not built yet.
func IsDerivation(path string) bool { return strings.HasSuffix(path, ".drv") }

// presentStorePaths lists the store paths that text mentions and this machine has.
func presentStorePaths(text []byte) []string {
	paths := []string{}
	for _, match := range regexp.MustCompile(storePathPattern()).FindAll(text, -1) {
		// The match may run on into other text, such as a full stop.
		for path := string(match); len(path) > len(store.Dir())+34; path = path[:len(path)-1] {
			if _, err := os.Lstat(path); err == nil {
				paths = append(paths, path)
				break
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

type storeObject struct{ path, narHash string }

// addToStore adds what write creates at the path that it is given.
func (b *Builder) addToStore(ctx context.Context, name string, write func(path string) error) (storeObject, error) {
	temporary, err := os.MkdirTemp("", "firn-")
	if err != nil {
		return storeObject{}, err
	}
	defer os.RemoveAll(temporary)
	path := filepath.Join(temporary, name)
	if err := write(path); err != nil {
		return storeObject{}, err
	}
	hash := sha256.New()
	if err := nar.DumpPath(hash, path); err != nil {
		return storeObject{}, err
	}
	stored, err := b.run(ctx, name, "nix-store", "--add", path)
	return storeObject{path: stored, narHash: "sha256-" + base64.StdEncoding.EncodeToString(hash.Sum(nil))}, err
}

func digest(parts ...[]byte) string {
	hash := sha256.Sum256(slices.Concat(parts...))
	return hex.EncodeToString(hash[:16])
}
