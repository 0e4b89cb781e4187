package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"firn/internal/engine/lockfile"
	"firn/internal/engine/provider"
	"firn/internal/engine/schema"
	"firn/internal/graph"
)

// install runs init. A pinned provider whose schema is cached is attached as a mock, so the engine
// neither fetches nor starts it. The others are installed, and started once for their schemas.
func (s *Sandbox) install(ctx context.Context, run func(env []string) bool) error {
	s.shared.installing.Lock()
	defer s.shared.installing.Unlock()
	session, workspace := s.folder.Session(), s.folder.Workspace()
	// Where the project pins no version, the first test's choice holds for the others that it suits.
	if err := lockfile.Restore(workspace.LockFile(), slices.DeleteFunc(slices.Clone(s.shared.pins), s.rulesOut)); err != nil {
		return err
	}
	pins, _ := lockfile.Read(workspace.LockFile())
	cached := schema.Cached(session.DataDir, workspace.LockFile(), session.Engine.Release)
	s.setSchemas(cached)
	attached, err := s.attach(ctx, slices.DeleteFunc(pins, func(pin lockfile.Pin) bool { return !cached.Has(pin.Address) || s.rulesOut(pin) }).Addresses())
	if err != nil {
		return err
	}
	if err := s.offerModules(); err != nil || !run(attached) {
		return err
	}
	own := session.Env
	defer func() { session.Env = own }()
	session.Env = slices.Concat(own, attached)
	schemas, err := schema.Load(session.DataDir, workspace.LockFile(), session.Engine.Release, func() ([]byte, error) { return workspace.Schemas(ctx, nil) })
	if err != nil {
		return err
	}
	s.setSchemas(schemas)
	pins, _ = lockfile.Read(workspace.LockFile())
	for _, pin := range pins {
		if !slices.Contains(s.shared.pins.Addresses(), pin.Address) {
			s.shared.pins = append(s.shared.pins, pin)
		}
	}
	return s.adoptModules()
}

func (s *Sandbox) setSchemas(set *schema.Set) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.schemas = set
}

// rulesOut reports whether the root's constraints forbid a pin. The engine does not check one that is attached.
func (s *Sandbox) rulesOut(pin lockfile.Pin) bool {
	return slices.ContainsFunc(s.graph.Providers, func(p graph.Provider) bool {
		constraints, unreadable := version.NewConstraint(p.Version)
		pinned, err := version.NewVersion(pin.Version)
		return p.Is(pin.Address) && unreadable == nil && err == nil && !constraints.Check(pinned)
	})
}

// attach gives the environment with which the engine finds firn's provider, and a mock for each of
// these providers that is not real.
func (s *Sandbox) attach(ctx context.Context, addresses []string) (env []string, err error) {
	var mocks []*provider.Server
	for _, address := range slices.DeleteFunc(addresses, s.IsReal) {
		if s.servers[address] == nil {
			server, err := provider.StartAs(ctx, address, func(tfprotov6.ProviderServer) tfprotov6.ProviderServer { return s.world.Provider(address) })
			if err != nil {
				return nil, err
			}
			s.servers[address] = server
		}
		mocks = append(mocks, s.servers[address])
	}
	return s.folder.Server().EnvWith(mocks), nil
}

// Providers lists the full addresses of those that the project uses, apart from firn's own.
func (s *Sandbox) Providers() []string {
	return append(s.folder.Workspace().LockedProviders(), schema.BuiltinSource)
}

// Uses reports whether a name is that of one of the project's providers.
func (s *Sandbox) Uses(name string) bool {
	return slices.ContainsFunc(s.Providers(), func(address string) bool { return s.isNamed(address, name) })
}

// environment is that of every command but init. It has a data folder of its own, which knows no
// backend, and has no provider unless some are real.
func (s *Sandbox) environment(ctx context.Context) ([]string, error) {
	data := filepath.Join(s.tree.work(), cacheFolder, ".mocked")
	err := os.MkdirAll(data, 0o700)
	for _, name := range []string{"modules", "providers"} {
		if name == "modules" || len(s.real) > 0 {
			if failure := os.Symlink(filepath.Join(s.folder.Session().DataDir, name), filepath.Join(data, name)); !errors.Is(failure, fs.ErrExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	attached, err := s.attach(ctx, s.Providers())
	return append(attached, "TF_DATA_DIR="+data, "TF_CLI_CONFIG_FILE="+s.shared.noSettings(), "CHECKPOINT_DISABLE=1"), err
}
