package project

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/engine"
	"firn/internal/nix/builtins"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// Read is something that the configuration was made from: a file, a folder's listing, an
// environment variable. Paths are relative to the project, so that another clone agrees.
type Read struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Hash string `json:"hash"`
}

// The kinds of Read beyond those of the evaluator.
const (
	readEngineFile = "engine file"
	readFileList   = "list of files"
	readModule     = "engine module"
	readEnv        = "env"
)

func (r Read) String() string {
	switch r.Kind {
	case readEnv:
		return "the environment variable " + r.Name
	case readModule:
		return "the module in " + r.Name
	case readFileList:
		return "the list of the project's files"
	}
	if r.Name == "." {
		return "something in the project's folder"
	} else if filepath.Base(r.Name) == ".." {
		return "something in the folder " + r.Name
	}
	return r.Name
}

func (p *Project) observe(kind, name, hash string) {
	p.reads[Read{Kind: kind, Name: p.portable(kind, name), Hash: hash}] = true
	if p.OnRead != nil && kind != readEnv {
		p.OnRead(name)
	}
}

func (p *Project) portable(kind, name string) string {
	relative, err := filepath.Rel(p.Dir, name)
	// What is named from the root of the file system is in the same place for every clone.
	inLib := filepath.IsAbs(p.LibDir) && !strings.HasPrefix(p.LibDir, p.Dir+"/") && strings.HasPrefix(name+"/", filepath.Clean(p.LibDir)+"/")
	if err != nil || kind == readEnv || inLib || strings.Count(relative, "../") >= strings.Count(p.Dir, "/") {
		return name
	}
	return relative
}

// Portable is a path that the user gave, in a form that holds in another clone.
func (p *Project) Portable(path string) string {
	if path == "" {
		return path
	}
	return p.portable("", p.Absolute(path))
}

// Absolute undoes Portable.
func (p *Project) Absolute(path string) string {
	if path == "" {
		return ""
	}
	return hclfile.In(p.Dir, path)
}

// Reads lists all that this run's evaluations have read, and those of the engine modules with the given
// sources that lie in local folders.
func (p *Project) Reads(moduleSources []string) []Read {
	reads := slices.Collect(maps.Keys(p.reads))
	for _, source := range slices.Compact(slices.Sorted(slices.Values(moduleSources))) {
		if tffiles.IsLocal(source) {
			reads = append(reads, p.ReadOfModule(source))
		}
	}
	for _, path := range p.Files.Paths {
		reads = append(reads, p.readNow(readEngineFile, p.portable(readEngineFile, path)))
	}
	reads = append(reads, p.readNow(readFileList, "."))
	return slices.SortedFunc(slices.Values(reads), func(a, b Read) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
}

// ReadOfFile is a file as it is now.
func (p *Project) ReadOfFile(path string) Read { return p.readNow(readEngineFile, p.Portable(path)) }

// ReadOfModule is a local engine module as it is now.
func (p *Project) ReadOfModule(source string) Read { return p.readNow(readModule, source) }

func (p *Project) readNow(kind, name string) Read {
	read := Read{Kind: kind, Name: name}
	read.Hash = p.Rehash(read)
	return read
}

// Rehash is what a Read's hash would be today.
func (p *Project) Rehash(read Read) string {
	hash := sha256.New()
	switch read.Kind {
	case readEnv:
		return builtins.Rehash(read.Kind, read.Name)
	case readEngineFile:
		text, err := os.ReadFile(hclfile.In(p.Dir, read.Name))
		if err != nil {
			return ""
		}
		hash.Write(text)
	case readModule:
		tree := tffiles.LoadModule(hclfile.In(p.Dir, read.Name), p.release.Can(engine.ReadTofuFiles))
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			for _, path := range tree[key].Paths {
				hash.Write([]byte(key + "/" + filepath.Base(path) + "\x00" + p.Rehash(Read{Kind: readEngineFile, Name: path})))
			}
		}
	case readFileList:
		for _, path := range slices.Concat(p.Files.Paths, p.moduleFiles) {
			hash.Write([]byte(p.portable(read.Kind, path) + "\x00"))
		}
	default:
		return builtins.Rehash(read.Kind, hclfile.In(p.Dir, read.Name))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
