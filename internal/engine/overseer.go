package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
)

// Request is something that the engine asks a provider to do with one object.
type Request uint8

// The requests that always follow their announcement.
const (
	CreateObject Request = iota + 1
	ReadObject
	ReadData
	OpenEphemeral
)

// Overseer stands between a session and the engine's process, and decides which providers that has.
type Overseer interface {
	// Oversee is given each command. run runs it with further entries in its environment, and reports
	// whether it succeeded.
	Oversee(ctx context.Context, command string, run func(env []string) bool) error
	// Announce tells of a request that a plan or an apply is about to make.
	Announce(request Request, address string)
	// Waiting says when the engine's output should be read at once.
	Waiting() <-chan struct{}
}

// Announces reports whether a command tells an Overseer of its requests.
func Announces(command string) bool { return command == "plan" || command == "apply" }

// run runs the engine to its end. The state is nil if it did not start.
func (s *Session) run(ctx context.Context, in invocation) (state *os.ProcessState, err error) {
	if s.Overseer == nil {
		return s.runProcess(ctx, in)
	}
	if Announces(in.args[0]) {
		in.stdout, in.wake = io.MultiWriter(in.stdout, &announcements{to: s.Overseer}), s.Overseer.Waiting()
	}
	refusal := s.Overseer.Oversee(ctx, in.args[0], func(env []string) bool {
		in.env = slices.Concat(in.env, env)
		state, err = s.runProcess(ctx, in)
		return err == nil && state.Success()
	})
	if refusal != nil {
		return nil, refusal
	}
	return state, err
}

// announcements picks the requests out of the engine's machine-readable output.
type announcements struct {
	to      Overseer
	partial []byte
}

func (a *announcements) Write(chunk []byte) (int, error) {
	a.partial = append(a.partial, chunk...)
	end := bytes.LastIndexByte(a.partial, '\n') + 1
	for line := range bytes.Lines(a.partial[:end]) {
		var m message
		if _ = json.Unmarshal(line, &m); requestOf(m) != 0 {
			a.to.Announce(requestOf(m), m.Hook.Resource.Addr)
		}
	}
	a.partial = a.partial[end:]
	return len(chunk), nil
}

func requestOf(m message) Request {
	switch {
	case m.Type == "refresh_start":
		return ReadObject
	case m.Type == "apply_start" && m.Hook.Action == "read":
		return ReadData
	case m.Type == "apply_start" && m.Hook.Action == "create":
		return CreateObject
	case m.Type == "ephemeral_op_start" && m.Hook.Action == "open", m.Type == "ephemeral_action_started" && strings.HasSuffix(m.Text, "Opening..."):
		return OpenEphemeral
	}
	return 0
}
