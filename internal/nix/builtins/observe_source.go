package builtins

import "firn/internal/nix/eval"

// ObserveSource tells Options.Observe of files that the real Nix reads in place of this evaluator:
// those that git tracks around path. Outside git, no list of files stays the same through a run.
func ObserveSource(ev *eval.Evaluator, path string) {
	if root := gitRoot(path); root != "" {
		hostOf(ev).observe(observedFlake, root)
	}
}
