package builtins

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nix-community/go-nix/pkg/nixhash"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

var storeBuiltins = []definition{
	{"derivationStrict", 1, derivationStrict},
	{"placeholder", 1, placeholder},
	{"toFile", 2, toFile},
	{"path", 1, addPath},
	{"filterSource", 2, filterSource},
	{"storePath", 1, storePath},
}

// Realise has the real Nix add or build everything that a string refers to, or says why it cannot.
func Realise(ev *eval.Evaluator, s *eval.String) error {
	for _, ref := range s.Context() {
		if err := realise(ev, ref); err != nil {
			return err
		}
	}
	h := hostOf(ev)
	for _, source := range h.flakeSources {
		if !strings.Contains(s.Text(), source) || ev.MayAct() != nil {
			continue
		}
		// Such a string may be no more than a label, and a project needs no Nix for that.
		if store.HasNix() {
			if err := h.store.Realise(source); err != nil {
				return err
			}
		} else if !h.announced[source] {
			h.announced[source] = true
			h.notify("Warning: a value names " + source + ", which cannot be made without Nix. A plain path (./file) needs none.")
		}
	}
	return nil
}

// UsesStore reports whether a string must be realised before another program reads it. Nix copies a
// flake's source before it evaluates, so there `toString ./file` names a file without referring to it.
func UsesStore(ev *eval.Evaluator, s *eval.String) bool {
	if s.Context() != nil {
		return true
	}
	h, ok := ev.Host.(*host)
	return ok && slices.ContainsFunc(h.flakeSources, func(source string) bool { return strings.Contains(s.Text(), source) })
}

func realise(ev *eval.Evaluator, ref eval.ContextElem) error {
	if err := mayUseStore(ev); err != nil {
		return err
	}
	if ref.Kind == eval.ContextOutput && hostOf(ev).NoBuilds {
		return fmt.Errorf("it reads the result of %s, which only a build can give", filepath.Base(ref.Path))
	} else if ref.Kind == eval.ContextOutput {
		return hostOf(ev).store.Build(ref.Path, ref.Output)
	}
	return hostOf(ev).store.Realise(ref.Path)
}

// mayUseStore gives the reason why nothing may be built, added or fetched now, if there is one.
func mayUseStore(ev *eval.Evaluator) error {
	if ev.HasReadSecret() {
		return diag.Errorf(diag.Range{}, "an expression that reads a sensitive value cannot use the Nix store, which everyone can read").
			WithFix("Keep the secret and the store path in separate arguments, or use tf.nonsensitive.")
	}
	if hostOf(ev).NoStore {
		return errNoStore
	}
	return ev.MayAct()
}

// sourceRequest is a path to be copied to the store.
type sourceRequest struct {
	path, name string
	filter     eval.Value // may be nil
	flat       bool
	followLink bool // copy what a link points to, not the link
}

func addSource(ev *eval.Evaluator, pos syntax.Pos, r sourceRequest) (string, *nixhash.Hash, error) {
	h := hostOf(ev)
	if file, err := h.store.Locate(r.path); err == nil && file.Disk == "" && ev.MayAct() != nil {
		return "", nil, ev.MayAct() // a text would have to be added to the store first
	}
	root, err := h.locateRoot(r.path, r.followLink)
	if err != nil {
		return "", nil, err
	}
	rootMode, _ := h.mode(root.Disk, os.Lstat) // AddSource reports a failure
	kept := map[string]fs.FileMode{root.Disk: rootMode}
	path, hash, err := h.store.AddSource(store.Source{Name: r.name, Root: root, Flat: r.flat,
		Filter: func(file string, mode fs.FileMode) (keep bool, err error) {
			if keep = h.HashPrivateFiles || !h.isPrivate(file); keep && r.filter != nil {
				name := filepath.Join(r.path, strings.TrimPrefix(file, root.Disk))
				if keep, err = holds(ev, pos, r.filter, eval.NewString(name), eval.NewString(typeName(mode))); keep {
					kept[file] = mode
				}
			}
			return keep, err
		},
	})
	if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // a filter's error stays as it is
		return "", nil, fileError(cause.Path, err)
	}
	for file, mode := range kept { // a filter cannot be run again, so its files count one by one
		if mode.IsDir() && r.filter != nil {
			h.observe(observedDir, file)
		} else {
			h.observe(observedTree, file)
		}
	}
	return path, hash, err
}

// isPrivate is false for what the store has already, so that other people's sources stay whole.
func (h *host) isPrivate(file string) bool {
	return !strings.HasPrefix(file, store.Dir()+"/") && store.IsPrivate(file)
}

// locateRoot finds a path on disk, without links among its folders.
func (h *host) locateRoot(path string, followLink bool) (store.File, error) {
	root, err := h.store.Locate(path)
	if err == nil && root.Disk == "" {
		root.Disk = path
		return root, h.store.Realise(path)
	}
	if err == nil {
		dir, base := filepath.Split(root.Disk)
		if followLink {
			dir, base = root.Disk, ""
		}
		if dir, err = filepath.EvalSymlinks(dir); err == nil && filepath.Join(dir, base) != root.Disk {
			root = store.File{Disk: filepath.Join(dir, base)}
		}
	}
	if err != nil {
		return root, fileError(path, err)
	}
	return root, nil
}

// copyToStore is "${./path}".
func copyToStore(ev *eval.Evaluator, pos syntax.Pos, path string) (*eval.String, error) {
	h := hostOf(ev)
	if s := h.copied[path]; s != nil {
		return s, nil
	}
	if strings.HasSuffix(path, ".drv") {
		return nil, ev.Errorf(pos, "file names are not allowed to end in '.drv'")
	}
	if err := mayRead(ev, path); err != nil {
		return nil, err
	}
	storePath, _, err := addSource(ev, pos, sourceRequest{path: path, name: filepath.Base(path)})
	if err != nil && ev.MayAct() != nil && eval.FaultOf(err) == eval.Unsure {
		return nil, err
	} else if err != nil {
		d := diag.From(err)[0]
		if errors.Is(err, store.ErrName) {
			d.WithFix(`Give it another name: builtins.path { path = …; name = "source"; }. toString gives a path's own name.`)
		}
		return nil, ev.Errorf(pos, "%s", d.Summary).WithFix("%s", d.Fix).WithFault(eval.FaultOf(err))
	}
	h.copied[path] = storeString(storePath)
	return h.copied[path], nil
}

func filterSource(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, err := FileName(ev, pos, args[1])
	if err != nil {
		return nil, err
	}
	filter, err := ev.ForceFunction(pos, args[0])
	if err != nil {
		return nil, err
	}
	storePath, _, err := addSource(ev, pos, sourceRequest{path: path, name: filepath.Base(path), filter: filter, followLink: true})
	return storeString(storePath), err
}

func readSourceRequest(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs) (r sourceRequest, err error) {
	if err := onlyMembers(ev, pos, set, "builtins.path", "path", "name", "filter", "recursive", "sha256"); err != nil {
		return r, err
	}
	path, err := required(ev, pos, set, eval.Intern("path"))
	if err != nil {
		return r, err
	}
	if r.path, err = FileName(ev, pos, path); err != nil {
		return r, err
	}
	if r.name, err = optionalText(ev, pos, set, "name", ""); err != nil {
		return r, err
	}
	if r.name == "" {
		r.name = filepath.Base(r.path)
	}
	if attr, ok := set.Get("filter"); ok {
		if r.filter, err = ev.ForceFunction(pos, attr.Value); err != nil {
			return r, err
		}
	}
	recursive, err := optionalBool(ev, pos, set, "recursive", true)
	r.flat, r.followLink = !recursive, true
	return r, err
}

// optionalSHA256 is the member sha256 of a set, or nil.
func optionalSHA256(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs) (*nixhash.Hash, error) {
	attr, ok := set.Get("sha256")
	if !ok {
		return nil, nil
	}
	text, err := ev.ForceText(pos, attr.Value)
	if err != nil {
		return nil, err
	}
	return parseHashOrEmpty(text, "sha256")
}

func addPath(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	set, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	request, err := readSourceRequest(ev, pos, set)
	if err != nil {
		return nil, err
	}
	expected, err := optionalSHA256(ev, pos, set)
	if err != nil {
		return nil, err
	}
	path, hash, err := addSource(ev, pos, request)
	if err == nil && expected != nil && !bytes.Equal(hash.Digest(), expected.Digest()) {
		err = ev.Errorf(pos, "hash mismatch in the path added from '%s': it has %s", request.path, hash.Format(nixhash.SRI, true))
	}
	return storeString(path), err
}

func toFile(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	name, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	content, err := ev.ForceString(pos, args[1])
	if err != nil {
		return nil, err
	}
	var references []string
	for _, ref := range content.Context() {
		if ref.Kind != eval.ContextPath {
			return nil, ev.Errorf(pos, "files created by builtins.toFile may not reference derivations, but %s references %s", name, ref.Path)
		}
		references = append(references, ref.Path)
	}
	path, err := hostOf(ev).store.AddText(name, content.Text(), references)
	return storeString(path), err
}

func storePath(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	path, context, err := ev.CoercePath(pos, args[0])
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && !store.IsPath(path) {
		path = resolved
	}
	s := StorePath(path)
	if s == nil {
		return nil, ev.Errorf(pos, "path '%s' is not in the Nix store", path)
	}
	return eval.NewStringWithContext(path, eval.NewContext(append(s.Context(), context...)...)), nil
}

func placeholder(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	output, err := ev.ForceText(pos, args[0])
	return eval.NewString(store.Placeholder(output)), err
}
