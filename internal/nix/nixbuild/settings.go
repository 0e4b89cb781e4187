package nixbuild

import (
	"context"
	"encoding/json"
	"path/filepath"

	"firn/internal/nix/flakefile"
)

// settingsOf gives the options for the flake's nixConfig, and warns once of what it leaves out.
func (b *Builder) settingsOf(ctx context.Context, label string, flake *lockedFlake) ([]string, error) {
	if flake == nil {
		return nil, nil
	}
	return b.settings.do(flake.URL, func() (_ []string, err error) {
		source := flake.source
		if source == "" {
			if source, err = b.prefetch(ctx, label, flake.URL); err != nil {
				return nil, err
			}
		}
		header := flakefile.Read(filepath.Join(source, flake.Dir, "flake.nix"))
		return header.Options(ctx, func(message string) { b.progress(label, "warning: "+message) }), nil
	})
}

func (b *Builder) prefetch(ctx context.Context, label, url string) (string, error) {
	out, err := b.run(ctx, label, "nix", "flake", "prefetch", "--json", "--", url)
	if err != nil {
		return "", err
	}
	var fetched struct{ StorePath string }
	err = json.Unmarshal([]byte(out), &fetched)
	return fetched.StorePath, err
}
