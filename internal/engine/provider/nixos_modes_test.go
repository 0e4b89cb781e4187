package provider

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"firn/internal/testenv"
)

func TestBootMode(t *testing.T) {
	d := onTofu(t)
	second := d.system("second", "", `echo "install=$NIXOS_INSTALL_BOOTLOADER" >>/run/actions`)
	d.declare(second, attrs{"mode": "boot", "install_bootloader": true})
	d.apply()
	d.expectActions("second boot", "install=1")
	if active, boot := d.host.Systems(); active != d.first || boot != second {
		t.Errorf("the host runs %s and would boot %s", active, boot)
	}
	d.expectNoChange()

	d.declare(d.system("huge", "", "exit 1"), attrs{"mode": "boot"})
	mustContain(t, d.failApply(), "could not be made the one to boot")
	d.expectActions("huge boot", "second boot", "install=")

	d.host.Boot(d.first)
	d.declare(second, attrs{"mode": "boot", "install_bootloader": true})
	mustContain(t, d.run("plan"), fmt.Sprintf("%q -> %q", d.first, second))
}

func TestRebootMode(t *testing.T) {
	d := onTofu(t)
	reboot := func(token string) attrs {
		return attrs{"mode": "reboot", "connect_timeout": 2, "secrets": attrs{"token": attrs{"content": token, "path": "/run/keys.d/token", "owner": "app"}}}
	}
	second := d.system("second", "", "")
	d.host.Write("run/on-boot", `echo 'app:*:77:78::/:/bin/false' >>/etc/passwd`)
	d.declare(second, reboot("one"))
	mustContain(t, d.apply(), "applying this plan reboots a host")
	d.expectActions("second boot", "reboot", "second test", "second boot")
	d.expectFile("run/keys.d/token", "one", "77:78 400")
	d.expectNoChange()

	d.declare(second, reboot("two"))
	if out := d.apply(); strings.Contains(out, "reboots") {
		t.Errorf("a new secret speaks of a reboot:\n%s", out)
	}
	d.expectActions("second test", "second boot")

	for _, c := range []struct{ name, onBoot, message string }{
		{"fallback", "ln -sfn " + second + " /run/booted-system", "with another system than the new one"},
		{"degraded", "echo nginx.service >/run/failed", "nginx.service"},
		{"stuck", "mkdir /run/firn; : >/run/firn/rebooting", "it has not gone down"},
		{"gone", ": >/run/authorized_keys", "did not come back within 2s"},
	} {
		d.host.Write("run/on-boot", c.onBoot)
		d.declare(d.system(c.name, "", ""), attrs{"mode": "reboot", "connect_timeout": 2})
		mustContain(t, d.failApply(), c.message)
		d.expectActions(c.name+" boot", "reboot")
	}
}

func TestUnitsRestartWhenTheirSecretChanges(t *testing.T) {
	d := onTofu(t)
	declare := func(db, web string) {
		d.declare(d.first, attrs{"secrets": attrs{
			"db":  attrs{"content": db, "restart_units": []string{"db.service", `mnt-a\x2db.mount`}},
			"web": attrs{"content": web, "restart_units": []string{"web@1.service", "db.service"}},
		}})
	}
	declare("a", "a")
	d.apply()
	d.expectActions("first test", "try-restart db.service", `try-restart mnt-a\x2db.mount`, "try-restart web@1.service", "first boot")
	declare("a", "b")
	d.apply()
	d.expectActions("first test", "try-restart db.service", "try-restart web@1.service", "first boot")

	d.host.Write("run/on-restart", `if grep -q wrong /var/lib/firn/secrets/web; then echo web@1.service; fi >/run/failed`)
	declare("a", "wrong")
	mustContain(t, d.failApply(), "did not restart with its new secret", "web@1.service failed", "It went back")
	d.expectFile("var/lib/firn/secrets/web", "b", "0:0 400")
	if failed := d.host.Read("run/failed"); failed != "" {
		t.Errorf("after going back, %s has failed", failed)
	}
}

func TestTheHostBuildsADerivation(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, store string) {
		d := newDeployment(t, "tofu", store)
		instantiate := func(expression string) string {
			out, err := exec.Command("nix-instantiate", "--quiet", "--expr", expression).Output()
			if err != nil {
				t.Fatal(err)
			}
			return strings.TrimSpace(string(out))
		}
		derivation := instantiate("(" + testenv.NixOSSystem + `) { name = "remote"; }`)
		d.declare(derivation, attrs{"user": "deploy"})
		d.apply()
		d.expectActions("remote test", "remote boot")
		built, _ := d.host.Systems()
		if _, err := os.Stat(built); err == nil {
			t.Errorf("%s was built here", built)
		}
		d.expectNoChange()
		d.host.Boot(d.first)
		mustContain(t, d.run("plan"), fmt.Sprintf("%q -> %q", d.first, derivation))

		d.declare(instantiate(`derivation { name = "bad"; system = builtins.currentSystem; builder = "/bin/sh"; args = [ "-c" "echo no compiler; exit 1" ]; }`), nil)
		mustContain(t, d.failApply(), "could not build the system", "no compiler")
		d.declare(derivation, attrs{"install": attrs{"disko": d.first, "instance_id": "i"}})
		mustContain(t, d.fail("plan"), "not a derivation")
	})
}

func TestSubstitutionIsAChoice(t *testing.T) {
	d := onTofu(t)
	cache := "file://" + d.host.Dir + "/cache?trusted=1"
	d.host.Write("nix.conf", d.host.Read("nix.conf")+"\nsubstituters = "+cache)
	for _, substitute := range []bool{true, false} {
		system := d.system(fmt.Sprint("cached-", substitute), "", "")
		if out, err := exec.Command("nix", "copy", "--to", cache, system).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		d.declare(system, attrs{"substitute_on_host": substitute})
		d.apply()
		if sent := strings.Contains(d.progress(), "copying path '"+system+"' to 'ssh:"); sent == substitute {
			t.Errorf("with substitute_on_host = %t:\n%s", substitute, d.progress())
		}
	}
}

func TestAnotherSwitchStands(t *testing.T) {
	d := onTofu(t)
	d.host.Write("run/nixos/switch-to-configuration.lock", "")
	lock, err := os.Open(filepath.Join(d.host.Dir, "run/nixos/switch-to-configuration.lock"))
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		t.Fatal("cannot take the lock", err)
	}
	d.declare(d.system("second", "", ""), nil)
	mustContain(t, d.failApply(), "another switch is under way", "Nothing was changed")
	d.expectActions()
	lock.Close()

	// The other switch comes just after the activation, whether that has failed or not.
	for _, code := range []string{"0", "2"} {
		d.host.Boot(d.first)
		d.declare(d.system("overtaken", "ln -sfn /run/other /run/current-system; exit "+code, ""), nil)
		mustContain(t, d.failApply(), "Another switch came in between")
		d.expectActions("overtaken test")
		if active, boot := d.host.Systems(); active != "/run/other" || boot != d.first {
			t.Errorf("the host runs %s and would boot %s", active, boot)
		}
	}

	d.host.Boot(d.first)
	d.declare(d.system("inhibited", "ln -sfn "+d.first+" /run/current-system; echo 'Pre-switch checks failed'; exit 1", ""), nil)
	mustContain(t, d.failApply(), `needs mode = "reboot"`, "Nothing was changed")
	d.expectActions("inhibited test")
}
