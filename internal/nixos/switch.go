package nixos

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

//go:embed switch.sh
var switchScript string

// activationTimeout ends an activation that hangs, so that the host can still go back.
const activationTimeout = 30 * time.Minute

// runDir holds what firn keeps on a host until its next boot.
const runDir = "/run/firn"

// transact has the host run switch.sh, in the mode Switch or Boot, on a system that is in its store.
func (c *Connection) transact(ctx context.Context, d Deployment) error {
	dir := runDir + "/switch-" + strings.ToLower(rand.Text())
	// The new system may cut this very connection. Whether the switch began is found out by asking.
	if _, err := c.run(ctx, startScript(dir, d)); err != nil && !isUnreachable(err) {
		return err
	}
	return c.follow(ctx, dir, d)
}

// startScript lays out the folder that switch.sh reads, and starts it. Under systemd it is a unit of
// its own, so it outlives the session and a restart of sshd.
func startScript(dir string, d Deployment) string {
	var script strings.Builder
	put := func(name, content string) {
		// printf is built into the shell, so the content is in no command line.
		fmt.Fprintf(&script, "printf %%s '%s' | base64 -d >%s\n", base64.StdEncoding.EncodeToString([]byte(content)), name)
	}
	fmt.Fprintf(&script, "dir=%s\numask 077\nmkdir -p $dir/secrets\ncd $dir\ntrap 'rm -rf $dir' EXIT\n: >log\necho starting >status\n", dir)
	put("switch.sh", switchScript)
	put("settings", fmt.Sprintf("system=%s\nmode=%s\nconfirm_timeout=%d\nactivation_timeout=%d\nallow_failed_units=%t\ninstall_bootloader=%s\n",
		quote(d.System), d.Mode, int(d.ConfirmTimeout.Seconds()), int(activationTimeout.Seconds()), d.AllowFailedUnits,
		map[bool]string{true: "1"}[d.InstallBootloader]))
	folders := 0
	putSecret := func(path string) string {
		folders++
		folder := fmt.Sprintf("secrets/%d/", folders)
		script.WriteString("mkdir " + folder + "\n")
		put(folder+"path", path)
		return folder
	}
	for _, secret := range d.Secrets {
		folder := putSecret(secret.Path)
		put(folder+"owner", secret.Owner)
		put(folder+"group", secret.Group)
		put(folder+"mode", secret.Mode)
		put(folder+"content", secret.Content)
		if len(secret.RestartUnits) > 0 {
			put(folder+"units", strings.Join(secret.RestartUnits, "\n")+"\n")
		}
	}
	for _, path := range d.Obsolete {
		putSecret(path)
	}
	script.WriteString(`umask 022
if [ -d /run/systemd/system ]; then
  systemd-run --collect --no-ask-password --quiet --service-type=exec --unit="firn-${dir##*/}" --setenv=PATH="$PATH" -- /bin/sh $dir/switch.sh $dir
else
  setsid /bin/sh $dir/switch.sh $dir >/dev/null 2>&1 &
fi
trap - EXIT
`)
	return script.String()
}

// pollScript reports the status and the new part of the log. It confirms only a switch that had
// ended before this connection was made: one made earlier proves nothing about the new system.
func pollScript(dir string, logOffset int, confirm bool) string {
	script := "cd " + dir + " 2>/dev/null || { echo lost; exit; }\n"
	if confirm {
		script += "ln -s keep verdict 2>/dev/null || true\nsleep 0.2\n"
	}
	script += `if [ -s pid ] && ! kill -0 "$(cat pid)" 2>/dev/null && grep -qxE 'running|(un)?confirmed' status; then echo 'killed unknown' >status; fi` + "\n"
	return script + fmt.Sprintf("cat status\ntail -c +%d log\n", logOffset+1)
}

// follow streams the switch's log and confirms it, until the host gives its outcome.
func (c *Connection) follow(ctx context.Context, dir string, d Deployment) error {
	log := &logWriter{show: c.progress}
	status, offset, confirmed, lastHeard := "", 0, false, time.Now()
	for tries := 1; ; tries++ {
		confirm := status == "unconfirmed"
		if confirm && !confirmed {
			c.share()
		}
		// A login that the new system has cut off may hang, while the host waits for a new one.
		reply, err := c.runWithin(ctx, max(d.ConfirmTimeout/4, time.Second), pollScript(dir, offset, confirm))
		if err == nil {
			var more string
			status, more, _ = strings.Cut(reply, "\n")
			_, _ = io.WriteString(log, more)
			offset, lastHeard, confirmed = offset+len(more), time.Now(), confirmed || confirm
			switch status {
			case "unconfirmed", "confirmed":
				tries = 0
			case "starting", "running":
				tries = min(tries, 4)
			default:
				_, _ = c.run(ctx, "rm -rf "+dir) // What stays behind holds no secret, and goes at the next boot.
				return c.outcome(status, d, log.tail())
			}
		} else if ctx.Err() == nil && time.Since(lastHeard) > d.ConfirmTimeout+c.target.ConnectTimeout {
			if confirmed {
				return fmt.Errorf("%s stopped answering after the switch was confirmed; the next plan shows what it runs: %w", c.target.Host, err)
			}
			return fmt.Errorf("%s stopped answering during the switch. Unconfirmed, it goes back to its last system by itself, "+
				"and so does a restart; but it has not answered since: %w", c.target.Host, err)
		}
		if pause(ctx, tries) != nil {
			return fmt.Errorf("interrupted during the switch. Unless it was confirmed, %s goes back to its last system by itself", c.target.Host)
		}
	}
}

func (c *Connection) outcome(status string, d Deployment, log string) error {
	if status == "done" {
		return nil
	}
	host := c.target.Host
	reason, fate, _ := strings.Cut(status, " ")
	cause, known := map[string]string{
		"killed":     "the switch on " + host + " was ended before it was done",
		"busy":       "another switch is under way on " + host,
		"secrets":    "a secret could not be delivered to " + host,
		"activation": "the new system failed to activate on " + host,
		"units":      "a unit did not restart with its new secret on " + host,
		"other":      "the new system did not become the one to boot on " + host,
		"refused":    host + ` refused to switch to the new system while it runs; one that can only be started by a reboot needs mode = "reboot"`,
		"bootloader": "the new system could not be made the one to boot on " + host,
		"silence":    fmt.Sprintf("%s stopped answering after the switch, for %s (confirm_timeout)", host, d.ConfirmTimeout),
	}[reason]
	if !known {
		return fmt.Errorf("%s has no record of the switch: the connection broke before it began, or the host restarted. The next plan shows what it runs", host)
	}
	return errors.New(strings.TrimSpace(cause + map[string]string{
		"unknown":    ". The next plan shows what it runs.",
		"untouched":  ". Nothing was changed.",
		"restored":   ". It went back to its last system.",
		"overtaken":  ". Another switch came in between, and firn left the host to it.",
		"unbootable": ". Nor could its last system, which it was sent back to: do not restart it until a deployment has succeeded.",
		"stranded":   ". Going back failed too; a restart boots its last system.",
	}[fate] + "\n" + log))
}
