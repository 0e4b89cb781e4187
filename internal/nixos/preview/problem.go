package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/git"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/flakefile"
	"firn/internal/nix/store"
)

const noSuchBuiltin = "firn's evaluator has no such builtin."

func explainBuiltin(set *eval.Attrs, name string) string {
	_, isBuiltins := set.Get("langVersion")
	if isBuiltins && slices.Contains([]string{"fetchClosure", "outputOf", "exec", "importNative", "wasm"}, name) {
		return noSuchBuiltin
	}
	return ""
}

var (
	// unsupported matches the errors of firn's evaluator where the real Nix, with its settings, may have none.
	unsupported = regexp.MustCompile(`experimental (feature|operator)|in the Nix search path|flake\.lock (does not pin|has version)`)
	missingPath = regexp.MustCompile(`path '(/.*)' does not exist`)
)

// obstacle reports whether an error shows only that firn cannot make the preview.
func obstacle(err error, r Request) bool {
	e, ok := errors.AsType[*eval.Error](err)
	if !ok {
		_, isAssertion := errors.AsType[*failedAssertion](err)
		return !isAssertion
	}
	// A store path among the arguments exists once the build runs.
	if match := missingPath.FindStringSubmatch(e.Message); match != nil {
		path, _, inStore := store.Split(match[1])
		return inStore && strings.Contains(fmt.Sprint(r.Source, r.Args), path)
	}
	return e.Fault() == eval.Unsure && !eval.IsInfiniteRecursion(e) || e.Fix == noSuchBuiltin || unsupported.MatchString(e.Message)
}

// describe gives a finding as the user is to see it.
func (e *evaluation) describe(f *finding) *diag.Diagnostic {
	d := *diag.From(f.err)[0]
	if failed, ok := errors.AsType[*failedAssertion](f.err); ok {
		d.Range = e.ev.Range(failed.pos)
	}
	message := strings.TrimSpace(d.Summary)
	d.Summary, d.Detail = e.forPeople(message), e.forPeople(d.Detail)
	if first, rest, ok := strings.Cut(d.Summary, "\n"); ok {
		d.Summary, d.Detail = strings.TrimSuffix(first, " Definition values:"), strings.TrimSpace(rest+"\n"+d.Detail)
	}
	d.Notes = slices.Clone(d.Notes)
	for i := range d.Notes {
		d.Notes[i].Text = e.forPeople(d.Notes[i].Text)
	}
	e.place(&d, e.onDisk(message), e.usersFiles())
	d.Fix = cmp.Or(askToTrack(e.missingFile(f)), d.Fix)
	if strings.Contains(message, "is not of type") {
		d.Detail = strings.TrimSpace(d.Detail + e.typesIn(message))
	}
	switch {
	case obstacle(f.err, e.request):
		d.Severity, d.Summary = diag.Warning, "the system cannot be previewed: "+d.Summary
		d.Fix = "Its mistakes may show only when Nix builds it. To do without a preview, set preview = false in nix.nixos."
		// A build is never made, but a download may succeed another time.
		e.unrepeatable = e.unrepeatable || !strings.Contains(message, "only a build can give")
	case f.doubt != "":
		d.Severity, d.Detail = diag.Warning, strings.TrimSpace(d.Detail+"\n"+f.doubt)
	}
	return &d
}

// missingFile is the file that a finding did not find, if that is what it is about.
func (e *evaluation) missingFile(f *finding) string {
	_, message := placeAndMessage(f.err)
	if match := missingPath.FindStringSubmatch(message); match != nil {
		return e.onDisk(match[1])
	}
	return ""
}

// askToTrack is the advice for a file that is there, but not in the flake. For any other it is "".
func askToTrack(path string) string {
	if path == "" {
		return ""
	}
	root := git.Root(filepath.Dir(path))
	name, err := filepath.Rel(root, path)
	if err != nil {
		return ""
	}
	return flakefile.AskToTrack(context.Background(), root, name)
}

// typesIn has a line for the type of each late argument in a message, which cannot show it by a value.
func (e *evaluation) typesIn(message string) (lines string) {
	for _, argument := range e.in(message).arguments {
		e.request.Args.some(Root, func(part Value, path string) bool {
			if path == argument && (part.Kind == String || part.Type != eval.AnyType && part.Type != eval.StringType) {
				lines += fmt.Sprintf("\n%s is %s.", argument, cmp.Or(part.Type.Noun(), "a string"))
			}
			return path == argument
		})
	}
	return lines
}

// forPeople puts back the colon after "In `FILE'": the module system chooses it by the value, so it is late too.
func (e *evaluation) forPeople(text string) string {
	return e.shown(e.onDisk(strings.ReplaceAll(text, ".nix'"+markStart, ".nix': "+markStart)))
}

// onDisk names the files of a flake's source by the folder that it was made from.
func (e *evaluation) onDisk(text string) string {
	return regexp.MustCompile(regexp.QuoteMeta(store.Dir())+`/[0-9a-z]{32}-source`).ReplaceAllStringFunc(text, func(path string) string {
		if disk := builtins.OnDisk(e.ev, path); disk != "" {
			return disk
		}
		return path
	})
}
