package conversion

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/source/project"
)

// backup ends the new name of each original.
const backup = ".orig"

func (c *Conversion) has(name string) bool {
	_, err := os.Lstat(filepath.Join(c.dir, name))
	return !errors.Is(err, os.ErrNotExist)
}

// newFiles lists all that is to be written, in a safe order: the main file, which imports the others, comes last.
func (c *Conversion) newFiles() []File {
	files := slices.Clone(c.Written)
	if c.Renamed != nil {
		files = append(files, *c.Renamed)
	}
	main := slices.IndexFunc(files, func(file File) bool { return file.Name == project.MainFile })
	return slices.Concat(files[:main], files[main+1:], files[main:main+1])
}

func (c *Conversion) refuseOverwriting() error {
	var names []string
	for _, file := range c.newFiles() {
		names = append(names, file.Name)
	}
	for _, path := range c.Originals {
		names = append(names, filepath.Base(path)+backup)
	}
	var taken diag.List
	for i, name := range names {
		exists := diag.Errorf(diag.Range{}, "%s exists already, and firn convert overwrites nothing", name)
		switch {
		case slices.Contains(names[:i], name):
			taken = append(taken, diag.Errorf(diag.Range{}, "two files would get the name %s", name).WithFix("Give one of them another name."))
		case !c.has(name):
		case name != project.MainFile:
			taken = append(taken, exists.WithFix("Give it another name first."))
		case c.Renamed == nil:
			taken = append(taken, exists.WithFix("Pass -rename-infra=FILE.nix. It then gets that name, and the new %s imports it.", name))
		}
	}
	return taken.Err()
}

// Commit writes the translation and renames the originals. If any step fails, it undoes the others.
//
// A run that is killed leaves each block declared at least once, and so no plan that destroys anything:
// the originals go only once all the new files are there.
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
	for _, file := range c.newFiles() {
		path, mode := filepath.Join(c.dir, file.Name), os.FileMode(0o644)
		if info, err := os.Stat(filepath.Join(c.dir, file.From)); err == nil && file.From != "" {
			mode = info.Mode().Perm() | 0o200
		}
		if file.Name == project.MainFile && c.Renamed != nil {
			if err := c.replaceInfra(file.Text, mode); err != nil {
				return err
			}
			// The step before this one wrote the copy, and would remove it.
			undo[len(undo)-1] = func() error { return os.Rename(filepath.Join(c.dir, c.Renamed.Name), path) }
			continue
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

// replaceInfra replaces the main file in one step, if its copy still has all that it holds.
func (c *Conversion) replaceInfra(text string, mode os.FileMode) error {
	path := filepath.Join(c.dir, project.MainFile)
	if now, err := os.ReadFile(path); err != nil {
		return err
	} else if string(now) != c.Renamed.Text {
		return diag.Errorf(diag.Range{}, "%s has changed while firn convert ran, so no file was changed", project.MainFile).WithFix("Run it again.")
	}
	return atomicfile.Write(path, []byte(text), mode)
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
