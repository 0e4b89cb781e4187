package nixos

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"firn/internal/nix/nixbuild"
)

// Connection runs commands on one host. Each command is a login of its own, unless they share one (share.go).
type Connection struct {
	target   Target
	dir      string // holds the SSH configuration, the pinned key and the agent's socket
	agent    io.Closer
	progress func(line string)
	socket   string // where the shared login is reached, or ""
	shares   int
}

// UnreachableError means that ssh itself failed, so nothing is known about the host.
type UnreachableError struct{ Host, Reason string }

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach %s over SSH: %s", e.Host, e.Reason)
}

// HostKeyError means that the host showed another key than the pinned one.
type HostKeyError struct{ Host, Expected, Shown string }

func (e *HostKeyError) Error() string {
	return fmt.Sprintf("the host key of %s has changed: expected %s, and it showed %s. "+
		"Someone may be intercepting the connection. If the change is yours, set host_key to the new key.", e.Host, e.Expected, e.Shown)
}

// hostKeyAlias is the host's name in the file that holds its pinned key.
const hostKeyAlias = "firn-pinned-host"

// Nix splits NIX_SSHOPTS at spaces, ssh expands % and ~, and a socket's path is short.
var usableTempDir = regexp.MustCompile(`^/[A-Za-z0-9/._-]{0,55}$`)

// Connect prepares a connection; nothing is sent yet. progress gets what the host and Nix report.
func Connect(ctx context.Context, target Target, progress func(line string)) (*Connection, error) {
	parent := os.TempDir()
	if !usableTempDir.MatchString(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "firn-")
	if err != nil {
		return nil, err
	}
	c := &Connection{target: target, dir: dir, progress: progress}
	if err := c.prepare(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close forgets the private key and removes the temporary files.
func (c *Connection) Close() {
	c.hangUp()
	if c.agent != nil {
		c.agent.Close()
	}
	os.RemoveAll(c.dir)
}

func (c *Connection) file(name string) string { return filepath.Join(c.dir, name) }

func (c *Connection) prepare(ctx context.Context) error {
	if err := c.pin(c.target.HostKey); err != nil {
		return err
	}
	if c.target.PrivateKey != "" {
		agent, public, err := serveKey(c.file("agent"), c.target.PrivateKey)
		if err != nil {
			return fmt.Errorf("cannot use private_key: %w", err)
		}
		c.agent = agent
		if err := os.WriteFile(c.file("key.pub"), ssh.MarshalAuthorizedKey(public), 0o600); err != nil {
			return err
		}
	}
	if c.target.User == "" {
		if err := c.findUser(ctx); err != nil {
			return err
		}
	}
	return c.writeConfig("")
}

// writeConfig wraps the user's SSH configuration, which also applies to jump hosts. In such a file
// the first value of a setting wins: what comes before the user's is forced, what comes after is a default.
func (c *Connection) writeConfig(defaults string) error {
	config := "BatchMode yes\nControlMaster no\nControlPath none\n"
	if home, err := os.UserHomeDir(); err == nil {
		pattern := regexp.MustCompile(`[\\*?\[]`).ReplaceAllString(filepath.Join(home, ".ssh", "config"), `[$0]`)
		config += "Include \"" + strings.ReplaceAll(pattern, `"`, `\"`) + "\"\n"
	}
	config += "Include /etc/ssh/ssh_config\nConnectTimeout 10\nServerAliveInterval 5\nServerAliveCountMax 4\nStrictHostKeyChecking accept-new\n"
	return os.WriteFile(c.file("config"), []byte(config+defaults), 0o600)
}

// findUser asks ssh whom the configuration logs in as.
func (c *Connection) findUser(ctx context.Context) error {
	if err := c.writeConfig("User root\n"); err != nil {
		return err
	}
	out, err := exec.CommandContext(ctx, "ssh", "-F", c.file("config"), "-G", "--", c.target.Host).CombinedOutput()
	user := regexp.MustCompile(`(?m)^user (.+)$`).FindSubmatch(out)
	if err != nil || user == nil {
		return fmt.Errorf("cannot read the SSH configuration with the OpenSSH client: %w\n%s", err, bytes.TrimSpace(out))
	}
	c.target.User = string(user[1])
	return nil
}

// pin makes key the only one that the host may show. With "", the next one that it shows is pinned.
func (c *Connection) pin(key string) error {
	var line []byte
	if key != "" {
		parsed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
		if err != nil {
			return fmt.Errorf("cannot use host_key: %w", err)
		}
		line = append([]byte(hostKeyAlias+" "), ssh.MarshalAuthorizedKey(parsed)...)
	}
	return os.WriteFile(c.file("known_hosts"), line, 0o600)
}

func (c *Connection) pinnedKey() ssh.PublicKey {
	text, _ := os.ReadFile(c.file("known_hosts"))
	_, _, key, _, _, _ := ssh.ParseKnownHosts(text)
	return key
}

// HostKey is the key that is pinned, or "" before the first contact.
func (c *Connection) HostKey() string {
	if key := c.pinnedKey(); key != nil {
		return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	}
	return ""
}

// routeOptions say where the host is and which key opens it.
func (c *Connection) routeOptions() []string {
	var options []string
	if c.target.Port != 0 {
		options = append(options, "Port="+strconv.Itoa(c.target.Port))
	}
	if c.target.JumpHost != "" {
		options = append(options, "ProxyJump="+c.target.JumpHost)
	}
	if c.agent != nil {
		options = append(options, "IdentityAgent="+c.file("agent"), "IdentityFile="+c.file("key.pub"), "IdentitiesOnly=yes")
	}
	return options
}

// arguments apply to the host alone: ssh passes -F on to a jump host, but not -o.
func (c *Connection) arguments() []string {
	checking := "yes"
	if c.pinnedKey() == nil {
		checking = "accept-new"
	}
	arguments := []string{"-F", c.file("config")}
	for _, option := range append(c.routeOptions(),
		"HostKeyAlias="+hostKeyAlias, "UserKnownHostsFile="+c.file("known_hosts"), "GlobalKnownHostsFile=/dev/null",
		"StrictHostKeyChecking="+checking, "NoHostAuthenticationForLocalhost=no", "VerifyHostKeyDNS=no", "UpdateHostKeys=no",
		"CheckHostIP=no", "HashKnownHosts=no", "ForwardAgent=no", "ClearAllForwardings=yes",
		"RequestTTY=no", "RemoteCommand=none", "LogLevel=ERROR",
	) {
		arguments = append(arguments, "-o", option)
	}
	return arguments
}

func (c *Connection) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = os.Environ()
	if c.agent != nil {
		cmd.Env = append(cmd.Env, "SSH_AUTH_SOCK="+c.file("agent"))
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// replyStart parts a script's output from whatever the login shell printed before it.
const replyStart = "firn-reply\n"

// run gives the output of a shell script that runs as root. The script travels on standard input,
// so it may hold secrets; and as it is one block, a script that is cut short does not start.
func (c *Connection) run(ctx context.Context, script string) (string, error) {
	return c.runAs(ctx, c.target.User, script, io.Discard)
}

// runAs also copies the script's standard error to log, as it comes.
func (c *Connection) runAs(ctx context.Context, user, script string, log io.Writer) (string, error) {
	cmd := c.command(ctx, "ssh", slices.Concat(c.sharing("auto"), c.arguments(), []string{"-l", user, "--", c.target.Host, sudo(user) + "sh -s"})...)
	cmd.Stdin = strings.NewReader("{\nset -eu\necho " + replyStart + script + "\n} </dev/null\n")
	var stdout bytes.Buffer
	stderr := &logWriter{show: func(string) {}}
	cmd.Stdout, cmd.Stderr = &stdout, io.MultiWriter(stderr, log)
	err := cmd.Run()
	_, reply, started := strings.Cut(stdout.String(), replyStart)
	complaint := stderr.tail()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil && started:
		return reply, nil
	case err == nil:
		return "", fmt.Errorf("%s does not let %s run commands: %s", c.target.Host, user, nixbuild.Plain(strings.TrimSpace(stdout.String())))
	case ctx.Err() != nil:
		return "", ctx.Err()
	case !exited:
		return "", fmt.Errorf("cannot run the OpenSSH client: %w", err)
	case exit.ExitCode() == sshFailed:
		return "", c.sshError(complaint)
	}
	return "", fmt.Errorf("a command as %s on %s failed: %s", user, c.target.Host, complaint)
}

// sshFailed is the exit code of ssh when the fault is not the remote command's.
const sshFailed = 255

func sudo(user string) string {
	if user == "root" {
		return ""
	}
	return "sudo -n "
}

var fingerprint = regexp.MustCompile(`SHA256:[A-Za-z0-9+/]{43}`)

func (c *Connection) sshError(complaint string) error {
	if key := c.pinnedKey(); key != nil && strings.Contains(complaint, hostKeyAlias) {
		shown := fingerprint.FindString(complaint)
		if shown == "" {
			shown = "a key of another type"
		}
		return &HostKeyError{Host: c.target.Host, Expected: ssh.FingerprintSHA256(key), Shown: shown}
	}
	return &UnreachableError{Host: c.target.Host, Reason: cmp.Or(complaint, "the connection was closed")}
}

func isUnreachable(err error) bool {
	_, ok := errors.AsType[*UnreachableError](err)
	return ok
}

// await runs a script once the host lets the user in. A new server may refuse the login for a while
// after it starts to answer, so that is waited out too.
func (c *Connection) await(ctx context.Context, script string) error {
	return c.retry(ctx, func() error {
		_, err := c.run(ctx, script)
		return err
	})
}

// retry repeats attempt for as long as the host is unreachable, up to ConnectTimeout.
func (c *Connection) retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(c.target.ConnectTimeout)
	for tries := 1; ; tries++ {
		err := attempt()
		if !isUnreachable(err) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up after %s (connect_timeout): %w", c.target.ConnectTimeout, err)
		}
		if tries == 1 {
			c.progress("waiting for SSH: " + err.Error())
		}
		if err := pause(ctx, tries); err != nil {
			return err
		}
	}
}

// pause waits longer after each try, up to five seconds.
func pause(ctx context.Context, tries int) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(min(time.Duration(tries)*250*time.Millisecond, 5*time.Second)):
		return nil
	}
}
