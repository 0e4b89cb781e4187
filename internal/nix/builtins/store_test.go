package builtins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/testenv"
)

func sampleTree(t *testing.T) string {
	dir := filepath.Join(folder(t), "é d")
	write(t, dir, "src/a.txt", "a\n", "src/a/b.nix", "toString ./c", "src/a-b", "", "src/é $x\".txt", "x", "src/run", "#!/bin/sh\n")
	run(t, dir, "sh", "-c", "chmod +x src/run && ln -s a.txt src/link && ln -s src via && mkdir src/empty")
	return dir
}

func TestSourcesAgreeWithNix(t *testing.T) {
	testenv.NixStore(t)
	s := newSession(t, sampleTree(t), builtins.Options{})
	for _, expression := range []string{
		`[ "${./src}" "${./src/run}" "${./src/link}" "${./via}" "${./via/a}" ]`,
		`[ (path { path = ./via; }) (path { path = ./src/link; recursive = false; }) (path { path = ./.; name = "n"; }) ]`,
		`filterSource (p: type: type != "symlink" && p != toString ./src/a) ./src`,
		`let f = filterSource (p: _: baseNameOf p != "a") ./src; in [ (readDir f) (pathExists "${f}/a/b.nix") (readFile "${f}/link") (path { path = f; name = "again"; }) ]`,
		`[ (import "${./src}/a/b.nix") (readFileType "${./src}/link") (import (toFile "f.nix" "1 + 1")) (storePath "${./src}/a") ]`,
		`getContext (readFile (toFile "f" "${./src/run} ${substring 0 0 "${./src}"}"))`,
		`scopedImport { toString = p: baseNameOf p; } ./src/a/b.nix`,
	} {
		s.wantNix(expression)
	}
}

const script = `name: command: derivation { inherit name; system = currentSystem; builder = "/bin/sh"; args = [ "-c" command ]; }`

func TestRealise(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, store string) {
		var notes []string
		s := newSession(t, sampleTree(t), builtins.Options{Notify: func(message string) { notes = append(notes, message) }})
		s.want(`let script = `+script+`; in isString "${script "lazy" "exit 1"}"`, "true")
		if _, err := os.Stat(store); err == nil {
			t.Error("evaluation alone made a store")
		}
		wantFiles(t, s.mustRealise(`filterSource (p: _: baseNameOf p != "a") ./src`), `a-b a.txt link run é $x".txt`)

		built := s.mustRealise(`let script = ` + script + `; inner = script "inner" "read x < ${./src}/a.txt; echo \"$x\" > $out";
			in script "outer" "read x < ${inner}; read y < ${toFile "y" "b ${./src/run}\n"}; echo \"$x $y\" > $out"`)
		if text, err := os.ReadFile(built); !strings.HasPrefix(string(text), "a b "+store) {
			t.Errorf("the build gave %q, %v", text, err)
		}
		if len(notes) != 1 || !strings.HasSuffix(notes[0], "outer.drv") {
			t.Errorf("told of %q", notes)
		}
		s.want(`let script = `+script+`; in import (script "n.nix" "echo 6 '*' 7 > $out")`, "42")
		s.wantError(`let script = `+script+`; in readFile (script "broken" "echo the reason; exit 1")`, "the reason")
	})
}

func TestWithoutNix(t *testing.T) {
	testenv.NixStore(t)
	s := newSession(t, sampleTree(t), builtins.Options{})
	t.Setenv("PATH", "")
	s.want(`readFile "${./src}/a.txt"`, `"a\n"`)
	s.wantError(`fetchurl "file:///nowhere"`, "that needs Nix")
	s.wantError(`let script = `+script+`; in import (script "n" "")`, "that needs Nix")
	if _, err := s.realise(`./src/run`); err == nil || !strings.Contains(err.Error(), "builtins.readFile") {
		t.Errorf("got %v, want the alternative", err)
	}
}

func TestChangedSourceIsNotRealised(t *testing.T) {
	testenv.NixStore(t)
	dir := folder(t, "a", "old")
	s := newSession(t, dir, builtins.Options{})
	s.want(`isString "${./a}"`, "true")
	write(t, dir, "a", "new")
	if _, err := s.realise("./a"); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsStayOutOfTheStore(t *testing.T) {
	testenv.NixStore(t)
	dir := folder(t, "p/infra.nix", "{ }", "p/terraform.tfstate", "{}", "p/envs/prod.tfvars", "a = 1", "p/.firn/default/x", "")
	s := newSession(t, dir, builtins.Options{})
	wantFiles(t, s.mustRealise("./p"), "infra.nix")
	s.wantError(`fetchTree { type = "path"; path = ./p; }`, "may hold secrets")
	s.wantError(`getFlake "path:${toString ./p}?dir=envs"`, "may hold secrets")
	for expression, session := range map[string]session{"./p/terraform.tfstate": s, "./p": newSession(t, dir, builtins.Options{HashPrivateFiles: true})} {
		if _, err := session.realise(expression); err == nil || !strings.Contains(err.Error(), "may hold secrets") {
			t.Errorf("%s: got %v", expression, err)
		}
	}

	secret := eval.NewKnowledge(func(*eval.Leaf) (eval.Value, error) { return eval.NewString("hunter2"), nil })
	secret.Redact = func() bool { return true }
	late := eval.NewLeaf(&eval.Leaf{Key: "secret"})
	for _, function := range []string{`x: fetchurl "file:///${x}"`, `x: readFile ((` + script + `) "n" x)`} {
		if _, err := s.Resolve(s.Apply(s.lazy(function), late), secret); err == nil || !strings.Contains(err.Error(), "sensitive") {
			t.Errorf("%s: got %v", function, err)
		}
	}
}

func TestFetchersAgreeWithNix(t *testing.T) {
	testenv.NixStore(t)
	dir := folder(t, "repo/default.nix", "7", "file", "text")
	run(t, dir, "tar", "czf", "repo.tar.gz", "repo")
	commit(t, filepath.Join(dir, "repo"))
	s := newSession(t, dir, builtins.Options{})
	for _, expression := range []string{
		`let f = fetchurl "file://%s/file"; in [ f (getContext f) (readFile f) ]`,
		`import (fetchTarball { url = "file://%s/repo.tar.gz"; name = "n"; })`,
		`let r = fetchGit (/. + "%s/repo"); in [ r (getContext r.outPath) (import r) ]`,
		`fetchTree { type = "git"; url = "file://%s/repo"; ref = "main"; }`,
		`fetchTree "file://%s/repo.tar.gz"`,
		`import (findFile [ { path = "file://%s/repo.tar.gz"; prefix = "r"; } ] "r")`,
		`let r = parseFlakeRef "git+file://%s/repo?ref=main"; in [ r (flakeRefToString r) ]`,
	} {
		s.wantNix(fmt.Sprintf(expression, dir))
	}
	s.wantError(fmt.Sprintf(`fetchurl { url = "file://%s/file"; sha256 = ""; }`, dir), "hash mismatch")

	t.Setenv("PATH", "") // what is pinned and present needs no Nix
	s.want(`readFile (fetchurl { url = "file:///gone/file"; sha256 = hashString "sha256" "text"; })`, `"text"`)
}

func TestObservationsFollowWhatWasRead(t *testing.T) {
	for expression, change := range map[string]string{
		`import ./d`:                       "echo 2 > d/default.nix",
		`import ./link`:                    "ln -sf other.nix link",
		`readFile ./other.nix`:             "echo >> other.nix",
		`readDir ./.`:                      "touch new",
		`pathExists ./new`:                 "touch new",
		`"${./.}"`:                         "chmod +x d/default.nix",
		`filterSource (_: _: true) ./.`:    "touch d/new",
		`filterSource (_: _: true) ./d`:    "echo >> d/default.nix",
		`hashFile "md5" ./d/default.nix`:   "rm -r d",
		`readFileType ./link`:              "rm link && touch link",
		`findFile [ { path = ./.; } ] "d"`: "rm -r d",
	} {
		dir := folder(t, "d/default.nix", "1", "other.nix", "3")
		run(t, dir, "ln", "-s", "d/default.nix", "link")
		seen := map[[2]string]string{}
		s := newSession(t, dir, builtins.Options{Observe: func(kind, name, hash string) { seen[[2]string{kind, name}] = hash }})
		s.want("deepSeq ("+expression+") true", "true")
		stale := func() bool {
			for read, hash := range seen {
				if builtins.Rehash(read[0], read[1]) != hash {
					return true
				}
			}
			return false
		}
		if write(t, dir, "terraform.tfstate", "{}", ".firn/x", "", "firn.tf.json", `{"//": "Generated by firn"}`); stale() {
			t.Errorf("%s depends on what a run writes", expression)
		}
		if run(t, dir, "sh", "-c", change); !stale() {
			t.Errorf("%s misses %q", expression, change)
		}
	}
}
