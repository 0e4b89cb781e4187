package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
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

// TestFilesOfEarlierReleases opens the state and the saved plan that each release left in testdata/releases.
func TestFilesOfEarlierReleases(t *testing.T) {
	t.Parallel()
	releases, err := filepath.Glob("testdata/releases/[0-9]*")
	if err != nil || len(releases) == 0 {
		t.Fatalf("no release has fixtures (%v)", err)
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			c := newCheckout(t, testenv.Tool(t, "tofu"), nil)
			if err := os.CopyFS(c.dir, os.DirFS(release)); err != nil {
				t.Fatal(err)
			}
			if err := os.Rename(filepath.Join(c.dir, "state.json"), filepath.Join(c.dir, "terraform.tfstate")); err != nil {
				t.Fatal(err)
			}
			c.firn("plan", "-detailed-exitcode")
			wantText(t, c.firn("show", "saved.bin"), "2 to change", "holds")
			c.firn("apply", "-continue", "saved.bin")
			if got := strings.TrimSpace(c.firn("output", "-json", "users")); got != `["ANN","BOB","CY"]` {
				t.Errorf("the users are %s", got)
			}
		})
	}
}
