package cli

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"firn/internal/engine"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "development"
}

func init() { register("", newVersionCommand) }

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of firn and of its engine",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.view.Printf("firn %s (%s/%s)\n", version(), runtime.GOOS, runtime.GOARCH)
			found, err := engine.Installed(cmd.Context())
			if err != nil {
				return err
			}
			if found == nil {
				a.view.Printf("No engine is installed. OpenTofu %s is downloaded when it is first needed.\n", engine.PinnedVersion)
			} else {
				a.view.Printf("%s %s (%s)\n", found.Name(), found.Version, found.Path)
			}
			return nil
		},
	}
}
