package builtins

import (
	"firn/internal/nix/eval"

	"firn/internal/git"
)

// ObserveSource tells Options.Observe of files that the real Nix reads in place of this evaluator:
// those that git tracks around path. Outside git, no list of files stays the same through a run.
func ObserveSource(ev *eval.Evaluator, path string) {
	if root := git.Root(path); root != "" {
		submodules, _ := submoduleFolders(root) // a build reports one that it lacks
		for _, workTree := range append(submodules, root) {
			hostOf(ev).observe(observedFlake, workTree)
		}
	}
}

// ObserveFile tells Options.Observe of a file that another program reads for the configuration.
func ObserveFile(ev *eval.Evaluator, path string) { hostOf(ev).observe(observedFile, path) }

// ObserveEnv does the same for an environment variable.
func ObserveEnv(ev *eval.Evaluator, name string) { hostOf(ev).observe(observedEnv, name) }
