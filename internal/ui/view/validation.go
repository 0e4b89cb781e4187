package view

import (
	"slices"

	"firn/internal/diag"
)

// The form of the engine's `validate -json`, with firn's fixes and notes.
type (
	validationJSON struct {
		FormatVersion string        `json:"format_version"`
		Valid         bool          `json:"valid"`
		Errors        int           `json:"error_count"`
		Warnings      int           `json:"warning_count"`
		Diagnostics   []findingJSON `json:"diagnostics"`
	}
	findingJSON struct {
		Severity string     `json:"severity"`
		Summary  string     `json:"summary"`
		Detail   string     `json:"detail"`
		Fix      string     `json:"fix,omitzero"`
		Address  string     `json:"address,omitzero"`
		Range    rangeJSON  `json:"range,omitzero"`
		Notes    []noteJSON `json:"notes,omitzero"`
	}
	noteJSON struct {
		Text  string    `json:"text"`
		Range rangeJSON `json:"range,omitzero"`
	}
	rangeJSON struct {
		Filename string       `json:"filename"`
		Start    positionJSON `json:"start"`
		End      positionJSON `json:"end"`
	}
	positionJSON struct {
		Line   int `json:"line"`
		Column int `json:"column"`
	}
)

// ValidationJSON writes the result of a check as one document.
func (v *View) ValidationJSON(found diag.List) error {
	document := validationJSON{FormatVersion: "1.0", Valid: !found.HasErrors(), Diagnostics: v.findingsJSON(found)}
	for _, d := range found {
		if d.Severity == diag.Error {
			document.Errors++
		} else {
			document.Warnings++
		}
	}
	return v.JSON(document, true)
}

func (v *View) findingsJSON(lists ...diag.List) []findingJSON {
	entries := []findingJSON{}
	for _, d := range slices.Concat(lists...) {
		entry := findingJSON{
			Severity: d.Severity.String(), Summary: d.Summary, Detail: d.Detail, Fix: d.Fix, Address: d.Address, Range: v.rangeJSON(d.Range),
		}
		for _, note := range d.Notes {
			entry.Notes = append(entry.Notes, noteJSON{Text: note.Text, Range: v.rangeJSON(note.Range)})
		}
		entries = append(entries, entry)
	}
	return entries
}

func (v *View) rangeJSON(at diag.Range) rangeJSON {
	if at.IsZero() {
		return rangeJSON{}
	}
	if at.EndLine == 0 {
		at.EndLine, at.EndColumn = at.Line, at.Column
	}
	return rangeJSON{Filename: v.Path(at.File), Start: positionJSON{at.Line, at.Column}, End: positionJSON{at.EndLine, at.EndColumn}}
}
