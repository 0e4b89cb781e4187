package project

import (
	"context"
	"encoding/json"
	"path/filepath"

	"firn/internal/nix/nixbuild"
	"firn/internal/source/nixarg"
)

func (p *Project) prepareBuilds() {
	p.builder = nixbuild.New(nixbuild.Options{Project: p.Dir, Cache: filepath.Join(p.Session().DataDir, "nix"), Progress: p.Notify})
	p.nix = nixarg.New(p.builder)
}

// Applied is told when a command has made its last change. It lets the garbage collector have the
// results of builds that the state no longer mentions.
func (p *Project) Applied(ctx context.Context) error {
	return p.builder.Prune(func() ([]byte, error) {
		p.ForgetState()
		state, err := p.State(ctx)
		if err != nil {
			return nil, err
		}
		var text []byte
		for _, object := range state.Objects {
			text = append(text, object.Attributes...)
		}
		outputs, err := json.Marshal(state.Outputs)
		return append(text, outputs...), err
	})
}
