package preview

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
)

// Previewer makes previews, and remembers them.
type Previewer struct {
	// Cache is the folder of earlier results.
	Cache string
	// ReadOnly is for an editor: nothing is written or fetched.
	ReadOnly  bool
	ShowTrace bool
	// Notify, if set, hears that a download starts.
	Notify func(string)

	notifying sync.Mutex
	made      map[string]*Result
}

// Preview gives the result for each request. Its only error is that of ctx.
func (p *Previewer) Preview(ctx context.Context, requests ...Request) ([]*Result, error) {
	if p.made == nil {
		p.made = map[string]*Result{}
	}
	var missing []*task
	keys := make([]string, len(requests))
	for i, r := range requests {
		key := p.keyOf(ctx, r)
		if keys[i] = key; p.made[key] != nil || slices.Contains(keys[:i], key) {
			continue
		}
		if p.made[key] = p.load(key); p.made[key] == nil {
			missing = append(missing, &task{key: key, request: r})
		}
	}
	if err := p.runAll(ctx, missing); err != nil {
		return nil, err
	}
	results := make([]*Result, len(keys))
	for i, key := range keys {
		results[i] = p.made[key]
	}
	return results, nil
}

// evaluation is the making of one preview. Its worlds share parsed files.
type evaluation struct {
	*marks
	request Request
	ev      *eval.Evaluator
	world   *world // the current one

	reads map[read]bool
	// sources are the Nix files that were read, in that order.
	sources []string
	// unrepeatable says that the result depends on more than the reads.
	unrepeatable bool
}

func (p *Previewer) newEvaluation(ctx context.Context, r Request) *evaluation {
	e := &evaluation{marks: &marks{derived: map[string]string{}}, request: r, reads: map[read]bool{}}
	e.ev = builtins.NewEvaluator(builtins.Options{
		Context: ctx, Notify: p.notify, Observe: e.observe, ShowTrace: p.ShowTrace,
		Restriction: builtins.Restriction{NoBuilds: true, NoStore: p.ReadOnly, Wrap: e.wrap, LateDerivation: e.lateDerivation},
	})
	builtins.ExplainMissing(e.ev, explainBuiltin)
	return e
}

func (e *evaluation) observe(kind, name, hash string) {
	r := read{kind, name, hash}
	if e.reads[r] {
		return
	}
	e.reads[r] = true
	if kind == "file" && filepath.Ext(name) == ".nix" {
		e.sources = append(e.sources, name)
	}
	// Outside the store, only the module system tells where nixpkgs lies.
	if root, ok := strings.CutSuffix(name, "/lib/modules.nix"); ok {
		if _, err := os.Stat(filepath.Join(root, "pkgs/top-level")); err != nil {
			root = filepath.Dir(name)
		}
		builtins.MarkLibrary(e.ev, root)
	}
}

func (e *evaluation) run() *Result {
	first := e.begin(premises{})
	first.all(e.request)
	findings, reaches, hidden := first.doubted(), first.reaches, first.hidden && len(first.findings) == 0
	e.weigh(findings)
	if hidden {
		for _, f := range e.behindConditions(reaches) {
			if !slices.ContainsFunc(findings, f.same) {
				findings = append(findings, f)
			}
		}
	}
	result := &Result{Files: e.usersFiles()}
	for _, f := range findings {
		result.Problems = append(result.Problems, e.describe(f))
		if file := e.missingFile(f); file != "" {
			result.Files, e.unrepeatable = append(result.Files, file), true
		}
	}
	// An error may hang on what the reads leave out, such as whether a flake's files are committed.
	e.unrepeatable = e.unrepeatable || result.Problems.HasErrors()
	result.Problems = result.Problems.Unique()
	for _, r := range reaches {
		for _, list := range []*[]string{&r.Units, &r.Files, &r.Others, &r.LateNames} {
			*list = slices.Compact(append([]string{}, slices.Sorted(slices.Values(*list))...))
		}
		result.Reaches = append(result.Reaches, *r)
	}
	slices.SortFunc(result.Reaches, func(a, b Reach) int { return cmp.Compare(a.Argument, b.Argument) })
	return result
}

func (e *evaluation) usersFiles() []string {
	return slices.DeleteFunc(slices.Clone(e.sources), func(file string) bool { return !e.ev.IsUsersFile(file) })
}

const inSomeBranch = "This fails the build if the values that are known later lead here."

// doubted gives the findings, and after them the mistakes in branches that were passed by.
func (t *tour) doubted() []*finding {
	all := slices.Clone(t.findings)
	for _, err := range t.doubts {
		if f := (&finding{err: err, doubt: inSomeBranch}); !slices.ContainsFunc(all, f.same) {
			all = append(all, f)
		}
	}
	return all
}
