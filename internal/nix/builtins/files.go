package builtins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"firn/internal/diag"
	"firn/internal/git"
	"firn/internal/nix/eval"
	"firn/internal/nix/flakefile"
	"firn/internal/nix/heap"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

var fileBuiltins = []definition{
	{"import", 1, importFile},
	{"scopedImport", 2, scopedImport},
	{"readFile", 1, readFile},
	{"readDir", 1, readDir},
	{"readFileType", 1, readFileType},
	{"pathExists", 1, pathExists},
	{"toPath", 1, toPath},
	{"findFile", 2, findFile},
	{"getEnv", 1, getEnv},
}

const maxLinks = 1024

// FileName is the absolute file name that a value stands for. What it must wait for is built first.
func FileName(ev *eval.Evaluator, pos syntax.Pos, v eval.Value) (string, error) {
	path, context, err := ev.CoercePath(pos, v)
	if err != nil {
		return "", err
	}
	for _, ref := range context {
		if ref.Kind == eval.ContextOutput { // sources and texts can be read where they are
			if err := realise(ev, ref); err != nil {
				return "", err
			}
		}
	}
	return path, mayRead(ev, path)
}

// mayRead gives an error if a file is not to be read yet. What is in the store never changes.
func mayRead(ev *eval.Evaluator, path string) error {
	if _, _, inStore := store.Split(path); inStore {
		return nil
	}
	return ev.MayRead(path)
}

// fileError restates a failure of the system for the name that the program used.
func fileError(path string, err error) error {
	switch cause, ok := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, fs.ErrNotExist):
		d := diag.Errorf(diag.Range{}, "path '%s' does not exist", path)
		entries, _ := os.ReadDir(filepath.Dir(path))
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name()
		}
		d.Fix = diag.DidYouMean(filepath.Base(path), names)
		if left, ok := errors.AsType[*store.LeftOutError](err); ok {
			if submodule, found := git.SubmoduleOf(context.Background(), left.Root, left.Name); found && !left.HasFilesIn(submodule.Dir) {
				d.Fix = flakefile.AskForSubmodule(submodule.Dir)
			} else if advice := flakefile.AskToTrack(context.Background(), left.Root, left.Name); advice != "" {
				d.Fix = advice
			}
		}
		return eval.AsFault(eval.Absent, d)
	case ok:
		err = cause.Err
	}
	return fmt.Errorf("cannot read '%s': %w", path, err)
}

var errTooLong = fmt.Errorf("it is past the limit of %d MiB", eval.MaxStringLength>>20)

func readRegular(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	if info, err := file.Stat(); err == nil && info.Size() > eval.MaxStringLength {
		return "", errTooLong
	} else if err == nil {
		text.Grow(int(info.Size()))
	}
	if n, err := heap.Copy(&text, io.LimitReader(file, eval.MaxStringLength+1)); err != nil {
		return "", err
	} else if n > eval.MaxStringLength {
		return "", errTooLong
	}
	return text.String(), nil
}

func (h *host) read(path string) (string, error) {
	file, err := h.store.Locate(path)
	if err != nil {
		return "", fileError(path, err)
	}
	if file.Disk == "" {
		return file.Text, nil
	}
	if h.ReadFile != nil {
		if text, ok := h.ReadFile(file.Disk); ok {
			return text, nil
		}
	}
	text, err := readRegular(file.Disk)
	if err != nil {
		return "", fileError(path, err)
	}
	if h.observes(file.Disk) {
		h.Observe(observedFile, file.Disk, digestOf(text))
	}
	return text, nil
}

// mode is the type of a file, by os.Stat or os.Lstat.
func (h *host) mode(path string, stat func(string) (fs.FileInfo, error)) (fs.FileMode, error) {
	file, err := h.store.Locate(path)
	if err != nil || file.Disk == "" {
		return 0, err
	}
	info, err := stat(file.Disk)
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

// readSource finds the file that an import means. As in Nix, a link to a file is followed, so that
// the file's relative paths start where it really is, and links among its folders are not.
func (h *host) readSource(path string) (file, source string, err error) {
	if path == fetchurlFile {
		text, err := ownFiles.ReadFile("nix/fetchurl.nix")
		return path, string(text), err
	}
	for links := 0; links < maxLinks; links++ {
		located, _ := h.store.Locate(path)
		target, err := os.Readlink(located.Disk)
		if err != nil {
			break
		}
		h.observe(observedTree, located.Disk)
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = filepath.Clean(target)
	}
	if mode, err := h.mode(path, os.Stat); err == nil && mode.IsDir() {
		path = filepath.Join(path, "default.nix")
	}
	source, err = h.read(path)
	return path, source, err
}

func importFile(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, err := FileName(ev, pos, args[0])
	if err != nil {
		return nil, err
	}
	return ev.Import(path)
}

func scopedImport(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, err := FileName(ev, pos, args[1])
	if err != nil {
		return nil, err
	}
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	scope := make(map[string]eval.Value, set.Len())
	for _, attr := range set.Unordered() {
		scope[attr.Name.String()] = attr.Value
	}
	return ev.ImportScoped(path, scope)
}

func fileText(ev *eval.Evaluator, pos syntax.Pos, v eval.Value) (string, error) {
	path, err := FileName(ev, pos, v)
	if err != nil {
		return "", err
	}
	return hostOf(ev).read(path)
}

func readFile(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, err := FileName(ev, pos, args[0])
	if err != nil {
		return nil, err
	}
	h := hostOf(ev)
	text, err := h.read(path)
	if err != nil {
		return nil, err
	}
	if strings.Contains(text, "\x00") {
		return nil, ev.Errorf(pos, "the contents of the file '%s' cannot be represented as a Nix string: it has a null byte", path).
			WithFix("Pass the path itself, or use builtins.hashFile.")
	}
	var context []eval.ContextElem
	for _, reference := range h.store.ReferencesIn(path, text) {
		context = append(context, eval.ContextElem{Kind: eval.ContextPath, Path: reference})
	}
	return eval.NewStringWithContext(text, eval.NewContext(context...)), nil
}

func typeName(mode fs.FileMode) string {
	switch mode.Type() {
	case 0:
		return "regular"
	case fs.ModeDir:
		return "directory"
	case fs.ModeSymlink:
		return "symlink"
	}
	return "unknown"
}

func readDir(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, err := FileName(ev, pos, args[0])
	if err != nil {
		return nil, err
	}
	h := hostOf(ev)
	dir, err := h.store.Locate(path)
	if err == nil && dir.Disk == "" {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return nil, fileError(path, err)
	}
	entries, err := os.ReadDir(dir.Disk)
	if err != nil {
		return nil, fileError(path, err)
	}
	if dir.Disk == path { // a source was observed as a whole
		h.observe(observedDir, path)
	}
	var members []eval.Attr
	for _, entry := range entries {
		if dir.Holds(entry.Name()) {
			members = append(members, member(entry.Name(), eval.NewString(typeName(entry.Type()))))
		}
	}
	return eval.NewAttrs(members), nil
}

func readFileType(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, err := FileName(ev, pos, args[0])
	if err != nil {
		return nil, err
	}
	h := hostOf(ev)
	h.observe(observedType, path)
	mode, err := h.mode(path, os.Lstat)
	if err != nil {
		return nil, fileError(path, err)
	}
	return eval.NewString(typeName(mode)), nil
}

func pathExists(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	v, err := ev.Force(args[0])
	if err != nil {
		return nil, err
	}
	path, err := FileName(ev, pos, v)
	if err != nil {
		return nil, err
	}
	s, isString := v.(*eval.String)
	exists, err := hostOf(ev).exists(path, isString && (strings.HasSuffix(s.Text(), "/") || strings.HasSuffix(s.Text(), "/.")))
	return eval.Bool(exists), err
}

func (h *host) exists(path string, mustBeDir bool) (bool, error) {
	h.observe(observedType, path)
	stat := os.Lstat
	if mustBeDir {
		stat = os.Stat
	}
	switch mode, err := h.mode(path, stat); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return false, nil
	case err != nil:
		return false, fileError(path, err)
	default:
		return !mustBeDir || mode.IsDir(), nil
	}
}

func toPath(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, context, err := ev.CoercePath(pos, args[0])
	return eval.NewStringWithContext(path, context), err
}

func getEnv(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	return eval.NewString(hostOf(ev).getenv(name)), nil
}

// StorePath is the string for a Nix path that lies in the store, and nil for any other. Such a path
// exists only once the string is realised.
func StorePath(path string) *eval.String {
	if _, _, ok := store.Split(path); ok {
		return storeString(path)
	}
	return nil
}
