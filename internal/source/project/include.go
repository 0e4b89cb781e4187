package project

import "firn/internal/nix/eval"

// Include adds a Nix file to the root's modules, as if the project imported it.
func (p *Project) Include(file string) {
	p.modules, p.moduleFiles = append(p.modules, eval.NewPath(file)), append(p.moduleFiles, file)
}
