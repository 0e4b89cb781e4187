// Package nixcmd runs the programs of the real Nix.
package nixcmd

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// patience is how long an interrupted Nix may take to stop its builders.
const patience = 10 * time.Second

// A store is set up when it is first opened, and that fails if two programs do it at once. So the
// first program to run against a store's settings follows one that only opens it.
var (
	opening sync.Mutex
	opened  = map[string]bool{}
)

func openStore(ctx context.Context) {
	opening.Lock()
	defer opening.Unlock()
	if settings := os.Getenv("NIX_REMOTE") + os.Getenv("NIX_STORE_DIR") + os.Getenv("NIX_CONFIG"); !opened[settings] {
		opened[settings] = true
		_ = exec.CommandContext(ctx, "nix-store", "--init").Run() // the next program explains any trouble
	}
}

// Run gives the standard output of one of Nix's programs, with flakes enabled, and copies the rest
// to log. If the program is not installed, the error is exec.ErrNotFound.
func Run(ctx context.Context, log io.Writer, program string, args ...string) ([]byte, error) {
	openStore(ctx)
	cmd := exec.CommandContext(ctx, program, append([]string{"--option", "extra-experimental-features", "nix-command flakes"}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stderr, cmd.WaitDelay = log, patience
	return cmd.Output()
}
