package preview

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"firn/internal/atomicfile"
	"firn/internal/nix/builtins"
	"firn/internal/nix/store"
)

// keptFor is how long an entry is kept after it was written.
const keptFor = 30 * 24 * time.Hour

// read is something outside the store that an evaluation looked at, with the hash that it had.
type read struct{ Kind, Name, Hash string }

// entry is a result that holds as long as its reads do.
type entry struct {
	Result *Result
	Reads  []read
}

// keyOf also covers the program and the syntax that it takes, since another evaluator may find other things.
func (p *Previewer) keyOf(ctx context.Context, r Request) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v %v %q %v", r, p.ShowTrace, store.Dir(), builtins.HasPipes(ctx, r.localFlake()))
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			fmt.Fprint(hash, program, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

// localFlake is the folder of the system's flake, or "" if it has none on this machine.
func (s Source) localFlake() string {
	if dir := strings.TrimPrefix(s.Flake, "path:"); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

// load gives nil unless there is an entry that is whole and still holds.
func (p *Previewer) load(key string) *Result {
	var e entry
	text, err := os.ReadFile(filepath.Join(p.Cache, key+".json"))
	if err != nil || json.Unmarshal(text, &e) != nil || slices.ContainsFunc(e.Reads, func(r read) bool { return builtins.Rehash(r.Kind, r.Name) != r.Hash }) {
		return nil
	}
	return e.Result
}

// save gives up silently: the folder may be read-only, and the cache only saves time.
func (p *Previewer) save(key string, e entry) {
	old, _ := os.ReadDir(p.Cache)
	for _, file := range old {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(p.Cache, file.Name()))
		}
	}
	if text, err := json.Marshal(e); err == nil && os.MkdirAll(p.Cache, 0o700) == nil {
		_ = atomicfile.Write(filepath.Join(p.Cache, key+".json"), text, 0o600)
	}
}
