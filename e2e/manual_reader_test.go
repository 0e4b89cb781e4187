package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// example is a fenced block of the manual, or a step in a comment, which readers do not see.
type example struct {
	language, text string
	line           int
	notRun         bool
}

var (
	exampleOrStep = regexp.MustCompile("(?ms)^<!-- test: (.*?) -->$|^(<!-- not run: [^\n]* -->\n)?```(\\w*)\n(.*?)^```$")
	fileComment   = regexp.MustCompile(`\A# ([\w./-]*\.\w+)\n`)
	firstBinding  = regexp.MustCompile(`\A(\s*#.*\n)*\s*[\w"][^\s:]* =`)
	typedAnswer   = regexp.MustCompile(`(?m): (yes|all)$`)
	failure       = regexp.MustCompile(`(?m)^(Error|FAIL)`)
)

func examplesOf(page string) []example {
	var examples []example
	for _, at := range exampleOrStep.FindAllStringIndex(page, -1) {
		match := exampleOrStep.FindStringSubmatch(page[at[0]:at[1]])
		e := example{language: match[3], text: match[4], line: 1 + strings.Count(page[:at[0]], "\n"), notRun: match[2] != ""}
		if match[1] != "" {
			e.language, e.text = "console", "$ "+match[1]+"\n"
		}
		examples = append(examples, e)
	}
	return examples
}

// isFragment tells the bindings of a module from a whole one.
func (e example) isFragment() bool { return firstBinding.MatchString(e.text) }

// reader does what a page shows.
type reader struct {
	*checkout
	untried bool // files were written, and no command has run since
}

func (r *reader) follow(e example) {
	name := fileComment.FindStringSubmatch(e.text)
	switch {
	case e.notRun:
	case e.language == "console":
		for _, step := range strings.Split("\n"+e.text, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			r.run(command, shown)
		}
	case name != nil && e.language == "diff":
		r.edit(name[1], strings.TrimPrefix(e.text, name[0]))
	case name != nil:
		r.write(name[1], e.text)
		r.untried = true
	case e.language == "nix" && e.isFragment():
		r.checkBeside(e.text)
	case e.language == "nix":
		r.converge()
		r.dir = r.t.TempDir()
		r.write("infra.nix", e.text)
		r.untried = true
	}
}

// run types a command, and the answers that are shown at its prompts.
func (r *reader) run(command, shown string) {
	var answers strings.Builder
	for _, answer := range typedAnswer.FindAllStringSubmatch(shown, -1) {
		answers.WriteString(answer[1] + "\n")
	}
	r.stdin = strings.NewReader(answers.String())
	// The shell ends by naming its folder, so that `cd` lasts.
	o := r.start("sh", "-c", "{\n"+command+"\n} 2>&1; code=$?; pwd >&2; exit $code").wait()
	r.dir, r.stdin, r.untried = strings.TrimSpace(o.stderr), nil, false
	if (o.code != 0) != failure.MatchString(shown) {
		r.t.Fatalf("%s: exit code %d\n%s", command, o.code, o.stdout)
	}
	if !outputPattern(typedAnswer.ReplaceAllString(shown, ":\n...")).MatchString(o.stdout) {
		r.t.Errorf("%s: the page shows\n%s\nbut it prints\n%s", command, shown, o.stdout)
	}
}

// outputPattern matches the lines that are shown, whole and in a row, apart from blank ones and
// indentation. A line "..." stands for any lines, and "…" for any text within one.
func outputPattern(shown string) *regexp.Regexp {
	pattern := `(?m)^`
	for line := range strings.Lines(shown) {
		switch line = strings.TrimSpace(line); line {
		case "":
		case "...":
			pattern += `(?s:.*)`
		default:
			pattern += `\s*` + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + ` *$`
		}
	}
	return regexp.MustCompile(pattern)
}

func TestManualOutputPattern(t *testing.T) {
	const output = "one\n\n  two [id=7]\nthree\nfour\n"
	for shown, want := range map[string]bool{
		"one\ntwo [id=…]\n": true, "one\n...\nfour\n": true, "three": true,
		"one\nthree\n": false, "four\n...\none\n": false, "two\n": false, "hree\n": false,
	} {
		if got := outputPattern(shown).MatchString(output); got != want {
			t.Errorf("%q matches: %v", shown, got)
		}
	}
}

// edit applies a diff, whose hunks are parted by "@@" and found by their text.
func (r *reader) edit(name, diff string) {
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		var before, after strings.Builder
		for line := range strings.Lines(hunk) {
			text := line
			if line != "\n" {
				text = line[1:]
			}
			if line[0] != '+' {
				before.WriteString(text)
			}
			if line[0] != '-' {
				after.WriteString(text)
			}
		}
		file := "\n" + r.read(name)
		if n := strings.Count(file, "\n"+before.String()); n != 1 {
			r.t.Fatalf("%s has these lines %d times:\n%s", name, n, &before)
		}
		r.write(name, strings.Replace(file, "\n"+before.String(), "\n"+after.String(), 1)[1:])
	}
	r.untried = true
}

// checkBeside checks some bindings as one more module of the page's project.
func (r *reader) checkBeside(bindings string) {
	project := r.read("infra.nix")
	r.write("project.nix", project)
	r.write("infra.nix", "{ resource, data, ephemeral, var, local, module, config, env, lib, tf, nix, ... }:\n{\nimports = [ ./project.nix ];\n"+bindings+"}")
	r.firn("check")
	r.write("infra.nix", project)
}

// converge applies the files that no command has tried, after which a plan must be empty.
func (r *reader) converge() {
	if !r.untried {
		return
	}
	r.untried = false
	r.firn("apply", "-auto-approve")
	r.firn("plan", "-detailed-exitcode")
}
