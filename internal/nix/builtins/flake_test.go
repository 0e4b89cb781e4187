package builtins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/testenv"
)

// flakeProject is a locked flake in git, with its project in infra/ and an input of each kind.
func flakeProject(t *testing.T, store string) (root string) {
	outside := folder(t,
		"base/flake.nix", `{ outputs = _: { n = 1; }; }`,
		"other/flake.nix", `{ outputs = _: { n = 2; }; }`,
		"data/value.nix", `"plain"`)
	write(t, outside, "tools/sub/flake.nix", fmt.Sprintf(`{
		inputs.base.url = "path:%[1]s/other"; inputs.own.url = "path:%[1]s/other";
		outputs = { self, base, own }: { n = [ base.n own.n ]; here = toString ./.; };
	}`, outside))
	commit(t, filepath.Join(outside, "tools"))
	root = folder(t, "infra/infra.nix", "{ }", "infra/prod.tfvars", "secret = 1", "broken.nix", "\n1 + { }",
		"near/flake.nix", `{ outputs = _: { n = 3; }; }`, "flake.nix", fmt.Sprintf(`{
		inputs.base.url = "path:%[1]s/base";
		inputs.tools = { url = "git+file://%[1]s/tools?dir=sub&ref=main"; inputs.base.follows = "base"; };
		inputs.data = { url = "path:%[1]s/data"; flake = false; };
		inputs.near.url = "path:./near";
		inputs.alias.follows = "tools/own";
		outputs = { self, base, ... }: { n = base.n + 10; source = "${./.}"; broken = import ./broken.nix; };
	}`, outside))
	run(t, root, "sh", "-c", "echo '*.tfvars' > .gitignore")
	commit(t, root)
	run(t, root, "nix", "flake", "lock")
	commit(t, root)
	write(t, root, "untracked", "")

	// Start again from an empty store, as another machine does.
	run(t, root, "nix-store", "--gc")
	if left, _ := filepath.Glob(filepath.Join(store, "*-source")); left != nil {
		t.Fatalf("the store still has %q", left)
	}
	return root
}

func TestFlakeInputsAgreeWithNix(t *testing.T) {
	root := flakeProject(t, testenv.NixStore(t))
	s := newSession(t, filepath.Join(root, "infra"), builtins.Options{})
	const facts = `with inputs; [ base.n tools.n tools.here alias.n near.n (import "${data}/value.nix") self.n self.source
		"${self}" "${tools}" "${near}" self.sourceInfo tools.sourceInfo base.sourceInfo (attrNames inputs) (attrNames tools) ]`
	for _, state := range []string{"clean", "dirty"} {
		got, err := s.Print(s.lazy(facts))
		want := run(t, root, "nix-instantiate", "--eval", "--strict", "--expr",
			fmt.Sprintf(`with builtins; let f = getFlake "git+file://%s"; inputs = f.inputs // { self = f; }; in %s`, root, facts))
		if got != want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", state, got, err, want)
		}
		write(t, root, "infra/infra.nix", "{ /* changed */ }")
		s = newSession(t, s.dir, builtins.Options{})
	}
	s.wantError("inputs.self.broken", filepath.Join(root, "broken.nix")+":2:")
	s.wantNix(fmt.Sprintf(`let f = getFlake "git+file://%s?rev=%s"; in [ f.n f.outPath f.rev f.inputs.tools.n ]`, root, run(t, root, "git", "rev-parse", "HEAD")))
}

func TestFlakeInputsAreLazyAndPrivate(t *testing.T) {
	store := testenv.NixStore(t)
	root := flakeProject(t, store)
	run(t, root, "git", "add", "-f", "infra/prod.tfvars")
	s := newSession(t, filepath.Join(root, "infra"), builtins.Options{})
	s.want("[ (attrNames inputs) inputs.self.n inputs.near.n ]", `[ [ "alias" "base" "data" "near" "self" "tools" ] 11 3 ]`)
	if copied, _ := filepath.Glob(filepath.Join(store, "*-source")); copied != nil {
		t.Errorf("evaluation copied %q", copied)
	}
	wantFiles(t, s.mustRealise("inputs.self"), ".gitignore broken.nix flake.lock flake.nix infra/infra.nix near/flake.nix")
}

func TestFlakeMistakes(t *testing.T) {
	testenv.NixStore(t)
	const asksForOne = `{ inputs.a.url = "path:/nowhere"; outputs = { self, a, b }: { n = 1; }; }`
	pinned := func(version int, path string) string {
		return fmt.Sprintf(`{ "version": %d, "root": "root", "nodes": { "root": { "inputs": { "a": "a" } }, "a": { "locked":
			{ "type": "path", "path": %q, "narHash": "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=" } } } }`, version, path)
	}
	for _, c := range []struct{ lock, expression, want string }{
		{"", "inputs.a.n", "does not pin the input `a`"},
		{pinned(7, "/nowhere"), "inputs.b.n", "does not pin the input `b`"},
		{pinned(7, "/nowhere"), "inputs.a.n", "'/nowhere' does not exist"},
		{pinned(7, folder(t, "flake.nix", "")), "inputs.a.n", "has changed since flake.lock pinned it"},
		{pinned(8, "/nowhere"), "inputs.a.n", "version 8"},
		{"<<<<<<< HEAD", "inputs.a.n", "flake.lock: cannot read the lock file: line 1"},
	} {
		dir := folder(t, "flake.nix", asksForOne)
		if c.lock != "" {
			write(t, dir, "flake.lock", c.lock)
		}
		newSession(t, dir, builtins.Options{}).wantError(c.expression, c.want)
	}

	dir := folder(t, "flake.nix", `{ outputs = _: { n = 1; }; }`, "inner/x", "")
	newSession(t, dir, builtins.Options{}).want("inputs.self.n", "1")
	newSession(t, filepath.Join(dir, "inner"), builtins.Options{}).want("inputs", "{ }")
	run(t, dir, "git", "init", "-q")
	newSession(t, dir, builtins.Options{}).wantError("inputs.self.n", "git add flake.nix")
	if err := os.Mkdir(filepath.Join(dir, "inner", ".git"), 0o755); err != nil {
		t.Fatal(err)
	}
	newSession(t, filepath.Join(dir, "inner"), builtins.Options{}).want("inputs", "{ }")
}

func TestAFileThatAFlakeLacksGetsAdvice(t *testing.T) {
	root := folder(t, "flake.nix", "{ outputs = _: { read = name: builtins.readFile (./. + name); }; }", ".gitignore", "*.key\n*.tfvars")
	commit(t, root)
	for name, want := range map[string]string{
		"hosts/new.nix": "Run `git add` on hosts/new.nix", "web.key": "If it holds no secret, run `git add -f`", "prod.tfvars": "may hold secrets",
	} {
		write(t, root, name, "")
		newSession(t, root, builtins.Options{}).wantError(`inputs.self.read "/`+name+`"`, want)
	}
}

func TestFlakeSubmodules(t *testing.T) {
	testenv.NixStore(t)
	vendor := folder(t, "word.nix", `"ann"`)
	commit(t, vendor)
	const outputs = `outputs = _: { word = import ./vendor/word.nix; }; }`
	root := folder(t, "flake.nix", "{ "+outputs)
	commit(t, root)
	run(t, root, "git", "-c", "protocol.file.allow=always", "submodule", "add", "-q", vendor, "vendor")
	newSession(t, root, builtins.Options{}).wantError("inputs.self.word", "submodule vendor")

	// As in Nix, a submodule that is no part of the source does not make it dirty.
	commit(t, root)
	write(t, root, "vendor/word.nix", `"bob"`)
	newSession(t, root, builtins.Options{}).want("inputs.self ? rev", "true")
	run(t, root, "git", "config", "submodule.vendor.ignore", "all")
	newSession(t, root, builtins.Options{}).want(`fetchGit { url = ./.; submodules = true; } ? dirtyRev`, "true")
	write(t, root, "vendor/word.nix", `"ann"`)

	write(t, root, "flake.nix", "{ inputs.self.submodules = true; "+outputs)
	commit(t, root)
	write(t, root, "vendor/untracked", "")
	s := newSession(t, root, builtins.Options{})
	s.want("with inputs.self; [ word submodules ]", `[ "ann" true ]`)
	want := run(t, root, "nix", "eval", "--impure", "--expr", `(builtins.fetchGit { url = ./.; submodules = true; }).narHash`)
	s.want("inputs.self.narHash", want)

	write(t, root, "vendor/prod.tfvars", "secret = 1")
	run(t, root+"/vendor", "git", "add", "prod.tfvars")
	s.wantError(`fetchGit { url = ./.; submodules = true; }`, "prod.tfvars may hold secrets")

	run(t, root, "git", "submodule", "deinit", "-q", "--force", "vendor")
	newSession(t, root, builtins.Options{}).wantError("inputs.self.word", "vendor is not checked out")
}
