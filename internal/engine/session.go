package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/pool"
	"firn/internal/engine/secrets"
)

// Session is the engine as it runs in one project and environment.
type Session struct {
	Engine    *Engine
	Dir       string
	DataDir   string   // TF_DATA_DIR
	Workspace string   // TF_WORKSPACE; "" leaves it unset
	Env       []string // further NAME=value entries, which win
	Variables Variables
	Secrets   *secrets.Known // hidden in what the engine says; may be nil
	Overseer  Overseer       // may be nil

	pool pool.Pool
	// planPeak is the peakMemory of the largest plan so far. It is the maximum once a plan's provider has run
	// in the pool, where that does not count it.
	planPeak uint64
}

// path resolves a name as the engine does.
func (s *Session) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// capture runs a command for its standard output. If the command fails, the error is a *Failure.
func (s *Session) capture(ctx context.Context, in invocation) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	if in.stdout == nil {
		in.stdout = &stdout
	}
	in.stderr = &stderr
	state, err := s.run(ctx, in)
	if err != nil {
		return nil, err
	}
	if !state.Success() {
		return nil, s.failure(in.args[0], state, stderr.String(), stdout.String())
	}
	return stdout.Bytes(), nil
}

// query is capture for a command that changes nothing.
func (s *Session) query(ctx context.Context, attach leaser, args []string, input string) (output []byte, err error) {
	s.pooled(ctx, attach, func(env []string) {
		env = append(env, s.collectorForQuery()...)
		if os.Getenv("GITHUB_OUTPUT") != "" {
			// The wrapper of GitHub's setup actions would copy the answer, a state perhaps, to that file.
			env = append(env, "GITHUB_OUTPUT="+os.DevNull)
		}
		output, err = s.capture(ctx, invocation{args: args, env: env, stdin: strings.NewReader(input)})
	})
	return output, err
}

// queryJSON is query without the lines that the engine or a wrapper may print around a document.
func (s *Session) queryJSON(ctx context.Context, attach leaser, args []string) ([]byte, error) {
	output, err := s.query(ctx, attach, args, "")
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(output, []byte("{")) {
		start := bytes.Index(output, []byte("\n{"))
		if start < 0 {
			return nil, nil
		}
		output = output[start+1:]
	}
	if output = bytes.TrimSpace(output); bytes.IndexByte(output, '\n') < 0 {
		return output, nil // the schemas are one long line, which is worth not reading twice
	}
	var document json.RawMessage
	if err := json.NewDecoder(bytes.NewReader(output)).Decode(&document); err != nil {
		return nil, fmt.Errorf("cannot read the answer of %s to %s: %w", s.Engine.Name(), args[0], err)
	}
	return document, nil
}

// Schemas is the output of `providers schema -json`.
func (s *Session) Schemas(ctx context.Context) ([]byte, error) {
	return s.queryJSON(ctx, s.pool.Lease, s.withVariables([]string{"providers", "schema"}, "-no-color", "-json"))
}

// ShowText is the engine's own rendering of a plan, or of the state if planFile is "".
func (s *Session) ShowText(ctx context.Context, planFile string, color, sensitive bool) (string, error) {
	if sensitive && !s.Engine.Can(ShowSensitive) {
		return "", diag.Errorf(diag.Range{}, "%s %s cannot show sensitive values in text", s.Engine.Name(), s.Engine.Version).
			WithFix("Add -json, or use OpenTofu 1.9 or later.")
	}
	var args flagList
	args.when(!color, "-no-color")
	args.when(sensitive, "-show-sensitive")
	args.when(planFile != "", planFile)
	output, err := s.query(ctx, s.pool.LeaseForSchemas, s.withVariables([]string{"show"}, args...), "")
	return string(output), err
}

// ShowJSON is `show -json` of a plan, or of the state if planFile is "". It holds secrets in clear.
func (s *Session) ShowJSON(ctx context.Context, planFile string) ([]byte, error) {
	args := flagList{"-no-color", "-json"}
	args.when(planFile != "", planFile)
	return s.queryJSON(ctx, s.pool.LeaseForSchemas, s.withVariables([]string{"show"}, args...))
}

// Console evaluates one expression, written on one line, against the state.
func (s *Session) Console(ctx context.Context, expr string) (string, error) {
	output, err := s.query(ctx, s.pool.Lease, s.withVariables([]string{"console"}, "-no-color"), expr+"\n")
	return strings.TrimSuffix(string(output), "\n"), err
}

// Streams are the standard streams of a command that the user talks to.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Run runs any command of the engine on the given streams, and gives its exit code.
func (s *Session) Run(ctx context.Context, args []string, streams Streams) (int, error) {
	if words := commandWords(args); words > 0 {
		args = s.withVariables(args[:words], args[words:]...)
	}
	in := invocation{args: args, stdin: streams.In, stdout: streams.Out, stderr: streams.Err, direct: true}
	if !s.Secrets.IsEmpty() && !logsToStderr() {
		// The engine breaks an error into lines, and a secret with it, so they are searched as a whole.
		spool, err := newFollower(nil)
		if err != nil {
			return 1, err
		}
		in.stderr = spool.file
		defer func() {
			var text strings.Builder
			spool.to = &text
			_, _ = spool.drain()
			spool.file.Close()
			_, _ = io.WriteString(streams.Err, s.Secrets.Hide(text.String()))
		}()
	}
	state, err := s.run(ctx, in)
	if err != nil {
		return 1, err
	}
	if !state.Exited() {
		return 1, s.failure(args[0], state, "", "")
	}
	return state.ExitCode(), nil
}

// commandWords is how many of the leading arguments name a command: two in `state list`.
func commandWords(args []string) int {
	if len(args) == 0 {
		return 0
	}
	if !slices.Contains([]string{"state", "providers", "workspace"}, args[0]) {
		return 1
	}
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		return 2
	}
	return 0
}

type flagList []string

func (l *flagList) when(condition bool, flags ...string) {
	if condition {
		*l = append(*l, flags...)
	}
}

func (l *flagList) each(flag string, values []string) {
	for _, value := range values {
		*l = append(*l, flag+"="+value)
	}
}
