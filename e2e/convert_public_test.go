package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/engine"
	"firn/internal/engine/schema"
	"firn/internal/lower"
	"firn/internal/run/conversion"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/project"
	"firn/internal/source/tffiles"
	"firn/internal/source/vars"
	"firn/internal/testenv"
)

var vpcVariables = map[string]string{
	"plain": ``,
	"nat": `name = "nat"
azs                     = ["us-east-1a", "us-east-1b"]
private_subnets         = ["10.0.1.0/24", "10.0.2.0/24"]
public_subnets          = ["10.0.101.0/24", "10.0.102.0/24"]
database_subnets        = ["10.0.21.0/24", "10.0.22.0/24"]
public_subnet_names     = ["first"]
enable_nat_gateway      = true
single_nat_gateway      = true
tags                    = { Team = "<a&b>" }
public_subnet_tags_per_az = { us-east-1a = { Zone = "a" } }
`,
	"rules": `name = "rules"
azs                           = ["us-east-1a", "us-east-1b"]
cidr                          = "10.1.0.0/16"
secondary_cidr_blocks         = ["10.2.0.0/16"]
public_subnets                = ["10.1.1.0/24"]
intra_subnets                 = ["10.1.5.0/24", "10.2.5.0/24"]
public_dedicated_network_acl  = true
enable_dhcp_options           = true
dhcp_options_domain_name      = "example.internal"
customer_gateways             = { one = { bgp_asn = 65112, ip_address = "192.0.2.1" } }
default_security_group_ingress = [{ cidr_blocks = "10.1.0.0/16,10.2.0.0/16", from_port = 22, to_port = 22, protocol = "tcp" }]
enable_flow_log                      = true
create_flow_log_cloudwatch_log_group = true
create_flow_log_cloudwatch_iam_role  = true
`,
}

// FIRN_TEST_VPC names a checkout of terraform-aws-modules/terraform-aws-vpc, which is applied as a root on moto.
func TestConvertPublicVPC(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("FIRN_TEST_VPC"), "*.tf"))
	if os.Getenv("FIRN_TEST_VPC") == "" {
		t.Skip("FIRN_TEST_VPC is not set")
	}
	testenv.Providers(t, "aws")
	c, moto := newCheckout(t, testenv.Tool(t, "tofu"), nil), testenv.Moto(t)
	c.env = slices.Concat(c.env, moto.AWSEnv())
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c.write(filepath.Base(path), string(text))
	}
	c.write("provider.tf", "provider \"aws\" {\n  region = \"us-east-1\"\n  skip_metadata_api_check = true\n}\n")
	for name, values := range vpcVariables {
		c.write("envs/"+name+".tfvars", values)
	}
	for name := range vpcVariables {
		// The second apply stores what moto reports only once an object's neighbours exist.
		c.firn("apply", "-auto-approve", "-env="+name)
		c.firn("apply", "-auto-approve", "-env="+name)
	}
	t.Log(c.firn("convert", "-env=rules"))
	for name := range vpcVariables {
		o := c.try("plan", "-detailed-exitcode", "-env="+name)
		if t.Logf("%s: %d objects", name, strings.Count(c.firn("state", "list", "-env="+name), "\n")); o.code != 0 {
			t.Errorf("the plan of %s is not empty:\n%s", name, o)
		}
	}
}

// FIRN_TEST_FOLDERS lists folders of *.tf files whose providers and backends cannot be had. They are translated with
// the schema of the AWS provider alone, and the result is evaluated and lowered with no schema at all.
func TestConvertPublicFolders(t *testing.T) {
	if os.Getenv("FIRN_TEST_FOLDERS") == "" {
		t.Skip("FIRN_TEST_FOLDERS is not set")
	}
	testenv.Providers(t, "aws")
	aws := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"main.tf": `provider "aws" {}`})
	aws.must(aws.engine, "init")
	found, err := engine.Find(t.Context(), func(string) {})
	mustSucceed(t, err)
	schemas, err := schema.Parse(found.Release, []byte(aws.must(aws.engine, "providers", "schema", "-json")))
	mustSucceed(t, err)
	for _, dir := range filepath.SplitList(os.Getenv("FIRN_TEST_FOLDERS")) {
		written, err := tffiles.Load(dir, true, nil, nil)
		mustSucceed(t, err)
		in := convert.Input{Variables: map[string]*vars.Declaration{}, IsPublicText: func(string) bool { return false }}
		for _, v := range written.Variables {
			in.Variables[v.Name] = v
		}
		in.Schema = conversion.Describer(schemas, func(name string) string { return name }, func(name string) *config.EngineModule {
			for _, setting := range written.Block(addr.Block{Kind: addr.Module, Name: name}.String()).Settings {
				if module, err := tffiles.Load(filepath.Join(dir, strings.Trim(setting.Text, `"`)), true, nil, nil); setting.Name == "source" && err == nil {
					return &config.EngineModule{Variables: module.Variables}
				}
			}
			return nil
		})
		root := &convert.File{Body: &hclsyntax.Body{}}
		for _, path := range written.Paths {
			source, err := hclfile.Read(path)
			mustSucceed(t, err)
			body, _ := source.Parse(false)
			in.Files = append(in.Files, &convert.File{Path: path, Text: source.Text, Body: body.(*hclsyntax.Body)})
			root.Imports = append(root.Imports, filepath.Base(path)+".nix")
		}
		in.Files = append(in.Files, root)
		result := convert.Convert(in)
		t.Logf("%s: %d of %d arguments have a tf.expr; %d blocks stay", dir, result.Left, result.Arguments, len(result.KeptBlocks))
		for _, left := range slices.Concat(result.Expressions, result.KeptBlocks) {
			t.Logf("  %s: %s", conversion.Place(left.Range), left.Reason)
		}

		converted := &checkout{t: t, dir: t.ArtifactDir()}
		mustSucceed(t, os.RemoveAll(converted.dir))
		converted.write(conversion.KeptStem+".tf", result.Kept)
		for i, name := range append(root.Imports, project.MainFile) {
			converted.write(name, result.Nix[i])
		}
		p, err := project.New(project.Options{Dir: converted.dir, VariablesOptional: true})
		mustSucceed(t, err)
		mustSucceed(t, p.Read(t.Context(), project.Reader{Engine: found.Release}))
		input, err := p.Input(t.Context(), nil)
		mustSucceed(t, err)
		input.Untyped, input.EngineModule, input.Stored = true, func(string) *config.EngineModule { return nil }, func() []addr.Block { return nil }
		lowered := lower.Lower(input, lower.Options{Terms: bridge.Term})
		mustSucceed(t, append(lowered.Graph.Mistakes(), lowered.Diagnostics...).Err())
		for _, b := range written.Blocks {
			if address := addr.BlockOf(b.Address); address.Kind.HasType() && lowered.Graph.Block(address) == nil {
				t.Errorf("%s is lost", b.Address)
			}
		}
	}
}

func mustSucceed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
