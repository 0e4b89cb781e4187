package builtins_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"firn/internal/nix/builtins"
	"firn/internal/nix/nixtest"
	"firn/internal/testenv"
)

// Random words show where a pipe may stand, and how tightly it binds.
func TestPipesAgreeWithNix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	programs := make([]string, 600)
	for i := range programs {
		pipe, text := pick("|>", "<|"), pick("", "", "", "x: ", "with { }; ", "if true then f else ")
		for n := 1 + random.IntN(3); n >= 0; n-- {
			operand := pick("f", "g", "h 2", "s.f", "s.x or g", "(g <| 1 |> f)", "(x: x |> f)", "x: x")
			if n == 0 && pipe == "<|" || !strings.Contains(text, pipe) && pipe == "|>" {
				operand = pick("1", "-1", "1 + 2", "f 1", "!true", "true -> false", "s ? f", "[ 1 ] ++ [ 2 ]", "(g <| 1)", "[ 1 |> f ]")
			}
			if text += operand; n > 0 {
				text += pick(" "+pipe+" ", " "+pipe+" ", pipe, " "+pipe+"\n", " "+pick("|>", "<|")+" ")
			}
		}
		programs[i] = `let f = x: [ "f" x ]; g = x: [ "g" x ]; h = x: y: [ x y ]; s = { inherit f; }; in ` + text
	}
	values := 0
	for _, succeeded := range (nixtest.Comparison{Settings: "extra-experimental-features = pipe-operators"}).Run(t, programs) {
		if succeeded {
			values++
		}
	}
	if values < len(programs)/5 || values > len(programs)*4/5 {
		t.Errorf("%d of %d programs give a value, so one side of the grammar is hardly tested", values, len(programs))
	}
}

func TestPipesAreSwitchedOnAsInNix(t *testing.T) {
	const on, off = "extra-experimental-features = flakes pipe-operators\n", "experimental-features = flakes\n"
	for name, c := range map[string]struct {
		files  []string
		config string
		want   bool
	}{
		"nowhere":                {},
		"NIX_CONFIG":             {config: on, want: true},
		"a comment":              {config: "experimental-features = flakes # pipe-operators"},
		"the system's file":      {files: []string{"etc/nix.conf", on}, want: true},
		"CRLF":                   {files: []string{"etc/nix.conf", strings.ReplaceAll(on, "\n", "\r\n")}, want: true},
		"the user's file":        {files: []string{"etc/nix.conf", off, "home/nix/nix.conf", on}, want: true},
		"the user overrides":     {files: []string{"etc/nix.conf", on, "home/nix/nix.conf", off}},
		"a shared folder":        {files: []string{"xdg/nix/nix.conf", on}, want: true},
		"the user's comes later": {files: []string{"xdg/nix/nix.conf", on, "home/nix/nix.conf", off}},
		"NIX_CONFIG overrides":   {files: []string{"home/nix/nix.conf", on}, config: off},
		"an include":             {files: []string{"etc/nix.conf", "!include absent\ninclude more/é.conf", "etc/more/é.conf", on}, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			nix, dir := testenv.Tool(t, "nix-instantiate"), folder(t, c.files...)
			for variable, value := range map[string]string{
				"NIX_CONFIG": c.config, "NIX_CONF_DIR": dir + "/etc", "XDG_CONFIG_HOME": dir + "/home", "XDG_CONFIG_DIRS": dir + "/xdg",
			} {
				t.Setenv(variable, value)
			}
			for _, variable := range []string{"NIX_USER_CONF_FILES", "NIX_CONFIG_HOME"} {
				t.Setenv(variable, "")
				os.Unsetenv(variable)
			}
			const program = "1 |> toString"
			ours := builtins.NewEvaluator(builtins.Options{}).Check(program, "test", dir)
			theirs := exec.Command(nix, "--store", "dummy://", "--eval", "--expr", program).Run()
			if (ours == nil) != c.want || (theirs == nil) != c.want {
				t.Errorf("firn: %v; Nix: %v; want them on: %t", ours, theirs, c.want)
			}
		})
	}
}
