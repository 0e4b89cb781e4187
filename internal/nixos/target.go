// Package nixos puts a built system onto its host, through the OpenSSH client.
//
// A switch is a transaction that the host runs by itself (switch.sh): it activates the new system
// without making it the one to boot, and keeps it only if firn then gets through on a new
// connection. Otherwise it goes back to the system and the secrets that it had. A deployment that is
// to take effect at the next boot is the same transaction without the activation, and a reboot
// (reboot.go) follows one of those.
package nixos

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"

	"firn/internal/nix/nixbuild"
	"firn/internal/nix/store"
)

// Target is how to reach a host. What is left empty comes from the user's SSH configuration.
type Target struct {
	Host       string
	User       string // root, unless the configuration names one
	Port       int
	JumpHost   string
	PrivateKey string
	HostKey    string // empty: accept the one that the host shows first
	// ConnectTimeout is how long to wait for a host that does not answer yet.
	ConnectTimeout time.Duration
}

// Secret is a file that is delivered outside the store.
type Secret struct {
	Path, Owner, Group, Mode string // an empty Group is the owner's
	Content                  string
	RestartUnits             []string // systemd units to restart when the file changes
}

// Mode is when a deployed system takes effect.
type Mode string

// The modes.
const (
	Switch Mode = "switch" // at once
	Boot   Mode = "boot"   // at the next boot
	Reboot Mode = "reboot" // at a boot that the deployment brings about
)

// The checks below keep each value from being read as an option or as code by ssh, or by the
// commands that its configuration expands them into.

const (
	namePattern    = `[A-Za-z0-9_][A-Za-z0-9._-]*`
	jumpHopPattern = `(` + namePattern + `@)?(` + namePattern + `|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?`
)

var (
	plainName = regexp.MustCompile(`^` + namePattern + `$`)
	jumpHosts = regexp.MustCompile(`^` + jumpHopPattern + `(,` + jumpHopPattern + `)*$`)
	unitName  = regexp.MustCompile(`^[A-Za-z0-9:_.\\-][A-Za-z0-9:_.@\\-]{0,254}$`)
	fileMode  = regexp.MustCompile(`^0?[0-7]{3}$`)
)

// CheckHost accepts a host name, an alias of the SSH configuration, or an IP address.
func CheckHost(host string) error {
	if address, err := netip.ParseAddr(host); plainName.MatchString(host) || err == nil && address.Zone() == "" {
		return nil
	}
	return errors.New("must be a host name or an IP address, without a user or a port")
}

// CheckName accepts the name of a user, a group or a secret.
func CheckName(name string) error {
	if !plainName.MatchString(name) {
		return errors.New(`must be a name of letters, digits, "_", "." and "-"`)
	}
	return nil
}

// CheckJumpHost accepts what ssh takes as ProxyJump.
func CheckJumpHost(hosts string) error {
	if !jumpHosts.MatchString(hosts) {
		return errors.New(`must be "[USER@]HOST[:PORT]", or several of those with commas between`)
	}
	return nil
}

// CheckStorePath accepts the result of a build.
func CheckStorePath(path string) error {
	if !nixbuild.IsStorePath(path) {
		return fmt.Errorf("must be a path in %s, such as (nix.nixos { … }).toplevel", store.Dir())
	}
	return nil
}

// CheckSecretPath accepts a place for a secret.
func CheckSecretPath(file string) error {
	switch {
	case !path.IsAbs(file) || path.Clean(file) != file || file == "/" || strings.ContainsFunc(file, unicode.IsControl):
		return errors.New(`must be the absolute path of a file, without ".." or control characters`)
	case strings.HasPrefix(file, store.Dir()+"/"):
		return errors.New("must be outside the Nix store, which every user can read")
	}
	return nil
}

// CheckMode accepts the permissions of a secret.
func CheckMode(mode string) error {
	if !fileMode.MatchString(mode) {
		return errors.New(`must be permissions in octal, such as "0440"`)
	}
	return nil
}

// CheckDeployMode accepts a Mode.
func CheckDeployMode(mode string) error {
	if !slices.Contains([]Mode{Switch, Boot, Reboot}, Mode(mode)) {
		return errors.New(`must be "switch", "boot" or "reboot"`)
	}
	return nil
}

// CheckUnit accepts the name of one systemd unit.
func CheckUnit(name string) error {
	if !unitName.MatchString(name) {
		return errors.New(`must hold names of systemd units, such as "nginx.service"`)
	}
	return nil
}

// CheckHostKey accepts one line of a .pub file.
func CheckHostKey(key string) error {
	if _, _, options, _, err := ssh.ParseAuthorizedKey([]byte(key)); err != nil || len(options) > 0 {
		return errors.New(`must be a public key, such as "ssh-ed25519 AAAA…"`)
	}
	return nil
}

// CheckPrivateKey accepts the text of a private key that has no passphrase.
func CheckPrivateKey(key string) error {
	_, err := ssh.ParseRawPrivateKey([]byte(key))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return errors.New("has a passphrase; add the key to your SSH agent and leave private_key unset")
	}
	if err != nil {
		return errors.New("must be the text of a private key in OpenSSH or PEM form, not the name of a file")
	}
	return nil
}

// quote makes text one word of a shell command.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
