package cli

import (
	"context"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/source/hclfile"
)

// fetchProviders is `firn tofu providers lock` and `firn tofu providers mirror`.
func (a *app) fetchProviders(ctx context.Context, args []string) error {
	p, err := a.open(ctx, stateless)
	if err != nil {
		return err
	}
	defer p.Close()
	// This pins what is new. It fails if the lock file lacks this platform, which the command is there to mend.
	if err := p.Init(ctx, engine.InitOptions{}); err != nil {
		if ctx.Err() != nil || len(p.Workspace().LockedProviders()) == 0 {
			return err
		}
		a.warn(diag.Warnf(diag.Range{}, "only the providers that %s names already are fetched", engine.LockFile).
			WithDetail("init failed: %s", diag.From(err)[0].Summary))
	}
	a.passFlags(p.Session(), args)
	return exitWith(p.Workspace().FetchProviders(ctx, withAbsolutePaths(a.dir, args), a.streams()))
}

// withAbsolutePaths resolves the folder of -fs-mirror, and the one that `providers mirror` fills.
func withAbsolutePaths(dir string, args []string) []string {
	args = slices.Clone(args)
	for i := 2; i < len(args); i++ {
		flag, path, joined := strings.Cut(args[i], "=")
		switch previous := strings.TrimLeft(args[i-1], "-"); {
		case joined && strings.TrimLeft(flag, "-") == "fs-mirror":
			args[i] = flag + "=" + hclfile.In(dir, path)
		case previous == "fs-mirror", args[1] == "mirror" && previous != "platform" && !strings.HasPrefix(args[i], "-"):
			args[i] = hclfile.In(dir, args[i])
		}
	}
	return args
}
