package builtins

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// fetchurlFile is where <nix/fetchurl.nix>, which nixpkgs needs, seems to be.
const fetchurlFile = "/__corepkgs__/fetchurl.nix"

// searchPathEntries splits NIX_PATH at the colons that are not part of an address.
func searchPathEntries(list string) []string {
	var entries []string
	for part := range strings.SplitSeq(list, ":") {
		if last := len(entries) - 1; last >= 0 && continuesAddress(entries[last], part) {
			entries[last] += ":" + part
		} else if part != "" {
			entries = append(entries, part)
		}
	}
	return entries
}

func continuesAddress(entry, next string) bool {
	scheme := entry[strings.IndexByte(entry, '=')+1:]
	return scheme == "flake" || scheme == "channel" || strings.HasPrefix(next, "//") && !strings.ContainsAny(scheme, "/:")
}

func (h *host) searchPath() []string {
	list := h.getenv("NIX_PATH")
	if _, isSet := os.LookupEnv("NIX_PATH"); isSet {
		return slices.Concat(h.SearchPath, searchPathEntries(list))
	}
	const channels = "/nix/var/nix/profiles/per-user/root/channels"
	defaults := []string{os.Getenv("HOME") + "/.nix-defexpr/channels", "nixpkgs=" + channels + "/nixpkgs", channels}
	return slices.Concat(h.SearchPath, slices.DeleteFunc(defaults, func(entry string) bool {
		_, err := os.Stat(strings.TrimPrefix(entry, "nixpkgs="))
		return err != nil
	}))
}

func nixPath(ev *eval.Evaluator) (eval.Value, error) {
	var items []eval.Value
	for _, entry := range hostOf(ev).searchPath() {
		prefix, path, named := strings.Cut(entry, "=")
		if !named {
			prefix, path = "", entry
		}
		items = append(items, newSet(member("prefix", eval.NewString(prefix)), member("path", eval.NewString(path))))
	}
	return eval.NewList(items), nil
}

type searchEntry struct{ prefix, place string }

func forceSearchEntry(ev *eval.Evaluator, pos syntax.Pos, v eval.Value) (entry searchEntry, err error) {
	set, err := ev.ForceAttrs(pos, v)
	if err != nil {
		return entry, err
	}
	if entry.prefix, err = optionalText(ev, pos, set, "prefix", ""); err != nil {
		return entry, err
	}
	if v, err = required(ev, pos, set, eval.Intern("path")); err != nil {
		return entry, err
	}
	place, err := ev.Coerce(pos, v, eval.KeepPaths)
	if err != nil {
		return entry, err
	}
	if entry.place = place.Text(); place.Context() != nil {
		entry.place, err = FileName(ev, pos, place)
	}
	return entry, err
}

// folder is the place on disk, fetched if need be.
func (e searchEntry) folder(ev *eval.Evaluator, pos syntax.Pos) (string, error) {
	var tree eval.Value
	var err error
	if reference, ok := strings.CutPrefix(e.place, "flake:"); ok {
		tree, err = getFlake(ev, pos, []eval.Value{eval.NewString(reference)})
	} else if channel, ok := strings.CutPrefix(e.place, "channel:"); ok {
		tree, err = fetchTarball(ev, pos, []eval.Value{eval.NewString("https://nixos.org/channels/" + channel + "/nixexprs.tar.xz")})
	} else if strings.Contains(e.place, "://") {
		tree, err = fetchTarball(ev, pos, []eval.Value{eval.NewString(e.place)})
	} else {
		return filepath.Abs(e.place)
	}
	if err != nil {
		return "", err
	}
	return FileName(ev, pos, tree)
}

func findFile(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	items, err := ev.ForceList(pos, args[0])
	entries := make([]searchEntry, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		entries[i], err = forceSearchEntry(ev, pos, items[i])
	}
	if err != nil {
		return nil, err
	}
	name, err := ev.ForceText(pos, args[1])
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		rest, matches := strings.CutPrefix(name, entry.prefix)
		if !matches || entry.prefix != "" && rest != "" && rest[0] != '/' {
			continue
		}
		folder, err := entry.folder(ev, pos)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(folder, rest)
		if exists, err := hostOf(ev).exists(path, false); exists || err != nil {
			return eval.NewPath(path), err
		}
	}
	if name == "nix/fetchurl.nix" {
		return eval.NewPath(fetchurlFile), nil
	}
	return nil, ev.Fail(eval.ThrownError, pos, "file '%s' was not found in the Nix search path", name).
		WithFix("Add it to NIX_PATH, or take it from a flake's inputs.")
}
