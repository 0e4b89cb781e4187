package nixbuild

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"firn/internal/testenv"
)

// write is a Nix function from a name and a text to a derivation of that text.
const write = `name: text: derivation {
  inherit name text; system = "x86_64-linux"; builder = "/bin/sh"; passAsFile = [ "text" ];
  args = [ "-c" "echo writing $name; /bin/cat $textPath > $out" ];
}`

// flake has a function as its package, and a stand-in with the interface of nixosSystem.
const flake = `{ outputs = { self, ... }@inputs: let write = ` + write + `;
  system = specialArgs: {
    extendModules = new: system (specialArgs // new.specialArgs);
    config.system.build.toplevel = write "system" (builtins.toJSON specialArgs);
  };
in {
  nixosConfigurations.web = system { };
  echo = args: write "echo" args.text;
  read = { file }: write "read" (import (./. + "/${file}"));
  about = write "about" "${self} ${self.rev or "dirty"} ${toString self.lastModified}";
  impure = write "impure" builtins.currentTime;
  input = write "input" inputs.other.word;
}; }`

var toplevel = []string{"config", "system", "build", "toplevel"}

type checkout struct {
	t   *testing.T
	dir string
	log []string
	*Builder
}

func newCheckout(t *testing.T, files map[string]string) *checkout {
	c := &checkout{t: t, dir: filepath.Join(t.TempDir(), "my répo")}
	c.write(files)
	return c.again()
}

// again stands for a new run of firn.
func (c *checkout) again() *checkout {
	c.log = nil
	c.Builder = New(Options{Project: c.dir, Cache: filepath.Join(c.dir, ".firn", "nix"), Progress: func(line string) { c.log = append(c.log, line) }})
	return c
}

func (c *checkout) write(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(c.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			c.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c *checkout) exec(program string, args ...string) string {
	c.t.Helper()
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = c.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (c *checkout) commit() string {
	c.exec("git", "init", "-q")
	c.exec("git", "add", "-A", ":!.firn")
	c.exec("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "test")
	return c.exec("git", "rev-parse", "HEAD")
}

func (c *checkout) path(r Request) string {
	c.t.Helper()
	path, err := c.Build(c.t.Context(), r)
	if err != nil {
		c.t.Fatal(err)
	}
	return path
}

func (c *checkout) text(r Request) string {
	c.t.Helper()
	content, err := os.ReadFile(c.path(r))
	if err != nil {
		c.t.Fatal(err)
	}
	return string(content)
}

func (c *checkout) expect(r Request, want string) {
	c.t.Helper()
	if got := c.text(r); got != want {
		c.t.Errorf("%s built %.200q, want %.200q", r.Label(), got, want)
	}
}

func (c *checkout) refuse(r Request, parts ...string) {
	c.t.Helper()
	_, err := c.Build(c.t.Context(), r)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			c.t.Errorf("no %q in the error: %v", part, err)
		}
	}
	if err != nil && strings.Contains(err.Error(), "firn-build") {
		c.t.Errorf("the error shows the driver: %v", err)
	}
}

func call(flake, attr, name, value string) Request {
	args, _ := json.Marshal(map[string]string{name: value})
	return Request{Flake: flake, Attr: []string{attr}, Args: args}
}

func TestValuesArriveUnchanged(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		c := newCheckout(t, map[string]string{"flake.nix": flake})
		text := strings.Repeat("\"q\" '' ${HOME} $(id) \\n %{x}\r\n\tžluťoučký 日本語 😀 <&>\u2028", 20000)
		c.expect(call(c.dir, "echo", "text", text), text)
		c.expect(Request{Flake: c.dir, NixOS: true, Name: "web", Attr: toplevel, Args: []byte(`{"a b":[9007199254740993,1.5,null,true]}`)},
			`{"a b":[9007199254740993,1.5,null,true]}`)

		first := c.path(call(c.dir, "echo", "text", "first"))
		second := c.path(call(c.dir, "echo", "text", "see "+first+"."))
		if got := c.exec("nix-store", "--query", "--references", second); got != first {
			t.Errorf("a result made from another refers to %q, want %q", got, first)
		}
	})
}

func TestEveryKindOfFlake(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		c := newCheckout(t, map[string]string{"flake.nix": flake, "sub dir/flake.nix": flake, "word.nix": `"committed"`})
		root, sub := call(c.dir, "read", "file", "word.nix"), call(filepath.Join(c.dir, "sub dir"), "read", "file", "../word.nix")
		c.expect(root, "committed") // outside git

		archive := filepath.Join(testenv.NixDir(t), "flake.tar.gz")
		c.exec("tar", "-czf", archive, "--exclude=.firn", "--transform=s,^[.],flake,", ".")
		c.expect(call("file://"+archive, "read", "file", "word.nix"), "committed")

		rev := c.commit()
		c.again().expect(sub, "committed")
		if about := c.text(Request{Flake: c.dir, Attr: []string{"about"}}); !strings.Contains(about, rev) {
			t.Errorf("a clean flake says %q of itself", about)
		}

		c.write(map[string]string{"word.nix": `"dirty"`, "new.nix": `"new"`})
		c.again().expect(root, "dirty")
		c.expect(call("git+file://"+strings.ReplaceAll(c.dir, " ", "%20")+"?dir=sub%20dir&rev="+rev, "read", "file", "../word.nix"), "committed")
		c.expect(call("path:.", "read", "file", "new.nix"), "new")
		c.refuse(call(c.dir, "read", "file", "new.nix"), filepath.Join(c.dir, "new.nix"), "git add")
		if about := c.text(Request{Flake: c.dir, Attr: []string{"about"}}); !strings.Contains(about, " dirty ") {
			t.Errorf("a dirty flake says %q of itself", about)
		}
	})
}

func TestAFlakeBuildsAsNixBuildDoes(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		other := &checkout{t: t, dir: testenv.NixDir(t)}
		other.write(map[string]string{"flake.nix": `{ outputs = _: { word = "from an input"; }; }`})
		other.commit()
		c := &checkout{t: t, dir: testenv.NixDir(t)}
		c.write(map[string]string{"flake.nix": flake, "sub/flake.nix": `{ inputs.other.url = "git+file://` + other.dir + `";` + flake[1:]})
		c.commit()
		input := Request{Flake: filepath.Join(c.dir, "sub"), Attr: []string{"input"}}
		c.again().refuse(input, "nix flake lock")
		c.exec("nix", "flake", "lock", "./sub")
		c.commit()
		c.again().expect(input, "from an input")
		if got, want := c.path(Request{Flake: c.dir, Attr: []string{"about"}}), c.exec("nix", "eval", "--raw", ".#about.outPath"); got != want {
			t.Errorf("built %s, and Nix alone %s", got, want)
		}
	})
}

func TestPlainFiles(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		c := newCheckout(t, map[string]string{
			"write.nix":       write,
			"pkg/default.nix": `{ word }: { a.b = import ../write.nix "b" word; }`,
			"host.nix":        `{ specialArgs }: { config.system.build.toplevel = import ./write.nix "host" specialArgs.ip; }`,
			"module.nix":      `{ config, ... }: { }`,
			"outside.nix":     `import ../elsewhere.nix`,
		})
		c.expect(Request{File: filepath.Join(c.dir, "pkg"), Attr: []string{"a", "b"}, Args: []byte(`{"word":"w"}`)}, "w")
		c.expect(Request{File: filepath.Join(c.dir, "host.nix"), NixOS: true, Attr: toplevel, Args: []byte(`{"ip":"192.0.2.1"}`)}, "192.0.2.1")
		c.refuse(Request{File: filepath.Join(c.dir, "module.nix"), NixOS: true, Attr: toplevel}, "not a module")
		c.refuse(Request{File: filepath.Join(c.dir, "pkg"), Args: []byte(`{"word":"w"}`)}, "must be a derivation", "there is: a")
		c.refuse(Request{File: filepath.Join(c.dir, "outside.nix")}, "sees only the files in "+c.dir)
	})
}

func TestNoSecretEntersTheStore(t *testing.T) {
	const secret = "hunter2"
	var plan bytes.Buffer
	archive := zip.NewWriter(&plan)
	entry, _ := archive.CreateHeader(&zip.FileHeader{Name: "tfplan"})
	fmt.Fprint(entry, secret)
	archive.Close()
	files := map[string]string{
		"flake.nix": flake, "default.nix": `(` + write + `) "all" "${./.}"`, "notes.txt": "public",
		"saved": plan.String(), "kept/any-name": `{"version":4,"terraform_version":"1.11.5","outputs":"` + secret,
		"plan.json":    `{"format_version":"1.2","terraform_version":"1.11.5","variables":"` + secret,
		"firn.tf.json": "{\n  \"//\": \"Generated by firn " + secret,
	}
	for _, name := range []string{
		"terraform.tfstate", "terraform.tfstate.backup", "terraform.tfstate.d/prod/x", "envs/prod.tfvars", "a.auto.tfvars.json",
		"envs/prod.tfbackend", "terraform.tflocals", "sub/.firn/default/x", "sub/.terraform/x", "x.tfplan",
	} {
		files[name] = secret
	}
	for _, inGit := range []bool{false, true} {
		t.Run(fmt.Sprint("git=", inGit), func(t *testing.T) {
			store, c := testenv.NixStore(t), newCheckout(t, files)
			if inGit {
				c.commit()
			}
			if err := os.WriteFile(filepath.Join(c.dir, "key.pem"), []byte(secret), 0o600); err != nil {
				t.Fatal(err)
			}
			source, _, _ := strings.Cut(c.text(Request{Flake: c.dir, Attr: []string{"about"}}), " ")
			for _, copied := range []string{source, c.text(Request{File: c.dir})} {
				if _, err := os.Stat(filepath.Join(copied, "notes.txt")); err != nil {
					t.Error(err)
				}
			}
			c.refuse(call(c.dir, "read", "file", "envs/prod.tfvars"), "may hold secrets, such as envs/prod.")
			_ = filepath.WalkDir(store, func(path string, _ fs.DirEntry, _ error) error {
				if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
					t.Errorf("the secret is in %s", path)
				}
				return nil
			})
		})
	}
}

func TestLogsAndFailures(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		c := newCheckout(t, map[string]string{
			"flake.nix": flake, "wrong.nix": "\n1 + undefinedName",
			"fails.nix": `derivation { name = "fails"; system = builtins.currentSystem; builder = "/bin/sh"; args = [ "-c" "echo no compiler; exit 3" ]; }`,
		})
		c.path(call(c.dir, "echo", "text", "x"))
		if log := strings.Join(c.log, "\n"); !strings.Contains(log, "echo: building echo (1 of 1)\necho: echo> writing echo") {
			t.Errorf("the log is:\n%s", log)
		}
		c.refuse(Request{File: filepath.Join(c.dir, "fails.nix")}, "exit code 3", "no compiler")
		c.refuse(call(c.dir, "read", "file", "wrong.nix"), "undefined variable 'undefinedName'", filepath.Join(c.dir, "wrong.nix:2:5"))
		c.refuse(Request{Flake: c.dir, NixOS: true, Name: "wbe", Attr: toplevel}, `there is no "wbe"; there is: web`)
		c.refuse(Request{Flake: c.dir, Attr: []string{"impure"}}, "currentTime")
		c.refuse(Request{Flake: "github:a/b#web"}, "after #")
		t.Setenv("PATH", "")
		c.again().refuse(call(c.dir, "echo", "text", "x"), "needs Nix")
	})
}

func TestIndependentBuildsRunSideBySide(t *testing.T) {
	testenv.NixStore(t)
	// Each build ends only once it has seen the other start.
	c := newCheckout(t, map[string]string{"default.nix": `{ dir, me, other }: derivation {
  name = me; system = builtins.currentSystem; builder = "/bin/sh";
  args = [ "-c" ": > ${dir}/${me}; for i in $(/usr/bin/seq 600); do [ -e ${dir}/${other} ] && : > $out && exit; /bin/sleep 0.1; done" ];
}`})
	dir := t.TempDir()
	var builds sync.WaitGroup
	for _, pair := range [][2]string{{"a", "b"}, {"b", "a"}} {
		builds.Go(func() {
			args := fmt.Appendf(nil, `{"dir":%q,"me":%q,"other":%q}`, dir, pair[0], pair[1])
			if _, err := c.Build(t.Context(), Request{File: c.dir, Args: args}); err != nil {
				t.Error(err)
			}
		})
	}
	builds.Wait()
}

func TestResultsLiveWhileTheStateMentionsThem(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		c := newCheckout(t, map[string]string{"flake.nix": flake})
		wanted := call(c.dir, "echo", "text", "new")
		old, current := c.path(call(c.dir, "echo", "text", "old")), c.path(wanted)
		if err := c.Prune(func() ([]byte, error) { return []byte(`{"system":"` + current + `"}`), nil }); err != nil {
			t.Fatal(err)
		}
		c.exec("nix-store", "--gc")
		if _, err := os.Stat(old); err == nil {
			t.Errorf("%s is still kept", old)
		}
		if got := c.again().path(wanted); got != current || len(c.log) > 0 {
			t.Errorf("an unchanged build gave %s, want %s, and logged %q", got, current, c.log)
		}
		clone := newCheckout(t, map[string]string{"flake.nix": flake})
		if got := clone.path(call(clone.dir, "echo", "text", "new")); got != current || strings.Contains(fmt.Sprint(clone.log), "building") {
			t.Errorf("a fresh clone gave %s, want %s, and logged %q", got, current, clone.log)
		}
	})
}
