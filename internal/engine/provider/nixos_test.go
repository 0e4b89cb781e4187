package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"firn/internal/testenv"
)

type attrs = map[string]any

// deployment is a project with one firn_nixos, and its host.
type deployment struct {
	*project
	t     *testing.T
	host  *testenv.NixOSHost
	first string // the system that the host starts with

	mu  sync.Mutex
	log string
}

func newDeployment(t *testing.T, engine, store string) *deployment {
	t.Setenv("HOME", testenv.SSHHome(t, ""))
	t.Setenv("SSH_AUTH_SOCK", "")
	d := &deployment{project: newProject(t, engine), t: t}
	d.server.SetMode(Normal)
	d.server.SetProgress(func(line string) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.log += line + "\n"
	})
	d.first = d.system("first", "", "")
	d.host = testenv.NixOS(t, store, d.first)
	d.write("")
	return d
}

func onTofu(t *testing.T) *deployment { return newDeployment(t, "tofu", testenv.NixStore(t)) }

func (d *deployment) progress() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log
}

func (d *deployment) system(name, onTest, onBoot string) string {
	d.t.Helper()
	out, err := exec.Command("nix-build", "--no-out-link", "--quiet", "--expr", testenv.NixOSSystem,
		"--argstr", "name", name, "--argstr", "onTest", onTest, "--argstr", "onBoot", onBoot).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// declare writes the resource: the way to the host, the system, and then changes to those.
func (d *deployment) declare(system string, changes attrs) {
	body := attrs{"host": "127.0.0.1", "port": d.host.Port, "private_key": d.host.PrivateKey, "system": system, "connect_timeout": 20}
	maps.Copy(body, changes)
	encoded, _ := json.Marshal(attrs{"resource": attrs{"firn_nixos": attrs{"web": body}}})
	if err := os.WriteFile(filepath.Join(d.dir, "web.tf.json"), encoded, 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d *deployment) apply() string     { d.t.Helper(); return d.run("apply", "-auto-approve") }
func (d *deployment) failApply() string { d.t.Helper(); return d.fail("apply", "-auto-approve") }
func (d *deployment) expectNoChange()   { d.t.Helper(); d.run("plan", "-detailed-exitcode") }

func (d *deployment) expectSystem(want string) {
	d.t.Helper()
	if active, boot := d.host.Systems(); active != want || boot != want {
		d.t.Errorf("the host runs %s and would boot %s, want %s", active, boot, want)
	}
}

// expectActions checks, and then clears, the calls of switch-to-configuration.
func (d *deployment) expectActions(want ...string) {
	d.t.Helper()
	if got := strings.ReplaceAll(strings.TrimSpace(d.host.Read("run/actions")), "\n", ", "); got != strings.Join(want, ", ") {
		d.t.Errorf("the host ran: %s\nwant: %s", got, strings.Join(want, ", "))
	}
	d.host.Write("run/actions", "")
}

func (d *deployment) expectFile(name, content, ownerAndMode string) {
	d.t.Helper()
	info, err := os.Stat(filepath.Join(d.host.Dir, name))
	if err != nil {
		d.t.Fatal(err)
	}
	stat := info.Sys().(*syscall.Stat_t)
	if got := fmt.Sprintf("%d:%d %o", stat.Uid, stat.Gid, info.Mode().Perm()); got != ownerAndMode || d.host.Read(name) != content {
		d.t.Errorf("%s is %s with %q, want %s with %q", name, got, d.host.Read(name), ownerAndMode, content)
	}
}

func TestDeployDriftAndDestroy(t *testing.T) {
	testenv.EachNix(t, func(t *testing.T, store string) {
		// Each version of Nix meets one engine, which covers both of each in two runs.
		engine := map[bool]string{true: "tofu", false: "terraform"}[strings.HasSuffix(t.Name(), "current")]
		d := newDeployment(t, engine, store)
		second := d.system("second", "", "")
		// An IPv6 address must get through nix copy too. The configuration sends it to the host.
		t.Setenv("HOME", testenv.SSHHome(t, "Host ::1\nHostName 127.0.0.1"))
		d.declare(second, attrs{"host": "::1", "user": "deploy"})
		before := d.host.Logins()
		d.apply()
		if logins := d.host.Logins() - before; logins != 2 {
			t.Errorf("%d logins, want one to deploy and one to confirm", logins)
		}
		d.expectSystem(second)
		d.expectActions("second test", "second boot")
		name := fmt.Sprintf("[::1]:%d", d.host.Port)
		mustContain(t, d.progress(), name+": copying "+second, name+": activating second")
		mustContain(t, d.host.Read("run/sudo.log"), "sh\n", "nix-store\n")
		mustContain(t, strings.ReplaceAll(d.run("state", "pull"), ": ", ":"), `"schema_version":1`, d.host.HostKey)
		d.expectNoChange()

		d.host.Boot(d.first)
		mustContain(t, d.run("plan"), fmt.Sprintf("%q -> %q", d.first, second), "1 to change")
		d.expectActions()
		d.apply()
		d.expectSystem(second)
		d.expectActions("second test", "second boot")

		d.host.Stop()
		mustContain(t, d.fail("plan"), "cannot reach ::1", "stays in the state")
		d.server.SetMode(RefreshOnly)
		mustContain(t, d.fail("apply", "-refresh-only", "-auto-approve"), "cannot reach ::1")
		mustContain(t, d.run("state", "list"), "firn_nixos.web")
		d.server.SetMode(Destroy)
		mustContain(t, d.run("destroy", "-auto-approve"), "1 destroyed")
		d.expectSystem(second)
	})
}

func TestAFailedSwitchGoesBack(t *testing.T) {
	d := onTofu(t)
	token := func(content string) attrs {
		return attrs{"secrets": attrs{"token": attrs{"content": content}}, "confirm_timeout": 3}
	}
	d.declare(d.first, token("old"))
	d.apply()
	d.expectActions("first test", "first boot")

	for _, c := range []struct {
		name, onTest, onBoot, message string
		actions                       []string
	}{
		{"units", "echo nginx.service failed; exit 4", "", "nginx.service failed", []string{"units test", "first test"}},
		{"init", "exit 100", "", "only be started by a reboot", []string{"init test", "first test"}},
		{"lockout", ": >/run/authorized_keys", "", "stopped answering after the switch", []string{"lockout test", "first test"}},
		{"grub", "", "exit 1", "could not be made the one to boot", []string{"grub test", "grub boot", "first boot", "first test"}},
	} {
		d.declare(d.system(c.name, c.onTest, c.onBoot), token("new"))
		mustContain(t, d.failApply(), c.message, "It went back to its last system")
		d.expectSystem(d.first)
		d.expectActions(c.actions...)
		d.expectFile("var/lib/firn/secrets/token", "old", "0:0 400")
	}
	d.declare(d.first, token("old"))
	d.expectNoChange()
	if left, _ := filepath.Glob(d.host.Dir + "/nix/var/nix/profiles/system-*-link"); len(left) != 1 {
		t.Errorf("the generations are %q", left)
	}

	d.declare(d.system("killer", "kill -9 $(cat /run/firn/*/pid)", ""), nil)
	mustContain(t, d.failApply(), "was ended before it was done")

	degraded := d.system("degraded", "exit 4", "")
	d.declare(degraded, attrs{"allow_failed_units": true})
	d.apply()
	d.expectSystem(degraded)
}

func TestTheHostGoesBackWithoutFirn(t *testing.T) {
	d := onTofu(t)
	// From the switch on, every login ends at once, as if the network were gone for good.
	d.declare(d.system("cut", "rm /run/keys; : >/run/keys; : >/run/authorized_keys", ""), attrs{"confirm_timeout": 2, "connect_timeout": 1})
	mustContain(t, d.failApply(), "stopped answering during the switch")
	for deadline := time.Now().Add(time.Minute); !strings.Contains(d.host.Read("run/actions"), "first test") && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	d.expectActions("cut test", "first test")
	if out := d.run("state", "list"); out != "" {
		t.Errorf("the state has %s", out)
	}
}

func TestSecrets(t *testing.T) {
	d := onTofu(t)
	const text = "it's \"$(id)\" `x` \\n\nžluť\n\n"
	// The service fails until it can read its secret, and its user comes with the system.
	second := d.system("second", `grep -q ^app: /etc/passwd || echo 'app:*:77:78::/:/bin/false' >>/etc/passwd
[ "$(stat -c %u /run/app.key || echo 77)" = 77 ] || exit 4`, "")
	secrets := attrs{
		"plain": attrs{"content": text},
		"odd":   attrs{"content": "hunter2", "path": "/run/my keys/it's $x", "owner": "web", "group": "keys", "mode": "0440"},
		"app":   attrs{"content": "", "path": "/run/app.key", "owner": "app", "mode": "600"},
	}
	d.declare(second, attrs{"secrets": secrets})
	out := d.apply()
	d.expectFile("var/lib/firn/secrets/plain", text, "0:0 400")
	d.expectFile("run/my keys/it's $x", "hunter2", "1234:96 440")
	d.expectFile("run/app.key", "", "77:78 600")
	d.expectNoChange()

	odd := filepath.Join(d.host.Dir, "run/my keys/it's $x")
	if err := errors.Join(os.Chmod(odd, 0o644), os.Chown(odd, 0, 96), os.Remove(filepath.Join(d.host.Dir, "run/app.key"))); err != nil {
		t.Fatal(err)
	}
	d.host.Write("var/lib/firn/secrets/plain", "edited")
	drift := d.apply()
	mustContain(t, drift, `"0644" -> "0440"`, `"root" -> "web"`, "1 changed")
	d.expectFile("var/lib/firn/secrets/plain", text, "0:0 400")
	d.expectFile("run/my keys/it's $x", "hunter2", "1234:96 440")
	d.expectFile("run/app.key", "", "77:78 600")
	if all := out + drift + d.progress(); strings.Contains(all, "hunter2") || strings.Contains(all, "PRIVATE KEY") {
		t.Errorf("a secret was shown:\n%s", all)
	}

	delete(secrets, "odd")
	secrets["orphan"] = attrs{"content": "x", "owner": "nobody-here"}
	d.declare(second, attrs{"secrets": secrets})
	mustContain(t, d.failApply(), "a secret could not be delivered", "nobody-here")
	d.expectFile("run/my keys/it's $x", "hunter2", "1234:96 440")

	delete(secrets, "orphan")
	d.declare(second, attrs{"secrets": secrets})
	d.apply()
	for pattern, want := range map[string]int{"run/my keys/*": 0, "run/firn/switch-*": 0, "var/lib/firn/secrets/*": 1} {
		if found, _ := filepath.Glob(filepath.Join(d.host.Dir, pattern)); len(found) != want {
			t.Errorf("left on the host: %q", found)
		}
	}
}

func TestAChangedHostKeyIsRefused(t *testing.T) {
	d := onTofu(t)
	_, wrong := testenv.SSHKey(t)
	d.declare(d.first, attrs{"host_key": wrong})
	mustContain(t, d.failApply(), "host key of 127.0.0.1 has changed")
	d.declare(d.first, nil)
	d.apply()
	d.expectActions("first test", "first boot")

	d.host.ChangeHostKey()
	second := d.system("second", "", "")
	d.declare(second, nil)
	mustContain(t, d.failApply(), "has changed", "SHA256:", "set host_key")
	mustContain(t, d.fail("apply", "-auto-approve", "-refresh=false"), "has changed")
	d.expectActions()

	d.declare(second, attrs{"host_key": d.host.HostKey + " root@web\n"})
	d.apply()
	d.expectSystem(second)
	d.expectNoChange()
}

func TestJumpHostAndTheUsersConfiguration(t *testing.T) {
	store := testenv.NixStore(t)
	d := newDeployment(t, "tofu", store)
	jump := testenv.NixOS(t, store, "")
	jump.Write("client_key", jump.PrivateKey)
	t.Setenv("HOME", testenv.SSHHome(t, fmt.Sprintf(
		"Host web\nHostName 127.0.0.1\nPort %d\nUser deploy\nHost bastion\nHostName 127.0.0.1\nIdentityFile %s/client_key\n", d.host.Port, jump.Dir)))
	second := d.system("second", "", "")
	d.declare(second, attrs{"host": "web", "port": nil, "jump_host": fmt.Sprintf("root@bastion:%d", jump.Port)})
	d.apply()
	d.expectSystem(second)
	mustContain(t, d.host.Read("run/sudo.log"), "nix-store")
	jump.Stop()
	mustContain(t, d.fail("plan"), "cannot reach web")
}

func TestANewHostIsWaitedFor(t *testing.T) {
	d := onTofu(t)
	d.host.Stop()
	d.declare(d.first, attrs{"connect_timeout": 1})
	mustContain(t, d.failApply(), "cannot reach 127.0.0.1", "connect_timeout")

	d.server.SetProgress(func(line string) {
		if strings.Contains(line, "waiting for SSH") {
			d.host.Start()
		}
	})
	d.declare(d.first, nil)
	d.apply()
	d.expectActions("first test", "first boot")
}

func TestUnderSystemdTheSwitchIsAUnit(t *testing.T) {
	d := onTofu(t)
	// The real systemd-run checks the options, and then stops at --version.
	d.host.Write("run/systemd/system/.keep", "")
	d.host.Write("bin/systemd-run", `#!/bin/sh -e
while [ "$1" != -- ]; do `+testenv.Tool(t, "systemd-run")+` "$1" --version >/dev/null; echo "$1" >>/run/systemd-run.log; shift; done
shift; setsid env -i PATH="$PATH" NIX_STORE_DIR="$NIX_STORE_DIR" NIX_CONF_DIR="$NIX_CONF_DIR" "$@" >/dev/null 2>&1 &`)
	second := d.system("second", "", "")
	d.declare(second, nil)
	d.apply()
	d.expectSystem(second)
	mustContain(t, d.host.Read("run/systemd-run.log"), "--unit=firn-switch-")
}

// installer stands in for nixos-anywhere 1.13: it takes the same flags with the same numbers of
// values, logs in with the options given, and copies --extra-files to the root as that does.
const installer = `#!/bin/sh -e
while [ $# -gt 0 ]; do
  case $1 in
  --store-paths) disko=$2 system=$3; shift 2 ;;
  --target-host) host=$2; shift ;;
  --extra-files) files=$2; shift ;;
  --ssh-port) options="$options -p $2"; shift ;;
  --ssh-option) options="$options -o $2"; shift ;;
  --kexec) kexec=$2; shift ;;
  --copy-host-keys) ;;
  *) exit 64 ;;
  esac
  shift
done
[ -e "$disko" ] && [ -e "$system" ]
tar -C "$files" -cf- nix/var/firn | ssh -F none -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -o LogLevel=ERROR $options "$host" \
  "[ -e /run/stand-in ] && tar -C / -xf- && echo erased as ${host%@*} with $kexec >>/run/actions"
echo "### Done! ###"`

func TestInstallRunsOnceForEachInstance(t *testing.T) {
	d := onTofu(t)
	install := func(id string) attrs {
		return attrs{"install": attrs{"disko": d.first, "instance_id": id, "user": "deploy", "extra_args": []string{"--kexec", "image"}}}
	}
	d.write(`resource "terraform_data" "server" { input = "i-1" }`)
	d.declare(d.first, install("i-1"))
	if _, err := exec.LookPath("nixos-anywhere"); err != nil {
		mustContain(t, d.fail("plan"), "needs nixos-anywhere")
	}
	d.host.Write("local/nixos-anywhere", installer)
	t.Setenv("PATH", filepath.Join(d.host.Dir, "local")+":"+os.Getenv("PATH"))

	// The switch after the installation fails, so nothing is stored; the retry must not erase again.
	d.declare(d.system("broken", "exit 2", ""), install("${terraform_data.server.output}"))
	mustContain(t, d.failApply(), `installation = "erases the disks`, "Warning: applying this plan erases the disks")
	d.expectActions("erased as deploy with image", "broken test", "first test")
	d.declare(d.first, install("i-1"))
	d.apply()
	d.expectActions("first test", "first boot")

	second := d.system("second", "", "")
	d.declare(second, install("i-1"))
	if out := d.apply(); strings.Contains(out, "erases") {
		t.Errorf("a plain switch speaks of erasing:\n%s", out)
	}
	d.expectActions("second test", "second boot")

	d.host.ChangeHostKey()
	d.declare(second, install("i-2"))
	mustContain(t, d.apply(), `-> "erases the disks and installs NixOS again`, "Warning: applying this plan erases the disks")
	d.expectActions("erased as deploy with image", "second test", "second boot")
	d.expectNoChange()
}

func TestBadArgumentsAreRefused(t *testing.T) {
	d := &deployment{project: newProject(t, "tofu"), t: t, host: &testenv.NixOSHost{Server: &testenv.Server{}}}
	d.write("")
	d.declare("/etc/nixos", attrs{
		"host": "-oProxyCommand=x", "user": "a b", "port": 1.5, "jump_host": "a;b", "private_key": "~/.ssh/hunter2", "host_key": "key", "mode": "test",
		"install": attrs{"disko": "disk.nix", "instance_id": ""},
		"secrets": attrs{
			"a":    attrs{"content": "x", "path": "/nix/store/x", "mode": "rw", "owner": "a:b", "restart_units": []string{"a.service b.service"}},
			"../b": attrs{"content": nil}, "c": attrs{"content": "x"}, "d": attrs{"content": "x", "path": secretsFolder + "c"},
		},
	})
	out := d.fail("validate", "-json")
	for _, name := range strings.Fields("mode secrets.a.restart_units system host user port jump_host private_key host_key install.disko install.instance_id " +
		"secrets.a.path secrets.a.mode secrets.a.owner secrets.../b secrets.../b.content secrets.d.path") {
		mustContain(t, out, `"summary": "`+name+" of firn_nixos ")
	}
}

func TestAStateFromANewerFirnIsRefused(t *testing.T) {
	response, _ := (&protocol{}).UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		Version: nixosSchemaVersion + 1, RawState: &tfprotov6.RawState{JSON: []byte(`{"host":"web"}`)},
	})
	if len(response.Diagnostics) != 1 || response.UpgradedState != nil {
		t.Errorf("got %+v", response)
	}
}
