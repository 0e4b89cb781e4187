// Package nixbuild builds Nix code with values from the engine, on the real nix.
//
// A build takes four steps. The source is copied without the files that may hold secrets
// (source.go, tree.go). The values and the name of what to build go into the store as a JSON
// file beside a fixed program (driver.nix). Nix evaluates that program to a derivation. Nix builds
// it, and a link in the project's cache keeps the result from the garbage collector (roots.go).
package nixbuild

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

//go:embed driver.nix
var driver []byte

// Request names one thing to build. Exactly one of Flake and File is set.
type Request struct {
	Flake string // an absolute folder, or a flake URL
	File  string // an absolute file, or a folder with default.nix
	// NixOS builds from a NixOS configuration, called Name, with Args as its specialArgs.
	// Otherwise Args are the arguments of the function that File or Attr gives.
	NixOS bool
	Name  string
	Attr  []string
	Args  json.RawMessage // an object, or empty
}

// Label is the request's name in messages.
func (r Request) Label() string {
	attr := strings.Join(r.Attr, ".")
	if r.NixOS && r.Name != "" {
		return r.Name + "." + strings.TrimPrefix(attr, "config.system.build.")
	}
	if attr != "" {
		return attr
	}
	if r.File != "" {
		return filepath.Base(r.File)
	}
	return "default"
}

// Options set up a Builder.
type Options struct {
	Project  string            // the project's folder
	Cache    string            // a folder in .firn that no other process uses meanwhile
	Progress func(line string) // gets build logs, one call at a time; may be nil
}

// Builder runs builds, side by side if it is called so. It reads each source once, so that all
// builds of one run see the same files.
type Builder struct {
	// Instead, if set, gives the result of each request, and nothing is built.
	Instead func(Request) string

	options Options
	// evaluations bounds how many run at once: one NixOS system takes about a gigabyte.
	evaluations chan struct{}

	snapshots once[tree, snapshot]
	lockedURL once[string, lockedFlake]
	settings  once[string, []string]
	system    once[struct{}, string]
	results   once[string, string]

	mu   sync.Mutex // guards used, and serialises Progress
	used map[string]bool
}

// New makes a Builder. It runs and writes nothing until the first build.
func New(options Options) *Builder {
	return &Builder{options: options, evaluations: make(chan struct{}, min(max(runtime.NumCPU(), 2), 4)), used: map[string]bool{}}
}

// instructions is what driver.nix reads.
type instructions struct {
	Flake      *lockedFlake    `json:"flake"`
	File       string          `json:"file"`
	NixOS      bool            `json:"nixos"`
	Name       string          `json:"name"`
	Attr       []string        `json:"attr"`
	System     string          `json:"system"`
	Args       json.RawMessage `json:"args"`
	StorePaths []string        `json:"storePaths"`
}

// Build gives the store path of the request's result, which exists when it returns. The drvPath
// of a derivation gives the derivation itself, and builds nothing.
func (b *Builder) Build(ctx context.Context, r Request) (string, error) {
	if b.Instead != nil {
		return b.Instead(r), nil
	}
	in := instructions{NixOS: r.NixOS, Name: r.Name, Attr: append([]string{}, r.Attr...), Args: r.Args}
	if len(in.Args) == 0 {
		in.Args = json.RawMessage("{}")
	}
	in.StorePaths = presentStorePaths(in.Args)

	var copied snapshot
	var err error
	if r.Flake == "" {
		in.File, copied, err = b.file(ctx, r.File)
	} else {
		in.Flake, copied, err = b.flake(ctx, r.Flake)
		if err == nil && !r.NixOS {
			in.System, err = b.currentSystem(ctx)
		}
	}
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(in)
	if err != nil {
		return "", err
	}
	key := digest(driver, encoded)
	return b.results.do(key, func() (string, error) {
		b.markUsed(key)
		// A flake evaluates purely, so the same instructions give the same result as last time.
		if in.Flake != nil {
			if path, ok := b.rooted(ctx, key); ok {
				return path, nil
			}
		}
		path, err := b.build(ctx, r.Label(), in, key)
		return path, copied.explain(ctx, err)
	})
}

func (b *Builder) build(ctx context.Context, label string, in instructions, key string) (string, error) {
	settings, err := b.settingsOf(ctx, label, in.Flake)
	if err != nil {
		return "", err
	}
	b.progress(label, "evaluating with Nix")
	target, err := b.evaluate(ctx, label, in, settings)
	if failure, ok := errors.AsType[*Failure](err); ok && in.Flake != nil && strings.Contains(failure.Message, "unsupported parameter 'dir'") {
		// Older versions of Nix cannot open a flake in a subfolder of a store path.
		in.Flake.ReadLock = true
		target, err = b.evaluate(ctx, label, in, settings)
	}
	if err != nil {
		return "", err
	}
	return b.realise(ctx, label, target, key, settings)
}

// evaluate gives what nix-store must realise: a derivation's output, or a store path.
func (b *Builder) evaluate(ctx context.Context, label string, in instructions, settings []string) (string, error) {
	select {
	case b.evaluations <- struct{}{}:
		defer func() { <-b.evaluations }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	encoded, err := json.Marshal(in)
	if err != nil {
		return "", err
	}
	const name = "firn-build"
	stored, err := b.addToStore(ctx, name, func(dir string) error {
		return errors.Join(
			os.Mkdir(dir, 0o700),
			os.WriteFile(filepath.Join(dir, "default.nix"), driver, 0o600),
			os.WriteFile(filepath.Join(dir, "instructions.json"), encoded, 0o600),
		)
	})
	if err != nil {
		return "", err
	}
	// Only a store path and a hash are written into the expression; neither holds a user's text.
	expression := fmt.Sprintf(`import (builtins.path { path = %q; name = %q; sha256 = %q; })`, stored.path, name, stored.narHash)
	args := append([]string{"eval", "--raw", "--expr", expression}, settings...)
	if in.Flake == nil {
		args = append(args, "--impure")
	}
	target, err := b.run(ctx, label, "nix", args...)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Message = withoutFrames(failure.Message, stored.path, expression)
	}
	return target, err
}

func (b *Builder) currentSystem(ctx context.Context) (string, error) {
	return b.system.do(struct{}{}, func() (string, error) {
		return b.run(ctx, "nix", "nix", "eval", "--raw", "--impure", "--expr", "builtins.currentSystem")
	})
}

func (b *Builder) progress(label, line string) {
	if b.options.Progress == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.options.Progress(label + ": " + line)
}

// once computes one result for each key. Callers with the same key wait for the first.
type once[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

func (o *once[K, V]) do(key K, compute func() (V, error)) (V, error) {
	o.mu.Lock()
	result := o.results[key]
	if result == nil {
		if o.results == nil {
			o.results = map[K]func() (V, error){}
		}
		result = sync.OnceValues(compute)
		o.results[key] = result
	}
	o.mu.Unlock()
	return result()
}
