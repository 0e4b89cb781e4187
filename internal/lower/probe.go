package lower

import (
	"fmt"
	"path/filepath"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/source/config"
)

// addProbes makes a probe of each question that has been asked since the last call.
func (l *lowerer) addProbes() (mistakes diag.List) {
	for l.questionsSeen < len(l.config.Questions) {
		q := l.config.Questions[l.questionsSeen]
		l.questionsSeen++
		mistakes = append(mistakes, diag.From(l.addProbe(q))...)
	}
	return mistakes
}

func (l *lowerer) addProbe(q *config.Question) error {
	leaf, d := q.Leaf, l.newDraft(addr.Block{})
	at := site{pos: leaf.Pos}
	if leaf.Key == "" { // its arguments may need callbacks, whose keys must be the same in any clone
		l.probesAt[leaf.Pos]++
		place := l.place(leaf.Pos)
		at.path = fmt.Sprintf("%s:%d:%d#%d", filepath.Base(place.File), place.Line, place.Column, l.probesAt[leaf.Pos])
	}
	expr, err := d.leaf(leaf, at)
	if err != nil {
		return err
	}
	probe := &graph.Probe{Name: graph.Native(expr), Expr: expr, At: l.place(leaf.Pos), Fact: q.Fact, Guessed: q.Guessed, Blocked: len(d.why.Missing) > 0}
	for _, read := range d.sortedReads() {
		probe.Reads = append(probe.Reads, read.Block)
	}
	if l.touchesEphemeral(probe.Reads) && !isCall(leaf, "nonsensitive") {
		return l.config.SecretInShape(leaf)
	}
	if l.probeOf[q.Key] = probe.Name; l.probes[probe.Name] == nil {
		l.probes[probe.Name] = probe
	}
	return nil
}
