package project

import (
	"os"
	"path/filepath"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// TerranixSetting is the file that remembers -terranix. Without it, the project's *.tf files alone would
// pass for the whole configuration, so it is the user's to commit, and not in the cache.
const (
	TerranixSetting = ".firn-terranix"
	// The marker keeps the file out of a flake's source, so that writing it makes no plan stale.
	terranixHeader = "# " + tffiles.Marker + ". It names the terranix modules that stand in place of infra.nix. Commit this file.\n"
	// formerTerranixSetting is where the first release kept it.
	formerTerranixSetting = ".firn/.terranix"
)

func (p *Project) hasMainFile() bool {
	_, err := os.Lstat(filepath.Join(p.Dir, MainFile))
	return err == nil
}

// RememberTerranix lets later commands, and other clones, do without the flag. It keeps a setting that is there.
func (p *Project) RememberTerranix() error {
	if p.Terranix == "" || p.hasMainFile() {
		return nil
	}
	switch remembered, _ := p.readTerranixSetting(TerranixSetting); {
	case remembered == "":
		return p.writeTerranixSetting("Wrote " + TerranixSetting + ", so that -terranix is not needed again. Commit it.")
	case remembered == p.PortableTerranix():
	case p.UsesState:
		p.outdatedTerranix = remembered
	default:
		p.Notify(TerranixSetting + " still names " + remembered + ". A plan with this -terranix would change that.")
	}
	return nil
}

// ConfirmTerranix is told that the modules evaluate. Only then, and only in a run on the state, do they take the
// place of those that were remembered: after a slip or a check, a plain apply must not act on other modules.
func (p *Project) ConfirmTerranix() error {
	outdated := p.outdatedTerranix
	if p.outdatedTerranix = ""; outdated == "" {
		return nil
	}
	return p.writeTerranixSetting(TerranixSetting + " now names " + p.PortableTerranix() + " in place of " + outdated + ". Commit it.")
}

func (p *Project) writeTerranixSetting(notice string) error {
	err := atomicfile.Write(filepath.Join(p.Dir, TerranixSetting), []byte(terranixHeader+p.PortableTerranix()+"\n"), 0o644)
	if err == nil {
		p.Notify(notice)
		_ = os.Remove(filepath.Join(p.Dir, formerTerranixSetting))
	}
	return err
}

// recallTerranix takes the last -terranix again, as long as the project has no infra.nix.
func (p *Project) recallTerranix() (err error) {
	if p.Terranix != "" {
		return nil
	} else if p.hasMainFile() {
		if remembered, _ := p.readTerranixSetting(TerranixSetting); remembered != "" {
			p.WarnOnce(diag.Warnf(diag.Range{}, "%s has taken the place of %s, which %s names", MainFile, remembered, TerranixSetting).
				WithDetail("A plan destroys the objects of the terranix modules that %s does not import.", MainFile).
				WithFix("Import them with tf.terranix, and delete %s.", TerranixSetting))
		}
		return nil
	}
	for _, file := range []string{TerranixSetting, formerTerranixSetting} {
		if _, missing := os.Lstat(filepath.Join(p.Dir, file)); missing != nil {
			continue
		}
		if p.Terranix, err = p.readTerranixSetting(file); err != nil {
			return err
		}
		_, _, inFlake := p.terranixAttribute()
		if _, missing := os.Stat(p.Absolute(p.Terranix)); missing != nil && !inFlake {
			return diag.Errorf(diag.Range{File: filepath.Join(p.Dir, file)}, "the terranix module %q, which %s names, does not exist", p.Terranix, file).
				WithFix("If it has moved, run `firn plan -terranix=FILE` once. If the project no longer uses terranix, delete %s.", file)
		}
		break
	}
	return nil
}

// readTerranixSetting gives the first line of a file that is no comment.
func (p *Project) readTerranixSetting(file string) (string, error) {
	lines, err := hclfile.ReadLines(filepath.Join(p.Dir, file))
	if len(lines) == 0 {
		return "", err
	}
	return lines[0], nil
}
