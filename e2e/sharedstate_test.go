package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// sharedProject takes two rounds. Each user is a file in $WORLD that is named by the object's id,
// so an object that the state has lost, or that was made twice, shows there.
const sharedProject = `{ resource, var, lib, tf, ... }:
{
  imports = [ ./backend.nix ];
  variable.names.type = "string";
  resource.terraform_data.directory.input = var.names;
  resource.terraform_data.user = tf.forEach (lib.splitString "," resource.terraform_data.directory.output) (name: _: {
    input = lib.toUpper name;
    provisioner = [
      { local-exec.command = ''echo ${name} > "$WORLD/${tf.expr "self.id"}"; while test -e "$PAUSE"; do sleep 0.05; done''; }
      { local-exec = { when = "destroy"; command = ''rm "$WORLD/$ID"''; environment.ID = tf.expr "self.id"; }; }
    ];
  });
}`

const encryption = `
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "team" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "team" { keys = key_provider.pbkdf2.team }
    state { method = method.aes_gcm.team }
    plan { method = method.aes_gcm.team }
  }
}`

// team is several clones of one project, with one state.
type team struct {
	t      *testing.T
	engine string
	files  map[string]string
	env    []string
	world  string
}

func newTeam(t *testing.T, engine, backend string, env ...string) *team {
	t.Parallel()
	files := map[string]string{"infra.nix": sharedProject, "backend.nix": "{ terraform.backend = { " + backend + " }; }"}
	return &team{t: t, engine: testenv.Tool(t, engine), files: files, env: env, world: t.TempDir()}
}

func (m *team) clone() *checkout {
	c := newCheckout(m.t, m.engine, m.files)
	c.env = append(slices.Concat(c.env, m.env), "WORLD="+m.world, "PAUSE="+filepath.Join(c.dir, "pause"))
	return c
}

// wantUsers checks that the world has exactly these users, and that the state knows each by its id.
func (m *team) wantUsers(c *checkout, names string) {
	m.t.Helper()
	state := c.firn("state", "pull")
	entries, _ := os.ReadDir(m.world)
	var found []string
	for _, entry := range entries {
		name, _ := os.ReadFile(filepath.Join(m.world, entry.Name()))
		found = append(found, strings.TrimSpace(string(name)))
		wantText(m.t, state, entry.Name())
	}
	slices.Sort(found)
	if got := strings.Join(found, ","); got != names {
		m.t.Fatalf("the users are %q, want %q", got, names)
	}
}

func TestSharedState(t *testing.T) {
	t.Parallel()
	for _, engine := range testenv.Engines {
		t.Run("s3 "+engine, func(t *testing.T) {
			m := newTeam(t, engine, `s3 = { bucket = "states"; key = "site"; use_lockfile = true; use_path_style = true;
				skip_credentials_validation = true; skip_requesting_account_id = true; skip_metadata_api_check = true; skip_s3_checksum = true; };`)
			m.env = testenv.MinIO(t, "states").AWSEnv()
			m.collaborate()
		})
	}
	t.Run("pg", func(t *testing.T) {
		m := newTeam(t, "tofu", `pg.schema_name = "states";`)
		m.env = []string{"PG_CONN_STR=" + testenv.PostgreSQL(t).URL()}
		m.collaborate()
	})
	t.Run("encrypted", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "state")
		m := newTeam(t, "tofu", fmt.Sprintf("local.path = %q;", path), "TF_VAR_passphrase=sixteen-characters-or-more")
		m.files["encryption.tf"] = encryption
		planner := m.clone()
		planner.firn("plan", "-var=names=ann", "-out=saved.plan")
		if saved := planner.read("saved.plan"); strings.Contains(saved, "sixteen-characters") {
			t.Error("an encrypted plan holds its passphrase")
		}
		planner.firn("apply", "-continue", "saved.plan")
		m.wantUsers(planner, "ann")
		if stored, _ := os.ReadFile(path); !strings.Contains(string(stored), "encrypted_data") || strings.Contains(string(stored), "terraform_data") {
			t.Errorf("the state is not encrypted:\n%s", stored)
		}
		m.clone().firn("plan", "-detailed-exitcode", "-var=names=ann")
	})
}

func (m *team) collaborate() {
	t, a, b := m.t, m.clone(), m.clone()

	t.Log("While one clone applies, the other is told of the lock. Afterwards its plan is empty.")
	a.write("pause", "")
	first := a.start("firn", "apply", "-auto-approve", "-var=names=ann,bob")
	first.await(t, `user["bob"]: (local-exec)`, 1)
	locked := b.try("plan", "-var=names=ann,bob")
	os.Remove(filepath.Join(a.dir, "pause"))
	wantText(t, locked.stderr, "locked", "-lock-timeout")
	if o := first.wait(); o.code != 0 {
		t.Fatal(o)
	}
	b.firn("plan", "-detailed-exitcode", "-var=names=ann,bob")

	t.Log("A second writer comes while the first reads the plan of round 2, which would delete bob.")
	prompts, answers, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer prompts.Close()
	defer answers.Close()
	a.stdin = prompts
	first, a.stdin = a.start("firn", "apply", "-var=names=ann"), nil
	_, _ = io.WriteString(answers, "yes\n")
	first.await(t, "Only 'yes'", 2)
	b.firn("apply", "-auto-approve", "-var=names=ann,bob,cy")
	_, _ = io.WriteString(answers, "yes\n")
	answers.Close()
	if o := first.wait(); o.code != 1 || !strings.Contains(o.stderr, "Another run changed the state") {
		t.Fatalf("the stale round: exit code %d\n%s", o.code, o)
	}
	m.wantUsers(b, "ann,bob,cy")

	t.Log("A second writer comes after the first has read the state, and before it plans.")
	a.write("engine", fmt.Sprintf("#!/bin/sh\nif [ \"$1\" = plan ] && [ -e hold ]; then rm hold; touch held; while [ -e held ]; do sleep 0.05; done; fi\nexec %q \"$@\"\n", m.engine))
	if err := os.Chmod(filepath.Join(a.dir, "engine"), 0o755); err != nil {
		t.Fatal(err)
	}
	a.write("hold", "")
	first = a.start("env", "FIRN_ENGINE=./engine", "firn", "apply", "-auto-approve", "-var=names=ann,bob,cy")
	eventually(t, "the first plan", func() bool { _, err := os.Stat(filepath.Join(a.dir, "held")); return err == nil })
	b.firn("apply", "-auto-approve", "-var=names=ann,dee")
	os.Remove(filepath.Join(a.dir, "held"))
	if o := first.wait(); o.code == 0 {
		m.wantUsers(a, "ann,bob,cy")
	} else {
		wantText(t, strings.ToLower(o.stderr), "another run")
		m.wantUsers(a, "ann,dee")
	}

	t.Log("Two clones apply at once. Either may be told to plan again; nothing is lost or made twice.")
	args := []string{"apply", "-auto-approve", "-lock-timeout=5m", "-var=names=ann,eve,flo"}
	for _, r := range []*running{a.start("firn", args...), b.start("firn", args...)} {
		if o := r.wait(); o.code != 0 {
			wantText(t, strings.ToLower(o.stderr), "another run")
		}
	}
	a.firn(args...)
	m.wantUsers(b, "ann,eve,flo")
}
