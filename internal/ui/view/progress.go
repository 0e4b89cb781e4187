package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"firn/internal/engine"
)

// Progress shows a running plan or apply. In a pipe each step is a line. On a terminal, finished
// steps are lines, and those under way are redrawn below them.
type Progress struct {
	view *View
	live bool

	mu        sync.Mutex
	running   map[string]step
	refreshed int
	stop      func() // ends the redrawing; nil if there is none
}

type step struct {
	address, verb string
	since         time.Time
}

var verbs = map[string]string{"create": "creating", "update": "changing", "delete": "destroying", "replace": "replacing", "read": "reading"}

// Progress starts to show events.
func (v *View) Progress() *Progress {
	return &Progress{view: v, live: isTerminal(v.Out), running: map[string]step{}}
}

// Event shows one event.
func (p *Progress) Event(e engine.Event) {
	isRead := e.Action == "read" || e.Kind == engine.Refreshing || e.Kind == engine.Refreshed
	switch {
	case e.Kind == engine.Stopping || e.Kind == engine.Notice:
		p.view.Notify(e.Message)
	case isRead && e.Kind != engine.StillRunning: // each plan reads everything, and there may be several
	case p.live && (e.Kind == engine.Started || e.Kind == engine.StillRunning):
	default:
		p.view.Printf("%s\n", printable(e.Message))
	}
	if p.live {
		p.track(e)
	}
}

func (p *Progress) track(e engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := e.Address + " " + e.Action
	switch e.Kind {
	case engine.Started, engine.Refreshing:
		p.running[key] = step{e.Address, cmp.Or(verbs[e.Action], "reading"), time.Now()}
	case engine.Refreshed:
		p.refreshed++
		delete(p.running, key)
	case engine.Completed, engine.Errored:
		delete(p.running, key)
	}
	if p.stop == nil {
		done := make(chan struct{})
		p.stop = func() { close(done) }
		go p.animate(done)
	}
}

// Clear removes the live lines, once the engine has ended.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		p.stop()
		p.stop, p.refreshed = nil, 0
		clear(p.running)
		p.view.setStatus(nil)
	}
}

func (p *Progress) animate(done <-chan struct{}) {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-done:
			return
		case <-ticker.C:
			p.mu.Lock()
			if p.stop != nil {
				p.view.setStatus(p.status(spinner[frame%len(spinner)]))
			}
			p.mu.Unlock()
		}
	}
}

const mostLiveLines = 10

func (p *Progress) status(spinner rune) []string {
	steps := slices.SortedFunc(maps.Values(p.running), func(a, b step) int { return a.since.Compare(b.since) })
	var lines []string
	for _, s := range steps[:min(len(steps), mostLiveLines)] {
		lines = append(lines, fmt.Sprintf("%c %s %s (%s)", spinner, s.verb, printable(s.address), time.Since(s.since).Truncate(time.Second)))
	}
	if more := len(steps) - mostLiveLines; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	if p.refreshed > 0 {
		lines = append(lines, fmt.Sprintf("%c planning: %s read", spinner, plural(p.refreshed, "object")))
	}
	return lines
}

// setStatus replaces the live lines. They must fit the terminal, or they could not be erased.
func (v *View) setStatus(lines []string) {
	width, height, err := term.GetSize(int(v.Out.(*os.File).Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	lines = lines[:min(len(lines), max(height-1, 0))]
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(v.outInk.faint(ansi.Truncate(line, width-1, "…")) + "\n")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.eraseStatus()
	_, _ = io.WriteString(v.Out, text.String())
	v.status = len(lines)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
