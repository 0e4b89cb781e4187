package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// The provider's port and password are known only after apply, as those of a new database are.
const postgresProject = `{ resource, var, lib, tf, ... }:
let server = resource.terraform_data.server; in
{
  variable.port.type = "number";
  variable.password = { type = "string"; sensitive = true; };
  variable.generation.default = "1";
  resource.terraform_data.server = { input = { inherit (var) port; }; triggers_replace = var.generation; };
  resource.random_password.admin = { length = 8; keepers.password = var.password; };
  provider.postgresql = [ {
    alias = "main";
    host = "127.0.0.1";
    port = server.output.port + 0;
    username = "postgres";
    password = lib.substring 8 99 "${resource.random_password.admin.result}${var.password}";
    sslmode = "disable";
  } ];
  resource.postgresql_role.app = { provider = "postgresql.main"; name = "app"; login = true; };
  resource.terraform_data.independent = { };
}
`

func TestProviderConfiguredFromLateValues(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "postgresql", "random")
	testenv.EachEngine(t, func(t *testing.T, engine string) {
		database := testenv.PostgreSQL(t)
		c := newCheckout(t, engine, map[string]string{"infra.nix": postgresProject})
		c.env = append(c.env, fmt.Sprint("TF_VAR_port=", database.Port), "TF_VAR_password="+database.Password)
		roles := func(want string) {
			t.Helper()
			if got := strings.TrimSpace(database.Query("select rolname from pg_roles where rolname = 'app'")); got != want {
				t.Fatalf("the roles are %q, want %q", got, want)
			}
		}
		// Only the provider's own objects wait, and one saved plan covers them.
		plan := c.firn("plan", "-out=plan")
		t.Log(plan)
		wantText(t, plan, "3 to add", "+ postgresql_role.app, with", `name  = "app"`)
		c.firn("apply", "-approve-forecast", "plan")
		roles("app")
		c.firn("plan", "-detailed-exitcode")

		// While the server is replaced the role is held, and its aliased provider stays declared.
		if plan := c.firn("plan", "-var=generation=2"); !strings.Contains(plan, "holds") || !strings.Contains(plan, "1 to destroy") {
			t.Errorf("the role should be held:\n%s", plan)
		}
		if strings.Contains(c.read("firn.tf.json")+c.read(".firn/firn_blocks.tf"), database.Password) {
			t.Error("the generated file holds the password")
		}

		// Without the server in the state there is no port, and destroy must not guess one.
		state := c.read("terraform.tfstate")
		c.firn("state", "rm", "terraform_data.server")
		if refused := c.try("destroy", "-auto-approve"); refused.code != 1 || !strings.Contains(refused.stderr, "which the state no longer has") {
			t.Errorf("destroy without the provider's arguments gave:\n%s", refused)
		}
		c.write("terraform.tfstate", state)

		c.firn("tofu", "taint", "terraform_data.server")
		c.firn("tofu", "taint", "random_password.admin")
		c.firn("destroy", "-auto-approve")
		roles("")
		if left := c.firn("state", "list"); left != "" {
			t.Errorf("destroy left %s", left)
		}
	})
}

const awsShapesProject = `{ resource, data, lib, tf, ... }:
let certificate = resource.aws_acm_certificate.site; in
{
  provider.aws = { region = "eu-west-1"; skip_credentials_validation = true; skip_metadata_api_check = true; skip_requesting_account_id = true; };
  data.aws_availability_zones.all = { };
  resource.aws_vpc.main.cidr_block = "10.0.0.0/16";
  resource.aws_subnet.zone = tf.forEach
    (lib.listToAttrs (lib.imap0 (i: zone: lib.nameValuePair zone i) data.aws_availability_zones.all.names))
    (zone: i: { vpc_id = resource.aws_vpc.main.id; availability_zone = zone; cidr_block = "10.0.${toString i}.0/24"; });

  resource.aws_route53_zone.site.name = "example.test";
  resource.aws_acm_certificate.site = { domain_name = "example.test"; subject_alternative_names = [ "www.example.test" ]; validation_method = "DNS"; };
  resource.aws_route53_record.proof = tf.forEach
    (lib.listToAttrs (map (option: lib.nameValuePair option.domain_name option) certificate.domain_validation_options))
    (_: option: {
      zone_id = resource.aws_route53_zone.site.zone_id;
      name = option.resource_record_name;
      type = option.resource_record_type;
      records = [ (lib.toLower option.resource_record_value) ];
      ttl = 60;
    });

  output.zones.value = lib.mapAttrsToList (_: subnet: subnet.availability_zone) resource.aws_subnet.zone;
  output.records.value = lib.mapAttrs (domain: record: lib.hasSuffix domain record.fqdn) resource.aws_route53_record.proof;
}
`

// Both shapes are known in the first plan: one from a data source, one from the known part of a set.
func TestShapesFromAWS(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "aws")
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"infra.nix": awsShapesProject})
	c.env = append(c.env, testenv.Moto(t).AWSEnv()...)
	if applied := c.firn("apply", "-auto-approve"); strings.Contains(applied, "Round 2") {
		t.Errorf("it took more than one round:\n%s", applied)
	}
	var outputs struct {
		Zones   struct{ Value []string }
		Records struct{ Value map[string]bool }
	}
	if err := json.Unmarshal([]byte(c.firn("output", "-json")), &outputs); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(outputs.Zones.Value, outputs.Records.Value), "[eu-west-1a eu-west-1b eu-west-1c] map[example.test:true www.example.test:true]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	c.firn("plan", "-detailed-exitcode")
}

// Each layer is named by what only the cloud can tell of the one below.
const awsLayersProject = `{ resource, lib, tf, ... }:
let
  vpcs = { blue = "10.1"; green = "10.2"; };
  byId = blocks: lib.mapAttrs' (name: object: lib.nameValuePair object.id { inherit name object; }) blocks;
in
{
  provider.aws = { region = "eu-west-1"; skip_credentials_validation = true; skip_metadata_api_check = true; skip_requesting_account_id = true; };
  resource.aws_vpc.main = tf.forEach vpcs (_: net: { cidr_block = "${net}.0.0/16"; });
  resource.aws_security_group.web = tf.forEach (byId resource.aws_vpc.main) (id: vpc: {
    name = "web-${id}";
    vpc_id = id;
    ingress = [ { from_port = 443; to_port = 443; protocol = "tcp"; cidr_blocks = [ vpc.object.cidr_block ]; } ];
    tags.team = "core";
  });
  resource.aws_iam_policy.operate = tf.forEach (byId resource.aws_security_group.web) (id: group: {
    name = "operate-${id}";
    policy = builtins.toJSON { Version = "2012-10-17"; Statement = [ { Effect = "Allow"; Action = "ec2:DescribeSecurityGroups"; Resource = group.object.arn; } ]; };
  });
}
`

func TestThreeLayersOnAWSFromOnePlan(t *testing.T) {
	t.Parallel()
	testenv.Providers(t, "aws")
	c, moto := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{"infra.nix": awsLayersProject}), testenv.Moto(t)
	c.env = append(c.env, moto.AWSEnv()...)
	plan := c.firn("plan", "-out=plan")
	t.Log(plan)
	wantText(t, plan, "2 to add", "+ any number of aws_security_group.web[*], each with", `"web-‹late›"`, "from_port", `"operate-‹late›"`, "ec2:DescribeSecurityGroups")
	wantText(t, c.firn("apply", "-approve-forecast", "plan"), "6 added, 0 changed, 0 destroyed, in 3 rounds")
	wantText(t, askAWS(t, moto, "iam", "/?Version=2010-05-08&Action=ListPolicies&Scope=Local"), "operate-sg-")
}
