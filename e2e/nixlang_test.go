package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/testenv"
)

// languageSuite is Nix's own tests/functional/lang, which is not part of this project.
type languageSuite struct{ dir string }

func findLanguageSuite(t *testing.T) languageSuite {
	dir, err := filepath.EvalSymlinks(os.Getenv("FIRN_TEST_NIX_LANG"))
	if !filepath.IsAbs(dir) || err != nil {
		testenv.Missing(t, "FIRN_TEST_NIX_LANG, the folder that holds Nix's lang/")
	}
	return languageSuite{dir}
}

// each runs a test for the cases of one kind, whose name it gives without .nix.
func (s languageSuite) each(t *testing.T, kind string, atLeast int, test func(t *testing.T, name string)) {
	files, _ := filepath.Glob(filepath.Join(s.dir, "lang", kind+"-*.nix"))
	if len(files) < atLeast {
		t.Fatalf("the suite has %d %s cases, and should have %d", len(files), kind, atLeast)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".nix")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, "lang/"+name)
		})
	}
}

func (s languageSuite) read(name string) (string, bool) {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	return string(text), err == nil
}

func (s languageSuite) run(name, program string, args ...string) (stdout, stderr string, err error) {
	flags, _ := s.read(name + ".flags")
	command := exec.Command(program, append(append(args, strings.Fields(flags)...), name+".nix")...)
	command.Dir = s.dir
	command.Env = []string{"TEST_VAR=foo", "NIX_PATH=lang/dir3:lang/dir4", "HOME=/fake-home", "NIX_CONFIG=experimental-features = flakes"}
	var log bytes.Buffer
	command.Stderr = &log
	output, err := command.Output()
	return strings.ReplaceAll(string(output), s.dir, "/pwd"), log.String(), err
}

// firn runs with no PATH, so these cases need no Nix.
func TestNixLanguageOkay(t *testing.T) {
	s := findLanguageSuite(t)
	s.each(t, "eval-okay", 137, func(t *testing.T, name string) {
		args := []string{"eval"}
		want, ok := s.read(name + ".exp")
		if !ok {
			want, _ = s.read(name + ".exp.xml")
			args = append(args, "--xml")
		}
		if got, log, err := s.run(name, "firn", args...); got != want || err != nil {
			t.Errorf("got %s\nwant %s\n%v %s", got, want, err, log)
		}
	})
	s.each(t, "parse-okay", 13, func(t *testing.T, name string) {
		source, _ := s.read(name + ".nix")
		if err := builtins.NewEvaluator(builtins.Options{}).Check(source, name, s.dir); err != nil {
			t.Error(err)
		}
	})
}

// rewordings pairs the reasons that Nix and firn put differently. $1 is what Nix's pattern caught.
// Any other message must be Nix's own, up to the first colon.
var rewordings = [][2]string{
	{`is not equal to|differs from attribute set|compare as unequal`, `^assertion .* failed`},
	{`^(.* already defined at) `, `^$1 line`},
	{`^syntax error, unexpected end of file`, `^syntax error, unexpected end of file`},
	{`^syntax error`, `^syntax error`},
	{`'pipe-operators' is disabled`, `experimental operator`},
	{`^(cannot compare .*);`, `^$1$`},
	{`^'functionArgs' requires a function`, `^expected a function`},
	{`can only act on derivations, not on a derivation output`, `takes a derivation, not its output`},
	{`null bytes|␀`, `null byte`},
	{`^negative value given for .* (\w+): -1`, `^negative value given .*'$1': -1`},
	{`unable to download '(file:\.[^']*)'`, `'$1'.* must be absolute`},
	{`^invalid store path name .* name '([^']*)'`, `"$1" is not a valid name for a store path`},
	{`json number (\d+) outside of Nix integer range`, `$1 is outside the range`},
	{`TOML.*too large integer`, `TOML.*too large`},
	{`TOML: Dates and times`, `TOML: line \d+: dates and times`},
	{`^(unknown hash algorithm '\w+')`, `^$1`},
	{`^(?:opening file|reading directory) '?([^:']*)'?: No such file`, `^path '$1' does not exist`},
	{`: Not a directory`, `: not a directory`},
	{`^invalid regular expression '(.*)'`, `^invalid regular expression "$1"`},
	{`invalid UTF-8 byte`, `not valid UTF-8`},
}

func sameReason(theirs, ours string) bool {
	for _, pair := range rewordings {
		if caught := regexp.MustCompile(pair[0]).FindStringSubmatch(theirs); caught != nil {
			return regexp.MustCompile(strings.ReplaceAll(pair[1], "$1", regexp.QuoteMeta(caught[len(caught)-1]))).MatchString(ours)
		}
	}
	theirs, _, _ = strings.Cut(theirs, ":")
	ours, _, _ = strings.Cut(ours, ":")
	return theirs == ours
}

var (
	nixError  = regexp.MustCompile(`(?s)^.*(?:^|\n) *error: (\S.*?)(?:\n +at \S*?(:\d+:\d+):.*|\n\s*\n.*|\s*)$`)
	firnError = regexp.MustCompile(`(?m)^Error: (.*)`)
)

// The suite holds no messages, so the real Nix says what each case's reason is.
func TestNixLanguageFail(t *testing.T) {
	s, nix := findLanguageSuite(t), testenv.Tool(t, "nix-instantiate")
	test := func(t *testing.T, name string) {
		_, log, err := s.run(name, "firn", "eval")
		ours := firnError.FindStringSubmatch(log)
		if err == nil || ours == nil {
			t.Fatalf("it was not refused (%v): %s", err, log)
		}
		_, nixLog, _ := s.run(name, nix, "--eval", "--strict", "--store", "dummy://")
		theirs := nixError.FindStringSubmatch(nixLog)
		if theirs == nil {
			t.Fatalf("Nix gives no reason: %s", nixLog)
		}
		// A syntax error has little wording, so its place must be the same too.
		samePlace := !strings.HasPrefix(theirs[1], "syntax error") || strings.Contains(ours[1], "end of file") || strings.Contains(log, ".nix"+theirs[2]+"\n")
		if !sameReason(theirs[1], ours[1]) || !samePlace {
			t.Errorf("firn: %s\nNix: %s%s", log, theirs[1], theirs[2])
		}
	}
	s.each(t, "eval-fail", 274, test)
	s.each(t, "parse-fail", 41, test)
}

// nixInstantiateShim lets a script that was written for Nix run firn.
const nixInstantiateShim = `#!/bin/bash
args=()
while (($#)); do
  case $1 in
    --timeout) shift ;;
    --eval-only | --read-write-mode) ;;
    --option) [[ $2 == abort-on-warn ]] && export NIX_ABORT_ON_WARN=1; shift 2 ;;
    *) args+=("$1") ;;
  esac
  shift
done
exec firn eval "${args[@]}"
`

// TestNixpkgsModules runs nixpkgs' lib/tests/modules.sh as it is.
func TestNixpkgsModules(t *testing.T) {
	lib := os.Getenv("FIRN_TEST_NIXPKGS_LIB")
	if lib == "" || os.Getenv("FIRN_TEST_MODULES_SH") == "" {
		t.Skip("it takes a minute: set FIRN_TEST_MODULES_SH=1, and FIRN_TEST_NIXPKGS_LIB to nixpkgs' lib")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "nix-instantiate"), []byte(nixInstantiateShim), 0o700); err != nil {
		t.Fatal(err)
	}
	script := exec.Command("bash", filepath.Join(lib, "tests", "modules.sh"))
	script.Env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home}
	output, err := script.CombinedOutput()
	if t.Logf("%s", output); err != nil || !regexp.MustCompile(`\n[1-9]\d+ Pass\n0 Fail`).Match(output) {
		t.Errorf("modules.sh failed: %v", err)
	}
}
