package conversion

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/diag"
	"firn/internal/source/project"
)

// backup ends the new name of each original.
const backup = ".orig"

func (c *Conversion) refuseOverwriting() error {
	var paths []string
	for _, file := range c.Written {
		paths = append(paths, filepath.Join(c.dir, file.Name))
	}
	for _, path := range c.Originals {
		paths = append(paths, path+backup)
	}
	var taken diag.List
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
			problem := diag.Errorf(diag.Range{}, "%s exists already, and firn convert overwrites nothing", filepath.Base(path)).WithFix("Give it another name first.")
			if filepath.Base(path) == project.MainFile {
				problem.WithFix("Rename it, convert, and then add it to the imports of the new %s.", project.MainFile)
			}
			taken = append(taken, problem)
		}
	}
	return taken.Err()
}

// Commit writes the translation and renames the originals. If any step fails, it undoes the others.
//
// A run that is killed leaves each block declared at least once, and so no plan that destroys anything:
// the main file, which imports the others, comes last of the new files, and the originals go after that.
func (c *Conversion) Commit() (err error) {
	var undo []func() error
	defer func() {
		for i := len(undo) - 1; err != nil && i >= 0; i-- {
			err = errors.Join(err, undo[i]())
		}
	}()
	if err := c.refuseOverwriting(); err != nil {
		return err
	}
	files := slices.Clone(c.Written)
	slices.SortStableFunc(files, func(a, b File) int { return rank(a) - rank(b) })
	for _, file := range files {
		path, mode := filepath.Join(c.dir, file.Name), os.FileMode(0o644)
		if info, err := os.Stat(filepath.Join(c.dir, file.From)); err == nil && file.From != "" {
			mode = info.Mode().Perm() | 0o200
		}
		if err := writeNew(path, file.Text, mode); err != nil {
			return err
		}
		undo = append(undo, func() error { return os.Remove(path) })
	}
	for _, path := range c.Originals {
		if err := os.Rename(path, path+backup); err != nil {
			return err
		}
		undo = append(undo, func() error { return os.Rename(path+backup, path) })
	}
	return nil
}

func rank(file File) int {
	if file.Name == project.MainFile {
		return 1
	}
	return 0
}

// writeNew writes a file that does not exist, whole or not at all.
func writeNew(path, text string, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		_, err = file.WriteString(text)
		if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		return diag.Errorf(diag.Range{}, "cannot write %s", path).WithDetail("%v", err).WithFix("Check the folder's permissions and the free space.")
	}
	return nil
}
