package e2e

import (
	"strings"
	"testing"
	"time"

	"firn/internal/testenv"
)

// threeRounds has two late shapes, the second behind the first.
const threeRounds = `{ resource, lib, tf, ... }: {
  resource.aws_vpc.main.cidr_block = "10.0.0.0/16";
  resource.aws_subnet.zone = tf.forEach [ resource.aws_vpc.main.id ] (id: _: { vpc_id = id; cidr_block = "10.0.1.0/24"; });
  resource.aws_instance.web = tf.forEach (lib.mapAttrsToList (_: subnet: subnet.id) resource.aws_subnet.zone) (id: _: {
    ami = "ami-1"; instance_type = "t3.micro"; subnet_id = id;
  });
}`

// oneRound has the same objects with their keys written in, since tofu test cannot plan a late shape.
const oneRound = `
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_subnet" "zone" {
  for_each   = toset(["vpc-1"])
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}
resource "aws_instance" "web" {
  for_each      = toset(["subnet-1"])
  ami           = "ami-1"
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.zone["vpc-1"].id
}`

const peerTest = `
mock_provider "aws" {
  mock_resource "aws_subnet" { defaults = { id = "subnet-1" } }
}
run "it" {
  assert {
    condition     = length([for subnet in aws_subnet.zone : subnet if subnet.id == "subnet-1"]) > 0
    error_message = "no subnet"
  }
}`

const ownTest = `{ it = {
  mock.type.aws_subnet.id = "subnet-1";
  expr = { resource, lib, ... }: lib.any (subnet: subnet.id == "subnet-1") (lib.attrValues resource.aws_subnet.zone);
  expected = true;
}; }`

// BenchmarkMocks runs one test of the same objects with firn test, and with tofu test and mock_provider.
func BenchmarkMocks(b *testing.B) {
	testenv.Providers(b, "aws")
	tofu := testenv.Tool(b, "tofu")
	b.Run("aws", func(b *testing.B) {
		own, exported := exampleCheckout(b, tofu, "examples/aws"), exampleCheckout(b, tofu, "examples/aws")
		// An export cannot hold a callback, so the peer's copy does without the one in user_data.
		exported.write("infra.nix", strings.ReplaceAll(exported.read("infra.nix"), "lib.toUpper vpc.id", "vpc.id"))
		compareMocks(b, own, newCheckout(b, tofu, map[string]string{"main.tf.json": exported.firn("export")}))
	})
	b.Run("three-rounds", func(b *testing.B) {
		compareMocks(b, newCheckout(b, tofu, map[string]string{"infra.nix": threeRounds}), newCheckout(b, tofu, map[string]string{"main.tf": oneRound}))
	})
}

func compareMocks(b *testing.B, own, peer *checkout) {
	own.write("one.test.nix", ownTest)
	own.firn("init", "-backend=false")
	own.firn("test", "one.test.nix")
	peer.write("one.tftest.hcl", peerTest)
	peer.must(peer.engine, "init")
	withoutProviders(b, own)

	var wall, cpu [2]time.Duration
	for b.Loop() {
		for i, start := range []func() *running{
			func() *running { return own.start("firn", "test", "one.test.nix") },
			func() *running { return peer.start(peer.engine, "test") },
		} {
			began := time.Now()
			o := start().wait()
			if o.code != 0 {
				b.Fatal(o)
			}
			wall[i], cpu[i] = wall[i]+time.Since(began), cpu[i]+o.state.UserTime()+o.state.SystemTime()
		}
	}
	for i, name := range []string{"firn", "tofu"} {
		b.ReportMetric(wall[i].Seconds()/float64(b.N), name+"-s")
		b.ReportMetric(cpu[i].Seconds()/float64(b.N), name+"-cpu-s")
	}
	b.ReportMetric(wall[0].Seconds()/wall[1].Seconds(), "ratio")
	b.ReportMetric(cpu[0].Seconds()/cpu[1].Seconds(), "cpu-ratio")
}
