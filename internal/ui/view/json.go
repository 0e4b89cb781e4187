package view

import (
	"encoding/json"
	"time"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/redact"
	"firn/internal/rounds"
	"firn/internal/rounds/forecast"
	"firn/internal/run"
)

// account is the "firn" member of JSON output: what the engine's plan leaves out.
type account struct {
	Complete bool           `json:"complete"`
	Deferred []deferredJSON `json:"deferred"`
	GoFirst  []string       `json:"destroyed_first,omitempty"`

	AllowDestroy []string `json:"allow_destroy,omitempty"`
	MayDestroy   []string `json:"may_destroy,omitempty"`

	run.NixOS
}

type deferredJSON struct {
	Address  string   `json:"address"`
	Position string   `json:"position"`
	WaitsFor []string `json:"waits_for"`
	Held     []string `json:"held"`

	Forecast []forecast.Template `json:"forecast"`
}

func (v *View) account(round *run.Round) *account {
	a := &account{Complete: round.Complete(), Deferred: []deferredJSON{}, GoFirst: round.GoFirst, AllowDestroy: round.AllowDestroy, MayDestroy: round.MayDestroy, NixOS: round.NixOS}
	for _, d := range round.Deferred {
		a.Deferred = append(a.Deferred, deferredJSON{
			d.Address, v.Place(d.Position), append([]string{}, d.WaitsFor...), append([]string{}, d.Held...), append([]forecast.Template{}, d.Forecast...),
		})
	}
	return a
}

// PlanJSON writes the engine's document of a plan, with the account of what waits.
func (v *View) PlanJSON(round *run.Round, document redact.Document) error {
	document["firn"] = v.account(round)
	return v.JSON(document, false)
}

// Stream writes an apply as JSON lines, in the format of the engine's `apply -json`.
type Stream struct{ view *View }

// Stream starts to write JSON lines.
func (v *View) Stream() Stream { return Stream{v} }

type streamLine struct {
	Level     string `json:"@level"`
	Message   string `json:"@message"`
	Module    string `json:"@module"`
	Timestamp string `json:"@timestamp"`
	Type      string `json:"type"`

	Round      int                      `json:"round,omitempty"`
	Firn       *account                 `json:"firn,omitempty"`
	Outside    []forecast.Outside       `json:"outside,omitzero"`
	Change     *changeJSON              `json:"change,omitempty"`
	Changes    *summaryJSON             `json:"changes,omitempty"`
	Outputs    map[string]engine.Output `json:"outputs,omitzero"`
	Diagnostic *diagnosticJSON          `json:"diagnostic,omitempty"`
}

type addressJSON struct {
	Addr string `json:"addr"`
}

type changeJSON struct {
	Resource addressJSON `json:"resource"`
	Previous addressJSON `json:"previous_resource,omitzero"`
	Action   string      `json:"action"`
	Reason   string      `json:"reason,omitempty"`
}

type summaryJSON struct {
	Add       int    `json:"add"`
	Change    int    `json:"change"`
	Import    int    `json:"import"`
	Remove    int    `json:"remove"`
	Forget    int    `json:"forget"`
	Operation string `json:"operation"`
}

type diagnosticJSON struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Fix      string `json:"fix,omitempty"`
	Address  string `json:"address,omitempty"`
	Position string `json:"position,omitempty"`
}

func summary(r *engine.Result, operation string) *summaryJSON {
	return &summaryJSON{r.Added, r.Changed, r.Imported, r.Destroyed, r.Forgotten, operation}
}

func (s Stream) write(line streamLine) {
	if line.Level == "" {
		line.Level = "info"
	}
	line.Module, line.Timestamp = "firn.ui", time.Now().Format(time.RFC3339Nano)
	text, _ := json.Marshal(line) // its types cannot fail
	s.view.Printf("%s\n", text)
}

// Event passes on one of the engine's lines.
func (s Stream) Event(e engine.Event) {
	if e.JSON == nil {
		s.write(streamLine{Type: "log", Message: e.Message})
		return
	}
	s.view.Printf("%s", e.JSON)
}

// Plan writes a round's changes, and what waits.
func (s Stream) Plan(round *run.Round) {
	for _, c := range round.Result.Changes {
		s.write(streamLine{Type: "planned_change", Message: c.Address + ": Plan to " + c.Action, Round: round.Number,
			Change: &changeJSON{addressJSON{c.Address}, addressJSON{c.PreviousAddress}, c.Action, c.Reason}})
	}
	s.write(streamLine{Type: "change_summary", Message: "Plan: " + counts(round.Result), Round: round.Number,
		Changes: summary(round.Result, "plan"), Firn: s.view.account(round)})
}

// Compared writes the changes of a round that the approved forecast does not cover.
func (s Stream) Compared(round *run.Round) {
	line := streamLine{Type: "coverage", Message: "The approved forecast covers this round.", Round: round.Number, Outside: append([]forecast.Outside{}, round.Outside...)}
	if len(round.Outside) > 0 {
		line.Level, line.Message = "warn", "The approved forecast does not cover this round: "+outsideText(round.Outside[0])
	}
	s.write(line)
}

// Applied writes the totals and the outputs.
func (s Stream) Applied(totals *Totals, destroy bool, waiting []rounds.Deferred) error {
	operation := "apply"
	if destroy {
		operation = "destroy"
	}
	s.write(streamLine{Type: "change_summary", Message: "Resources: " + totals.String() + ".",
		Changes: summary(&totals.Result, operation), Firn: s.view.account(&run.Round{Deferred: waiting})})
	if totals.Outputs != nil {
		s.write(streamLine{Type: "outputs", Message: "Outputs", Outputs: totals.Outputs})
	}
	return nil
}

// Diagnostic writes an error or a warning.
func (s Stream) Diagnostic(d *diag.Diagnostic) {
	level := "error"
	if d.Severity == diag.Warning {
		level = "warn"
	}
	s.write(streamLine{Type: "diagnostic", Level: level, Message: d.Summary,
		Diagnostic: &diagnosticJSON{d.Severity.String(), d.Summary, d.Detail, d.Fix, d.Address, s.view.Place(d.Range)}})
}
