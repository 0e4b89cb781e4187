package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"firn/internal/engine/pool"
	"firn/internal/testenv"
)

// The two configurations take turns, so a process that served both would give a wrong answer.
const twoAccounts = `
terraform {
  required_providers {
    gitlab = { source = "hashicorp/gitlab" }
  }
}
variable "server" {}
variable "token" {}
provider "gitlab" {
  base_url         = var.server
  token            = var.token
  early_auth_check = false
}
provider "gitlab" {
  alias            = "other"
  base_url         = var.server
  token            = "other"
  early_auth_check = false
}
data "gitlab_user" "first" {
  provider = gitlab.other
  user_id  = 1
}
data "gitlab_user" "second" { user_id = data.gitlab_user.first.user_id }
data "gitlab_user" "third" {
  provider = gitlab.other
  user_id  = data.gitlab_user.second.user_id
}
output "names" { value = join(" ", [data.gitlab_user.first.name, data.gitlab_user.second.name, data.gitlab_user.third.name]) }`

// pooledProviders lists the providers that this process has started, and not the engine.
func pooledProviders() []string {
	output, _ := exec.Command("pgrep", "-P", strconv.Itoa(os.Getpid()), "-f", "terraform-provider-gitlab").Output()
	return strings.Fields(string(output))
}

func TestPool(t *testing.T) {
	testenv.Providers(t, "gitlab")
	testenv.Tool(t, "pgrep")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		var pooled atomic.Int32
		var crash atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			running := pooledProviders()
			pooled.Store(int32(len(running)))
			if crash.Swap(false) {
				for _, text := range running {
					pid, _ := strconv.Atoi(text)
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
			token := r.Header.Get("Private-Token") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			fmt.Fprintf(w, `{"id": 1, "name": %q, "created_at": "2020-01-01T00:00:00Z"}`, token)
		}))
		defer server.Close()
		s := newSession(t, program, twoAccounts)
		s.pool.MinimumSize = 1
		must(t, s.Init(t.Context(), InitOptions{}))

		planAs := func(token string, wantPooled int32) {
			t.Helper()
			s.Variables.File = fmt.Appendf(nil, "server = %q\ntoken = %q\n", server.URL+"/api/v4/", token)
			if result := plan(t, s); result.Failed {
				t.Fatalf("%+v", result.Diagnostics)
			}
			text, err := s.ShowText(t.Context(), "plan", false, false)
			must(t, err)
			if want := "other " + token + " other"; !strings.Contains(text, want) || pooled.Load() != wantPooled || len(pooledProviders()) > 0 {
				t.Errorf("%d processes in the pool and %v left over; want %d, and %q in\n%s", pooled.Load(), pooledProviders(), wantPooled, want, text)
			}
		}
		planAs("one", 2)
		planAs("changed", 2)
		apply(t, s)
		crash.Store(true)
		planAs("again-without-the-pool", 0)

		lockFile := filepath.Join(s.Dir, ".terraform.lock.hcl")
		locks, err := os.ReadFile(lockFile)
		must(t, err)
		must(t, os.WriteFile(lockFile, regexp.MustCompile(`h1:....`).ReplaceAll(locks, []byte("h1:AAAA")), 0o644))
		if !plan(t, s).Failed {
			t.Error("a provider with the wrong checksum was run")
		}
	})
}

func TestShowAttachesSmallProvidersToo(t *testing.T) {
	testenv.Providers(t, "null")
	testenv.EachEngine(t, func(t *testing.T, program string) {
		s := newSession(t, program, `resource "null_resource" "a" { triggers = { word = "shown" } }`)
		must(t, s.Init(t.Context(), InitOptions{}))
		plan(t, s)
		project := pool.Project{Dir: s.Dir, DataDir: s.DataDir, Env: s.environment()}
		forPlan, forShow := s.pool.Lease(project), s.pool.LeaseForSchemas(project)
		if healthy := forPlan.Close() && forShow.Close(); !healthy || len(forPlan.Env) > 0 || len(forShow.Env) == 0 {
			t.Errorf("a plan attaches %v, and show %v", forPlan.Env, forShow.Env)
		}

		attached, err := s.ShowText(t.Context(), "plan", false, false)
		must(t, err)
		t.Setenv("FIRN_PROVIDER_POOL", "0")
		alone, err := s.ShowText(t.Context(), "plan", false, false)
		must(t, err)
		if attached != alone || !strings.Contains(alone, "shown") {
			t.Errorf("with the pool:\n%s\nwithout:\n%s", attached, alone)
		}
	})
}
