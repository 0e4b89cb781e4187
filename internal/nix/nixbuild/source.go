package nixbuild

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"firn/internal/diag"
	"firn/internal/git"
)

// snapshot is the copy of a tree that Nix evaluates.
type snapshot struct {
	tree
	treeInfo
	omitted []string
}

// treeInfo is a path: input of Nix, with what a flake's `self` says about its repository.
type treeInfo struct {
	Path         string `json:"path"`
	NarHash      string `json:"narHash"`
	LastModified int    `json:"lastModified"`
	Rev          string `json:"rev,omitempty"`
	RevCount     int    `json:"revCount,omitempty"`
}

type lockedFlake struct {
	URL      string   `json:"url"`
	Tree     treeInfo `json:"tree"`
	Dir      string   `json:"dir"`
	ReadLock bool     `json:"readLock"` // evaluate Tree and Dir without getFlake
}

func (b *Builder) snapshot(ctx context.Context, t tree) (snapshot, error) {
	return b.snapshots.do(t, func() (s snapshot, err error) {
		s.tree = t
		write := func(dir string) (err error) {
			s.omitted, err = t.copyTo(ctx, dir)
			return err
		}
		if !t.stored {
			// The place is the same in every run, because `toString ./.` can reach a derivation.
			fromProject, _ := filepath.Rel(b.options.Project, t.root)
			s.Path = filepath.Join(b.options.Cache, "sources", digest(fmt.Append(nil, fromProject, t.files, t.readers)), "source")
			if err := os.RemoveAll(s.Path); err != nil {
				return s, err
			}
			return s, write(s.Path)
		}
		stored, err := b.addToStore(ctx, "source", write)
		if err != nil {
			return s, err
		}
		s.treeInfo = history(ctx, t)
		s.Path, s.NarHash = stored.path, stored.narHash
		return s, nil
	})
}

// history is what Nix would say about the tree's commit. File times play no part, so that two
// checkouts of the same files agree.
func history(ctx context.Context, t tree) treeInfo {
	info := treeInfo{LastModified: 1}
	if t.files == allFiles {
		return info
	}
	commit := cmp.Or(t.commit, "HEAD")
	line, err := git.Run(ctx, t.root, "log", "-1", "--no-show-signature", "--format=%H %ct", commit, "--")
	if err != nil {
		return info // no commit yet
	}
	rev, seconds, _ := strings.Cut(line, " ")
	info.LastModified, _ = strconv.Atoi(seconds)
	if t.commit == "" {
		if changes, err := git.Run(ctx, t.root, "status", "--porcelain", "--untracked-files=no"); err != nil || changes != "" {
			return info
		}
	}
	info.Rev = rev
	if shallow, _ := git.Run(ctx, t.root, "rev-parse", "--is-shallow-repository"); shallow == "false" {
		count, _ := git.Run(ctx, t.root, "rev-list", "--count", rev)
		info.RevCount, _ = strconv.Atoi(count)
	}
	return info
}

func (b *Builder) flake(ctx context.Context, reference string) (*lockedFlake, snapshot, error) {
	t, dir, err := b.localFlake(ctx, reference)
	if err != nil {
		return nil, snapshot{}, err
	}
	if t.root == "" {
		locked, err := b.lock(ctx, reference)
		return &lockedFlake{URL: locked}, snapshot{}, err
	}
	s, err := b.snapshot(ctx, t)
	if err != nil {
		return nil, s, err
	}
	if _, err := os.Stat(filepath.Join(s.Path, dir, "flake.nix")); err != nil {
		file := filepath.Join(t.root, dir, "flake.nix")
		if t.files == commitFiles {
			return nil, s, diag.Errorf(diag.Range{}, "commit %s has no %s", t.commit, file)
		}
		return nil, s, diag.Errorf(diag.Range{}, "git does not track %s, so it is no part of the flake", file).WithFix("Run `git add` on it.")
	}
	query := url.Values{"narHash": {s.NarHash}, "lastModified": {strconv.Itoa(s.LastModified)}}
	if s.Rev != "" {
		query.Set("rev", s.Rev)
	}
	if s.RevCount != 0 {
		query.Set("revCount", strconv.Itoa(s.RevCount))
	}
	if dir != "." {
		query.Set("dir", dir)
	}
	// Nix reads "+" in a query as itself, not as a space.
	locked := "path:" + s.Path + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
	return &lockedFlake{URL: locked, Tree: s.treeInfo, Dir: dir}, s, nil
}

// localFlake gives the tree of a flake on this machine, and the flake's folder in it. The tree is
// zero for any other flake.
func (b *Builder) localFlake(ctx context.Context, reference string) (t tree, dir string, err error) {
	path, scheme, query := reference, "", url.Values{}
	if !filepath.IsAbs(reference) {
		if strings.Contains(reference, "#") {
			return t, "", diag.Errorf(diag.Range{}, "the flake %q names an output after #", reference).
				WithFix("Give the flake alone, and the output as `name` or `attr`.")
		}
		parsed, err := url.Parse(reference)
		if err != nil || parsed.Scheme != "path" && parsed.Scheme != "git+file" && !strings.HasPrefix(reference, ".") {
			return t, "", nil
		}
		opaque, _ := url.PathUnescape(parsed.Opaque)
		if path, scheme, query = cmp.Or(opaque, parsed.Path), parsed.Scheme, parsed.Query(); !filepath.IsAbs(path) {
			path = filepath.Join(b.options.Project, path)
		}
	}
	if filepath.Base(path) == "flake.nix" {
		path = filepath.Dir(path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return t, "", fmt.Errorf("cannot open the flake: %w", err)
	}
	if query.Get("submodules") == "1" || query.Get("submodules") == "true" {
		return t, "", diag.Errorf(diag.Range{}, "the submodules of a local flake are not read: %s", reference).
			WithFix("Name the flake as \"path:FOLDER\", which takes every file in the folder.")
	}
	folder := filepath.Join(path, query.Get("dir"))
	t = tree{root: path, stored: true}
	if commit := cmp.Or(query.Get("rev"), query.Get("ref")); scheme == "git+file" && commit != "" {
		t.files = commitFiles
		if t.commit, err = git.Run(ctx, path, "rev-parse", "--verify", "--end-of-options", commit+"^{commit}"); err != nil {
			return t, "", err
		}
	} else if info, err := os.Stat(filepath.Join(folder, "flake.nix")); err != nil {
		return t, "", diag.Errorf(diag.Range{}, "there is no flake.nix in %s", folder).
			WithFix("Name the folder that holds flake.nix, or use `file` for a plain Nix file.")
	} else if inStore := regexp.MustCompile("^" + storePathPattern()).FindString(path); inStore != "" {
		t.root = inStore // an input of the project's flake
	} else if root := git.Root(path); root != "" && scheme != "path" {
		t.root, t.files = root, trackedFiles
	} else {
		t.readers = info.Mode() & 0o044
	}
	dir, err = filepath.Rel(t.root, folder)
	return t, dir, err
}

// lock pins a remote flake, once in a run, to what its URL means now.
func (b *Builder) lock(ctx context.Context, reference string) (string, error) {
	return b.lockedURL.do(reference, func() (string, error) {
		out, err := b.run(ctx, reference, "nix", "flake", "metadata", "--json", "--no-write-lock-file", "--", reference)
		if err != nil {
			return "", err
		}
		var metadata struct{ URL string }
		err = json.Unmarshal([]byte(out), &metadata)
		return metadata.URL, err
	})
}

// file gives the path at which Nix reads a plain file. One that shares a tree with the project is
// read from a copy, so that a `src = ./.` in it cannot pick up the state.
func (b *Builder) file(ctx context.Context, path string) (string, snapshot, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", snapshot{}, fmt.Errorf("cannot open the file to build: %w", err)
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		path = filepath.Join(path, "default.nix")
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", snapshot{}, fmt.Errorf("cannot open the file to build: %w", err)
	}
	project, err := filepath.EvalSymlinks(b.options.Project)
	if err != nil {
		return "", snapshot{}, err
	}
	dir := filepath.Dir(path)
	t := tree{readers: info.Mode() & 0o044}
	switch root := git.Root(dir); {
	case root != "" && contains(root, project) && !isIgnored(ctx, root, path):
		t.root, t.files = root, visibleFiles
	case contains(project, dir):
		t.root = project
	case contains(dir, project):
		t.root = dir
	default:
		return path, snapshot{}, nil
	}
	s, err := b.snapshot(ctx, t)
	return filepath.Join(s.Path, strings.TrimPrefix(path, t.root)), s, err
}

func isIgnored(ctx context.Context, root, path string) bool {
	_, err := git.Run(ctx, root, "check-ignore", "--quiet", path)
	return err == nil
}

func contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// explain rewrites the places in a failure from the copy to the user's files, and says why a file
// that exists was not found.
func (s snapshot) explain(err error) error {
	failure, ok := errors.AsType[*Failure](err)
	if !ok || s.Path == "" {
		return err
	}
	for _, match := range regexp.MustCompile(`'`+regexp.QuoteMeta(s.Path)+`/([^']+)'`).FindAllStringSubmatch(failure.Message, -1) {
		name := match[1]
		_, inCopy := os.Lstat(filepath.Join(s.Path, name))
		if _, onDisk := os.Lstat(filepath.Join(s.root, name)); inCopy == nil || onDisk != nil {
			continue
		}
		failure.Fix = fmt.Sprintf("A build sees only the files that git tracks. Run `git add` on %s.", name)
		for _, omitted := range s.omitted {
			if contains(omitted, name) || contains(name, omitted) {
				failure.Fix = "No build sees files that may hold secrets, such as " + omitted + ". Pass the values that are needed as arguments."
			}
		}
	}
	failure.Message = strings.ReplaceAll(failure.Message, s.Path, s.root)
	switch {
	case !s.stored && strings.Contains(failure.Message, filepath.Dir(s.Path)):
		failure.Message = strings.ReplaceAll(failure.Message, filepath.Dir(s.Path), filepath.Dir(s.root))
		failure.Fix = fmt.Sprintf("This build sees only the files in %s. Put the project and the Nix files in one git repository.", s.root)
	case strings.Contains(failure.Message, "flake input") && strings.Contains(failure.Message, "pure mode"):
		failure.Fix = "Run `nix flake lock`, and add flake.lock to git."
	}
	return failure
}
