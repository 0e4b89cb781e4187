package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/source/vars"
)

// ask shows a question and reads one line. At the end of the input, the error is io.EOF.
func (a *app) ask(ctx context.Context, question string, secret bool) (string, error) {
	fd := int(a.stdin.Fd())
	terminal, notTerminal := term.GetState(fd)
	type reply struct {
		text string
		err  error
	}
	replies := make(chan reply, 1)
	a.view.Question(question)
	go func() {
		if secret {
			text, err := term.ReadPassword(fd)
			replies <- reply{string(text), err}
			return
		}
		text, err := readLine(a.stdin)
		replies <- reply{text, err}
	}()
	select {
	case r := <-replies:
		if secret || notTerminal != nil || r.err != nil {
			a.view.Notify("") // no Enter was echoed
		}
		return r.text, r.err
	case <-ctx.Done():
		if notTerminal == nil {
			_ = term.Restore(fd, terminal)
		}
		a.view.Notify("")
		return "", engine.ErrInterrupted
	}
}

// readLine reads no further than the line's end: the rest belongs to the next question, or to the engine.
func readLine(r io.Reader) (string, error) {
	var line []byte
	for b := make([]byte, 1); ; line = append(line, b[0]) {
		n, err := r.Read(b)
		if n == 1 && b[0] == '\n' || errors.Is(err, io.EOF) && len(line) > 0 {
			return strings.TrimSuffix(string(line), "\r"), nil
		}
		if err != nil {
			return "", err
		}
	}
}

// variablePrompt asks for a variable that has no value. It is nil if nobody is there to answer.
func (a *app) variablePrompt(ctx context.Context) func(*vars.Declaration) (string, error) {
	if !a.input || !term.IsTerminal(int(a.stdin.Fd())) {
		return nil
	}
	return func(d *vars.Declaration) (string, error) {
		question := strings.TrimSpace("var."+d.Name+"\n  "+d.Description) + "\n  Enter a value: "
		answer, err := a.ask(ctx, question, d.Sensitive || d.Ephemeral)
		if errors.Is(err, io.EOF) {
			return "", diag.Errorf(d.Range, "the variable %q has no value", d.Name).WithFix("Set it with -var, -var-file or TF_VAR_%s.", d.Name)
		}
		return answer, err
	}
}
