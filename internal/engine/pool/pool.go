// Package pool lets one start of a large provider serve a whole plan, and starts any provider for show.
//
// The engine starts each provider three times for a plan (for its schema, to validate and to plan),
// and once more to show it. A start of the AWS provider takes seconds. So does its checksum, which every
// command computes, even `state pull`. firn checks and starts such a provider itself, and has the
// engine attach through TF_REATTACH_PROVIDERS.
//
// Attached directly, one process would be configured once for each alias, and the last would win.
// The engine therefore attaches to a relay. Each provider instance of the engine is one connection
// to it. Connections share the first process for the calls that need no configuration. The first
// to configure takes that process, and every other gets a new one. So, as under the engine alone, no
// process is configured twice, and none outlives its run of the engine.
package pool

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Pool is what is known of a project's providers between runs of the engine. The zero value is ready.
type Pool struct {
	MinimumSize int64 // of a provider that counts as large; 0 for the default

	known map[string]*provider // by program
}

// provider is one installed provider.
type provider struct {
	address string // host/namespace/name
	program string
	facts

	descriptions sync.Map // method -> frame: its schemas, which never change
}

// Project says where the engine runs.
type Project struct {
	Dir, DataDir string
	Env          []string // the engine's whole environment, which is also its providers'
}

// Lease is the providers that are attached to one run of the engine.
type Lease struct {
	// Env has the entries to add to the engine's environment.
	Env []string

	sockets string
	relays  []*relay
}

const reattachVariable = "TF_REATTACH_PROVIDERS"

// Lease attaches the large providers that it safely can. The engine starts all others as usual.
func (p *Pool) Lease(project Project) *Lease {
	return p.lease(project, cmp.Or(p.MinimumSize, largeProgram))
}

// LeaseForSchemas is Lease for a run that asks each provider only to describe itself. So few calls cost
// the relay nothing, and it attaches the small providers too. They start while the engine does.
func (p *Pool) LeaseForSchemas(project Project) *Lease {
	lease := p.lease(project, 0)
	for _, r := range lease.relays {
		r.warmUp()
	}
	return lease
}

func (p *Pool) lease(project Project, minimumSize int64) *Lease {
	lease, attached := &Lease{}, map[string]any{}
	if text := project.getenv(reattachVariable); text != "" && json.Unmarshal([]byte(text), &attached) != nil || attached == nil {
		return lease
	}
	for _, found := range p.candidates(project, minimumSize) {
		if isAttached(attached, found.address) {
			continue
		}
		if lease.sockets == "" {
			var err error
			if lease.sockets, err = os.MkdirTemp("", "firn-"); err != nil {
				return lease
			}
		}
		socket := filepath.Join(lease.sockets, string(rune('a'+len(lease.relays))))
		r, err := startRelay(found, project, socket)
		if err != nil {
			continue // the engine meets the same trouble, and explains it
		}
		lease.relays = append(lease.relays, r)
		attached[found.address] = map[string]any{
			"Protocol": "grpc", "ProtocolVersion": found.Protocol, "Pid": os.Getpid(), "Test": true,
			"Addr": map[string]string{"Network": "unix", "String": socket},
		}
	}
	if text, err := json.Marshal(attached); err == nil && len(lease.relays) > 0 {
		lease.Env = []string{reattachVariable + "=" + string(text)}
	}
	return lease
}

// isAttached reports whether the user attaches this provider, under its full address or a shorter one.
func isAttached(attached map[string]any, address string) bool {
	for name := range attached {
		if strings.HasSuffix("/"+address, "/"+strings.ToLower(name)) {
			return true
		}
	}
	return false
}

// Close ends the providers, and reports whether all of them had worked to the end.
func (l *Lease) Close() (healthy bool) {
	healthy = true
	for _, r := range l.relays {
		healthy = r.close() && healthy
	}
	if l.sockets != "" {
		os.RemoveAll(l.sockets)
	}
	return healthy
}

func (p Project) getenv(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
