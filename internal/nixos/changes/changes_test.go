package changes

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func inventory(lines ...string) *Inventory {
	return Parse(strings.ReplaceAll(strings.Join(lines, "\n"), "|", "\nline:") + "\n")
}

func TestUnits(t *testing.T) {
	const wanted = "link:./multi-user.target.wants/a.service\n"
	const alias = wanted + "alias:a.service/b.service\n"
	for _, c := range []struct{ before, after, want string }{
		{"", wanted + "file:./a.service|[Service]", "start [a.service]"},
		{"", "file:./a.service|[Service]", ""},
		{"", wanted + "file:./a.service|[Unit]|Wants=b.service\nfile:./b.service|[Unit]", "start [a.service b.service]"},
		{"", "link:./timers.target.wants/a@x.timer\nfile:./a@.timer|[Timer]", "start [a@x.timer]"},
		{"file:./a.service|[Service]", "", "stop [a.service]"},
		{"file:./a.service|[Unit]|X-StopOnRemoval=false", "", ""},
		{wanted + "file:./a.service|[Service]|ExecStart=1", wanted + "file:./a.service|[Service]|ExecStart=2", "restart [a.service]"},
		{wanted + "file:./a.service|[Service]|ExecStart=a \\|1", wanted + "file:./a.service|[Service]|ExecStart=a \\|2", "restart [a.service]"},
		{wanted + "file:./a.service|[Service]", wanted + "file:./a.service|[Service]\nfile:./a.service.d/overrides.conf|[Service]|Nice=1", "restart [a.service]"},
		{"file:./a.service|[Service]|Nice=1", "file:./a.service|[Service]|Nice=2\nfile:./a.service.d/o.conf|[Service]|Nice=|Nice=1", ""},
		{"file:./a.service|[Unit]|Description=1", "file:./a.service|[Unit]|Description=2|[Install]|WantedBy=x", ""},
		{"file:./a.service|[Unit]|X-Reload-Triggers=1", "file:./a.service|[Unit]|X-Reload-Triggers=2", "reload [a.service]"},
		{"file:./a.service|[Service]", "file:./a.service|[Service]|X-ReloadIfChanged=true", "reload [a.service]"},
		{"file:./a.service|[Service]", "file:./a.service|[Service]|X-RestartIfChanged=false", "keep [a.service]"},
		{"file:./a.service|[Service]", "file:./a.service|[Service]|Nice=1", "if active [a.service]"},
		{alias + "file:./b.service|[Service]\nfile:./a.service|[Service]", alias + "file:./b.service|[Service]|Nice=1\nfile:./a.service|[Service]|Nice=1", "restart [b.service]"},
	} {
		changes, got := Between(inventory(c.before), inventory(c.after)), ""
		for name, list := range map[string][]string{"start": changes.Start, "stop": changes.Stop, "restart": changes.Restart, "reload": changes.Reload, "keep": changes.Kept, "if active": changes.IfActive} {
			if len(list) > 0 {
				got += fmt.Sprint(name, " ", list)
			}
		}
		if got != c.want {
			t.Errorf("from %q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestPackagesAndReboot(t *testing.T) {
	path := "path:/nix/store/" + strings.Repeat("a", 32) + "-"
	changes := Between(
		inventory(path+"openssl-3.0.13", path+"openssl-3.0.13-bin", path+"glibc-2.39-52", path+"gone-1", path+"etc", "boot:kernel:a", "boot:initrd:a"),
		inventory(path+"openssl-3.0.14-bin", path+"glibc-2.39-52-bin", path+"unit-wg-0.service", path+"xdg-utils-1.2", "boot:kernel:b", "boot:initrd:a"))
	got, _ := json.Marshal(changes.Packages)
	want := `[{"name":"gone","before":["1"],"after":[]},{"name":"openssl","before":["3.0.13"],"after":["3.0.14"]},{"name":"xdg-utils","before":[],"after":["1.2"]}]`
	if string(got) != want || !changes.Reboot || fmt.Sprint(changes.RebootFor) != "[kernel]" {
		t.Errorf("got %s, and a reboot for %v", got, changes.RebootFor)
	}
}
