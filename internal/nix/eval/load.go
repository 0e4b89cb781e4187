package eval

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Import evaluates a file, or the default.nix in a folder, once. It forces the result symbolically.
func (ev *Evaluator) Import(absPath string) (Value, error) {
	if t, ok := ev.imports[absPath]; ok {
		return ev.peek(t)
	}
	file, source, err := ev.readSource(absPath)
	if err != nil {
		return nil, err
	}
	t, ok := ev.imports[file]
	if !ok {
		if t, err = ev.load(source, file, filepath.Dir(file), nil); err != nil {
			return nil, err
		}
	}
	ev.imports[absPath], ev.imports[file] = t, t
	return ev.peek(t)
}

// ImportScoped evaluates a file afresh with more variables, as builtins.scopedImport does.
func (ev *Evaluator) ImportScoped(absPath string, scope map[string]Value) (Value, error) {
	file, source, err := ev.readSource(absPath)
	if err != nil {
		return nil, err
	}
	return ev.EvalString(source, file, filepath.Dir(file), scope)
}

// EvalString evaluates source text, and forces the result symbolically. Messages call it name, its
// paths are relative to dir, and scope holds its variables beyond the globals.
func (ev *Evaluator) EvalString(src, name, dir string, scope map[string]Value) (Value, error) {
	t, err := ev.load(src, name, dir, scope)
	if err != nil {
		return nil, err
	}
	return ev.peek(t)
}

// Check finds the errors in source text that show without evaluating it, as `nix-instantiate --parse` does.
func (ev *Evaluator) Check(src, name, dir string) error {
	_, err := ev.load(src, name, dir, nil)
	return err
}

func (ev *Evaluator) load(src, name, dir string, variables map[string]Value) (*Thunk, error) {
	file, err := ev.files.Add(name, src)
	if err != nil {
		return nil, &Error{Kind: LimitError, ev: ev, cause: err}
	}
	ev.countLoaded(len(src))
	w := ev.takeWorkspace()
	defer func() { ev.spare = w }()
	expr, err := w.parser.Parse(file)
	if err != nil {
		return nil, &Error{Kind: SyntaxError, ev: ev, cause: err}
	}
	top, e := &scope{names: slices.Sorted(maps.Keys(variables))}, ev.newEnv(nil, len(variables))
	for i, name := range top.names {
		*e.slot(i) = variables[name]
	}
	c := compiler{ev: ev, file: file, dir: dir, workspace: w}
	body := c.code(expr, top)
	if c.err != nil {
		return nil, c.err
	}
	return &Thunk{v: &body, env: e}, nil
}

func (ev *Evaluator) readSource(path string) (file, source string, err error) {
	if ev.config.ReadSource != nil {
		return ev.config.ReadSource(path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "default.nix")
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", ev.Errorf(0, "path '%s' does not exist", path)
	}
	return path, string(content), err
}
