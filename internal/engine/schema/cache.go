package schema

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/atomicfile"
	"firn/internal/engine/lockfile"
)

// cacheFormat changes whenever the layout of an archive does.
const cacheFormat = 1

// slot is where one provider's archive is kept, and the key that it must have been made for.
type slot struct{ file, key string }

// Load gives the schemas of the providers in the lock file, the engine's built-in one and firn's.
// It calls fetch, which runs `providers schema -json`, only if one of them is not cached. The
// engine reports only the providers that the configuration requires, so the configuration that
// fetch sees must require them all.
//
// The cache is in the user's cache folder, or under dataDir where that cannot be written.
func Load(dataDir, lockFile string, engine Engine, fetch func() ([]byte, error)) (*Set, error) {
	slots, err := slotsFor(lockFile, engine)
	if err != nil {
		return nil, err
	}
	folders := cacheFolders(dataDir)
	set, missing := readSlots(slots, folders, engine)
	if len(missing) == 0 {
		return set, nil
	}
	output, err := fetch()
	if err != nil {
		return nil, err
	}
	if err := set.add(output); err != nil {
		return nil, err
	}
	// If an init ran meanwhile, the output may describe other versions than the slots name.
	if now, err := slotsFor(lockFile, engine); err == nil && maps.Equal(now, slots) {
		for _, address := range missing {
			if a := set.archives[address]; a != nil {
				slots[address].write(folders, a)
			}
		}
	}
	return set, nil
}

// Cached gives those of Load's schemas that the cache has, which may be none. It runs nothing.
func Cached(dataDir, lockFile string, engine Engine) *Set {
	slots, _ := slotsFor(lockFile, engine) // a damaged lock file names no provider
	set, _ := readSlots(slots, cacheFolders(dataDir), engine)
	return set
}

func readSlots(slots map[string]slot, folders []string, engine Engine) (set *Set, missing []string) {
	set = newSet(engine)
	for address, slot := range slots {
		if a := slot.read(folders); a != nil {
			set.archives[address] = a
		} else {
			missing = append(missing, address)
		}
	}
	return set, missing
}

func slotsFor(lockFile string, engine Engine) (map[string]slot, error) {
	locked, err := lockfile.Read(lockFile)
	if err != nil {
		return nil, err
	}
	slots := map[string]slot{}
	// The identity picks the file. The stamp only validates it, so that a new build of firn
	// replaces the old one's archive.
	add := func(address, identity, stamp string) {
		identity = fmt.Sprintln(cacheFormat, engine, address, identity)
		sum := sha256.Sum256([]byte(identity))
		slots[address] = slot{file: fmt.Sprintf("%s-%x", path.Base(address), sum[:12]), key: identity + stamp}
	}
	for _, provider := range locked {
		add(provider.Address, fmt.Sprintln(provider.Version, provider.Hashes), "")
	}
	add(BuiltinSource, "", "")
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(program)
	if err != nil {
		return nil, err
	}
	add(FirnSource, "", fmt.Sprintln(program, info.Size(), info.ModTime().UnixNano()))
	return slots, nil
}

// cacheFolders lists the places for archives, best first. There are none while the user runs a
// provider that is under development, as its version says nothing about its schema.
func cacheFolders(dataDir string) []string {
	if os.Getenv("TF_REATTACH_PROVIDERS") != "" || hasDevOverrides() {
		return nil
	}
	var folders []string
	if base, err := os.UserCacheDir(); err == nil {
		folders = append(folders, filepath.Join(base, "firn", "schemas"))
	}
	return append(folders, filepath.Join(dataDir, "schemas"))
}

func hasDevOverrides() bool {
	names := []string{os.Getenv("TF_CLI_CONFIG_FILE")}
	if names[0] == "" {
		home, _ := os.UserHomeDir()
		config, _ := os.UserConfigDir()
		names = []string{filepath.Join(home, ".tofurc"), filepath.Join(home, ".terraformrc"), filepath.Join(config, "opentofu", "tofurc")}
	}
	for _, name := range names {
		source, _ := os.ReadFile(name)
		tokens, _ := hclsyntax.LexConfig(source, name, hcl.InitialPos)
		for _, token := range tokens {
			if bytes.Equal(token.Bytes, []byte("dev_overrides")) {
				return true
			}
		}
	}
	return false
}

func (s slot) read(folders []string) archive {
	for _, folder := range folders {
		data, _ := os.ReadFile(filepath.Join(folder, s.file))
		if a := unmarshalArchive(data, s.key); a != nil {
			return a
		}
	}
	return nil
}

// write keeps the archive in the first folder that takes it. Failing to is no error: the next run
// asks the engine again.
func (s slot) write(folders []string, a archive) {
	data := a.marshal(s.key)
	for _, folder := range folders {
		if os.MkdirAll(folder, 0o700) == nil && atomicfile.Write(filepath.Join(folder, s.file), data, 0o600) == nil {
			return
		}
	}
}
