package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The engine must outlive firn, or an apply loses its state. Three rules see to that:
//
//   - It writes to files that firn follows. On a pipe it would die of SIGPIPE when firn is killed.
//   - It runs in a session of its own, out of reach of the terminal's Ctrl-C and hang-up.
//   - It gets one SIGINT, when the context ends. A second would make it exit without saving.

// ErrInterrupted is returned when the context ended. By then the engine has stopped and saved.
var ErrInterrupted = errors.New("interrupted")

// inheritedEnvironment is firn's own, without the settings that could change what the engine acts on.
func inheritedEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_CLI_ARGS") || strings.HasPrefix(entry, "TF_WORKSPACE=")
	})
}

// wantsLog reports whether the user asked for the log of the engine or of its providers.
func wantsLog() bool {
	return slices.ContainsFunc([]string{"TF_LOG", "TF_LOG_CORE", "TF_LOG_PROVIDER"},
		func(name string) bool { return os.Getenv(name) != "" && !strings.EqualFold(os.Getenv(name), "off") })
}

// quietSDKs is the environment that stops providers from tracing each request, if nobody will read
// that. Writing those lines, and parsing them in the engine, is a fifth of a large plan's time.
func quietSDKs() []string {
	if wantsLog() {
		return nil
	}
	return []string{"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off"}
}

func logsToStderr() bool { return wantsLog() && os.Getenv("TF_LOG_PATH") == "" }

// invocation is one run of the engine.
type invocation struct {
	args           []string
	env            []string
	stdin          io.Reader
	stdout, stderr io.Writer
	direct         bool            // hand over stdout and stderr as they are, so the engine sees the terminal
	foreground     bool            // keep the terminal, for git's password prompts; never for a run that writes state
	interrupted    func(pid int)   // told once the engine has been asked to stop
	wake           <-chan struct{} // has the output read at once
}

func (s *Session) command(in invocation) *exec.Cmd {
	cmd := exec.Command(s.Engine.Path, in.args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Dir, in.stdin, in.stdout, in.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !in.foreground}
	cmd.Env = slices.Concat(s.environment(), s.variablesInEnvironment(in.args), in.env)
	return cmd
}

func (s *Session) environment() []string {
	env := append(quietSDKs(), inheritedEnvironment()...)
	env = append(env, "TF_IN_AUTOMATION=1") // drops the advice to run tofu next
	if s.DataDir != "" {
		env = append(env, "TF_DATA_DIR="+s.DataDir)
	}
	if s.Workspace != "" {
		env = append(env, "TF_WORKSPACE="+s.Workspace)
	}
	return append(env, s.Env...)
}

func (s *Session) runProcess(ctx context.Context, in invocation) (*os.ProcessState, error) {
	if ctx.Err() != nil {
		return nil, ErrInterrupted
	}
	cmd := s.command(in)
	var followers []*follower
	if !in.direct {
		if logsToStderr() {
			cmd.Stderr = io.MultiWriter(in.stderr, os.Stderr)
		}
		for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
			f, err := newFollower(*stream)
			if err != nil {
				return nil, fmt.Errorf("cannot make a file for the engine's output: %w", err)
			}
			defer f.file.Close()
			followers, *stream = append(followers, f), f.file
		}
	}
	if i := slices.Index(cmd.Args, varFileArg); i >= 0 {
		path, withdraw, err := offer(s.Variables.File)
		if err != nil {
			return nil, fmt.Errorf("cannot hand the variables to the engine: %w", err)
		}
		defer withdraw()
		cmd.Args[i] = "-var-file=" + path
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", s.Engine.Name(), err)
	}
	err := supervise(ctx, cmd, followers, in)
	if wasKilled(cmd.ProcessState) && !in.foreground {
		// It was killed, and its providers would run on for ever. They are in its process group.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	return cmd.ProcessState, err
}

// wasKilled also knows the exit code by which a shell tells of a program that was killed.
func wasKilled(state *os.ProcessState) bool {
	return !state.Exited() || state.ExitCode() == 128+int(syscall.SIGKILL)
}

// interrupt asks the engine to stop, and gives its process's number.
func interrupt(started *os.Process) (int, error) {
	if pid := engineProcess(started.Pid); pid != started.Pid {
		return pid, syscall.Kill(pid, syscall.SIGINT)
	}
	return started.Pid, started.Signal(os.Interrupt)
}

// The output is polled, less often while there is none. The end of the process is seen at once.
const shortestPause, longestPause = 10 * time.Millisecond, 80 * time.Millisecond

func supervise(ctx context.Context, cmd *exec.Cmd, followers []*follower, in invocation) error {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(exited)
	}()
	var failure error
	cancelled, pause := ctx.Done(), shortestPause
	for running := true; running; {
		select {
		case <-exited:
			running = false
		case <-cancelled:
			cancelled, failure = nil, ErrInterrupted
			if pid, err := interrupt(cmd.Process); err == nil && in.interrupted != nil {
				in.interrupted(pid)
			}
		case <-in.wake:
		case <-time.After(pause):
		}
		pause = min(2*pause, longestPause)
		for _, f := range followers {
			if grew, err := f.drain(); err != nil {
				failure = fmt.Errorf("cannot read the engine's output: %w", err)
			} else if grew {
				pause = shortestPause
			}
		}
	}
	return failure
}
