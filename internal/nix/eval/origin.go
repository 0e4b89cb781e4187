package eval

import "firn/internal/nix/syntax"

// IsUsers reports whether a position lies in one of the user's own files.
func (ev *Evaluator) IsUsers(pos syntax.Pos) bool {
	file := ev.files.File(pos)
	return file != nil && ev.isUserFile(file.Name)
}
