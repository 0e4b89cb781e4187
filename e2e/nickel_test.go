package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"firn/internal/testenv"
)

func newNickelCheckout(t testing.TB, files map[string]string) *checkout {
	t.Helper()
	testenv.Tool(t, "nickel")
	return newCheckout(t, testenv.Tool(t, "tofu"), files)
}

func repositoryFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The first example of the page on Nickel converges, even with CRLF.
func TestNickelManual(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random", "local")
	example := regexp.MustCompile("(?s)```nickel\n(.*?)```").FindStringSubmatch(repositoryFile(t, "docs/nickel.md"))[1]
	c := newNickelCheckout(t, map[string]string{"main.ncl": strings.ReplaceAll(example, "\n", "\r\n")})
	wantText(t, c.firn("plan"), "local_file.*", "waits for random_pet.site.id")
	c.firn("apply", "-auto-approve")
	for word := range strings.SplitSeq(c.firn("output", "-raw", "site"), "-") {
		if got, want := c.read("out/"+word+".txt"), fmt.Sprintf("%s is %d letters long", strings.ToUpper(word), len(word)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	c.firn("plan", "-detailed-exitcode")
}

// Whatever a function computes from late values is what Nickel gives for the same values written in.
func TestLateValuesAreNickel(t *testing.T) {
	t.Parallel()
	const value = `{
		text = "é \"q\" \\ \n\r\t 😀 ${a} $${b} \%{c} %\%{ $", words = ["x", "", "$", "{y}"], map = { "a.b" = 1, "${k}" = null },
		third = 1 / 3, small = -0.125, big = 9223372036854775807, yes = true,
	}`
	var early, late string
	for _, function := range []string{
		`fun v => v`,
		`fun v => std.serialize 'Json v`,
		`fun v => [std.hash 'Sha256 v.text, std.string.length v.text]`,
		`fun v => std.string.join "" v.words`,
		`fun v => std.record.map (fun name x => if v.yes then "%{name}!" else x) v.map`,
		`fun v => [v.big - 1, v.small * 2, v.third < 0.5, 'tag]`,
	} {
		early += fmt.Sprintf("(%s) value,", function)
		late += fmt.Sprintf("Tf.late config.resource.terraform_data.seed.output (%s),", function)
	}
	c := newNickelCheckout(t, map[string]string{
		"early.ncl": "let value = " + value + " in [" + early + "]",
		"main.ncl": `let Tf = import "./schema.ncl" in {
			config.resource.terraform_data.seed.input = "${jsondecode(file(\"value.json\"))}",
			config.output.all.value = [` + late + "] } | Tf.Config",
		"value.ncl": value,
	})
	c.write("value.json", c.must("nickel", "export", "value.ncl"))
	c.firn("apply", "-auto-approve")
	canonical := func(text string) string {
		var v any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&v); err != nil {
			t.Fatal(err)
		}
		again, _ := json.Marshal(v)
		return string(again)
	}
	if got, want := canonical(c.firn("output", "-json", "all")), canonical(c.must("nickel", "export", "early.ncl")); got != want {
		t.Errorf("firn gives\n%s\nand Nickel\n%s", got, want)
	}
}

func TestNickelsLanguageServerCompletesGoogle(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "google")
	const line = 3
	c := newNickelCheckout(t, map[string]string{"main.ncl": `let Tf = import "./schema.ncl" in
{
  config.resource.google_compute_instance.web = { name = "web", machine_type = "e2-micro", boot_disk = {}, network_interface = [{}] },
  # The test types here.
} | Tf.Config
`})
	c.firn("check")
	lines := strings.Split(c.read("main.ncl"), "\n")
	e := newEditorOf(c, exec.Command(testenv.Tool(t, "nls")))
	e.open("main.ncl")
	for typed, want := range map[string]string{
		`config.resource.goo‸,`:                                                               "google_storage_bucket",
		`config.resource.google_compute_instance.other = { mach‸ },`:                          "machine_type",
		`config = { resource.google_compute_instance.other = { dep‸ } },`:                     "depends_on",
		`config.resource.google_compute_instance.other = { boot_disk = { ini‸ } },`:           "initialize_params",
		`config.resource.google_compute_instance.other = { network_interface = [{ acc‸ }] },`: "access_config",
		`config.output.o.value = config.resource.google_compute_instance.web.inst‸,`:          "instance_id",
		`config.terraform.backend.gcs.buc‸,`:                                                  "bucket",
		`config.resource.google_compute_instance.other.name = Tf.la‸ "" std.string.to_enum,`:  "late",
	} {
		lines[line] = strings.Replace(typed, "‸", "", 1)
		e.version++
		e.ok(e.server.DidChange(t.Context(), &protocol.DidChangeTextDocumentParams{
			TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: e.document("main.ncl"), Version: e.version},
			ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: strings.Join(lines, "\n")}},
		}))
		result, err := e.server.Completion(t.Context(), &protocol.CompletionParams{TextDocumentPositionParams: e.at("main.ncl", line, strings.Index(typed, "‸"))})
		e.ok(err)
		items, _ := result.(protocol.CompletionItemSlice)
		i := slices.IndexFunc(items, func(item protocol.CompletionItem) bool { return item.Label == want })
		if i < 0 {
			t.Errorf("%s: %s is not among %d completions", typed, want, len(items))
		} else if want == "machine_type" {
			shown, _ := json.Marshal(items[i].Documentation)
			wantText(t, string(shown), "The machine type to create")
		}
	}
	e.ok(e.server.Shutdown(t.Context()))
	e.ok(e.server.Exit(t.Context()))
}

func TestFirnsEditorKnowsWhatNickelDeclares(t *testing.T) {
	t.Parallel()
	c := newNickelCheckout(t, map[string]string{
		"main.ncl":  `{ config.resource.terraform_data.seed = {} } | (import "./schema.ncl").Config`,
		"infra.nix": "{ resource, ... }: {\n  # The test types here.\n}\n",
	})
	c.firn("check")
	e := newEditor(c)
	e.open("infra.nix")
	e.setLine("infra.nix", 1, "output.a.value = resource.terraform_data.seed.outptu;")
	e.await("infra.nix", `Did you mean "output"?`)
}

// nixpkgsStandIn calls the flake with the few parts of nixpkgs that lib.generateSchema uses. The
// build is real, and so are firn, the engine and the provider in it.
const nixpkgsStandIn = `{ repository, firn, provider, version, path, engine }:
let
  runCommand = name: variables: script: derivation (variables // {
    inherit name; system = builtins.currentSystem; builder = "/bin/sh"; args = [ "-ec" script ]; PATH = path; FIRN_ENGINE = engine;
  });
  pkgs = {
    inherit runCommand;
    writeText = name: text: runCommand name { inherit text; } ''printf %s "$text" >$out'';
    buildGo126Module = _: runCommand "firn" { } "mkdir -p $out/bin; ln -s ${firn} $out/bin/firn";
    terraform-providers.hashicorp_random = runCommand "random" {
      inherit version;
      provider-source-address = "registry.terraform.io/hashicorp/random";
    } "mkdir -p $out/libexec; ln -s ${provider} $out/libexec/terraform-providers";
  };
  nixpkgs.lib.genAttrs = names: f: builtins.listToAttrs (map (name: { inherit name; value = f name; }) names);
  nixpkgs.legacyPackages.${builtins.currentSystem} = pkgs;
  self = (import (repository + "/flake.nix")).outputs { inherit self nixpkgs; };
in
self.lib.generateSchema.${builtins.currentSystem} (p: { random = p.hashicorp_random; })`

func TestGenerateSchemaInTheFlake(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "random")
	c := newNickelCheckout(t, map[string]string{
		"schema.nix": nixpkgsStandIn,
		"main.ncl": `let Tf = import "./schema.ncl" in
			{ config = { resource.random_pet.a.length = 2, output.a.value = [resource.random_pet.a.id, Tf.required_providers.random.source] } } | Tf.Config`,
	})
	c.env = append(c.env, testenv.NixStoreEnv(testenv.NixDir(t))...)
	mirror := testenv.Mirror()
	versions, _ := filepath.Glob(filepath.Join(mirror, "registry.terraform.io/hashicorp/random/*"))
	repository, _ := filepath.Abs("..")
	args := []string{"schema.nix", "--out-link", "schema.ncl"}
	for name, value := range map[string]string{
		"repository": repository, "firn": testenv.Tool(t, "firn"), "provider": mirror, "version": filepath.Base(versions[0]),
		"path": os.Getenv("PATH"), "engine": c.engine,
	} {
		args = append(args, "--argstr", name, value)
	}
	c.must(testenv.Tool(t, "nix-build"), args...)
	wantText(t, c.must("nickel", "export", "main.ncl", "--field", "renderable_config"),
		`"${random_pet.a.id}"`, `"source": "registry.terraform.io/hashicorp/random"`, `"version": "`+filepath.Base(versions[0]))
}

// BenchmarkNickel measures check on examples/nickel, beside the engine's validate of the same project.
func BenchmarkNickel(b *testing.B) {
	testenv.Providers(b, "aws")
	runs := testenv.Count(b, "FIRN_TEST_RUNS", 3)
	example := repositoryFile(b, "examples/nickel/main.ncl")
	ours := newNickelCheckout(b, map[string]string{"main.ncl": example})
	ours.firn("check")
	// The engine cannot run Tf.late, so its copy pastes the reference into the policy.
	ours.write("main.ncl", strings.Replace(example, "Tf.late", "(fun input function => function input)", 1))
	theirs := newCheckout(b, ours.engine, map[string]string{"main.tf.json": ours.firn("export")})
	ours.write("main.ncl", example)
	theirs.must(theirs.engine, "init")
	theirs.must(theirs.engine, "validate")

	check, validate := medianCost(ours, 11, "firn", "check"), medianCost(theirs, runs, theirs.engine, "validate")
	b.Logf("firn check: %v; tofu validate: %v", check, validate)
	b.ReportMetric(float64(check.wall)/float64(validate.wall), "check/validate")
}

func TestTheNickelExampleIsValid(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "aws")
	newNickelCheckout(t, map[string]string{"main.ncl": repositoryFile(t, "examples/nickel/main.ncl")}).firn("check")
}

// BenchmarkTfNclExamples checks the examples of the tf-ncl checkout in FIRN_TEST_TF_NCL, with only their import changed.
func BenchmarkTfNclExamples(b *testing.B) {
	if os.Getenv("FIRN_TEST_TF_NCL") == "" {
		b.Skip("set FIRN_TEST_TF_NCL to a checkout of tweag/tf-ncl")
	}
	for _, name := range []string{"hello-tf", "aws", "github-simple", "github-users"} {
		c := newNickelCheckout(b, nil)
		if err := os.CopyFS(c.dir, os.DirFS(filepath.Join(os.Getenv("FIRN_TEST_TF_NCL"), "examples", name))); err != nil {
			b.Fatal(err)
		}
		c.write("main.ncl", strings.Replace(c.read("main.ncl"), "tf-ncl-schema.ncl", "schema.ncl", 1))
		wantText(b, c.firn("export"), `"resource"`)
		b.Logf("%s: firn check: %v", name, medianCost(c, 3, "firn", "check"))
	}
}
