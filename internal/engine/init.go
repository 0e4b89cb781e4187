package engine

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"firn/internal/diag"
)

// InitOptions are the flags of the engine's init.
type InitOptions struct {
	Upgrade, Reconfigure bool
	MigrateState         bool // copy the state to a changed backend, if that overwrites nothing
	ForceCopy            bool // with MigrateState: also if it might
	NoBackend            bool
	BackendConfig        []string // files, or key=value
	PluginDirs           []string
	LockFile             string // "readonly", or ""
	LockTimeout          string
	NoLock               bool
}

// Init installs providers and modules, and sets up the backend.
func (s *Session) Init(ctx context.Context, o InitOptions) error {
	asks := o.MigrateState && !o.ForceCopy
	args := append(flagList{"-no-color"}, Common{LockTimeout: o.LockTimeout, NoLock: o.NoLock}.flags()...)
	args.when(!asks, "-input=false")
	args.when(o.Upgrade, "-upgrade")
	args.when(o.Reconfigure, "-reconfigure")
	args.when(o.MigrateState, "-migrate-state")
	args.when(o.MigrateState && o.ForceCopy, "-force-copy")
	args.when(o.NoBackend, "-backend=false")
	args.each("-backend-config", o.BackendConfig)
	args.each("-plugin-dir", o.PluginDirs)
	args.when(o.LockFile != "", "-lockfile="+o.LockFile)
	// With -json the engine asks no question, and Terraform copies no state.
	asJSON := s.Engine.Can(InitJSON) && !o.MigrateState
	args.when(asJSON, "-json")
	in := invocation{args: s.withVariables([]string{"init"}, args...), foreground: !o.MigrateState}
	if asks {
		return s.migrate(ctx, in)
	}
	if asJSON {
		return s.initWithJSON(ctx, in)
	}
	_, err := s.capture(ctx, in)
	return err
}

func (s *Session) initWithJSON(ctx context.Context, in invocation) error {
	stream := newEventStream(func(Event) {})
	in.stdout = stream
	_, err := s.capture(ctx, in)
	if ctx.Err() != nil {
		return err
	}
	found := stream.result.Diagnostics
	if err != nil && !slices.ContainsFunc(found, Diagnostic.isError) {
		// OpenTofu writes the errors of a backend as lines of its log.
		for _, text := range stream.strayErrors {
			summary, detail, _ := strings.Cut(strings.TrimSpace(text), "\n")
			found = append(found, Diagnostic{Summary: strings.TrimPrefix(summary, "Error: "), Detail: strings.TrimSpace(detail)}.classified())
		}
	}
	if !slices.ContainsFunc(found, Diagnostic.isError) {
		return err
	}
	s.hideSecrets(found)
	return &Failure{found}
}

// migrate runs an init that may copy the state. Only the wording of the engine's question tells
// whether that would overwrite another state, so any question but the known harmless one is refused.
func (s *Session) migrate(ctx context.Context, in invocation) error {
	stdin, answers, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	defer answers.Close()
	dialogue := &migrationDialogue{answers: answers}
	in.stdin, in.stdout, in.env = stdin, dialogue, []string{"TF_INPUT=1"}
	_, err = s.capture(ctx, in)
	if dialogue.refused != "" && ctx.Err() == nil {
		return diag.Errorf(diag.Range{}, "the state was not copied, because that could overwrite another").
			WithDetail("%s asked:\n%s", s.Engine.Name(), dialogue.refused).
			WithFix("To copy it all the same, run `firn init -force-copy`. To use the state that is there, run `firn init -reconfigure`.")
	}
	return err
}

type migrationDialogue struct {
	answers io.WriteCloser
	said    bytes.Buffer
	refused string
}

func (d *migrationDialogue) Write(chunk []byte) (int, error) {
	d.said.Write(chunk)
	question, _, asked := strings.Cut(d.said.String(), questionEnd)
	if !asked {
		return len(chunk), nil
	}
	d.said.Reset()
	if strings.Contains(oneLine(question), emptyDestination) {
		_, err := io.WriteString(d.answers, "yes\n")
		return len(chunk), err
	}
	d.refused = strings.TrimSpace(question[max(strings.LastIndex(question, questionStart), 0):])
	return len(chunk), d.answers.Close()
}
