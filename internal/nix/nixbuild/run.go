package nixbuild

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/nixcmd"
)

// Failure is an error that Nix reported.
type Failure struct {
	Label   string // what was being built
	Message string // Nix's own words
	Fix     string
}

func (f *Failure) Error() string { return f.Diagnostic().Error() }

// Diagnostic implements diag.Source.
func (f *Failure) Diagnostic() *diag.Diagnostic {
	return &diag.Diagnostic{Summary: "Nix could not build " + f.Label, Detail: f.Message, Fix: f.Fix}
}

// run gives the standard output of a Nix program, and streams its log as progress.
func (b *Builder) run(ctx context.Context, label, program string, args ...string) (string, error) {
	reader, writer := io.Pipe()
	log := &nixLog{show: func(line string) { b.progress(label, line) }, building: map[uint64]string{}}
	done := make(chan struct{})
	go func() {
		log.read(reader)
		close(done)
	}()
	stdout, err := nixcmd.Run(ctx, writer, program, append([]string{"--log-format", "internal-json"}, args...)...)
	writer.Close()
	<-done

	switch {
	case err == nil:
		return strings.TrimSuffix(string(stdout), "\n"), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", diag.Errorf(diag.Range{}, "building %s needs Nix, and %s is not on the PATH", label, program).
			WithFix("Install Nix 2.8 or later. Only nix.build, nix.nixos and firn_nixos need it.")
	case ctx.Err() != nil:
		return "", fmt.Errorf("the build of %s was interrupted: %w", label, ctx.Err())
	case len(log.errors) == 0:
		log.errors = []string{fmt.Sprintf("%s: %v", program, err)}
	}
	message := strings.Join(log.errors, "\n")
	// Older versions of Nix do not repeat a log that they have streamed.
	if len(log.tail) > 0 && !strings.Contains(message, " log lines:") {
		message += "\nlast log lines:\n" + strings.Join(log.tail, "\n")
	}
	return "", &Failure{Label: label, Message: message}
}

// The numbers of Nix's internal-json log format that matter here.
const (
	levelError = 0
	levelInfo  = 3

	activityCopyPath = 100
	activityBuilds   = 104
	activityBuild    = 105

	resultLogLine  = 101
	resultProgress = 105
)

const tailLines = 20

type nixLog struct {
	show     func(line string)
	errors   []string
	tail     []string          // the last lines that builders wrote
	building map[uint64]string // activity to the name of its derivation
	overall  uint64            // the activity that counts builds
	started  int
	expected int
}

type logEntry struct {
	Action, Msg, Text string
	ID                uint64
	Level, Type       int
	Fields            []json.RawMessage
}

var (
	terminalCodes  = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]`)
	traceAdvice    = regexp.MustCompile(` *\([^()\n]*--show-trace[^()\n]*\)\n*`)
	derivationName = regexp.MustCompile(`^.*/[0-9a-z]{32}-|\.drv$`)
)

// Plain is a log without colours and other terminal codes.
func Plain(text string) string { return terminalCodes.ReplaceAllString(text, "") }

func (l *nixLog) read(from io.Reader) {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadBytes('\n')
		var entry logEntry
		if encoded, ok := bytes.CutPrefix(line, []byte("@nix ")); ok && json.Unmarshal(encoded, &entry) == nil {
			l.handle(entry)
		} else if text := strings.TrimSpace(Plain(string(line))); text != "" && !strings.HasPrefix(text, "warning: ") {
			// A program that Nix started, such as git or ssh, or Nix before its logger is set up.
			l.errors = append(l.errors, text)
		}
		if err != nil {
			return
		}
	}
}

func (l *nixLog) handle(e logEntry) {
	field := func(i int, into any) bool { return i < len(e.Fields) && json.Unmarshal(e.Fields[i], into) == nil }
	var text string
	switch {
	case e.Action == "msg":
		l.message(e.Level, Plain(e.Msg))
	case e.Action == "start" && e.Type == activityBuilds:
		l.overall = e.ID
	case e.Action == "start" && e.Type == activityBuild && field(0, &text):
		l.building[e.ID] = derivationName.ReplaceAllString(text, "")
		l.started++
		l.show(fmt.Sprintf("building %s (%d of %d)", l.building[e.ID], l.started, max(l.started, l.expected)))
	case e.Action == "start" && e.Type == activityCopyPath:
		l.show(Plain(e.Text))
	case e.Action == "result" && e.Type == resultProgress && e.ID == l.overall:
		field(1, &l.expected)
	case e.Action == "result" && e.Type == resultLogLine && field(0, &text):
		line := l.building[e.ID] + "> " + Plain(text)
		l.tail = append(l.tail[max(0, len(l.tail)-tailLines+1):], line)
		l.show(line)
	}
}

func (l *nixLog) message(level int, text string) {
	switch {
	case strings.HasPrefix(text, "trace: "), level > levelError && level < levelInfo:
		l.show(text)
	case level == levelError:
		l.errors = append(l.errors, text)
	}
}

// withoutFrames drops the steps of a trace that lie in firn's driver, which the user never wrote.
func withoutFrames(message, driverPath, expression string) string {
	paragraphs := strings.Split(traceAdvice.ReplaceAllString(message, ""), "\n\n")
	var kept []string
	for i, paragraph := range paragraphs {
		isOurs := strings.Contains(paragraph, driverPath) || strings.Contains(paragraph, "«string»") && strings.Contains(paragraph, expression[:20])
		switch {
		case !isOurs || i > 0 && !strings.Contains(paragraph, "… "):
			kept = append(kept, paragraph)
		case i == 0:
			first, _, _ := strings.Cut(paragraph, "\n")
			kept = append(kept, first)
		}
	}
	if len(kept) > 1 && strings.TrimSpace(kept[0]) == "error:" {
		kept = kept[1:]
	}
	return strings.TrimSpace(strings.ReplaceAll("\n"+strings.Join(kept, "\n\n"), "\n       ", "\n"))
}
