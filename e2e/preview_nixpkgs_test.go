package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"firn/internal/testenv"
)

// nixosProject has a real NixOS system, with a late value in each of 28 usual places.
func nixosProject(t testing.TB) *checkout {
	nixpkgs := os.Getenv("FIRN_TEST_NIXPKGS")
	if nixpkgs == "" {
		t.Skip("FIRN_TEST_NIXPKGS does not name a whole nixpkgs")
	}
	c := newCheckout(t, testenv.Tool(t, "tofu"), previewFiles(t, "infra.nix", "system.nix", "host.nix", "extra.nix", "values.nix", "digest.nix"))
	c.env = append(c.env, "FIRN_TEST_NIXPKGS="+nixpkgs)
	c.env = append(c.env, testenv.NixStoreEnv(filepath.Dir(testenv.NixStore(t)))...)
	return c
}

func TestNixOSPreviewFindsMistakes(t *testing.T) {
	for _, mistake := range []struct{ name, definition, message, place string }{
		{"option", `services.nginx.enabel = true;`, "services.nginx.enabel", "2:16"},
		{"submodule", `systemd.services.app.serviceConfg = { };`, "systemd.services.app.serviceConfg", "2:22"},
		{"type", `networking.firewall.allowedTCPPorts = [ "80" ];`, "is not of type", "2:21"},
		{"assertion", `users.users.web.group = "users";`, "failed assertion: Exactly one of", "2:13"},
		{"package", `environment.systemPackages = [ pkgs.htpo ];`, "htpo", "2:32"},
		{"port", `networking.firewall.allowedTCPPorts = [ late.queue ];`, "specialArgs.late.queue", "2:21"},
	} {
		t.Run(mistake.name, func(t *testing.T) {
			c := nixosProject(t)
			c.write("extra.nix", "{ late, pkgs, ... }: {\n"+mistake.definition+"\n}")
			checked := c.try("check")
			if t.Logf("%v of CPU time:\n%s", cpuOf(checked), checked); checked.code != 1 {
				t.Errorf("exit code %d", checked.code)
			}
			wantText(t, checked.stderr, mistake.message, "extra.nix:"+mistake.place)
		})
	}
}

func TestNixOSPreviewRaisesNoFalseAlarm(t *testing.T) {
	wantText(t, nixosProject(t).firn("check"), "The configuration is valid.")
}

func TestNixOSPreviewNamesWhatDiffersInNix(t *testing.T) { nixosProject(t).wantReachesOfNix() }

func cpuOf(o outcome) time.Duration { return o.state.UserTime() + o.state.SystemTime() }

// BenchmarkPreview reports the least CPU time of each command, and its most memory.
func BenchmarkPreview(b *testing.B) {
	c := nixosProject(b)
	c.write("plain.nix", `(import ./system.nix { specialArgs.late = builtins.mapAttrs (_: builtins.head) (import ./values.nix); }).config.system.build.toplevel`)
	c.firn("init")
	seconds, megabytes := map[string]float64{}, map[string]float64{}
	measure := func(name string, o outcome) {
		if o.code != 0 || strings.Contains(o.stderr, "Warning:") {
			b.Fatal(o)
		}
		if cpu := cpuOf(o).Seconds(); seconds[name] == 0 || cpu < seconds[name] {
			seconds[name] = cpu
		}
		megabytes[name] = max(megabytes[name], float64(o.state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	c.must("nix-instantiate", "plain.nix") // the first run also fills the store
	for b.Loop() {
		measure("nix", c.start("nix-instantiate", "plain.nix").wait())
		c.must("sh", "-c", "find .firn -name previews -prune -exec rm -r {} +")
		measure("preview", c.try("check"))
		measure("cached", c.try("check"))
	}
	for name := range seconds {
		b.ReportMetric(seconds[name], name+"-cpu-s")
		b.ReportMetric(megabytes[name], name+"-MiB")
	}
}
