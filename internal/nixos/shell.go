package nixos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
)

// Session is a user's own login. Without a Command it is a shell.
type Session struct {
	Command        []string // as for ssh: the host's shell reads the words, joined by spaces
	Terminal       bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Attach runs the session, and gives ssh's exit code.
func (c *Connection) Attach(ctx context.Context, s Session) (int, error) {
	// The first value of an option wins. With a person there, ssh may ask for a key's passphrase.
	var own []string
	if s.Terminal {
		own = []string{"-o", "RequestTTY=yes", "-o", "BatchMode=no"}
	}
	cmd := c.command(ctx, "ssh", slices.Concat(own, c.arguments(), []string{"-l", c.target.User, "--", c.target.Host}, s.Command)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Stdin, s.Stdout, s.Stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	} else if err != nil {
		return 0, fmt.Errorf("cannot run the OpenSSH client: %w", err)
	}
	return 0, nil
}
