package builtins_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
)

// folder writes files, given as name and content in turn, into a new folder.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write(t, dir, files...)
	return dir
}

func write(t *testing.T, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil {
			err = os.WriteFile(path, []byte(files[i+1]), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var log strings.Builder
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, &log
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &log)
	}
	return strings.TrimSpace(string(output))
}

func commit(t *testing.T, dir string) {
	t.Helper()
	run(t, dir, "git", "init", "-q", "-b", "main")
	run(t, dir, "git", "add", ".")
	run(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "test")
}

// session evaluates expressions in a folder, with the flake's inputs in scope.
type session struct {
	*eval.Evaluator
	t   *testing.T
	dir string
}

func newSession(t *testing.T, dir string, o builtins.Options) session {
	return session{builtins.NewEvaluator(o), t, dir}
}

func (s session) lazy(expression string) eval.Value {
	return eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) {
		return ev.EvalString("with builtins; "+expression, "test", s.dir, map[string]eval.Value{"inputs": builtins.FlakeInputs(ev, s.dir)})
	})
}

func (s session) want(expression, want string) {
	s.t.Helper()
	if got, err := s.Print(s.lazy(expression)); got != want || err != nil {
		s.t.Errorf("%s\n got %s, %v\nwant %s", expression, got, err, want)
	}
}

func (s session) wantError(expression, want string) {
	s.t.Helper()
	if got, err := s.Print(s.lazy(expression)); err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("%s\n got %s, %v\nwant an error with %q", expression, got, err, want)
	}
}

// wantNix asks firn first, so that it cannot profit from what Nix leaves in the store.
func (s session) wantNix(expression string) {
	s.t.Helper()
	got, err := s.Print(s.lazy(expression))
	want := run(s.t, s.dir, "nix-instantiate", "--eval", "--strict", "--read-write-mode", "--expr", "with builtins; "+expression)
	if got != want || err != nil {
		s.t.Errorf("%s\n got %s, %v\nwant %s", expression, got, err, want)
	}
}

// realise gives the text of a string once all that it refers to exists.
func (s session) realise(expression string) (string, error) {
	text, err := s.CoerceString(0, s.lazy(expression))
	if err != nil {
		return "", err
	}
	return text.Text(), builtins.Realise(s.Evaluator, text)
}

func (s session) mustRealise(expression string) string {
	s.t.Helper()
	path, err := s.realise(expression)
	if err != nil {
		s.t.Fatalf("%s: %v", expression, err)
	}
	return path
}

// wantFiles requires exactly these files below dir.
func wantFiles(t *testing.T, dir, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(run(t, dir, "sh", "-c", "find . ! -type d | cut -c3- | LC_ALL=C sort")), " "); got != want {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}
