package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"firn/internal/testenv"
)

const bootedProject = `{ var, nix, ... }: {
  variable = { key.sensitive = true; token.sensitive = true; };
  resource.firn_nixos.web = {
    host = "127.0.0.1"; port = %d; user = "deploy"; private_key = var.key;
    system = nix.build { file = ./system.nix; args = { command = "cat /run/keys/token >>/run/seen"; } // { %s }; };
    secrets.token = { content = var.token; path = "/run/keys/token"; restart_units = [ "app.service" ]; };
    %s
  };
}`

// TestBootedHost takes one machine through its life, since each boot takes a minute.
func TestBootedHost(t *testing.T) {
	host := testenv.Booted(t)
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"system.nix": testenv.BootedSystem})
	c.env = append(c.env, "HOME="+testenv.SSHHome(t, "ConnectTimeout 30\nServerAliveInterval 15"), "TF_VAR_key="+host.PrivateKey)
	apply := func(token, system, arguments string, code int, texts ...string) {
		t.Helper()
		c.write("infra.nix", fmt.Sprintf(bootedProject, host.Port, system, arguments))
		o := c.try("apply", "-auto-approve", "-var=token="+token)
		if t.Log(time.Now().Format(time.TimeOnly), system, "\n", o.stderr); o.code != code {
			t.Fatalf("exit code %d, want %d:\n%s", o.code, code, o)
		}
		wantText(t, o.String(), texts...)
	}
	// expect compares the active system, the one to boot, the last secret that the service read, and its state.
	expect := func(want string) {
		t.Helper()
		got := host.Run(`readlink /run/current-system /boot/default | cut -d- -f2-; tail -c 1 /run/seen; echo; systemctl is-active app || true`)
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Fatalf("the host has %q, want %q", got, want)
		}
	}

	// A switch that ends every login, the shared one too, goes on by itself.
	const first = `name = "first"; onSwitch = "[ -e /run/cut ] || { : >/run/cut; loginctl terminate-user deploy; systemctl restart ssh; }";`
	apply("A", first, "", 0)
	expect("first first A active")

	apply("B", first, "", 0, "restarting app.service")
	expect("first first B active")

	apply("C", `name = "failing"; command = "exit 1";`, "", 1, "failed to activate", "It went back")
	expect("first first B active")

	apply("C", `name = "offline"; onSwitch = "ip link set eth0 down";`, "confirm_timeout = 10;", 1, "stopped answering after the switch", "It went back")
	expect("first first B active")

	host.Run("echo X >/run/keys/token; ln -sfn /boot/none /run/current-system")
	apply("B", first, "", 0, `"/boot/none" ->`, "1 changed")
	expect("first first B active")

	const bootID = "cat /proc/sys/kernel/random/boot_id"
	before := host.Run(bootID)
	apply("D", `name = "second";`, `mode = "reboot"; connect_timeout = 600;`, 0, "reboots a host", "booted /nix/store/")
	expect("second second D active")
	if after := strings.TrimSpace(c.firn("ssh", "web", bootID)); after == before || len(after) != len(before) {
		t.Errorf("the boot was %s, and is %s", before, after)
	}
	c.firn("plan", "-detailed-exitcode", "-var=token=D")

	apply("D", `name = "dead"; onActivate = "sleep infinity";`, `mode = "reboot"; connect_timeout = 90;`, 1, "did not come back")
}
