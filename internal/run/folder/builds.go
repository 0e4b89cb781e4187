package folder

import (
	"context"
	"encoding/json"
	"path/filepath"

	"firn/internal/nix/nixbuild"
	"firn/internal/source/nixarg"
)

func (f *Folder) prepareBuilds() {
	f.builder = nixbuild.New(nixbuild.Options{Project: f.Dir, Cache: filepath.Join(f.Session().DataDir, "nix"), Progress: f.Notify})
	f.nixArgument = nixarg.New(f.builder, f.newPreviewer())
}

// Applied is told when a command has made its last change. It lets the garbage collector have the
// results of builds that the state no longer mentions.
func (f *Folder) Applied(ctx context.Context) error {
	return f.builder.Prune(func() ([]byte, error) {
		f.ForgetState()
		state, err := f.State(ctx)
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
