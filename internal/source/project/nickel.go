package project

import "firn/internal/source/nickel"

// findNickel adds main.ncl to the root's modules, unless its user exports it by hand.
func (p *Project) findNickel(r Reader) (err error) {
	host := nickel.Host{Ev: p.ev, Dir: p.Dir, EnvFile: p.Env.NickelFile, Schemas: r.Schemas, Warn: p.WarnOnce, ReadOnly: r.Editing}
	if p.nickel, err = nickel.Open(host); p.nickel != nil {
		p.moduleFiles = append(p.moduleFiles, p.nickel.Files...)
	}
	return err
}
