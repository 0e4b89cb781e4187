package eval

import "firn/internal/nix/syntax"

// IsUsers reports whether a position lies in one of the user's own files.
func (ev *Evaluator) IsUsers(pos syntax.Pos) bool {
	file := ev.files.File(pos)
	return file != nil && ev.isUserFile(file.Name)
}

// AddSource gives positions to a file in another language, so that values made from it can point into it.
func (ev *Evaluator) AddSource(name, text string) (*syntax.File, error) {
	return ev.files.Add(name, text)
}

// IsUsersFile is IsUsers for the name of a file.
func (ev *Evaluator) IsUsersFile(name string) bool { return ev.isUserFile(name) }
