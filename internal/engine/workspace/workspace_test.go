package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/engine"
	"firn/internal/source/envs"
	"firn/internal/source/tffiles"
	"firn/internal/testenv"
)

// site is a project of *.tf files with one object, whose input is the name of the environment that applied it.
type site struct {
	*testing.T
	dir    string
	engine *engine.Engine
	inits  int
}

func eachEngine(t *testing.T, backend string, test func(s *site)) {
	testenv.EachEngine(t, func(t *testing.T, program string) {
		t.Setenv("FIRN_ENGINE", program)
		found, err := engine.Find(t.Context(), func(string) {})
		if err != nil {
			t.Fatal(err)
		}
		s := &site{T: t, dir: filepath.Join(t.TempDir(), "a é=b"), engine: found}
		s.write("main.tf", "variable \"by\" {}\nresource \"terraform_data\" \"x\" { input = var.by }")
		s.write("backend.tf", "terraform {\n"+backend+"\n}")
		test(s)
	})
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) refused(err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Fatalf("got %v, want an error with %q", err, want)
	}
}

func (s *site) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func (s *site) deleteCache() { s.must(os.RemoveAll(filepath.Join(s.dir, ".firn"))) }

func (s *site) open(name string, o Options) (*Workspace, error) {
	env, err := envs.Select(s.dir, name, nil)
	s.must(err)
	return Open(s.Context(), s.dir, env, s.engine, o)
}

// run prepares an environment as a command does, and then calls then.
func (s *site) run(name string, n Needs, o engine.InitOptions, then func(*engine.Session)) error {
	w, err := s.open(name, Options{})
	s.must(err)
	defer func() { s.must(w.Close()) }()
	files, err := tffiles.Load(s.dir, s.engine.Can(engine.ReadTofuFiles), nil, nil)
	s.must(errors.Join(err, w.Write(nil)))
	if n.Files = files.InitKey(); n.Asked || !w.Ready(n) {
		s.inits++
		if err := w.Init(s.Context(), n, o); err != nil {
			return err
		}
	}
	if then != nil {
		then(w.Session)
	}
	return nil
}

func (s *site) automatic(env string) error { return s.run(env, Needs{}, engine.InitOptions{}, nil) }

func (s *site) init(env string, o engine.InitOptions) error {
	return s.run(env, Needs{Asked: true}, o, nil)
}

func (s *site) apply(env string) {
	s.Helper()
	s.must(s.run(env, Needs{}, engine.InitOptions{}, func(session *engine.Session) {
		var out strings.Builder
		code, err := session.Run(s.Context(), []string{"apply", "-auto-approve", "-var=by=" + env}, engine.Streams{Out: &out, Err: &out})
		if err != nil || code != 0 {
			s.Fatal(err, &out)
		}
	}))
}

// wantState checks which environment applied the state that env sees; "" is an empty one.
func (s *site) wantState(env, appliedBy string) {
	s.Helper()
	s.must(s.run(env, Needs{}, engine.InitOptions{}, func(session *engine.Session) {
		state, err := session.State(s.Context())
		s.must(err)
		if empty := len(state.Objects) == 0; empty != (appliedBy == "") || !empty && !strings.Contains(string(state.Objects[0].Attributes), `"`+appliedBy+`"`) {
			s.Fatalf("%s sees %v, want the state of %q", env, state.Objects, appliedBy)
		}
	}))
}

func TestInitRunsOnlyWhenNeeded(t *testing.T) {
	eachEngine(t, "", func(s *site) {
		s.write("child/main.tf", "")
		s.write("child/inner/main.tf", "")
		s.write("call.tf", `module "m" { source = "./child" }`)
		for _, step := range []struct {
			file, text string
			inits      int
		}{
			{"more.tf", "", 1},
			{"more.tf", `resource "terraform_data" "y" {}`, 1},
			{"child/main.tf", `module "inner" { source = "./inner" }`, 2},
			{"child/inner/main.tf", `output "o" { value = 1 }`, 2},
		} {
			s.write(step.file, step.text)
			if s.must(s.automatic("default")); s.inits != step.inits {
				s.Fatalf("%d inits after %+v", s.inits, step)
			}
		}
	})
}

func TestEnvironmentsWithAndWithoutTheirOwnBackend(t *testing.T) {
	eachEngine(t, `backend "local" { path = "terraform.tfstate" }`, func(s *site) {
		s.write("envs/dev.tfvars", "")
		s.write("envs/prod.tfbackend", "\ufeffpath = \"prod.tfstate\"\r\n")
		s.apply("default")
		s.apply("dev")
		s.wantState("prod", "")
		s.apply("prod")
		s.deleteCache()
		for _, env := range []string{"prod", "dev", "default"} {
			s.wantState(env, env)
		}
		s.write(".firn/default/environment", "dev")
		s.wantState("default", "default")

		s.write("envs/copy.tfbackend", `path = "./prod.tfstate"`)
		s.deleteCache()
		s.refused(s.automatic("copy"), "would share one state")

		s.write("envs/dev.tfbackend", `path = "dev.tfstate"`)
		s.refused(s.automatic("dev"), "-migrate-state")
		s.must(s.init("dev", engine.InitOptions{MigrateState: true}))
		s.wantState("dev", "dev")

		s.write("envs/dev.tfbackend", `path = "moved.tfstate"`)
		s.refused(s.automatic("dev"), "firn init -env=dev -migrate-state")
		// With several workspaces, the engine does not say whether it would overwrite one.
		s.refused(s.init("dev", engine.InitOptions{MigrateState: true}), "-force-copy")
		s.must(s.init("dev", engine.InitOptions{MigrateState: true, ForceCopy: true}))
		s.wantState("dev", "dev")
	})
}

func TestMissingSettingsAreNeverGuessed(t *testing.T) {
	eachEngine(t, `backend "local" {}`, func(s *site) {
		s.refused(s.automatic("default"), "lacks path")
		s.must(s.init("default", engine.InitOptions{BackendConfig: []string{"path=elsewhere.tfstate"}}))
		s.apply("default")
		s.write("child/main.tf", "")
		s.write("call.tf", `module "m" { source = "./child" }`)
		s.wantState("default", "default")

		s.deleteCache()
		s.refused(s.automatic("default"), "-backend-config")
		s.refused(s.init("default", engine.InitOptions{}), "-backend-config")
		s.must(s.init("default", engine.InitOptions{BackendConfig: []string{"path=elsewhere.tfstate"}}))
		s.wantState("default", "default")
	})
}

func TestANewBackendIsNotMigratedToUnaskedAndACheckIgnoresIt(t *testing.T) {
	eachEngine(t, "", func(s *site) {
		s.apply("default")
		s.write("backend.tf", "terraform {\nbackend \"local\" { path = \"new.tfstate\" }\n}")
		w, err := s.open("default", Options{Stateless: true})
		s.must(err)
		s.must(errors.Join(w.Init(s.Context(), Needs{}, engine.InitOptions{}), w.Session.Validate(s.Context()), w.Close()))
		s.refused(s.automatic("default"), "firn init -migrate-state")
		s.must(s.init("default", engine.InitOptions{MigrateState: true}))
		s.wantState("default", "default")
	})
}

func TestRemoteWorkspacesAndCredentials(t *testing.T) {
	const password = "correct-horse-battery"
	url := testenv.PostgreSQL(t).URL()
	eachEngine(t, `backend "pg" {}`, func(s *site) {
		conn := strings.Replace(url, "?", "?password="+password+"&", 1)
		s.write("envs/prod.tfbackend", "conn_str = \""+conn+"\"\nschema_name = \"prod_"+s.engine.Name()+"\"")
		s.write("envs/dev.tfvars", "")
		s.apply("prod")
		s.wantState("prod", "prod")
		if s.inits != 1 {
			s.Errorf("%d inits", s.inits)
		}
		s.must(filepath.WalkDir(filepath.Join(s.dir, ".firn"), func(path string, _ fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), password) {
				s.Errorf("%s holds the password", path)
			}
			return err
		}))

		s.write("backend.tf", "terraform {\nbackend \"pg\" {\nconn_str = \""+url+"\"\nschema_name = \"shared_"+s.engine.Name()+"\"\n}\n}")
		s.apply("dev")
		s.wantState("default", "")
		s.wantState("dev", "dev")
	})
}

func TestGeneratedFilesAndTheLock(t *testing.T) {
	s := &site{T: t, dir: t.TempDir(), engine: &engine.Engine{}}
	w, err := s.open("dev", Options{})
	s.must(err)
	generated := []byte("# " + tffiles.Marker)
	s.must(w.Write(map[string][]byte{"firn_locals.tf": generated}))
	s.must(w.Write(map[string][]byte{"firn.tf.json": generated, "zz_firn_000_override.tf": generated}))
	s.write("firn_override.tf.json", "{}")
	s.refused(w.Write(map[string][]byte{"firn_override.tf.json": generated}), "not one that it generated")

	_, err = s.open("prod", Options{LockTimeout: "1ms"})
	s.refused(err, "environment dev")
	s.deleteCache()
	_, err = s.open("prod", Options{LockTimeout: "1ms"})
	s.refused(err, "locked")
	s.must(w.Close())
	if left, _ := fs.Glob(os.DirFS(s.dir), "*.tf*"); strings.Join(left, " ") != "firn.tf.json firn_override.tf.json" {
		t.Errorf("left behind: %v", left)
	}
	w, err = s.open("prod", Options{})
	s.must(errors.Join(err, w.Close()))
}

func TestABackendsErrorHidesItsPassword(t *testing.T) {
	eachEngine(t, `backend "http" {}`, func(s *site) {
		// An address that cannot be parsed is quoted whole.
		s.write("envs/prod.tfbackend", `address = "http://me:correct-horse@127.0.0.1:port/state"`)
		err := s.automatic("prod")
		if s.refused(err, "me:(sensitive value)@"); strings.Contains(err.Error(), "correct-horse") {
			s.Error(err)
		}
	})
}
