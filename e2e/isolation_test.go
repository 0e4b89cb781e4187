package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"firn/internal/testenv"
)

// tripwire listens on loopback, and fails the test if anything connects.
func tripwire(t *testing.T, what string) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var connections atomic.Int32
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connections.Add(1)
			connection.Close()
		}
	}()
	t.Cleanup(func() {
		if listener.Close(); connections.Load() > 0 {
			t.Errorf("a test contacted %s", what)
		}
	})
	return listener.Addr().(*net.TCPAddr).Port
}

// contents gives every file and folder below dir.
func contents(t testing.TB, dir string) map[string]string {
	found := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if found[path] = ""; err == nil && entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			found[path] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// withoutProviders leaves a project no provider to start: none is installed, and there is nowhere to get one.
func withoutProviders(t testing.TB, c *checkout) {
	if err := os.RemoveAll(filepath.Join(c.dir, ".firn")); err != nil {
		t.Fatal(err)
	}
	c.write("none.tfrc", "provider_installation {\n  filesystem_mirror { path = \""+t.TempDir()+"\" }\n}\n")
	c.env = append(c.env, "TF_CLI_CONFIG_FILE="+filepath.Join(c.dir, "none.tfrc"))
}

// Each project would act on something real if it were applied. Its tests must pass, and leave its
// folder byte for byte as it was: that is where its provisioners and programs leave their traces.
func TestTestsTouchNothingReal(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "local", "external", "postgresql")
	const creates = `{ it = { expr = { changes, lib, ... }: lib.unique (lib.attrValues changes); expected = [ "create" ]; }; }`
	cases := map[string]func(*testing.T, *checkout){
		"state and lock file": func(_ *testing.T, c *checkout) {
			c.write("infra.nix", `{ resource.random_pet.site = { }; }`)
			c.firn("apply", "-auto-approve")
			c.write("infra.nix", `{ resource.random_pet.site = { }; resource.local_file.new = { filename = "new"; content = ""; }; }`)
			c.write("a.test.nix", `{ it = { expr = { changes, ... }: changes; expected = { "random_pet.site" = "create"; "local_file.new" = "create"; }; }; }`)
		},
		"a provider whose schema is cached": func(t *testing.T, c *checkout) {
			c.write("infra.nix", `{ resource.random_pet.site = { }; }`)
			c.write("a.test.nix", creates)
			c.firn("init")
			withoutProviders(t, c)
		},
		"backend": func(t *testing.T, c *checkout) {
			address := fmt.Sprintf(`address = "http://127.0.0.1:%d"`, tripwire(t, "the backend"))
			c.write("infra.nix", `{ terraform.backend.http.`+address+`; resource.terraform_data.a = { }; }`)
			c.write("hcl/main.tf", "terraform {\n  backend \"http\" {}\n}\nresource \"terraform_data\" \"a\" {}\n"+
				"data \"terraform_remote_state\" \"other\" {\n  backend = \"http\"\n  config = { "+address+" }\n}\n"+
				"output \"vpc\" { value = data.terraform_remote_state.other.outputs.vpc }\n")
			c.write("hcl/envs/prod.tfbackend", address)
			c.write("hcl/envs/prod.tfoverride", "terraform {\n  backend \"http\" {\n    "+address+"\n  }\n}\n")
			c.write("a.test.nix", creates)
			c.write("b.test.nix", `{ it = { source = ./hcl; env = "prod"; mock.data.terraform_remote_state.other.outputs.vpc = "v";
				expr = { output, ... }: output.vpc; expected = "v"; }; }`)
		},
		"credentials": func(t *testing.T, c *checkout) {
			c.env = append(c.env, "PGPASSWORD=real", "TF_VAR_password=real")
			c.write("infra.nix", fmt.Sprintf(`{ var, ... }: {
				variable.password.default = "unset";
				provider.postgresql = { host = "127.0.0.1"; port = %d; inherit (var) password; };
				resource.postgresql_role.app.name = "app";
				data.external.token.program = [ "sh" "-c" "env > %s/credentials; echo {}" ];
			}`, tripwire(t, "the database"), c.dir))
			c.write("a.test.nix", `{ it = { expr = { var, changes, ... }: [ var.password changes ]; expected = [ "unset" { "postgresql_role.app" = "create"; } ]; }; }`)
		},
		"host and build": func(t *testing.T, c *checkout) {
			c.write("infra.nix", fmt.Sprintf(`{ nix, ... }: {
				resource.firn_nixos.web = { host = "127.0.0.1"; port = %d; connect_timeout = 1; system = nix.build { file = ./system.nix; }; };
			}`, tripwire(t, "the host")))
			c.write("system.nix", `throw "this was built"`)
			c.write("imports.nix", `{ output.a.value = import (derivation { name = "a"; system = builtins.currentSystem; builder = "/bin/sh"; args = [ "-c" "echo 1 > $out" ]; }); }`)
			c.write("a.test.nix", `{
				it.steps = [ { } { expr = { changes, ... }: changes; expected = { }; } ];
				imports = { source = ./imports.nix; expectedError = "only a build can give"; };
			}`)
		},
		"provisioners": func(_ *testing.T, c *checkout) {
			command := `"touch ` + c.dir + `/provisioned"`
			block := "resource \"terraform_data\" \"%s\" {\n  provisioner \"local-exec\" {\n    command = " + command + "\n  }\n}\n"
			c.write("infra.nix", `{ var, tf, ... }: {
				variable.n.default = 1;
				resource.terraform_data.nix = tf.count var.n (_: { provisioner = [ { local-exec.command = `+command+`; } { local-exec = { when = "destroy"; command = `+command+`; }; } ]; });
				resource.terraform_data.overridden = { };
				module.outer.source = "./outer";
			}`)
			c.write("main.tf", strings.ReplaceAll(fmt.Sprintf(block, "hcl"), "\n", "\r\n"))
			c.write("envs/dev.tfoverride", fmt.Sprintf(block, "overridden"))
			c.write("outer/main.tf", fmt.Sprintf(block, "a")+`module "inner" { source = "../inner" }`)
			c.write("inner/main.tf.json", `{"resource": {"terraform_data": {"a": {"provisioner": [{"local-exec": {"command": `+command+`}}], "input": 1}}}}`)
			c.write("a.test.nix", `{ it = { env = "dev"; steps = [ { } { var.n = 0; expr = { changes, ... }: changes; expected."terraform_data.nix[0]" = "delete"; } ]; }; }`)
		},
		"real providers": func(t *testing.T, c *checkout) {
			c.write("out/kept.txt", "the real one")
			c.write("out/linked.txt", "the real one")
			if err := os.Symlink("out", filepath.Join(c.dir, "link")); err != nil {
				t.Fatal(err)
			}
			c.write("infra.nix", `{ resource, ... }: {
				resource.local_file.inside = { filename = "out/kept.txt"; content = "a"; };
				resource.local_file.linked = { filename = "link/linked.txt"; content = "a"; };
				resource.local_file.outside = { filename = "`+c.dir+`/made.txt"; content = resource.random_pet.site.id; lifecycle.prevent_destroy = true; };
				resource.random_pet.site = { };
				policy.keep.change = { action, ... }: if action == "delete" then [ "no" ] else [ ];
			}`)
			c.write("a.test.nix", `{ it = { real = [ "local" ]; mock.type.random_pet.id = "fox";
				expr = { resource, ... }: resource.local_file.outside.content_md5; expected = builtins.hashString "md5" "fox"; }; }`)
		},
	}
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		for name, prepare := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				c := newCheckout(t, engine, nil)
				prepare(t, c)
				temporary := t.TempDir()
				c.env = append(c.env, "TMPDIR="+temporary)
				before := contents(t, c.dir)
				wantText(t, c.firn("test"), "passed, 0 failed")
				after := contents(t, c.dir)
				maps.DeleteFunc(after, func(path, text string) bool {
					old, existed := before[path]
					delete(before, path)
					return existed && old == text
				})
				if len(before)+len(after) > 0 {
					t.Errorf("the tests removed %q, and wrote %q", before, after)
				}
				if left, _ := filepath.Glob(filepath.Join(temporary, "firn-*")); len(left) > 0 {
					t.Errorf("the tests left %q behind", left)
				}
			})
		}
	})
}
