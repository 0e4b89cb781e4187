package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"firn/internal/diag"
	"firn/internal/engine"
)

// How long a run waits for another when -lock-timeout does not say. A run in the same environment is
// refused almost at once, as by a locked state. One in another environment only has to take turns.
const (
	patienceInSameEnvironment  = 2 * time.Second
	patienceInOtherEnvironment = 10 * time.Minute
)

// acquire takes the lock that guards the generated files. It is on the folder itself, so that deleting
// .firn cannot let a second run in, and it ends with the process.
func (w *Workspace) acquire(ctx context.Context) (err error) {
	var timeout time.Duration
	if text := w.options.LockTimeout; text != "" {
		if timeout, err = time.ParseDuration(text); err != nil {
			return diag.Errorf(diag.Range{}, "-lock-timeout=%s is not a duration", text).WithFix("Write it like 30s or 5m.")
		}
	}
	if err := os.MkdirAll(w.path(cacheFolder), 0o700); err != nil {
		return diag.Errorf(diag.Range{}, "cannot make the folder %s", w.path(cacheFolder)).WithDetail("%v", err).
			WithFix("firn needs to write in the project's folder. Check its permissions.")
	}
	holderFile := w.path(cacheFolder, ".lock")
	for start, told := time.Now(), false; ; {
		w.lock, err = tryLock(w.Session.Dir, os.O_RDONLY)
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) { // NFS cannot lock a folder
			w.lock, err = tryLock(holderFile, os.O_RDWR|os.O_CREATE)
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		text, _ := os.ReadFile(holderFile)
		holder, patience := "another run of firn", patienceInSameEnvironment
		if pid, env, ok := strings.Cut(string(text), " "); ok {
			holder += fmt.Sprintf(" (process %s, environment %s)", pid, env)
			if env != w.env.Name {
				patience = patienceInOtherEnvironment
			}
		}
		if timeout > 0 {
			patience = timeout
		}
		if time.Since(start) >= patience {
			return diag.Errorf(diag.Range{}, "the project is locked by %s", holder).
				WithFix("Let that run finish, or wait for it with -lock-timeout=10m. The lock ends with its process.")
		}
		if !told && time.Since(start) > patienceInSameEnvironment {
			told = true
			w.options.Notify("Waiting for " + holder + " to finish in this folder")
		}
		select {
		case <-ctx.Done():
			return engine.ErrInterrupted
		case <-time.After(50 * time.Millisecond):
		}
	}
	if err != nil {
		return fmt.Errorf("cannot lock the project: %w", err)
	}
	err = errors.Join(
		os.WriteFile(holderFile, fmt.Appendf(nil, "%d %s", os.Getpid(), w.env.Name), 0o600),
		writeFile(w.path(cacheFolder, ".gitignore"), []byte("*\n")),
	)
	if err != nil {
		w.lock.Close()
	}
	return err
}

func tryLock(path string, flags int) (*os.File, error) {
	f, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
