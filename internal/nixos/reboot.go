package nixos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// rebootMark is gone once the host has restarted, as all of /run is.
const rebootMark = runDir + "/rebooting"

// rebootInto makes the system the one to boot, restarts the host, and checks what comes back.
// No boot loader that firn knows can be told to try a system only once, so the host does not go back.
func (c *Connection) rebootInto(ctx context.Context, d Deployment) error {
	host, next := c.target.Host, d
	next.Mode, next.Secrets = Boot, slices.Clone(d.Secrets)
	for i := range next.Secrets {
		next.Secrets[i].RestartUnits = nil // the reboot restarts them all
	}
	c.progress("making " + d.System + " the system to boot")
	if err := c.transact(ctx, next); err != nil {
		return err
	}
	c.progress("rebooting")
	if err := c.reboot(ctx); err != nil {
		return err
	}
	c.share()
	running, err := c.Read(ctx, d.Secrets)
	if err != nil {
		return fmt.Errorf("%s came back from the reboot, but then: %w", host, err)
	}
	if running.Booted != d.System {
		return fmt.Errorf("%s came back from the reboot with another system than the new one\nIt booted %s. "+
			"Its boot loader has fallen back, or is not the one that the system configures; install_bootloader = true installs that one", host, running.Booted)
	}
	// Secrets below /run are gone, and only now do the new system's users exist.
	if !running.hasAll(d.Secrets) {
		again := d
		again.Mode, again.AllowFailedUnits, again.InstallBootloader = Switch, true, false
		if err := c.transact(ctx, again); err != nil {
			return fmt.Errorf("%s booted the new system, and stays on it, but did not get its secrets\n%w", host, err)
		}
	}
	return c.checkUnits(ctx, d)
}

// reboot returns once the host has restarted, and lets the user in again.
func (c *Connection) reboot(ctx context.Context) error {
	_, err := c.run(ctx, ": >"+rebootMark)
	if err == nil {
		if _, err = c.run(ctx, "systemctl reboot"); isUnreachable(err) {
			err = nil // It may go down before it answers.
		}
	}
	if err != nil {
		return fmt.Errorf("%s could not be rebooted. Its next boot starts the new system\n%w", c.target.Host, err)
	}
	c.hangUp()
	// On its way down and up, a host fails in every way. An initrd may even show a key of its own.
	for tries, deadline := 4, time.Now().Add(c.target.ConnectTimeout); ; tries++ {
		if pause(ctx, tries) != nil {
			return fmt.Errorf("interrupted while %s reboots into the new system", c.target.Host)
		}
		mark, err := c.run(ctx, "if [ -e "+rebootMark+" ]; then echo present; fi")
		switch {
		case err == nil && mark == "":
			return nil
		case time.Now().Before(deadline):
		case err == nil:
			return fmt.Errorf("%s was told to reboot, but it has not gone down within %s (connect_timeout)\n"+
				"Its next boot starts the new system. `systemctl list-jobs` there shows what the shutdown waits for", c.target.Host, c.target.ConnectTimeout)
		default:
			return fmt.Errorf("%s did not come back within %s (connect_timeout) of the reboot: %w\n"+
				"The new system is the one that it boots. To get the last one, choose it in the boot menu, on the machine's console", c.target.Host, c.target.ConnectTimeout, err)
		}
	}
}

// checkUnits waits for the boot to finish, and judges it as a switch judges an activation.
func (c *Connection) checkUnits(ctx context.Context, d Deployment) error {
	reply, err := c.run(ctx, fmt.Sprintf(`timeout %d systemctl is-system-running --wait >/dev/null || [ $? != 124 ] || echo "the boot has not finished"
systemctl list-units --failed --plain --no-legend || true`, int(c.target.ConnectTimeout.Seconds())))
	switch reply = strings.TrimSpace(reply); {
	case err != nil:
		return fmt.Errorf("%s booted the new system, but then: %w", c.target.Host, err)
	case reply != "" && !d.AllowFailedUnits:
		return fmt.Errorf("%s booted the new system, and stays on it, but not all of its units have started\n%s", c.target.Host, reply)
	}
	c.progress("booted " + d.System)
	return nil
}
