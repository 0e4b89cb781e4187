package engine

import (
	"bytes"
	"context"
	"io"
	"os"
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
	in := invocation{args: s.withVariables([]string{"init"}, args...), foreground: !o.MigrateState}
	if asks {
		return s.migrate(ctx, in)
	}
	_, err := s.capture(ctx, in)
	return err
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
	question, _, asked := strings.Cut(d.said.String(), "Enter a value:")
	if !asked {
		return len(chunk), nil
	}
	d.said.Reset()
	if strings.Contains(strings.Join(strings.Fields(question), " "), "No existing state was found in the newly configured") {
		_, err := io.WriteString(d.answers, "yes\n")
		return len(chunk), err
	}
	d.refused = strings.TrimSpace(question[max(strings.LastIndex(question, "Do you want"), 0):])
	return len(chunk), d.answers.Close()
}
