package builtins

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/nix-community/go-nix/pkg/nixhash"

	"firn/internal/diag"
	"firn/internal/git"
	"firn/internal/nix/eval"
	"firn/internal/nix/flakefile"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

// FindFlake is the folder of the nearest flake.nix from dir up to the git root, or "". Outside git,
// only dir itself counts.
func FindFlake(dir string) string {
	for root := git.Root(dir); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "flake.nix")); err == nil {
			return dir
		}
		if root == "" || dir == root {
			return ""
		}
	}
}

// FlakeInputs is the inputs of the nearest flake, with self, as flake.lock pins them; an empty set
// if there is no flake. Nothing is read, fetched or hashed until it is used.
func FlakeInputs(ev *eval.Evaluator, dir string) eval.Value {
	UseNixConfig(ev, dir)
	return eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) {
		flakeDir := FindFlake(dir)
		if flakeDir == "" {
			return emptySet, nil
		}
		h := hostOf(ev)
		h.store.BuildOptions = sync.OnceValue(func() []string {
			return flakefile.Read(filepath.Join(flakeDir, "flake.nix")).Options(h.Context, func(message string) { h.notify("Warning: " + message) })
		})
		flake, err := localFlake(ev, flakeDir, true)
		if err != nil {
			return nil, err
		}
		return ev.Select(0, flake, eval.Intern("arguments"))
	})
}

// callFlake gives { flake; arguments; }; nix/flake.nix describes the request.
func callFlake(ev *eval.Evaluator, request ...eval.Attr) (eval.Value, error) {
	call, err := ownValue(ev, "flake.nix")
	if err != nil {
		return nil, err
	}
	return ev.Call(0, call, newSet(append(request, member("fetch", eval.NewPrimop("fetchInput", 1, fetchInput)))...))
}

// localFlake calls the flake in a folder. Its source gets a store path as in Nix, but without the
// private files, and is not copied unless it is realised.
func localFlake(ev *eval.Evaluator, dir string, useGit bool) (eval.Value, error) {
	h := hostOf(ev)
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	root := git.Root(dir)
	if root == "" || !useGit {
		root = dir
	}
	lock, err := h.readLock(filepath.Join(dir, "flake.lock"))
	if err != nil {
		return nil, err
	}
	sourceInfo := eval.Lazy(0, nil, func(*eval.Evaluator) (eval.Value, error) { return h.flakeSource(root, dir) })
	return callFlake(ev, member("lock", lock), member("sourceInfo", sourceInfo),
		member("subdir", eval.NewString(strings.TrimPrefix(strings.TrimPrefix(dir, root), "/"))),
		member("file", eval.NewPath(filepath.Join(dir, "flake.nix"))))
}

func (h *host) readLock(path string) (eval.Value, error) {
	if exists, err := h.exists(path, false); !exists || err != nil {
		return eval.Null{}, err
	}
	text, err := h.read(path)
	if err != nil {
		return nil, err
	}
	lock, err := parseJSON(text)
	if err != nil {
		return nil, diag.Errorf(diag.Range{File: path}, "cannot read the lock file: %v", err).
			WithFix("Restore it from git, or delete it and run `nix flake lock`.")
	}
	return lock, nil
}

func (h *host) flakeSource(root, dir string) (_ eval.Value, err error) {
	file := filepath.Join(dir, "flake.nix")
	header := flakefile.Read(file)
	var submodules []string
	if header.Submodules {
		if submodules, err = submoduleFolders(root); err != nil {
			return nil, err
		}
	}
	filter, err := flakeFilter(root, submodules...)
	if err != nil {
		return nil, err
	}
	if tracked, _ := filter(file, 0); !tracked {
		return nil, diag.Errorf(diag.Range{File: file}, "git does not track flake.nix, so it is not part of the flake's source").
			WithFix("Run `git add flake.nix`.")
	}
	path, hash, err := h.store.AddSource(store.Source{Name: "source", Root: store.File{Disk: root}, Filter: filter})
	if err != nil {
		return nil, err
	}
	h.flakeSources = append(h.flakeSources, path)
	for _, workTree := range append(submodules, root) {
		h.observe(observedFlake, workTree)
	}
	return newSet(append(commitInfo(root, header.Submodules),
		member("outPath", storeString(path)), member("narHash", eval.NewString(hash.Format(nixhash.SRI, true))))...), nil
}

// fetchInput gives the sourceInfo of a locked input. The lock has all of it but the files, so Nix
// runs only if they are not in the store.
func fetchInput(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	locked, err := ev.ForceAttrs(pos, args[0])
	if err != nil {
		return nil, err
	}
	spec, err := readTreeSpec(ev, pos, locked)
	if err != nil {
		return nil, err
	}
	h := hostOf(ev)
	hash, err := parseHash(spec.text("narHash"), "sha256")
	if err != nil {
		return fetchWith(ev, pos, locked, "fetchTree")
	}
	path := store.Content{Hash: hash, Recursive: true}.Path("source")
	switch {
	case h.store.Has(path):
	case spec.text("type") == "path":
		err = h.addLockedFolder(spec.text("path"), path)
	case ev.MayAct() != nil:
		err = ev.MayAct()
	default:
		if !h.announced[path] {
			h.announced[path] = true
			h.notify("Fetching " + spec.describe())
		}
		if _, err = fetchWith(ev, pos, locked, "fetchTree"); err == nil && !h.store.Has(path) {
			err = ev.Errorf(pos, "Nix fetched %s, but not to %s", spec.describe(), path)
		}
	}
	return spec.lockedInfo().Update(newSet(member("outPath", storeString(path)))), err
}

func (h *host) addLockedFolder(dir, expected string) error {
	root, err := h.locateRoot(dir, true)
	if err != nil {
		return err
	}
	path, _, err := h.store.AddSource(store.Source{Name: "source", Root: root})
	h.flakeSources = append(h.flakeSources, expected)
	if err == nil && path != expected {
		err = diag.Errorf(diag.Range{}, "the flake input at %s has changed since flake.lock pinned it", dir).
			WithFix("Run `nix flake update` with the input's name.")
	}
	return err
}

func getFlake(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	reference, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	h, key := hostOf(ev), "getFlake "+reference
	if h.fetched[key] == nil {
		called, err := flakeByReference(ev, pos, reference)
		if err != nil {
			return nil, err
		}
		h.fetched[key] = called
	}
	return ev.Select(pos, h.fetched[key], eval.Intern("flake"))
}

func flakeByReference(ev *eval.Evaluator, pos syntax.Pos, reference string) (eval.Value, error) {
	spec := treeSpec{"url": eval.NewString(reference)}
	if folder := spec.workingFolder(); folder != "" {
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !strings.Contains(reference, "?") {
			return localFlake(ev, folder, !strings.HasPrefix(reference, "path:"))
		}
		if err := refusePrivateTree(folder, !strings.HasPrefix(reference, "path:"), spec.hasSubmodules()); err != nil {
			return nil, err
		}
	}
	metadata, err := hostOf(ev).once(ev, "metadata "+reference, func() ([]byte, error) { return store.FlakeMetadata(hostOf(ev).Context, reference) })
	if err != nil {
		return nil, err
	}
	lock, err := ev.Select(pos, metadata, eval.Intern("locks"))
	if err != nil {
		return nil, err
	}
	locked, err := ev.Select(pos, metadata, eval.Intern("locked"))
	if err != nil {
		return nil, err
	}
	return callFlake(ev, member("lock", lock), member("locked", locked))
}
