package builtins

import "firn/internal/nix/eval"

// OnDisk is where a path can be read without building or copying anything. For a store path of a
// source, that is the file that the source was made from. It is "" if there is none.
func OnDisk(ev *eval.Evaluator, path string) string {
	located, _ := hostOf(ev).store.Locate(path)
	return located.Disk
}
