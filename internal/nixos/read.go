package nixos

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Running is what a host has now.
type Running struct {
	System  string // the active system
	Boot    string // the system that it would boot
	Booted  string // the system that it last booted
	Secrets []FoundSecret
}

// Instead gives the system that the host has where a deployment in this mode would have put want.
// If it has no other, that is want.
func (r Running) Instead(want string, mode Mode) string {
	places := map[Mode][]string{Switch: {r.System, r.Boot}, Boot: {r.Boot}, Reboot: {r.System, r.Boot, r.Booted}}
	for _, system := range places[mode] {
		if system != want && system != "" {
			return system
		}
	}
	return want
}

// FoundSecret tells how a delivered file differs from its Secret. Owner, Group and Mode are the
// Secret's own wherever they mean the same as the file's.
type FoundSecret struct {
	Missing, ContentDiffers bool
	Owner, Group, Mode      string
}

// Read looks at the host and changes nothing. Secrets is parallel to secrets.
func (c *Connection) Read(ctx context.Context, secrets []Secret) (Running, error) {
	script := `
[ -L /run/current-system ] || { echo "it does not run NixOS" >&2; exit 1; }
readlink -f /run/current-system
readlink -f /nix/var/nix/profiles/system || echo
if [ -L /run/booted-system ]; then readlink -f /run/booted-system; else readlink -f /run/current-system; fi
describe() {
  if [ -f "$1" ]; then echo "$(stat -L -c '%a %u %U %g %G' "$1") $(sha256sum <"$1")"; else echo missing; fi
}
`
	for _, secret := range secrets {
		script += "describe " + quote(secret.Path) + "\n"
	}
	reply, err := c.run(ctx, script)
	if err != nil {
		return Running{}, err
	}
	lines := strings.Split(strings.TrimSuffix(reply, "\n"), "\n")
	if len(lines) != 3+len(secrets) {
		return Running{}, fmt.Errorf("%s gave %d lines about its system, not %d", c.target.Host, len(lines), 3+len(secrets))
	}
	running := Running{System: lines[0], Boot: lines[1], Booted: lines[2]}
	for i, secret := range secrets {
		running.Secrets = append(running.Secrets, compare(secret, strings.Fields(lines[3+i])))
	}
	return running, nil
}

func compare(secret Secret, fields []string) FoundSecret {
	if len(fields) < 6 {
		return FoundSecret{Missing: true}
	}
	mode, owner, group, hash := fields[0], fields[1:3], fields[3:5], fields[5]
	found := FoundSecret{
		ContentDiffers: hash != fmt.Sprintf("%x", sha256.Sum256([]byte(secret.Content))),
		Owner:          secret.Owner, Group: secret.Group, Mode: secret.Mode,
	}
	if !slices.Contains(owner, secret.Owner) {
		found.Owner = owner[1]
	}
	if secret.Group != "" && !slices.Contains(group, secret.Group) {
		found.Group = group[1]
	}
	if strings.TrimLeft(mode, "0") != strings.TrimLeft(secret.Mode, "0") {
		found.Mode = fmt.Sprintf("%04s", mode)
	}
	return found
}

// hasAll reports whether the secrets that were looked for are all as they should be.
func (r Running) hasAll(secrets []Secret) bool {
	return slices.EqualFunc(r.Secrets, secrets, func(found FoundSecret, s Secret) bool {
		return found == FoundSecret{Owner: s.Owner, Group: s.Group, Mode: s.Mode}
	})
}
