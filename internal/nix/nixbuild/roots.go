package nixbuild

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// A root is a link from the cache to a result, named by the digest of the build's instructions.
// Nix registers it, so the result is kept from the garbage collector until the link is removed.

func (b *Builder) rootsDir() string { return filepath.Join(b.options.Cache, "roots") }

func (b *Builder) realise(ctx context.Context, label, target, key string, settings []string) (string, error) {
	if err := os.MkdirAll(b.rootsDir(), 0o700); err != nil {
		return "", err
	}
	link, err := b.root(ctx, label, target, filepath.Join(b.rootsDir(), key), settings)
	if err != nil {
		return "", err
	}
	return os.Readlink(link)
}

// root links target, and gives the name of the link. It builds an output, but not a bare derivation.
func (b *Builder) root(ctx context.Context, label, target, link string, settings []string) (string, error) {
	if IsDerivation(target) {
		_, err := b.run(ctx, label, "nix-instantiate", "--expr", "{ file }: import file", "--argstr", "file", target, "--add-root", link)
		return link, err
	}
	return b.run(ctx, label, "nix-store", append([]string{"--realise", target, "--add-root", link}, settings...)...)
}

// rooted gives the result that an earlier run linked under key, and registers the link again in
// case the project's folder was moved since.
func (b *Builder) rooted(ctx context.Context, key string) (string, bool) {
	links, _ := os.ReadDir(b.rootsDir())
	for _, link := range links {
		if keyOf(link.Name()) != key {
			continue
		}
		link := filepath.Join(b.rootsDir(), link.Name())
		if _, err := os.Stat(link); err != nil {
			break
		}
		target, err := os.Readlink(link)
		if err == nil {
			_, err = b.root(ctx, key, target, link, nil)
		}
		return target, err == nil
	}
	return "", false
}

// keyOf undoes the suffix that Nix adds to the link of an output other than "out".
func keyOf(link string) string {
	key, _, _ := strings.Cut(link, "-")
	return key
}

func (b *Builder) markUsed(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used[key] = true
}

// Prune lets go of the results that the state no longer mentions. It asks for the state only if
// there are any results.
func (b *Builder) Prune(state func() ([]byte, error)) error {
	links, _ := os.ReadDir(b.rootsDir())
	if len(links) == 0 {
		return nil
	}
	text, err := state()
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	targets, current := map[string]string{}, map[string]bool{}
	for _, link := range links {
		target, _ := os.Readlink(filepath.Join(b.rootsDir(), link.Name()))
		targets[link.Name()] = target
		current[target] = current[target] || b.used[keyOf(link.Name())]
	}
	for link, target := range targets {
		superseded := current[target] && !b.used[keyOf(link)]
		if superseded || !bytes.Contains(text, []byte(filepath.Base(target))) {
			err = errors.Join(err, os.Remove(filepath.Join(b.rootsDir(), link)))
		}
	}
	return err
}
