package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"firn/internal/ui/inspect"
)

func init() { register(groupInspect, newConsoleCommand) }

func newConsoleCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "console",
		Short: "Evaluate Nix expressions against the project's state",
		Long: "Evaluate Nix expressions, one on each line, with the arguments that infra.nix gets.\n" +
			"Late values come from the state. A secret shows only through tf.nonsensitive.",
		Example: "  firn console\n  echo 'lib.toUpper resource.random_pet.site.id' | firn console",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.console(cmd.Context()) },
	}
}

func (a *app) console(ctx context.Context) error {
	p, prepared, err := a.prepareWhole(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	console := inspect.NewConsole(p, prepared.Evaluation)
	interactive := term.IsTerminal(int(a.stdin.Fd()))
	next := a.lineReader(interactive)
	var outcome error
	for ctx.Err() == nil {
		line, err := next()
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); errors.Is(err, io.EOF) && line == "" || line == "exit" || line == ":q" {
			return outcome
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if line == "" || line[0] == '#' {
			continue
		}
		a.view.Source(inspect.ConsoleSource, line)
		if text, err := console.Evaluate(ctx, line); err == nil {
			a.view.Printf("%s\n", text)
		} else if a.view.Error(err); !interactive {
			outcome = exitFailed
		}
	}
	return ctx.Err()
}

// lineReader reads lines: on a terminal with a prompt, editing and history.
func (a *app) lineReader(interactive bool) func() (string, error) {
	if !interactive {
		reader := bufio.NewReader(a.stdin)
		return func() (string, error) { return reader.ReadString('\n') }
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.stdin, os.Stderr}, "> ")
	return func() (string, error) {
		fd := int(a.stdin.Fd())
		before, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = terminal.SetSize(width, height) // without it, long lines only wrap badly
		}
		line, err := terminal.ReadLine()
		if errors.Is(err, term.ErrPasteIndicator) {
			err = nil
		}
		return line, errors.Join(err, term.Restore(fd, before))
	}
}
