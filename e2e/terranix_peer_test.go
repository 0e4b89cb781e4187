package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"firn/internal/testenv"
)

// The tests here run beside the real terranix. FIRN_TEST_TERRANIX names a checkout of it, and
// FIRN_TEST_NIXPKGS_LIB the lib folder of nixpkgs.

// peer is a folder in which both terranix and firn can run.
type peer struct {
	*checkout
	terranix, lib string
}

func newPeer(t testing.TB, files map[string]string) *peer {
	p := &peer{terranix: os.Getenv("FIRN_TEST_TERRANIX"), lib: os.Getenv("FIRN_TEST_NIXPKGS_LIB")}
	if p.terranix == "" || p.lib == "" {
		t.Skip("set FIRN_TEST_TERRANIX and FIRN_TEST_NIXPKGS_LIB to compare with terranix")
	}
	p.checkout = newCheckout(t, testenv.Tool(t, "tofu"), files)
	p.write("nixpkgs/default.nix", fmt.Sprintf("_: { lib = import %q; writeText = builtins.toFile; fetchgit = _: \"/source\"; }", p.lib))
	p.env = append(p.env, "NIX_PATH=nixpkgs="+filepath.Join(p.dir, "nixpkgs"))
	return p
}

// run evaluates a module as the terranix command does, without building a file of the result.
func (p *peer) run(module string) outcome {
	return p.start(testenv.Tool(p.t, "nix-instantiate"), "--eval", "--strict", "--json", "--read-write-mode", "-E",
		`{ terranix, module }: (import "${terranix}/core" { modules = [ (/. + module) ]; }).config`,
		"--argstr", "terranix", p.terranix, "--argstr", "module", module).wait()
}

// compare reports whether terranix accepts the module. firn must do the same with either library.
func (p *peer) compare(module string) (accepted bool) {
	p.t.Helper()
	theirs := p.run(module)
	for _, flags := range [][]string{nil, {"-lib=" + p.lib}} {
		ours := p.try(append([]string{"export", "-terranix=" + module}, flags...)...)
		if (ours.code == 0) != (theirs.code == 0) || ours.code == 0 && !reflect.DeepEqual(decoded(p.t, ours.stdout), decoded(p.t, theirs.stdout)) {
			p.t.Errorf("%s %v\nfirn:\n%s\nterranix:\n%s", module, flags, ours, theirs)
		}
	}
	return theirs.code == 0
}

// FIRN_TEST_TERRANIX_MODULES lists further modules, as PATH lists folders. They are only evaluated.
func TestExportEqualsTerranix(t *testing.T) {
	p := newPeer(t, nil)
	modules, _ := filepath.Glob(filepath.Join(p.terranix, "tests/terranix-tests/*.nix"))
	if len(modules) == 0 {
		t.Fatal("that checkout has no tests")
	}
	for _, module := range append(modules, filepath.SplitList(os.Getenv("FIRN_TEST_TERRANIX_MODULES"))...) {
		t.Logf("%s: accepted by terranix: %t", module, p.compare(module))
	}
}

// randomDefinition is a value for a place whose kind follows from its name, so that most merges succeed.
func randomDefinition(r *rand.Rand, name string, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	again := func() string { return "(" + randomDefinition(r, name, depth) + ")" }
	switch r.IntN(14) {
	case 0:
		return "lib.mkIf " + pick("true ", "false ") + again()
	case 1:
		return "lib.mkMerge [ " + again() + " " + again() + " ]"
	}
	var value string
	switch {
	case name == "list":
		value = pick("", "", "lib.mkBefore ", "lib.mkAfter ") + fmt.Sprintf(`[ %d null (lib.mkIf %s { a = null; }) ]`, r.IntN(100), pick("true", "false"))
	case strings.HasPrefix(name, "set") && depth > 0:
		for _, member := range []string{"set1", "set2", "list", "atom"} {
			if r.IntN(2) == 0 {
				value += member + " = " + randomDefinition(r, member, depth-1) + "; "
			}
		}
		value = "{ " + value + "}"
	case strings.HasPrefix(name, "set"):
		value = "{ }"
	default:
		const ref = `(lib.tfRef "a.b[\"k\"]")`
		return fmt.Sprintf("lib.mkOverride %d (%s)", 200+r.IntN(11000), pick("null", "1.5", "true", `"\${x.y} $\${z}"`, ref,
			`"a${`+ref+`}\${c.d}"`, `builtins.toJSON { a = `+ref+`; b = builtins.toJSON [ `+ref+` ]; }`, `lib.concatStringsSep "," [ `+ref+` "b" ]`,
			`{ ${`+ref+`} = `+ref+`; }`, `lib.tfRef "f(${`+ref+`})"`, `config.resource.t.n "id"`, `config.custom`, `lib.attrValues config.custom`))
	}
	return pick("", "", "", "", "", "lib.mkDefault ", "lib.mkForce ") + "(" + value + ")"
}

func TestRandomModulesEqualTerranix(t *testing.T) {
	p, r, accepted := newPeer(t, nil), rand.New(rand.NewPCG(8, 10)), 0
	count := testenv.Count(t, "FIRN_TEST_TERRANIX_CASES", 20)
	for i := range count {
		part := func() string {
			return "{ resource.a = " + randomDefinition(r, "set", 4) + "; locals = " + randomDefinition(r, "set", 2) + "; }"
		}
		name := fmt.Sprintf("case%d.nix", i)
		p.write(name, `{ lib, config, ... }: { imports = [ `+part()+` { imports = [ `+part()+` ]; } `+part()+` ];
options.custom = lib.mkOption { type = lib.types.attrsOf lib.types.str; };
config = { custom = { a = lib.tfRef "a.b"; b = "text"; }; resource.t.n = { }; }; }`)
		if p.compare(filepath.Join(p.dir, name)) {
			accepted++
		}
		if t.Failed() {
			t.Fatal(p.read(name))
		}
	}
	if accepted < count/2 {
		t.Errorf("terranix accepts only %d of %d cases", accepted, count)
	}
}

func TestStateFromTerranixNeedsNoChange(t *testing.T) {
	module, err := os.ReadFile("testdata/terranix-site.nix")
	if err != nil {
		t.Fatal(err)
	}
	p := newPeer(t, map[string]string{"config.nix": string(module)})
	p.write("config.tf.json", p.run(filepath.Join(p.dir, "config.nix")).stdout)
	p.must(p.engine, "init")
	p.must(p.engine, "apply", "-auto-approve")
	if err := os.Remove(filepath.Join(p.dir, "config.tf.json")); err != nil {
		t.Fatal(err)
	}
	p.firn("plan", "-terranix=config.nix", "-detailed-exitcode")
}

const largeModule = `{ lib, ... }: {
  resource.aws_instance = lib.listToAttrs (lib.genList (i: lib.nameValuePair "web${toString i}" {
    ami = "ami-${toString i}";
    instance_type = if lib.mod i 2 == 0 then "t3.micro" else "t3.large";
    subnet_id = lib.tfRef "aws_subnet.s${toString (lib.mod i 50)}.id";
    user_data = "peer=${lib.tfRef "aws_eip.e${toString i}.public_ip"}";
    vpc_security_group_ids = [ "\${aws_security_group.web.id}" ];
    key_name = null;
    tags = { Name = "web-${toString i}"; Team = "platform"; };
  }) %d);
}`

// BenchmarkTerranix runs each program in turn on the same module. It builds firn, because the test
// binary is larger and slower to start.
func BenchmarkTerranix(b *testing.B) {
	p := newPeer(b, nil)
	firn := filepath.Join(b.TempDir(), "firn")
	if output, err := exec.Command("go", "build", "-o", firn, "../cmd/firn").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	module := filepath.Join(p.dir, "config.nix")
	export := func(flags ...string) func() outcome {
		return func() outcome {
			return p.start(firn, append([]string{"export", "-terranix=" + module}, flags...)...).wait()
		}
	}
	for _, c := range []struct {
		name      string
		resources int
		run       func() outcome
	}{
		{"terranix", 10_000, func() outcome { return p.run(module) }},
		{"firn", 10_000, export()},
		{"firn-with-nixpkgs-lib", 10_000, export("-lib=" + p.lib)},
		{"firn", 100_000, export()},
	} {
		b.Run(fmt.Sprintf("%s/%d", c.name, c.resources), func(b *testing.B) {
			p.write("config.nix", fmt.Sprintf(largeModule, c.resources))
			var cpu time.Duration
			var peak int64
			for b.Loop() {
				o := c.run()
				if got := strings.Count(o.stdout, `"ami"`); got != c.resources {
					b.Fatalf("%d resources\n%s", got, o.stderr)
				}
				cpu += o.state.UserTime() + o.state.SystemTime()
				peak = max(peak, o.state.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(peak)/1024, "peak-MiB")
		})
	}
}
