package nixos

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"firn/internal/nix/nixbuild"
)

// Deployment is what a host is to have.
type Deployment struct {
	System   string // a system, or a derivation of one for the host to build
	Mode     Mode
	Secrets  []Secret
	Obsolete []string // the paths of secrets to remove
	// ConfirmTimeout is how long the host waits to hear from firn before it goes back.
	ConfirmTimeout    time.Duration
	AllowFailedUnits  bool
	InstallBootloader bool
	Substitute        bool // the host takes what it can from its binary caches, not from this machine
}

// Deploy copies the system, delivers the secrets and puts both into effect. It gives the system's
// path. After an error the host has, or is on its way back to, what it had before; the error says so
// where that is not certain.
func (c *Connection) Deploy(ctx context.Context, d Deployment) (system string, err error) {
	running, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	if nixbuild.IsDerivation(d.System) {
		d.System, err = c.build(ctx, d)
	} else if d.System != running.System && d.System != running.Boot {
		if err = checkSystem(d.System); err == nil {
			err = c.copyClosure(ctx, d)
		}
	}
	switch {
	case err != nil:
		return "", err
	case d.Mode == Boot:
		c.progress("making " + d.System + " the system to boot")
	case d.Mode == Reboot && (running.Booted != d.System || running.System != d.System):
		return d.System, c.rebootInto(ctx, d)
	default:
		d.Mode = Switch
		c.progress("switching to " + d.System)
	}
	return d.System, c.transact(ctx, d)
}

func checkSystem(system string) error {
	if _, err := os.Stat(system); err != nil {
		return fmt.Errorf("%s is not in this machine's Nix store; build it with nix.nixos", system)
	}
	if _, err := os.Stat(filepath.Join(system, "bin", "switch-to-configuration")); err != nil {
		return fmt.Errorf("%s is not a NixOS system: it has no bin/switch-to-configuration", system)
	}
	return nil
}

func (c *Connection) copyClosure(ctx context.Context, d Deployment) error {
	host := c.target.Host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	// As root the host takes paths that no cache has signed, whoever logs in.
	store := "ssh://" + c.target.User + "@" + host + "?remote-program=" + url.PathEscape(sudo(c.target.User)+"nix-store")
	args := []string{"copy", "--extra-experimental-features", "nix-command", "--to", store, d.System}
	if d.Substitute {
		args = append(args, "--substitute-on-destination")
	}
	if nixbuild.IsDerivation(d.System) {
		args = append(args, "--derivation")
	}
	cmd := c.command(ctx, "nix", args...)
	// Nix reads another greeting from a new login than from a shared one, so its ssh must not become one.
	cmd.Env = append(cmd.Env, "NIX_SSHOPTS="+strings.Join(slices.Concat(c.sharing("no"), c.arguments()), " "))
	c.progress("copying " + d.System)
	return c.stream(cmd, "nix copy to "+c.target.Host)
}

// build has the host build a derivation, and gives the result. A link keeps that from the garbage
// collector until the system profile does.
func (c *Connection) build(ctx context.Context, d Deployment) (string, error) {
	if err := c.copyClosure(ctx, d); err != nil {
		return "", err
	}
	c.progress("building " + d.System)
	reply, err := c.runAs(ctx, c.target.User, fmt.Sprintf(`mkdir -p -m 700 %[1]s
link=$(nix-store --realise %[2]s --add-root %[1]s/built)
system=$(readlink "$link")
[ -e "$system/bin/switch-to-configuration" ] || { echo "$system is not a NixOS system: it has no bin/switch-to-configuration" >&2; exit 1; }
echo "$system"`, runDir, quote(d.System+"!out")), &logWriter{show: c.progress})
	if err != nil {
		return "", fmt.Errorf("%s could not build the system. Nothing was changed.\n%w", c.target.Host, err)
	}
	return strings.TrimSpace(reply), nil
}
