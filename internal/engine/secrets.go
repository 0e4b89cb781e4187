package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
)

// The engine hides a secret in a plan, but not in the text of an error: a function or a provider
// quotes what it was given. Everything that passes from the engine to the user goes through here.

// hideSecrets takes the known secrets out of diagnostics, whose kinds have been read by now.
func (s *Session) hideSecrets(diagnostics []Diagnostic) {
	for i := range diagnostics {
		d := &diagnostics[i]
		d.Summary, d.Detail = s.Secrets.Hide(d.Summary), s.Secrets.Hide(d.Detail)
	}
}

// hideInEvent takes them out of what a provisioner prints.
func (s *Session) hideInEvent(e Event) Event {
	if e.Kind != Provisioning {
		return e
	}
	hidden := s.Secrets.Hide(e.Message)
	if hidden == e.Message {
		return e
	}
	e.Message = hidden
	var line map[string]any
	decoder := json.NewDecoder(bytes.NewReader(e.JSON))
	decoder.UseNumber()
	if decoder.Decode(&line) == nil {
		line["@message"] = hidden
		if hook, ok := line["hook"].(map[string]any); ok {
			for name, member := range hook {
				if text, ok := member.(string); ok {
					hook[name] = s.Secrets.Hide(text)
				}
			}
		}
		e.JSON, _ = json.Marshal(line)
		e.JSON = append(e.JSON, '\n')
	}
	return e
}

// hideCommands takes the command and its output out of the error of a provisioner whose output the
// engine has suppressed. The engine knows there of a secret that firn may never have seen.
func hideCommands(diagnostics []Diagnostic, suppressed map[string]bool) {
	for i := range diagnostics {
		if d := &diagnostics[i]; d.Kind == ProvisionerFailed && suppressed[d.Address] {
			outcome := "an error"
			if match := commandOutcome.FindStringSubmatch(d.Detail); match != nil {
				outcome = match[1]
			}
			d.Detail = "The command ended with " + outcome + ". It and its output are not shown, because the provisioner holds a sensitive value."
		}
	}
}

// learnStoredSecrets adds the state's secrets to the known ones, if a diagnostic may quote one.
func (s *Session) learnStoredSecrets(ctx context.Context, diagnostics []Diagnostic) {
	mayQuote := func(d Diagnostic) bool { return !d.Warning && (d.Kind == Unclassified || d.Kind == ProvisionerFailed) }
	// A backend that does not answer would only keep the user waiting for the error.
	if s.Secrets == nil || !slices.ContainsFunc(diagnostics, mayQuote) || slices.ContainsFunc(diagnostics, OfKind(StateLocked, StateNotSaved, Unreachable, DiskFull)) {
		return
	}
	state, err := s.State(ctx)
	if err != nil {
		return
	}
	for _, object := range state.Objects {
		for _, secret := range object.secrets() {
			s.Secrets.AddJSON(secret)
		}
	}
	for _, output := range state.Outputs {
		if output.Sensitive {
			s.Secrets.AddJSON(output.Value)
		}
	}
}
