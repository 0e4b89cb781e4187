// Package sandbox is where the engine works during a test, out of reach of everything real.
//
// It rests on four things:
//
//   - The engine runs in a shadow of the project (tree.go), which has its own state, lock file and
//     data folder.
//   - What would act by itself is taken out of the configuration: provisioners, backends and state
//     encryption. That is a pass for what firn generates (pass.go), and an edit of the shadow's copy
//     for the user's own files and for engine modules (disarm.go, modules.go).
//   - Each provider that the test does not name as real is attached as a mock, the built-in one too,
//     since it reads remote states. Only init sees the user's engine settings (providers.go).
//   - A Nix build gives a store path that does not exist.
//
// A Sandbox is the Overseer of the engine's session, so no command runs without all of that.
package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/nix-community/go-nix/pkg/nixbase32"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/engine/schema"
	"firn/internal/graph"
	"firn/internal/nix/nixbuild"
	"firn/internal/nix/store"
	"firn/internal/run/folder"
	"firn/internal/source/envs"
	"firn/internal/source/nclfile"
	"firn/internal/source/project"
	"firn/internal/test/mock"
)

// Sandbox holds the state of one test, through all its steps.
type Sandbox struct {
	shared  *Shared
	real    []string
	world   mock.World
	servers map[string]*provider.Server

	tree      *tree
	folder    *folder.Folder
	workspace string
	// unprotect also takes prevent_destroy out of the configuration.
	unprotect bool
	broken    error

	lock    sync.Mutex // guards what the mocks read
	schemas *schema.Set
	types   []mock.Type
	graph   *graph.Graph
}

// New makes an empty sandbox. real names the providers that run themselves.
func New(shared *Shared, mocks *mock.Table, real []string) *Sandbox {
	s := &Sandbox{shared: shared, real: real, servers: map[string]*provider.Server{}}
	s.world = mock.World{Table: mocks, Desk: mock.NewDesk(), Schemas: func() (*schema.Set, []mock.Type) {
		s.lock.Lock()
		defer s.lock.Unlock()
		return s.schemas, slices.Clone(s.types)
	}}
	return s
}

// Open opens a project on the sandbox's state, in place of the one that was open. o.Dir is a real path.
func (s *Sandbox) Open(ctx context.Context, o project.Options) (_ *folder.Folder, err error) {
	if err := s.closeFolder(); err != nil {
		return nil, err
	}
	inNickel := o.Alone == nil && nclfile.IsProject(o.Dir)
	if err := s.lay(o.Dir, inNickel, o.Alone != nil); err != nil {
		s.broken = err
		return nil, err
	}
	if inNickel { // its evaluation writes schema.ncl
		o.Dir = s.tree.work()
	}
	o.NoBuilds = true
	s.folder, err = folder.Open(ctx, folder.Options{Options: o, Surroundings: folder.Surroundings{
		Dir: s.tree.work(), Pass: s.pass, Provider: s.world.Hosts, Build: unbuilt, Output: s.Output,
	}})
	if err != nil {
		return nil, err
	}
	if s.folder.Env.Name != envs.Default {
		s.workspace = s.folder.Env.Name
	}
	s.folder.Session().Overseer, s.folder.Session().Workspace = s, s.workspace
	return s.folder, nil
}

// lay makes the shadow of a project ready for a step.
func (s *Sandbox) lay(dir string, inNickel, alone bool) error {
	if before := s.tree; before == nil || before.project != dir {
		next, err := s.shared.newTree(dir)
		if err != nil {
			return err
		}
		if s.tree = next; before != nil {
			if err := next.takeStateOf(before); err != nil {
				return err
			}
		}
	}
	if inNickel || len(s.real) > 0 { // these may write, and must not do so through a link
		if err := s.tree.copyProject(); err != nil {
			return err
		}
	}
	return s.tree.resetConfiguration(alone)
}

// Broken is the error with which the sandbox itself has failed, if it has. No test may expect that.
func (s *Sandbox) Broken() error { return s.broken }

// Schemas gives those of the providers, or nil before any is known.
func (s *Sandbox) Schemas() *schema.Set {
	set, _ := s.world.Schemas()
	return set
}

// Unprotect lets the project that has just been opened destroy every object.
func (s *Sandbox) Unprotect() { s.unprotect = true }

// Oversee implements engine.Overseer.
func (s *Sandbox) Oversee(ctx context.Context, command string, run func(env []string) bool) error {
	err := s.disarm(s.tree.project, isPrinted)
	if err == nil && command == "init" {
		err = s.install(ctx, run)
	} else if err == nil {
		var env []string
		if env, err = s.environment(ctx); err == nil {
			s.world.Desk.SetOpen(engine.Announces(command))
			run(env)
		}
	}
	if err != nil {
		s.broken = err
	}
	return err
}

// Announce implements engine.Overseer.
func (s *Sandbox) Announce(request engine.Request, address string) {
	if parsed, err := addr.Parse(s.Display(address)); err == nil {
		s.world.Desk.Announce(request, parsed)
	} else if parsed, err := addr.Parse(address); err == nil { // a name in a Nix module may be any string
		s.world.Desk.Announce(request, parsed)
	}
}

// Waiting implements engine.Overseer.
func (s *Sandbox) Waiting() <-chan struct{} { return s.world.Desk.Waiting() }

// Display is an address of the engine as the user writes it, with the Nix modules that it lies in.
func (s *Sandbox) Display(address string) string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.graph.Display(address)
}

// Output gives the mock of an output of the module at an address.
func (s *Sandbox) Output(module, name string) (cty.Value, bool) {
	parsed, err := addr.Parse(module)
	if err != nil {
		return cty.NilVal, false
	}
	return s.world.Table.Output(parsed.Modules, name)
}

func (s *Sandbox) use(kind, name string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if k, ok := schema.KindOf(kind); ok && !slices.Contains(s.types, mock.Type{Kind: k, Name: name}) {
		s.types = append(s.types, mock.Type{Kind: k, Name: name})
	}
}

// unbuilt is the path of a build that is not run. Like a real one, it changes with the build's arguments.
func unbuilt(r nixbuild.Request) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", r.Name, r.Attr, r.Args))
	return store.Dir() + "/" + nixbase32.EncodeToString(sum[:20]) + "-mock"
}

// Relocate makes diagnostics name the user's files in place of the shadow's.
func (s *Sandbox) Relocate(list diag.List) {
	for _, d := range list {
		if s.tree != nil {
			d.Range.File = s.tree.original(d.Range.File)
			for i := range d.Notes {
				d.Notes[i].Range.File = s.tree.original(d.Notes[i].Range.File)
			}
		}
	}
}

// KeepState copies the state to a file that outlives the run, and gives its path.
func (s *Sandbox) KeepState() (string, error) {
	path := filepath.Join(s.tree.work(), stateFile)
	if s.workspace != "" {
		path = filepath.Join(s.tree.work(), stateFile+".d", s.workspace, stateFile)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	kept, err := os.CreateTemp("", "firn-test-*.tfstate")
	if err != nil {
		return "", err
	}
	_, err = kept.Write(text)
	return kept.Name(), errors.Join(err, kept.Close())
}

// IsReal reports whether the provider with a full address runs itself.
func (s *Sandbox) IsReal(address string) bool {
	return slices.ContainsFunc(s.real, func(name string) bool { return s.isNamed(address, name) })
}

func (s *Sandbox) isNamed(address, name string) bool {
	if p, ok := s.graph.Providers.Named(name); ok {
		return p.Is(address)
	}
	return strings.HasSuffix("/"+address, "/"+strings.ToLower(name))
}

func (s *Sandbox) closeFolder() (err error) {
	if s.folder != nil {
		err, s.folder = s.folder.Close(), nil
	}
	return err
}

// Close stops the mocks. The files stay until the Shared is closed, since other tests may use its modules.
func (s *Sandbox) Close() error {
	for _, server := range s.servers {
		server.Close()
	}
	return s.closeFolder()
}
