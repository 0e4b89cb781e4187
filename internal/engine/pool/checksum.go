package pool

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sys/unix"
)

// facts is what takes seconds to learn of a provider's files. It is kept in the user's cache, under
// a name that changes with any write to them: no program can set a file's inode or its change time.
type facts struct {
	Checksum string // as in the lock file
	Protocol int    // 0 until the provider has been started once

	path string // "" if there is no cache
}

func factsOf(dir string) (facts, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return facts{}, err
	}
	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return facts{}, err
	}
	identity := sha256.New()
	for _, name := range names {
		var s unix.Stat_t
		if err := unix.Stat(filepath.Join(dir, name), &s); err != nil {
			return facts{}, err
		}
		fmt.Fprintf(identity, "%q %d %d %d %d %d\n", name, s.Dev, s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano())
	}
	var f facts
	if cache, err := os.UserCacheDir(); err == nil {
		f.path = filepath.Join(cache, "firn", "providers", fmt.Sprintf("%x.json", identity.Sum(nil)))
	}
	if text, err := os.ReadFile(f.path); err == nil && json.Unmarshal(text, &f) == nil {
		return f, nil
	}
	if f.Checksum, err = dirhash.HashDir(dir, "", dirhash.Hash1); err == nil {
		f.save()
	}
	return f, err
}

// save may fail, or leave half a file: then the facts are learned again.
func (f facts) save() {
	if text, err := json.Marshal(f); err == nil && f.path != "" && os.MkdirAll(filepath.Dir(f.path), 0o700) == nil {
		_ = os.WriteFile(f.path, text, 0o600)
	}
}
