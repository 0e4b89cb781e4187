package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// exitInterrupted is the shell's code for a program that Ctrl-C ended.
const exitInterrupted = 130

// interruptible gives a context that the first Ctrl-C, SIGTERM or hang-up ends. The engine never
// hears of a second, which would make it exit without saving. At the third, firn leaves it to finish alone.
func interruptible(stderr io.Writer) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 3)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A reader that goes away, as in `firn apply | head`, must not end the callbacks of a running apply.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		cancel()
		<-signals
		fmt.Fprintln(stderr, "\nStill stopping: cutting the engine short would lose state. Interrupt once more to leave it to finish in the background.")
		<-signals
		fmt.Fprintln(stderr, "\nLeaving. A running engine finishes and saves the state by itself; after that, run the command again.")
		os.Exit(exitInterrupted)
	}()
	return ctx, cancel
}
