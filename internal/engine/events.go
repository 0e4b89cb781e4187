package engine

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"firn/internal/diag"
)

// EventKind says what an Event reports.
type EventKind uint8

// The kinds of event.
const (
	Refreshing EventKind = iota // an object is being read back
	Refreshed
	Started // an action on an object has begun
	StillRunning
	Completed
	Errored
	Provisioning // a provisioner began, ended or printed a line
	Stopping     // the engine was asked to stop
	Notice       // anything else that a user should see, such as a wait for a lock
)

// Event is one step of a running plan or apply.
type Event struct {
	Kind    EventKind
	Address string
	Action  string // as in Change
	Message string // the engine's line for people
	JSON    []byte // the engine's line for programs; nil if the event is firn's
}

var eventKinds = map[string]EventKind{
	"refresh_start": Refreshing, "refresh_complete": Refreshed,
	"apply_start": Started, "apply_progress": StillRunning, "apply_complete": Completed, "apply_errored": Errored,
	"provision_start": Provisioning, "provision_progress": Provisioning,
	"provision_complete": Provisioning, "provision_errored": Provisioning,
	"state_lock_acquire": Notice,
}

type jsonAddress struct{ Addr string }

type jsonPosition struct{ Line, Column, Byte int }

// message is one line of the engine's machine-readable output.
type message struct {
	Type  string
	Level string `json:"@level"`
	Text  string `json:"@message"`
	Hook  struct {
		Resource       jsonAddress
		Action, Output string
	}
	Change struct {
		Resource       jsonAddress
		Previous       jsonAddress `json:"previous_resource"`
		Action, Reason string
		Importing      *struct{}
	}
	Changes struct{ Add, Change, Remove, Import, Forget int }
	Outputs map[string]struct {
		Action string
		Output
	}
	Diagnostic struct {
		Severity, Summary, Detail, Address string
		Range                              struct {
			Filename   string
			Start, End jsonPosition
		}
		Snippet struct{ Context string }
		Origin  string `json:"deprecation_origin_description"`
	}
	State json.RawMessage
}

// eventStream turns the engine's output into events and a Result.
type eventStream struct {
	on             func(Event)
	result         Result
	exitCode       int
	peakMemory     uint64
	summarised     bool
	drifted        bool            // an object has changed outside the engine
	invokesActions bool            // Terraform's actions, which change no object
	suppressed     map[string]bool // the objects whose provisioners hold a secret
	strayErrors    []string        // errors that came as lines of the log
	unsavedState   []byte
	stray          strings.Builder // lines that are not JSON
	partial        []byte
}

func newEventStream(on func(Event)) *eventStream {
	return &eventStream{on: on, suppressed: map[string]bool{}}
}

func (s *eventStream) Write(chunk []byte) (int, error) {
	for line := range bytes.Lines(chunk) {
		s.partial = append(s.partial, line...)
		if line[len(line)-1] == '\n' {
			s.read(s.partial)
			s.partial = s.partial[:0]
		}
	}
	return len(chunk), nil
}

func (s *eventStream) read(line []byte) {
	var m message
	if json.Unmarshal(line, &m) != nil && m.Type == "" {
		s.stray.Write(line)
		return
	}
	r := &s.result
	switch m.Type {
	case "planned_change":
		c := Change{m.Change.Resource.Addr, m.Change.Previous.Addr, actionName(m.Change.Action), m.Change.Reason}
		r.Changes = append(r.Changes, c)
		if m.Change.Importing != nil {
			r.Imports = append(r.Imports, c.Address)
		}
	case "resource_drift":
		s.drifted = true
	case "planned_action_invocation":
		s.invokesActions = true
	case "change_summary":
		s.summarised = true
		r.Added, r.Changed, r.Destroyed, r.Imported = m.Changes.Add, m.Changes.Change, m.Changes.Remove, m.Changes.Import
		r.Forgotten = max(m.Changes.Forget, r.count("forget")) // Terraform does not count them
	case "outputs":
		r.Outputs = map[string]Output{}
		for _, name := range slices.Sorted(maps.Keys(m.Outputs)) {
			switch o := m.Outputs[name]; {
			case o.Action == "" && o.Sensitive:
				r.Outputs[name] = Output{Sensitive: true}
			case o.Action == "":
				r.Outputs[name] = o.Output
			case o.Action != "noop":
				r.OutputChanges = append(r.OutputChanges, name)
			}
		}
	case "diagnostic":
		d, at := m.Diagnostic, m.Diagnostic.Range
		r.Diagnostics = append(r.Diagnostics, Diagnostic{
			Warning: d.Severity == "warning", Summary: d.Summary, Detail: d.Detail, Address: d.Address, Context: d.Snippet.Context,
			Range:  diag.Range{File: at.Filename, Line: at.Start.Line, Column: at.Start.Column, EndLine: at.End.Line, EndColumn: at.End.Column},
			Offset: at.Start.Byte, Deprecated: d.Origin,
		}.classified())
	default:
		if m.State != nil {
			s.unsavedState = stateText(m.State)
		} else if m.Type == "" && m.Level == "error" {
			s.strayErrors = append(s.strayErrors, m.Text)
		} else if kind, ok := eventKinds[m.Type]; ok {
			if strings.HasPrefix(m.Hook.Output, suppressedOutput) {
				s.suppressed[m.Hook.Resource.Addr] = true
			}
			s.on(Event{Kind: kind, Address: m.Hook.Resource.Addr, Action: actionName(m.Hook.Action), Message: m.Text, JSON: bytes.Clone(line)})
		}
	}
}

func (r *Result) count(action string) (n int) {
	for _, c := range r.Changes {
		if c.Action == action {
			n++
		}
	}
	return n
}

func actionName(action string) string {
	if action == "remove" {
		return "forget"
	}
	return action
}

// stateText unpacks a state that the engine dumped, as an object or inside a string.
func stateText(raw json.RawMessage) []byte {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return []byte(text)
	}
	return raw
}
