package builtins

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"firn/internal/nix/eval"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

var fetchBuiltins = []definition{
	{"fetchurl", 1, fetchurl},
	{"fetchTarball", 1, fetchTarball},
	{"fetchGit", 1, fetchGit},
	{"fetchMercurial", 1, fetchMercurial},
	{"fetchTree", 1, fetchTree},
	{"getFlake", 1, getFlake},
	{"parseFlakeRef", 1, parseFlakeRef},
	{"flakeRefToString", 1, flakeRefToString},
}

// askNix has the real Nix apply a function to a value, once.
func askNix(ev *eval.Evaluator, purpose, function string, argument eval.Value) (eval.Value, error) {
	written, err := writeJSON(ev, 0, argument, eval.KeepPaths)
	if err != nil {
		return nil, err
	}
	text := written.Text()
	return hostOf(ev).once(ev, function+text, func() ([]byte, error) { return store.Evaluate(hostOf(ev).Context, purpose, function, []byte(text)) })
}

// once runs a command of Nix's that prints JSON, and remembers the answer.
func (h *host) once(ev *eval.Evaluator, key string, run func() ([]byte, error)) (eval.Value, error) {
	if err := mayUseStore(ev); err != nil {
		return nil, err
	}
	if err := h.unfetched[key]; err != nil {
		return nil, err
	}
	if h.fetched[key] == nil {
		answer, err := run()
		if err != nil {
			h.unfetched[key] = err
			return nil, err
		}
		v, err := parseJSON(string(answer))
		if err != nil {
			return nil, err
		}
		h.fetched[key] = v
	}
	return h.fetched[key], nil
}

func fetchurl(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return download(ev, pos, args[0], "fetchurl")
}

func fetchTarball(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return download(ev, pos, args[0], "fetchTarball")
}

func download(ev *eval.Evaluator, pos syntax.Pos, v eval.Value, function string) (eval.Value, error) {
	v, err := ev.Force(v)
	if err != nil {
		return nil, err
	}
	set, ok := v.(*eval.Attrs)
	if !ok {
		set = newSet(member("url", v))
	}
	if err := onlyMembers(ev, pos, set, function, "url", "name", "sha256"); err != nil {
		return nil, err
	}
	if v, err = required(ev, pos, set, eval.Intern("url")); err != nil {
		return nil, err
	}
	url, err := ev.ForceText(pos, v)
	if err != nil {
		return nil, err
	}
	unpack, name := function == "fetchTarball", "source"
	if !unpack {
		name = path.Base(url)
	}
	if name, err = optionalText(ev, pos, set, "name", name); err != nil {
		return nil, err
	}
	if err := store.CheckName(name); err != nil {
		return nil, ev.Errorf(pos, "cannot fetch '%s': %v", url, err).WithFix("Give a valid name: builtins.%s { url = …; name = …; }.", function)
	}
	hash, err := optionalSHA256(ev, pos, set)
	if err != nil {
		return nil, err
	}
	if hash != nil {
		if known := (store.Content{Hash: hash, Recursive: unpack}).Path(name); hostOf(ev).store.Has(known) {
			return storeString(known), nil
		}
	}
	if v, err = askNix(ev, "fetch "+url, "builtins."+function, set); err != nil {
		return nil, err
	}
	fetched, err := ev.ForceText(pos, v)
	return storeString(fetched), err
}

func fetchGit(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return fetchWith(ev, pos, args[0], "fetchGit")
}

func fetchMercurial(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	return fetchWith(ev, pos, args[0], "fetchMercurial")
}

func fetchTree(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	v, err := ev.Force(args[0])
	if s, ok := v.(*eval.String); ok {
		if rest, ok := strings.CutPrefix(s.Text(), "file:"); ok && !strings.HasPrefix(rest, "/") {
			return nil, ev.Errorf(pos, "cannot fetch '%s': the path in a file: address must be absolute", s.Text())
		}
	}
	if err != nil {
		return nil, err
	}
	return fetchWith(ev, pos, v, "fetchTree")
}

// fetchWith calls a fetcher whose result is a set with outPath.
func fetchWith(ev *eval.Evaluator, pos syntax.Pos, v eval.Value, function string) (eval.Value, error) {
	v, err := ev.Force(v)
	if err != nil {
		return nil, err
	}
	set, ok := v.(*eval.Attrs)
	if !ok {
		if v, err = ev.Coerce(pos, v, eval.KeepPaths); err != nil {
			return nil, err
		}
		set = newSet(member("url", v))
	}
	spec, err := readTreeSpec(ev, pos, set)
	if err != nil {
		return nil, err
	}
	if folder := spec.workingFolder(); folder != "" {
		if err := refusePrivateTree(folder, function == "fetchGit" || spec.isGit(), spec.hasSubmodules()); err != nil {
			return nil, err
		}
		hostOf(ev).observe(observedFlake, folder)
	}
	// JSON would reduce a set with outPath to that string.
	wrapped := "x: let tree = builtins." + function + ` x; in { path = tree.outPath; rest = removeAttrs tree [ "outPath" ]; }`
	if v, err = askNix(ev, "fetch "+spec.describe(), wrapped, v); err != nil {
		return nil, err
	}
	path, _ := v.(*eval.Attrs).Get("path")
	rest, _ := v.(*eval.Attrs).Get("rest")
	return rest.Value.(*eval.Attrs).Update(newSet(member("outPath", storeString(path.Value.(*eval.String).Text())))), nil
}

// treeSpec is the arguments of a fetcher, or a flake reference: strings, integers and Booleans.
type treeSpec map[string]eval.Value

func readTreeSpec(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs) (treeSpec, error) {
	spec := treeSpec{}
	for _, attr := range set.Sorted() {
		v, err := ev.Force(attr.Value)
		if err != nil {
			return nil, err
		}
		switch typed := v.(type) {
		case eval.Int:
			if typed < 0 {
				return nil, ev.Errorf(pos, "negative value given for the argument '%s': %d", attr.Name, typed)
			}
		case *eval.Path:
			v = eval.NewString(typed.Text())
		}
		spec[attr.Name.String()] = v
	}
	return spec, nil
}

func (s treeSpec) text(name string) string {
	if text, ok := s[name].(*eval.String); ok {
		return text.Text()
	}
	return ""
}

func (s treeSpec) describe() string {
	if s.text("owner") != "" {
		return s.text("type") + ":" + s.text("owner") + "/" + s.text("repo")
	}
	return s.text("url") + s.text("path") + s.text("id")
}

func (s treeSpec) isGit() bool {
	return s.text("type") == "git" || strings.HasPrefix(s.text("url"), "git+")
}

func (s treeSpec) hasSubmodules() bool {
	return s["submodules"] == eval.Bool(true) || strings.Contains(s.text("url"), "submodules=1")
}

// workingFolder is the local folder whose present files the spec names, or "".
func (s treeSpec) workingFolder() string {
	place, query, _ := strings.Cut(s.text("url")+s.text("path"), "?")
	for _, scheme := range []string{"git+", "hg+", "path:", "file:", "//"} {
		place = strings.TrimPrefix(place, scheme)
	}
	if !filepath.IsAbs(place) || s.text("rev") != "" || strings.Contains(query, "rev=") {
		return ""
	}
	return filepath.Clean(place)
}

// lockedInfo is what fetching a locked spec would give, apart from outPath.
func (s treeSpec) lockedInfo() *eval.Attrs {
	members := []eval.Attr{member("narHash", s["narHash"])}
	if s.text("type") == "git" {
		members = append(members, member("submodules", eval.Bool(s["submodules"] == eval.Bool(true))))
	}
	if rev := s.text("rev"); rev != "" {
		members = append(members, member("rev", s["rev"]), member("shortRev", eval.NewString(rev[:min(7, len(rev))])))
	}
	if count := s["revCount"]; count != nil {
		members = append(members, member("revCount", count))
	}
	if seconds, ok := s["lastModified"].(eval.Int); ok {
		members = append(members, modifiedAt(int64(seconds))...)
	}
	return eval.NewAttrs(members)
}

func modifiedAt(seconds int64) []eval.Attr {
	date := time.Unix(seconds, 0).UTC().Format("20060102150405")
	return []eval.Attr{member("lastModified", eval.Int(seconds)), member("lastModifiedDate", eval.NewString(date))}
}
