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
	Secrets []FoundSecret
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
	if len(lines) != 2+len(secrets) {
		return Running{}, fmt.Errorf("%s gave %d lines about its system, not %d", c.target.Host, len(lines), 2+len(secrets))
	}
	running := Running{System: lines[0], Boot: lines[1]}
	for i, secret := range secrets {
		running.Secrets = append(running.Secrets, compare(secret, strings.Fields(lines[2+i])))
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
