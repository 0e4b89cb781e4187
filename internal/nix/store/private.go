package store

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// privateNames match the files of a project that hold secrets, or that a run writes.
var privateNames = []string{
	".firn", ".terraform", "firn.tf.json", "firn_*.tf", "firn_*.tf.json",
	"*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json", "*.tfbackend", "*.tfplan",
}

// IsPrivate reports whether a file is state, a saved plan, variables or generated. The store is
// readable by everyone, so these never enter it.
func IsPrivate(path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc(privateNames, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches
	}) || isSavedPlan(path)
}

// isSavedPlan looks inside, because a plan can have any name: it is a zip file that holds a tfplan.
func isSavedPlan(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || strings.HasSuffix(path, ".nix") {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [2]byte
	if _, err := io.ReadFull(file, magic[:]); err != nil || string(magic[:]) != "PK" {
		return false
	}
	archive, err := zip.NewReader(file, info.Size())
	return err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool {
		return strings.HasSuffix(f.Name, "tfplan")
	})
}
