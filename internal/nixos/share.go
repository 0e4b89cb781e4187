package nixos

import (
	"context"
	"os"
	"strconv"
	"time"
)

// A login can be costly: a touch of a hardware key, a jump host, a firewall that counts them. So the
// commands of a deployment share one, through ssh's own multiplexing, until a new one is the point.

// share ends the shared login, if there is one. The next command makes a new one, for those after it too.
func (c *Connection) share() {
	c.hangUp()
	c.shares++
	c.socket = c.file("login" + strconv.Itoa(c.shares))
}

func (c *Connection) isLoggedIn() bool {
	_, err := os.Lstat(c.socket)
	return err == nil
}

// hangUp ends the shared login, and the sharing.
func (c *Connection) hangUp() {
	if c.isLoggedIn() {
		c.endLogin(c.socket)
	}
	c.socket = ""
}

func (c *Connection) endLogin(socket string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = c.command(ctx, "ssh", "-F", "none", "-S", socket, "-O", "exit", "--", c.target.Host).Run() // Left idle, it ends by itself.
}

// sharing gives the options for a command that uses the shared login. master is ssh's ControlMaster.
func (c *Connection) sharing(master string) []string {
	if c.socket == "" {
		return nil
	}
	return []string{"-o", "ControlMaster=" + master, "-o", "ControlPath=" + c.socket, "-o", "ControlPersist=60"}
}

// open makes the shared login, waiting for the host if need be, and reads what that runs.
func (c *Connection) open(ctx context.Context) (Running, error) {
	c.share()
	running, err := c.Read(ctx, nil)
	if !isUnreachable(err) {
		return running, err
	}
	// For a login that it shares, ssh drops the complaints of a jump host.
	c.hangUp()
	if err := c.await(ctx, ":"); err != nil {
		return Running{}, err
	}
	c.share()
	return c.Read(ctx, nil)
}

// runWithin is run, but gives up a shared login that does not answer in time. Making a new one has
// ssh's own limits.
func (c *Connection) runWithin(ctx context.Context, limit time.Duration, script string) (string, error) {
	if !c.isLoggedIn() {
		return c.run(ctx, script)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The shared login holds the command's output open, so it must end for the command to.
	socket := c.socket
	stop := context.AfterFunc(limited, func() { c.endLogin(socket) })
	reply, err := c.run(limited, script)
	if !stop() || err != nil {
		c.share()
	}
	return reply, err
}
