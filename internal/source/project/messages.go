package project

import (
	"sync"

	"firn/internal/diag"
)

// Messages gives each trace and warning once, though the configuration is evaluated several times.
type Messages struct {
	notify func(string)
	warn   func(*diag.Diagnostic)

	lock sync.Mutex
	said map[string]bool
	// While an evaluation is only a guess, its traces are kept back.
	keeping bool
	kept    []func()
}

func newMessages(notify func(string), warn func(*diag.Diagnostic)) *Messages {
	return &Messages{notify: notify, warn: warn, said: map[string]bool{}}
}

func (m *Messages) isNew(key string) bool {
	m.lock.Lock()
	defer m.lock.Unlock()
	said := m.said[key]
	m.said[key] = true
	return !said
}

func (m *Messages) unlessGuessed(say func()) {
	if m.keeping {
		m.kept = append(m.kept, say)
	} else {
		say()
	}
}

func (m *Messages) trace(line string) {
	m.unlessGuessed(func() {
		if m.isNew(line) {
			m.notify(line)
		}
	})
}

// WarnUnlessGuessed is WarnOnce for a warning that is kept back with the traces.
func (m *Messages) WarnUnlessGuessed(d *diag.Diagnostic) { m.unlessGuessed(func() { m.WarnOnce(d) }) }

// KeepTraces keeps the traces that follow back, until they are released or dropped.
func (m *Messages) KeepTraces() { m.keeping = true }

// DropTraces forgets the traces that were kept back.
func (m *Messages) DropTraces() { m.keeping, m.kept = false, nil }

// ReleaseTraces prints the traces that were kept back.
func (m *Messages) ReleaseTraces() {
	kept := m.kept
	m.DropTraces()
	for _, say := range kept {
		say()
	}
}

// WarnOnce gives a warning unless this run has given it already.
func (m *Messages) WarnOnce(d *diag.Diagnostic) {
	if m.IsNew(d) {
		m.warn(d)
	}
}

// IsNew reports whether this run meets a warning for the first time.
func (m *Messages) IsNew(d *diag.Diagnostic) bool { return m.isNew("warning " + d.Address + d.Error()) }
