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

// bootedFirst is the system that each scenario starts from. The first switch to it ends every login,
// the shared one too, and must go on by itself.
const bootedFirst = `name = "first"; onSwitch = "[ -e /run/cut ] || { : >/run/cut; loginctl terminate-user deploy; systemctl restart ssh; }";`

// bootedScene is a project and its machine, as one test sees them.
type bootedScene struct {
	*checkout
	host *testenv.BootedHost
}

func (s bootedScene) apply(t *testing.T, token, system, arguments string, code int, texts ...string) {
	t.Helper()
	s.write("infra.nix", fmt.Sprintf(bootedProject, s.host.Port, system, arguments))
	o := s.try("apply", "-auto-approve", "-var=token="+token)
	if t.Log(time.Now().Format(time.TimeOnly), system, "\n", o.stderr); o.code != code {
		t.Fatalf("exit code %d, want %d:\n%s", o.code, code, o)
	}
	wantText(t, o.String(), texts...)
}

// expect compares the active system, the one to boot, the last secret that the service read, and its state.
func (s bootedScene) expect(t *testing.T, want string) {
	t.Helper()
	got := s.host.Run(t, `readlink /run/current-system /boot/default | cut -d- -f2-; tail -c 1 /run/seen; echo; systemctl is-active app || true`)
	if got = strings.Join(strings.Fields(got), " "); got != want {
		t.Fatalf("the host has %q, want %q", got, want)
	}
}

// TestBootedHost boots one machine for all scenarios, since that is slow. Any of them can be chosen with -run.
func TestBootedHost(t *testing.T) {
	host := testenv.Booted(t)
	s := bootedScene{newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"system.nix": testenv.BootedSystem}), host}
	s.env = append(s.env, "HOME="+testenv.SSHHome(t, "ConnectTimeout 30\nServerAliveInterval 15"), "TF_VAR_key="+host.PrivateKey)
	s.apply(t, "A", bootedFirst, "", 0)
	t.Run("switch", func(t *testing.T) { s.expect(t, "first first A active") })

	t.Run("failed_unit", func(t *testing.T) {
		s.apply(t, "B", `name = "failing"; command = "exit 1";`, "", 1, "failed to activate", "It went back", "  Job for app.service failed")
		s.expect(t, "first first A active")
	})

	t.Run("lost_connection", func(t *testing.T) {
		s.apply(t, "B", `name = "offline"; onSwitch = "ip link set eth0 down";`, "confirm_timeout = 10;", 1, "stopped answering after the switch", "It went back")
		s.expect(t, "first first A active")
	})

	t.Run("new_secret", func(t *testing.T) {
		s.apply(t, "C", bootedFirst, "", 0, "restarting app.service")
		s.expect(t, "first first C active")
	})

	t.Run("drift", func(t *testing.T) {
		host.Run(t, "echo X >/run/keys/token; ln -sfn /boot/none /run/current-system")
		s.apply(t, "A", bootedFirst, "", 0, `"/boot/none" ->`, "1 changed")
		s.expect(t, "first first A active")
	})

	t.Run("reboot", func(t *testing.T) {
		const bootID = "cat /proc/sys/kernel/random/boot_id"
		before := host.Run(t, bootID)
		s.apply(t, "D", `name = "second";`, `mode = "reboot"; connect_timeout = 600;`, 0, "reboots a host", "booted /nix/store/")
		s.expect(t, "second second D active")
		if after := strings.TrimSpace(s.try("ssh", "web", bootID).stdout); after == before || len(after) != len(before) {
			t.Errorf("the boot was %s, and is %s", before, after)
		}
		if o := s.try("plan", "-detailed-exitcode", "-var=token=D"); o.code != 0 {
			t.Errorf("the plan after the reboot has the exit code %d:\n%s", o.code, o)
		}
	})

	// This one leaves the machine dead.
	t.Run("hung_boot", func(t *testing.T) {
		s.apply(t, "D", `name = "dead"; onActivate = "sleep infinity";`, `mode = "reboot"; connect_timeout = 60;`, 1, "did not come back", "boot menu")
	})
}
