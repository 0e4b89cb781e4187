package e2e

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"firn/internal/testenv"
)

// askAWS reads from the mock through the AWS API. The mock finds the service in the signature, and checks no more of it.
func askAWS(t *testing.T, server *testenv.Server, service, path string) string {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, server.URL()+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=mock/20260101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s, %v\n%s", service, path, response.Status, err, body)
	}
	return html.UnescapeString(string(body))
}

// newAWSExample is examples/aws, pointed at a mock of its own.
func newAWSExample(t testing.TB) (*checkout, *testenv.Server) {
	testenv.Providers(t, "aws")
	c := newCheckout(t, testenv.Tool(t, "tofu"), nil)
	for _, name := range []string{"infra.nix", "provider.nix"} {
		content, err := os.ReadFile("../examples/aws/" + name)
		if err != nil {
			t.Fatal(err)
		}
		c.write(name, string(content))
	}
	moto := testenv.Moto(t)
	c.env = append(slices.Concat(c.env, moto.AWSEnv()), "TF_VAR_endpoint="+moto.URL())
	return c, moto
}

func TestAWSExample(t *testing.T) {
	t.Parallel()
	c, moto := newAWSExample(t)
	ec2 := func(query string) string { return askAWS(t, moto, "ec2", "/?Version=2016-11-15&Action="+query) }

	wantText(t, c.firn("apply", "-auto-approve"), "Resources: 9 added, 0 changed, 0 destroyed.")
	var site struct{ VPC, Bucket, Policy, Instance, Address, Zone string }
	if err := json.Unmarshal([]byte(c.firn("output", "-json", "site")), &site); err != nil {
		t.Fatal(err)
	}
	inVPC := "&Filter.1.Name=vpc-id&Filter.1.Value.1=" + site.VPC
	wantText(t, ec2("DescribeSubnets"+inVPC), "10.0.1.0/24", "us-east-1a", "10.0.2.0/24", "us-east-1b")
	wantText(t, ec2("DescribeSecurityGroups"+inVPC), "<fromPort>80<", "<fromPort>443<", "10.0.0.0/16")
	wantText(t, askAWS(t, moto, "s3", "/"), "<Name>"+site.Bucket+"<")

	policy, _ := url.QueryUnescape(askAWS(t, moto, "iam", "/?Version=2010-05-08&Action=GetPolicyVersion&VersionId=v1&PolicyArn="+url.QueryEscape(site.Policy)))
	wantText(t, policy, `"arn:aws:s3:::`+site.Bucket+`"`, `"arn:aws:s3:::`+site.Bucket+`/*"`)

	encoded := regexp.MustCompile(`<value>\s*([^<\s]*)`).FindStringSubmatch(ec2("DescribeInstanceAttribute&Attribute=userData&InstanceId=" + site.Instance))
	userData, _ := base64.StdEncoding.DecodeString(encoded[1])
	wantText(t, string(userData), `echo "`+strings.ToUpper(site.VPC)+" "+site.Bucket+`" > "${HOME}/site"`)

	records := "/2013-04-01/hostedzone/" + site.Zone + "/rrset?name=www.site.example&type=A"
	wantText(t, askAWS(t, moto, "route53", records), site.Address, "<TTL>300<")

	wantText(t, c.firn("plan", "-detailed-exitcode"), "No changes.")

	wantText(t, c.firn("apply", "-auto-approve", "-var=ttl=60"), "aws_route53_record.www will be updated", "0 added, 1 changed, 0 destroyed")
	wantText(t, askAWS(t, moto, "route53", records), "<TTL>60<")

	wantText(t, c.firn("destroy", "-auto-approve", "-var=ttl=60"), "9 destroyed")
	left := ec2("DescribeVpcs") + askAWS(t, moto, "s3", "/") + askAWS(t, moto, "route53", "/2013-04-01/hostedzone")
	for _, id := range []string{site.VPC, site.Bucket, site.Zone} {
		if strings.Contains(left, id) {
			t.Errorf("%s outlived the destroy", id)
		}
	}
}
