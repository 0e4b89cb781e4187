package contract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
	"firn/internal/engine/schema/schematest"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/lib"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"
)

// check gives the diagnostics of a module with those bindings, beside an object and variables to read.
func check(t *testing.T, set *schema.Set, bindings string) []string {
	t.Helper()
	ev := builtins.NewEvaluator(builtins.Options{})
	source := `{ resource, ephemeral, var, tf, lib, ... }: let up = resource.demo_server.up; in { imports = [ {
		resource.demo_server.up.name = "up";
		ephemeral.demo_token.t = { };
		variable.once = { type = "string"; ephemeral = true; };
	} ];` + "\n" + bindings + "}"
	module, err := ev.EvalString(source, "infra.nix", t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	library, err := lib.Builtin(ev)
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.New(config.Input{
		Ev: ev, Modules: []eval.Value{module}, Lib: func(eval.Value) eval.Value { return library }, Files: &tffiles.Files{}, Schemas: set,
		EngineModule: func(string) *config.EngineModule { return nil },
		Variable:     func(*vars.Declaration) (cty.Value, string, error) { return cty.DynamicVal, "", nil },
	})
	cfg.Load()
	var found []string
	for _, d := range append(Check(cfg), cfg.Diagnostics...).Unique() {
		if d.Range.Line < 6 {
			t.Errorf("%s\n\t%v is not at the binding", bindings, d)
		}
		found = append(found, fmt.Sprintf("%s: %s. %s", d.Severity, d.Summary, d.Fix))
	}
	return found
}

// expect checks that each case gives exactly one message, which holds the wanted text, or none for "".
func expect(t *testing.T, format string, cases map[string]string) {
	t.Helper()
	set := schematest.Demo(t)
	for text, want := range cases {
		got := check(t, set, fmt.Sprintf(format, text))
		if want == "" && got != nil || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("%s\n\twant %q\n\tgot  %q", text, want, got)
		}
	}
}

const inServer = `resource.demo_server.a = { name = "a"; %s };`

func TestArguments(t *testing.T) {
	expect(t, inServer, map[string]string{
		`cores = "2"; public = "true"; zone = 1; tags.a = true; ports = [ "1" null ]; extra = [ 1 { } ];`: "",
		`zone = ./file; tags = { a = { outPath = "x"; }; }; "//" = "note"; typo = null; ip = null;`:       "",
		`rule = [ { port = 1; } ];`: "",
		`rule = { port = 1; };`:     "",
		`_ = { cores = 1; };`:       "",

		`corse = 1;`:                 `error: demo_server has no argument "corse". Did you mean "cores"?`,
		`prevent_destroy = true;`:    "Did you mean lifecycle.prevent_destroy?",
		`cores = "many";`:            `"cores" of demo_server must be a number, not the string "many"`,
		`cores = true;`:              "must be a number, not a Boolean",
		`public = 1;`:                "must be a Boolean, not an integer",
		`public = "yes";`:            "Write true or false.",
		`zone = [ ];`:                "must be a string, not a list",
		`ports = 1;`:                 "must be a list of numbers",
		`ports = [ 1 "x" ];`:         `"ports[1]"`,
		`tags = [ ];`:                "must be a set of strings",
		`rule = [ { cidrs = 1; } ];`: `"cidrs" of demo_server.rule[0] must be a list of strings`,
		`rule = [ { prot = 1; } ];`:  `error: demo_server.rule[0] has no field "prot". Did you mean "port"?`,
		`rule = map (prot: { inherit prot; }) [ 1 2 ];`: `no field "prot"`,
		`ip = "1";`:            "read-only",
		`flavor = "s";`:        `warning: "flavor" of demo_server is deprecated`,
		`zone = throw "boom";`: "",

		`extra = let x = { a = x; b = x; }; in x;`:         "",
		`rule = [ { port = 1; cidrs = [ ]; more = 1; } ];`: `warning: demo_server.rule[0] has no field "more"`,
	})
}

func TestNesting(t *testing.T) {
	expect(t, inServer, map[string]string{
		`boot.size = 1; limits = [ { size = 1; } ]; disk = [ { size = 1; } null { size = 2; } ]; mount = [ ]; volume.v.size = 1;`: "",
		`probe.port = 1; probes = [ { port = 1; } ]; probe_set = [ ]; probe_map.p.port = 1;`:                                      "",
		`dynamic.disk = { for_each = up.ports; content.size = tf.expr "disk.value"; };`:                                           "",
		`dynamic.rule = { for_each = [ ]; content.port = 1; };`:                                                                   "",

		`boot = "x";`: "is a block, not a string",
		`boot = [ { size = 1; } { size = 1; } ];`:         `at most 1 "boot" block, not 2`,
		`disk = map (size: { inherit size; }) [ 1 2 3 ];`: `at most 2 "disk" blocks, not 3`,
		`mount = { };`:                                       `demo_server.mount needs the argument "size"`,
		`mount.sise = 1;`:                                    `Did you mean "size"?`,
		`limits = { size = 1; serial = "x"; };`:              "read-only",
		`volume.v = { };`:                                    `demo_server.volume.v needs the argument "size"`,
		`floppy.size = 1;`:                                   "deprecated",
		`probe = [ ];`:                                       "must be a set, not a list",
		`probes = [ { } ];`:                                  `needs the argument "port"`,
		`probe_set = [ { port = 1; uid = "x"; } ];`:          "read-only",
		`probe_map.p.port = "x";`:                            "must be a number",
		`probe = { port = 1; noet = "x"; };`:                 `warning: demo_server.probe has no field "noet"`,
		`dynamic.dsk = { };`:                                 `has no block "dsk". Did you mean "disk"?`,
		`dynamic.disk.content.size = 1;`:                     `needs the argument "for_each"`,
		`dynamic.disk = { for_each = [ ]; content = { }; };`: `needs the argument "size"`,
	})
	expect(t, `resource.demo_raid.r = { %s };`, map[string]string{
		``:               `needs the block "disk"`,
		`disk.size = 1;`: `at least 2 "disk" blocks, not 1`,
		`disk = map (size: { inherit size; }) up.ports;`:                         "",
		`disk = [ { size = 1; } (if up.public then { size = 1; } else null) ];`:  "",
		`disk.size = 1; dynamic.disk = { for_each = [ 1 ]; content.size = 1; };`: "",
	})
}

func TestLateValues(t *testing.T) {
	expect(t, inServer, map[string]string{
		`cores = up.name; zone = up.cores; ports = up.ports; disk = up.disk; extra = up; rule = up.rule;`: "",
		`zone = lib.mkIf up.public "z"; password_wo = "x${ephemeral.demo_token.t.value}";`:                "",
		`zone = tf.call "file" [ "zone.txt" ]; cores = tf.call "jsondecode" [ up.name ];`:                 "",
		`provisioner.local-exec.command = var.once;`:                                                      "",

		`cores = up.ports;`:                        "must be a number, not demo_server.up.ports, which is a list of numbers",
		`public = up.cores;`:                       "must be a Boolean",
		`ports = "x${up.ip}";`:                     "not a string that is known after apply",
		`tags = up.ports;`:                         "must be a set of strings",
		`boot = up.ip;`:                            "is a block",
		`zone = up;`:                               "Pick one of its attributes",
		`zone = up.flavor;`:                        "warning: demo_server.up.flavor is deprecated",
		`password = ephemeral.demo_token.t.value;`: "Use a write-only argument",
		`tags.a = lib.toUpper var.once;`:           "the ephemeral var.once",
	})
}

func TestMetaArguments(t *testing.T) {
	expect(t, inServer, map[string]string{
		`depends_on = [ up ]; count = 2; lifecycle = { ignore_changes = [ "tags[\"a\"]" "disk[0].size" ]; replace_triggered_by = [ up.id ]; };`:         "",
		`lifecycle.ignore_changes = "all"; connection.host = "h"; provisioner = [ { remote-exec = { inline = [ "x" ]; connection.https = true; }; } ];`: "",

		`depends_no = [ ];`:                                            `Did you mean "depends_on"?`,
		`lifecycle.prevent_destro = true;`:                             `Did you mean "prevent_destroy"?`,
		`lifecycle.ignore_changes = [ "tag" ];`:                        `no argument "tag" to ignore`,
		`lifecycle.precondition.condition = true;`:                     `needs the argument "error_message"`,
		`provisioner.local_exec.command = "x";`:                        `Did you mean "local-exec"?`,
		`provisioner.local-exec = { };`:                                `needs the argument "command"`,
		`provisioner.local-exec = { command = "x"; when = "never"; };`: `Use "create" or "destroy"`,
		`connection.user = "u"; provisioner.file.destination = "d";`:   `needs the argument "host"`,
	})
}

func TestTopLevelBlocks(t *testing.T) {
	expect(t, "%s", map[string]string{
		`output.o.value = null; locals.l = null; terraform.backend.azurerm.use_oidc = true;`: "",
		`terraform.backend.s3 = { use_lockfile = true; assume_role.role_arn = "a"; };`:       "",
		`module.m = { source = "./m"; anything = 1; };`:                                      "",
		`terraform.encryption.key_provider.pbkdf2.k.passphrase = "p";`:                       "",
		`removed = [ { from = "demo_server.old"; lifecycle.destroy = false; } ];`:            "",
		`resource.demo_server.a = tf.count up.cores (i: { name = "n${toString i}"; });`:      "",

		`resource.demo_server.a.name = null;`:                               `needs the argument "name"`,
		`resource.demo_server.a.namee = "a";`:                               `Did you mean "name"?`,
		`resource.demo_server.a = tf.count 3 (_: { });`:                     `needs the argument "name"`,
		`resource.demo_server.a = tf.count up.cores (_: { namee = "n"; });`: `Did you mean "name"?`,
		`data.demo_image.i = { };`:                                          `data.demo_image needs the argument "name"`,
		`provider.demo = { };`:                                              `warning: provider.demo needs the argument "token"`,
		`provider.demo = [ { token = "t"; alias = "b"; regoin = "x"; } ];`:  `Did you mean "region"?`,
		`output.o.valeu = 1;`:                                               `Did you mean "value"?`,
		`moved = [ { from = "a.b"; } ];`:                                    `moved needs the argument "to"`,
		`import = [ { to = up; } ];`:                                        `import needs the argument "id"`,
		`check.c = { };`:                                                    `needs the block "assert"`,
		`terraform.backend.s4 = { };`:                                       `there is no backend "s4". Did you mean "s3"?`,
		`terraform.backend.s3.bukcet = "b";`:                                `error: terraform.backend.s3 has no argument "bukcet"`,
		`terraform.backend.s3.encrypt = "very";`:                            "must be a Boolean",
		`terraform.required_providers.demo.sorce = "a/b";`:                  `Did you mean "source"?`,
	})
}

func TestNewerEngineMayKnowMoreNames(t *testing.T) {
	set, err := schema.Parse(schema.Engine{IsTofu: true, Version: "2.0.0"}, schematest.DemoJSON)
	if err != nil {
		t.Fatal(err)
	}
	got := check(t, set, fmt.Sprintf(inServer, `corse = 1; lifecycle.novelty = true;`))
	for i := range got {
		got[i], _, _ = strings.Cut(got[i], " has no")
	}
	if want := []string{"error: demo_server", "warning: demo_server.lifecycle"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
