package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"firn/internal/testenv"

	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

const workflowFile = "../examples/github/firn.yml"

func TestWorkflowIsValid(t *testing.T) {
	t.Parallel()
	path, _ := filepath.Abs(workflowFile)
	newCheckout(t, "", nil).must(testenv.Tool(t, "actionlint"), "-shellcheck", testenv.Tool(t, "shellcheck"), path)
}

// fakeGH stands for GitHub, which keeps the comments and the artifacts of each commit in $HUB.
const fakeGH = `#!/bin/sh
test -n "$GH_TOKEN" || exit 4
case "$1 $2" in
"pr comment") cp "$5" "$HUB/comment-$3" ;;
"run list") if test -d "$HUB/$6"; then echo "$6"; fi ;;
"run download") cp "$HUB/$3/$5"/* "$7" ;;
*) exit 1 ;;
esac
`

type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Steps []struct {
			Name, Uses, Run string
			Env             map[string]string
			With            struct{ Name, Path string }
		}
	}
}

func readWorkflow(t *testing.T) (w workflow) {
	text, err := os.ReadFile(workflowFile)
	if err != nil {
		t.Fatal(err)
	}
	value, err := yaml.Standard.Unmarshal(text, cty.DynamicPseudoType)
	if err == nil {
		text, err = ctyjson.Marshal(value, value.Type())
	}
	if err == nil {
		err = json.Unmarshal(text, &w)
	}
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// runJob runs a job's commands in a fresh clone, up to the first that fails. firn is installed already.
func (w workflow) runJob(m *team, job, hub, commit string) (last outcome) {
	c, temp := m.clone(), m.t.TempDir()
	expand := strings.NewReplacer("${{ github.event.pull_request.head.sha }}", commit, "${{ github.event.pull_request.number }}", "7",
		"${{ secrets.PLAN_KEY }}", "a long key", "${{ github.token }}", "token", "${{ runner.temp }}", temp).Replace
	c.env = append(c.env, "RUNNER_TEMP="+temp, "HUB="+hub, "GITHUB_WORKFLOW=firn", "PATH="+hub+":"+os.Getenv("PATH"))
	for _, step := range w.Jobs[job].Steps {
		args := []string{"bash", "-eo", "pipefail", "-c", step.Run}
		if strings.HasPrefix(step.Uses, "actions/upload-artifact@") {
			args = []string{"install", "-D", "-t", filepath.Join(hub, commit, expand(step.With.Name)), expand(step.With.Path)}
		} else if step.Run == "" || step.Name == "Install firn" {
			continue
		}
		for _, env := range []map[string]string{step.Env, w.Env} {
			for name, value := range env {
				args = append([]string{name + "=" + expand(value)}, args...)
			}
		}
		if last = c.start("env", args...).wait(); last.code != 0 {
			break
		}
	}
	return last
}

func TestWorkflowAppliesWhatWasReviewed(t *testing.T) {
	testenv.Tool(t, "openssl")
	w, hub := readWorkflow(t), t.TempDir()
	m := newTeam(t, "tofu", "")
	m.files["envs/prod.nix"] = fmt.Sprintf("{ terraform.backend.local.path = %q; }", filepath.Join(hub, "state"))
	m.files["backend.nix"], m.env = "{ }", []string{"FIRN_ENV=prod"}
	if err := os.WriteFile(filepath.Join(hub, "gh"), []byte(fakeGH), 0o755); err != nil {
		t.Fatal(err)
	}
	run := func(job, names string, code int, text string) {
		t.Helper()
		m.files["envs/prod.tfvars"] = fmt.Sprintf("names = %q\n", names)
		if o := w.runJob(m, job, hub, names); o.code != code || !strings.Contains(o.String(), text) {
			t.Fatalf("%s for %s: want exit code %d and %q, got %d\n%s", job, names, code, text, o.code, o)
		}
	}

	t.Log("One review takes the project through both rounds.")
	run("plan", "ann,bob", 0, "")
	comment, _ := os.ReadFile(filepath.Join(hub, "comment-7"))
	wantText(t, string(comment), "terraform_data.directory", "terraform_data.user[*]")
	if artifact, err := os.ReadFile(filepath.Join(hub, "ann,bob/plan-7/reviewed.plan.enc")); err != nil || strings.Contains(string(artifact), "firn.json") {
		t.Fatalf("the artifact is not an encrypted plan: %v", err)
	}
	run("plan", "cy", 0, "")
	run("apply", "ann,bob", 0, "")
	m.wantUsers(m.clone(), "ann,bob")

	t.Log("Neither a plan from before that apply nor a commit without a plan is applied.")
	run("apply", "cy", 1, "stale")
	run("apply", "dee", 1, "has no plan")

	t.Log("A deletion that the review did not show is left for the next.")
	run("plan", "ann", 0, "")
	run("apply", "ann", 2, "bob")
	m.wantUsers(m.clone(), "ann,bob")
}

// The command and the rule are those of the manual.
func TestConftestStopsALaterRound(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	testenv.Providers(t, "random")
	page, _ := os.ReadFile("../docs/pipelines.md")
	example := regexp.MustCompile("(?s)(-policy-command=)'(conftest.*?)'.*?```rego\n# (.*?)\n(.*?)```").FindStringSubmatch(string(page))
	if example == nil {
		t.Fatal("the manual has no example for conftest")
	}
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{example[3]: example[4], "infra.nix": `{ resource, var, tf, ... }: {
  variable.size.type = "number";
  resource.terraform_data.name.input = "ann";
  resource.random_password.user = tf.forEach [ resource.terraform_data.name.output ] (_: _: { length = var.size; });
}`})
	command := example[1] + example[2]
	c.firn("plan", "-var=size=8", "-out=saved.plan", command)
	refused := c.try("apply", "-continue", command, "saved.plan")
	wantText(t, refused.stderr, `random_password.user["ann"] is too short`, "refuses round 2")
	if objects := c.firn("state", "list"); refused.code != 1 || strings.Contains(objects, "random_password") {
		t.Fatalf("exit code %d, and the state has:\n%s", refused.code, objects)
	}
	c.firn("apply", "-auto-approve", "-var=size=20", command)
	wantText(t, c.firn("state", "list"), "random_password")
}
