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

	"firn/internal/nix/builtins"
	"firn/internal/source/hclfile"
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
	readEnv        = "env"
)

func (r Read) String() string {
	switch r.Kind {
	case readEnv:
		return "the environment variable " + r.Name
	case readFileList:
		return "the list of the project's files"
	}
	return r.Name
}

func (p *Project) observe(kind, name, hash string) {
	p.reads[Read{Kind: kind, Name: p.portable(kind, name), Hash: hash}] = true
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

// Reads lists all that this run's evaluations have read.
func (p *Project) Reads() []Read {
	reads := slices.Collect(maps.Keys(p.reads))
	for _, path := range p.Files.Paths {
		reads = append(reads, Read{Kind: readEngineFile, Name: p.portable(readEngineFile, path)})
	}
	reads = append(reads, Read{Kind: readFileList, Name: "."})
	for i, read := range reads {
		if read.Kind == readEngineFile || read.Kind == readFileList {
			reads[i].Hash = p.Rehash(read)
		}
	}
	return slices.SortedFunc(slices.Values(reads), func(a, b Read) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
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
	case readFileList:
		for _, path := range slices.Concat(p.Files.Paths, p.moduleFiles) {
			hash.Write([]byte(p.portable(read.Kind, path) + "\x00"))
		}
	default:
		return builtins.Rehash(read.Kind, hclfile.In(p.Dir, read.Name))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
