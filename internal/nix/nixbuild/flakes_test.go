package nixbuild

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/testenv"
)

func TestADirtyFlakeKnowsItsCommit(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		stamp := `{ outputs = { self }: { stamp = builtins.toFile "stamp" (toString [ self.dirtyRev or "" self.sourceInfo.dirtyShortRev or "" self.rev or "" ]); }; }`
		c := newCheckout(t, map[string]string{"flake.nix": stamp, "sub/flake.nix": stamp, "note": "one"})
		rev := c.commit()
		root, sub := Request{Flake: c.dir, Attr: []string{"stamp"}}, Request{Flake: c.dir + "/sub", Attr: []string{"stamp"}}
		c.expect(root, "  "+rev)
		c.write(map[string]string{"note": "two"})
		c.again().expect(root, rev+"-dirty "+rev[:7]+"-dirty ")
		c.expect(sub, rev+"-dirty "+rev[:7]+"-dirty ")
	})
}

func TestSubmodules(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, store string) {
		add := func(to, from *checkout, name string) {
			to.exec("git", "-c", "protocol.file.allow=always", "submodule", "add", "-q", from.dir, name)
			to.exec("git", "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
		}
		inner := newCheckout(t, map[string]string{"word.nix": `"inner"`, "prod.tfvars": "hunter2"})
		outer := newCheckout(t, map[string]string{"word.nix": `import ./deep/word.nix`})
		c := newCheckout(t, map[string]string{
			"flake.nix": flake, "asks/flake.nix": "{ inputs.self.submodules = true;" + flake[1:],
			"plain.nix": `(` + write + `) "plain" (import (./. + "/my vendor/word.nix"))`,
		})
		inner.commit()
		outer.commit()
		add(outer, inner, "deep")
		outer.commit()
		c.commit()
		add(c, outer, "my vendor")
		rev := c.commit()
		c.write(map[string]string{"my vendor/deep/word.nix": `"edited"`, "my vendor/untracked": "hunter2"})

		url := "git+file://" + strings.ReplaceAll(c.dir, " ", "%20")
		asks, plain := call(c.dir+"/asks", "read", "file", "../my vendor/word.nix"), Request{File: c.dir + "/plain.nix"}
		c.expect(asks, "edited")
		if about := c.text(Request{Flake: c.dir, Attr: []string{"about"}}); !strings.Contains(about, rev) {
			t.Errorf("a flake that does not ask for its changed submodule says %q of itself", about)
		}
		c.expect(call(url+"?submodules=1", "read", "file", "my vendor/word.nix"), "edited")
		c.expect(call(url+"?dir=asks&rev="+rev, "read", "file", "../my vendor/word.nix"), "inner")
		c.refuse(call(c.dir, "read", "file", "my vendor/word.nix"), "submodule my vendor", "inputs.self.submodules = true")
		for _, pattern := range []string{"*/my vendor/untracked", "*/my vendor/deep/prod.tfvars"} {
			if found, _ := filepath.Glob(filepath.Join(store, pattern)); found != nil {
				t.Errorf("the store has %q", found)
			}
		}
		c.expect(plain, "edited")

		c.exec("git", "-C", "my vendor", "submodule", "deinit", "-q", "--force", "deep")
		c.again().refuse(asks, "my vendor/deep is not checked out", "git submodule update")
		c.refuse(plain, "submodule my vendor/deep", "git submodule update")
	})
}

func TestNixConfigAppliesWhereItIsTrusted(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		dir := testenv.NixDir(t)
		t.Setenv("XDG_DATA_HOME", dir)
		cache, archive, config := "file://"+dir+"/cache?trusted=1", dir+"/flake.tar.gz", os.Getenv("NIX_CONFIG")
		c := newCheckout(t, map[string]string{"flake.nix": fmt.Sprintf(`{ nixConfig.extra-substituters = [ %q ];`, cache) + flake[1:]})
		c.exec("tar", "-czf", archive, "--transform=s,^[.],flake,", ".")
		built := c.path(call(c.dir, "echo", "text", "slow"))
		c.exec("nix", "copy", "--to", cache, built)
		expect := func(flake, want string) {
			t.Helper()
			os.RemoveAll(filepath.Join(c.dir, ".firn"))
			c.exec("nix-store", "--delete", built)
			c.again().expect(call(flake, "echo", "text", "slow"), "slow")
			if log := strings.Join(c.log, "\n"); !strings.Contains(log, want) || strings.Contains(log, "ignoring") != strings.Contains(log, "writing echo") {
				t.Errorf("want %q, and either the cache or a warning, in:\n%s", want, log)
			}
		}
		expect("file://"+archive, "ignoring extra-substituters in the flake's nixConfig")
		t.Setenv("NIX_CONFIG", config+"\naccept-flake-config = true")
		expect("file://"+archive, "copying path")
		t.Setenv("NIX_CONFIG", config)
		answers, _ := json.Marshal(map[string]map[string]bool{"extra-substituters": {cache: true}})
		(&checkout{t: t, dir: dir}).write(map[string]string{"nix/trusted-settings.json": string(answers)})
		expect(c.dir, "copying path")
	})
}

func TestADrvPathIsKeptAndNotBuilt(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, _ string) {
		c := newCheckout(t, map[string]string{"flake.nix": flake})
		request := Request{Flake: c.dir, NixOS: true, Name: "web", Attr: append(toplevel[:4:4], "drvPath")}
		drv := c.path(request)
		c.exec("nix-store", "--gc")
		if again := c.again().path(request); again != drv || len(c.log) > 0 {
			t.Errorf("an unchanged derivation is %s, want %s, and logged %q", again, drv, c.log)
		}
		if _, err := os.Stat(c.exec("nix-store", "--query", "--outputs", drv)); err == nil || !IsDerivation(drv) {
			t.Errorf("%s was built", drv)
		}
	})
}
