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
	"firn/internal/nix/flakefile"
)

// snapshot is the copy of a tree that Nix evaluates.
type snapshot struct {
	tree
	treeInfo
	facts   *gitFacts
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

// gitFacts is the rest of what `self` says, which a path: input cannot carry.
type gitFacts struct {
	Submodules    bool   `json:"submodules"`
	DirtyRev      string `json:"dirtyRev,omitempty"`
	DirtyShortRev string `json:"dirtyShortRev,omitempty"`
}

type lockedFlake struct {
	URL      string    `json:"url"`
	Tree     treeInfo  `json:"tree"`
	Facts    *gitFacts `json:"facts"`
	Dir      string    `json:"dir"`
	ReadLock bool      `json:"readLock"` // evaluate Tree and Dir without getFlake

	source string // its store path; a Nix with lazy trees tells none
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
		s.treeInfo, s.facts = history(ctx, t)
		s.Path, s.NarHash = stored.path, stored.narHash
		return s, nil
	})
}

// history is what Nix would say about the tree's commit. File times play no part, so that two
// checkouts of the same files agree.
func history(ctx context.Context, t tree) (treeInfo, *gitFacts) {
	info, facts := treeInfo{LastModified: 1}, &gitFacts{Submodules: t.submodules}
	if t.files == allFiles {
		return info, nil
	}
	commit := cmp.Or(t.commit, "HEAD")
	line, err := git.Run(ctx, t.root, "log", "-1", "--no-show-signature", "--format=%H %ct", commit, "--")
	if err != nil {
		return info, facts // no commit yet
	}
	rev, seconds, _ := strings.Cut(line, " ")
	info.LastModified, _ = strconv.Atoi(seconds)
	if t.commit == "" && git.IsDirty(ctx, t.root, t.submodules) {
		facts.DirtyRev, facts.DirtyShortRev = rev+"-dirty", rev[:7]+"-dirty"
		return info, facts
	}
	info.Rev = rev
	if shallow, _ := git.Run(ctx, t.root, "rev-parse", "--is-shallow-repository"); shallow == "false" {
		count, _ := git.Run(ctx, t.root, "rev-list", "--count", rev)
		info.RevCount, _ = strconv.Atoi(count)
	}
	return info, facts
}

func (b *Builder) flake(ctx context.Context, reference string) (*lockedFlake, snapshot, error) {
	t, dir, err := b.localFlake(ctx, reference)
	if err != nil {
		return nil, snapshot{}, err
	}
	if t.root == "" {
		locked, err := b.lock(ctx, reference)
		return &locked, snapshot{}, err
	}
	header := t.header(ctx, dir)
	t.submodules = t.files != allFiles && (t.submodules || header.Submodules)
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
	return &lockedFlake{URL: locked, Tree: s.treeInfo, Facts: s.facts, Dir: dir, ReadLock: header.DescribesSelf, source: s.Path}, s, nil
}

// header reads the flake.nix in a folder of the tree.
func (t tree) header(ctx context.Context, dir string) flakefile.Header {
	if t.files != commitFiles {
		return flakefile.Read(filepath.Join(t.root, dir, "flake.nix"))
	}
	text, _ := git.Run(ctx, t.root, "cat-file", "blob", t.commit+":"+filepath.Join(dir, "flake.nix")) // its absence is reported later
	return flakefile.Parse(text)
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
	folder := filepath.Join(path, query.Get("dir"))
	t = tree{root: path, stored: true, submodules: query.Get("submodules") == "1" || query.Get("submodules") == "true"}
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
func (b *Builder) lock(ctx context.Context, reference string) (lockedFlake, error) {
	return b.lockedURL.do(reference, func() (lockedFlake, error) {
		out, err := b.run(ctx, reference, "nix", "flake", "metadata", "--json", "--no-write-lock-file", "--", reference)
		if err != nil {
			return lockedFlake{}, err
		}
		var metadata struct {
			URL, Path string
			Locked    struct{ Dir string }
		}
		err = json.Unmarshal([]byte(out), &metadata)
		return lockedFlake{URL: metadata.URL, Dir: metadata.Locked.Dir, source: metadata.Path}, err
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
		t.root, t.files, t.submodules = root, visibleFiles, true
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
func (s snapshot) explain(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*Failure](err)
	if !ok || s.Path == "" {
		return err
	}
	for _, match := range regexp.MustCompile(`'`+regexp.QuoteMeta(s.Path)+`/([^']+)'`).FindAllStringSubmatch(failure.Message, -1) {
		name := match[1]
		_, inCopy := os.Lstat(filepath.Join(s.Path, name))
		if advice := s.submoduleAdvice(ctx, name); advice != "" {
			failure.Fix = advice
			continue
		}
		if _, onDisk := os.Lstat(filepath.Join(s.root, name)); inCopy == nil || onDisk != nil {
			continue
		}
		failure.Fix = flakefile.AskToTrack(ctx, s.root, name)
		for _, omitted := range s.omitted {
			if contains(omitted, name) || contains(name, omitted) {
				failure.Fix = flakefile.KeepsPrivate(omitted)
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

// submoduleAdvice says why the copy lacks a file, if the reason is that it lies in a submodule.
func (s snapshot) submoduleAdvice(ctx context.Context, name string) string {
	submodule, found := git.SubmoduleOf(ctx, s.root, name)
	switch {
	case !found:
	case !s.submodules && s.files != allFiles:
		return flakefile.AskForSubmodule(submodule.Dir)
	case !submodule.IsCheckedOut(s.root):
		return "It lies in the git submodule " + submodule.Dir + ". " + flakefile.NotCheckedOut(submodule.Dir).Fix
	}
	return ""
}
