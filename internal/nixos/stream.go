package nixos

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"

	"firn/internal/nix/nixbuild"
)

// logWriter passes on whole lines, and keeps the last ones for an error message.
type logWriter struct {
	show    func(line string)
	partial []byte
	last    []string
}

func (w *logWriter) Write(data []byte) (int, error) {
	const kept = 30
	w.partial = append(w.partial, data...)
	for {
		line, rest, ok := bytes.Cut(w.partial, []byte("\n"))
		if !ok {
			return len(data), nil
		}
		w.partial = rest
		if text := nixbuild.Plain(string(line)); text != "" {
			w.last = append(w.last[max(0, len(w.last)-kept+1):], text)
			w.show(text)
		}
	}
}

func (w *logWriter) tail() string {
	return strings.TrimSpace(strings.Join(w.last, "\n") + "\n" + nixbuild.Plain(string(w.partial)))
}

// stream runs cmd with its output as progress.
func (c *Connection) stream(cmd *exec.Cmd, what string) error {
	log := &logWriter{show: c.progress}
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w):\n%s", what, err, log.tail())
	}
	return nil
}
