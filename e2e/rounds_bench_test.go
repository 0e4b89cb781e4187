package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"firn/internal/testenv"
)

// Three layers of n objects each. The second and the third are named by the outputs of the one below.
const (
	layersNix = `{ resource, lib, tf, ... }:
let
  d = resource.terraform_data;
  outputs = layer: lib.mapAttrsToList (_: object: object.output) layer;
  layer = names: suffix: tf.forEach names (name: _: { input = "${name}-${suffix}"; });
in
{
  resource.terraform_data = {
    one = layer (lib.genList toString %d) "a";
    two = layer (outputs d.one) "b";
    three = layer (outputs d.two) "c";
  };
}`
	layerHCL = `resource "terraform_data" %q {
  for_each = toset(%s)
  input    = "${each.key}-%s"
}
`
	firstNames = "[for i in range(%d) : tostring(i)]"
)

// BenchmarkLayers plans 600 unchanged objects beside the engine, which can do so once they exist.
func BenchmarkLayers(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	ours := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(layersNix, 200)})
	ours.firn("apply", "-auto-approve")
	peer := newCheckout(b, engine, map[string]string{
		"terraform.tfstate": ours.read("terraform.tfstate"),
		"main.tf": fmt.Sprintf(layerHCL, "one", fmt.Sprintf(firstNames, 200), "a") +
			fmt.Sprintf(layerHCL, "two", "[for o in terraform_data.one : o.output]", "b") +
			fmt.Sprintf(layerHCL, "three", "[for o in terraform_data.two : o.output]", "c"),
	})
	peer.must(engine, "init")
	var firn, alone tally
	for b.Loop() {
		firn.add(ours, "firn", []string{"plan", "-detailed-exitcode"})
		alone.add(peer, engine, []string{"plan", "-detailed-exitcode"})
	}
	reportBeside(b, firn, alone)
}

// BenchmarkForecast compares the CPU time of a plan in which two layers wait, and of one in which
// nothing does, with that of another firn, which FIRN_TEST_OTHER names.
func BenchmarkForecast(b *testing.B) {
	const runs = 5
	other := os.Getenv("FIRN_TEST_OTHER")
	if other == "" {
		b.Skip("FIRN_TEST_OTHER is not set")
	}
	checkouts := map[string]*checkout{}
	for _, phase := range []string{"first plan", "unchanged plan"} {
		cpu := map[string]float64{}
		for _, program := range []string{"firn", other} {
			if checkouts[program] == nil {
				checkouts[program] = newCheckout(b, testenv.Tool(b, "tofu"), map[string]string{"infra.nix": fmt.Sprintf(layersNix, 100)})
				checkouts[program].must(program, "plan")
			} else {
				checkouts[program].must(program, "apply", "-auto-approve")
			}
			cpu[program] = medianCost(checkouts[program], runs, program, "plan").cpu.Seconds()
		}
		fmt.Printf("%-14s %.2f s, against %.2f s: %.2f times\n", phase, cpu["firn"], cpu[other], cpu["firn"]/cpu[other])
	}
}

// BenchmarkTerragrunt applies three layers of ten objects beside Terragrunt, with one folder for each layer.
func BenchmarkTerragrunt(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	terragrunt := testenv.Tool(b, "terragrunt")
	files := map[string]string{"one/terragrunt.hcl": "inputs = { names = " + fmt.Sprintf(firstNames, 10) + " }\n"}
	layers := []string{"one", "two", "three"}
	for i, name := range layers {
		files[name+"/main.tf"] = "variable \"names\" { type = list(string) }\n" + fmt.Sprintf(layerHCL, name, "var.names", string(rune('a'+i))) +
			fmt.Sprintf("output \"names\" { value = [for o in terraform_data.%s : o.output] }\n", name)
		if i > 0 {
			files[name+"/terragrunt.hcl"] = fmt.Sprintf("dependency \"below\" { config_path = \"../%s\" }\ninputs = { names = dependency.below.outputs.names }\n", layers[i-1])
		}
	}
	for _, phase := range []string{"first-apply", "unchanged-apply"} {
		b.Run(phase, func(b *testing.B) {
			var firn, peer tally
			for b.Loop() {
				ours := newCheckout(b, engine, map[string]string{"infra.nix": fmt.Sprintf(layersNix, 10)})
				theirs := newCheckout(b, engine, files)
				theirs.env = append(theirs.env, "TG_TF_PATH="+engine, "TG_NON_INTERACTIVE=true")
				apply, runAll := []string{"apply", "-auto-approve"}, []string{"run", "--all", "apply"}
				if phase == "unchanged-apply" {
					ours.firn(apply...)
					theirs.must(terragrunt, runAll...)
				}
				firn.add(ours, "firn", apply)
				peer.add(theirs, terragrunt, runAll)
			}
			reportBeside(b, firn, peer)
		})
	}
}

// BenchmarkAWSExample plans the unchanged example beside the engine, on the example's export.
func BenchmarkAWSExample(b *testing.B) {
	engine := testenv.Tool(b, "tofu")
	testenv.Providers(b, "aws")
	files := map[string]string{}
	names, _ := filepath.Glob("../examples/aws/*.nix")
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			b.Fatal(err)
		}
		files[filepath.Base(name)] = string(text)
	}
	moto := testenv.Moto(b)
	ours := newCheckout(b, engine, files)
	ours.env = append(append(ours.env, moto.AWSEnv()...), "TF_VAR_endpoint="+moto.URL())
	ours.firn("apply", "-auto-approve")
	peer := newCheckout(b, engine, map[string]string{"main.tf.json": ours.firn("export"), "terraform.tfstate": ours.read("terraform.tfstate")})
	peer.env = ours.env
	peer.must(engine, "init")
	for _, pool := range []string{"1", "0"} {
		b.Run("pool="+pool, func(b *testing.B) {
			ours.t, peer.t, ours.env = b, b, append(ours.env, "FIRN_PROVIDER_POOL="+pool)
			var firn, alone tally
			for b.Loop() {
				firn.add(ours, "firn", []string{"plan", "-detailed-exitcode"})
				alone.add(peer, engine, []string{"plan", "-detailed-exitcode"})
			}
			reportBeside(b, firn, alone)
		})
	}
}
