package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// atRoot runs a program in the repository, with the developer's own environment.
func atRoot(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = "..", append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
}

// runsTheExample applies the README's first example, outside the checkout, with an installed firn.
func runsTheExample(t *testing.T, program string) {
	t.Helper()
	c := newCheckout(t, testenv.Tool(t, "tofu"), nil)
	example, err := os.ReadFile("../examples/hello/infra.nix")
	if err != nil {
		t.Fatal(err)
	}
	c.write("infra.nix", string(example))
	wantText(t, c.must(program, "apply", "-auto-approve"), "Apply complete!")
	c.must(program, "plan", "-detailed-exitcode")
}

func TestReleasePackages(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "dpkg-deb")
	dist := newCheckout(t, "tofu", nil)
	atRoot(t, []string{"DIST=" + dist.dir}, "scripts/release", "1.2.3-rc1", "linux/"+runtime.GOARCH)
	dist.must("sha256sum", "--check", "SHA256SUMS")

	deb, archive := "firn_1.2.3-rc1_"+runtime.GOARCH+".deb", "firn_1.2.3-rc1_linux_"+runtime.GOARCH
	wantText(t, dist.must("dpkg-deb", "--field", deb, "Version"), "1.2.3~rc1")
	dist.must("dpkg-deb", "--extract", deb, "root")
	dist.must("tar", "-xzf", archive+".tar.gz")
	for program, completion := range map[string]string{
		"root/usr/bin/firn": "root/usr/share/bash-completion/completions/firn",
		archive + "/firn":   archive + "/completions/firn.bash",
	} {
		program = filepath.Join(dist.dir, program)
		wantText(t, dist.must(program, "version"), "firn 1.2.3-rc1 ")
		wantText(t, dist.read(completion), "__start_firn")
		runsTheExample(t, program)
	}
}

func TestInstallFromGit(t *testing.T) {
	t.Parallel()
	repository, err := filepath.Abs("..")
	if _, missing := os.Stat(filepath.Join(repository, ".git")); err != nil || missing != nil {
		testenv.Missing(t, "a git checkout")
	}
	dir := t.TempDir()
	atRoot(t, nil, testenv.Tool(t, "git"), "clone", "--quiet", "--depth=1", "file://"+repository, filepath.Join(dir, "firn"))
	atRoot(t, []string{"GOBIN=" + filepath.Join(dir, "bin")}, "go", "install", "-C", filepath.Join(dir, "firn"), "./cmd/firn")
	// The README's first command runs in the clone, where the example must not need the flake that packages firn.
	clone := newCheckout(t, testenv.Tool(t, "tofu"), nil)
	clone.dir, clone.env = filepath.Join(dir, "firn"), append(clone.env, "PATH=")
	if o := clone.start(filepath.Join(dir, "bin", "firn"), "-chdir=examples/hello", "apply", "-auto-approve").wait(); o.code != 0 || o.stderr != "" {
		t.Errorf("the example ended with %d:\n%s", o.code, o)
	}
	if changed := clone.must("git", "status", "--porcelain"); changed != "" {
		t.Errorf("the example left files that git does not ignore:\n%s", changed)
	}
	if err := os.RemoveAll(filepath.Join(dir, "firn")); err != nil {
		t.Fatal(err)
	}
	runsTheExample(t, filepath.Join(dir, "bin", "firn"))
}

// TestFilesOfEarlierReleases opens the states and the saved plans in testdata/releases.
func TestFilesOfEarlierReleases(t *testing.T) {
	t.Parallel()
	shown := map[string][]string{
		"0.1.0":         {"2 to change", "holds"},
		"0.1.0-batches": {"19 to add, 41 to change, 2 to destroy"},
		"0.1.0-calls":   {"2 to change", "holds"},
		"0.1.0-shapes":  {"0 to add, 24 to change, 0 to destroy"},
		"0.1.0-destroy": {"0 to add, 0 to change, 5 to destroy"},
		"0.1.0-large":   {"0 to add, 210 to change, 0 to destroy"},
		"0.1.0-secrets": {"2 to add, 17 to change, 0 to destroy", "(sensitive value)"},
	}
	folders, err := filepath.Glob("testdata/releases/[0-9]*")
	if err != nil || len(folders) != len(shown) {
		t.Fatalf("there are %d fixtures, and %d are listed here (%v)", len(folders), len(shown), err)
	}
	engine := testenv.Tool(t, "tofu")
	testenv.Providers(t, "local", "tls")
	for name, lines := range shown {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, engine, nil)
			if err := os.CopyFS(c.dir, os.DirFS("testdata/releases/"+name)); err != nil {
				t.Fatal(err)
			}
			c.write("terraform.tfstate", c.read("state.json"))
			c.firn("plan", "-detailed-exitcode")
			plan := c.firn("show", "-no-color", "saved.bin")
			if wantText(t, plan, lines...); strings.Contains(strings.ToLower(plan), "not-a-real") {
				t.Errorf("the plan shows a secret:\n%s", plan)
			}
			c.firn("apply", "-continue", "saved.bin")
			wantOutputs(t, c, "testdata/releases/outputs/"+name+".json")
			if name == "0.1.0-destroy" {
				if left := c.firn("state", "list") + c.read("gone-A-USER") + c.read("gone-B-USER"); left != "" {
					t.Errorf("the state still has %s", left)
				}
			}
		})
	}
}

// wantOutputs compares the values of a project's outputs with those in a JSON file.
func wantOutputs(t *testing.T, c *checkout, file string) {
	t.Helper()
	var got map[string]struct{ Value any }
	var want map[string]any
	text, err := os.ReadFile(file)
	if err := errors.Join(err, json.Unmarshal(text, &want), json.Unmarshal([]byte(c.firn("output", "-json")), &got)); err != nil {
		t.Fatal(err)
	}
	if len(got) != len(want) {
		t.Errorf("there are %d outputs, want %d", len(got), len(want))
	}
	for name, value := range want {
		if !reflect.DeepEqual(got[name].Value, value) {
			t.Errorf("the output %s is\n%v\nwant\n%v", name, got[name].Value, value)
		}
	}
}
