package nixos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/nix/nixbuild"
)

// Installation is the first installation of NixOS on a machine, which erases its disks.
type Installation struct {
	System, Disko string
	InstanceID    string
	User          string // who logs in to the system that is there now; the target's user if empty
	ExtraArgs     []string
	Substitute    bool // as in a Deployment
	// KeepHostKey demands that the installed system shows the key that is pinned now.
	KeepHostKey bool
}

// instanceFile names the instance that was installed. It keeps a lost state, a replaced resource or
// a failed apply from erasing the disks again. /nix lasts even where the root file system does not.
const instanceFile = "/nix/var/firn/instance-id"

const installer = "nixos-anywhere"

// Check reports whether the installation could run on this machine.
func (in Installation) Check() error {
	if nixbuild.IsDerivation(in.System) || nixbuild.IsDerivation(in.Disko) {
		return errors.New("install needs a system that is built on this machine, not a derivation\n" +
			"Install with `toplevel`, through a remote builder if need be, and change to `derivation` afterwards")
	}
	if _, err := exec.LookPath(installer); err != nil {
		return errors.New("install needs nixos-anywhere, which is not on the PATH; get it with `nix shell nixpkgs#nixos-anywhere`")
	}
	return nil
}

// Install runs nixos-anywhere, unless the host says that this instance was installed already, and
// waits for the new system to answer.
func (c *Connection) Install(ctx context.Context, in Installation) error {
	// This login also checks the host key, which nixos-anywhere never does, before anything is erased.
	var installed string
	first := cmp.Or(in.User, c.target.User)
	err := c.retry(ctx, func() (err error) {
		in.User, installed, err = c.findLogin(ctx, first)
		return err
	})
	if err != nil {
		return err
	}
	if installed == in.InstanceID {
		c.progress("this instance is installed already, so its disks stay as they are")
		return nil
	}
	if err := cmp.Or(in.Check(), checkSystem(in.System)); err != nil {
		return err
	}
	if err := c.runInstaller(ctx, in); err != nil {
		return err
	}
	if !in.KeepHostKey {
		if err := c.pin(""); err != nil {
			return err
		}
	}
	// A second --extra-files among the user's arguments takes the place of the one that brought it.
	if err := c.await(ctx, fmt.Sprintf("umask 022\nmkdir -p %s\nprintf %%s %s >%s", filepath.Dir(instanceFile), quote(in.InstanceID), instanceFile)); err != nil {
		return fmt.Errorf("NixOS was installed, but then: %w", err)
	}
	return nil
}

// findLogin gives a user who can log in now, and the instance that is installed. After an earlier
// attempt the host may run its first system, the installer, which has only root, or the new system.
// nixos-anywhere would try a user who is gone for ever.
func (c *Connection) findLogin(ctx context.Context, first string) (user, installed string, firstErr error) {
	users := []string{first, c.target.User, "root"}
	for i, user := range users {
		if slices.Index(users, user) < i {
			continue
		}
		installed, err := c.runAs(ctx, user, fmt.Sprintf("if [ -e %[1]s ]; then cat %[1]s; fi", instanceFile), io.Discard)
		if err == nil {
			return user, installed, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return "", "", firstErr
}

func (c *Connection) runInstaller(ctx context.Context, in Installation) error {
	files := c.file("extra-files")
	marker := filepath.Join(files, instanceFile)
	if err := errors.Join(os.MkdirAll(filepath.Dir(marker), 0o755), os.WriteFile(marker, []byte(in.InstanceID), 0o644)); err != nil {
		return err
	}
	// The modes are copied to the host's /nix, so they must not depend on the umask here.
	for dir := filepath.Dir(marker); strings.HasPrefix(dir, files); dir = filepath.Dir(dir) {
		if err := os.Chmod(dir, 0o755); err != nil {
			return err
		}
	}
	args := []string{
		"--store-paths", in.Disko, in.System, "--target-host", in.User + "@" + c.target.Host,
		"--extra-files", files, "--copy-host-keys", "--ssh-option", "BatchMode=yes",
	}
	if !in.Substitute {
		args = append(args, "--no-substitute-on-destination")
	}
	for _, option := range c.routeOptions() {
		// After it starts the installer, nixos-anywhere changes the port only if it was given by its flag.
		if port, ok := strings.CutPrefix(option, "Port="); ok {
			args = append(args, "--ssh-port", port)
		} else {
			args = append(args, "--ssh-option", option)
		}
	}
	c.progress("erasing the disks and installing " + in.System)
	return c.stream(c.command(ctx, installer, append(args, in.ExtraArgs...)...), installer)
}
