package workspace

import (
	"os"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/source/envs"
	"firn/internal/source/hclfile"
)

// flagsFile names the environments whose backend was set up with -backend-config. It is outside .firn
// because it matters exactly when that folder is gone.
const (
	flagsFile   = ".firn-backend-config"
	flagsHeader = "# These environments need `firn init -backend-config=...`. Commit this file: it keeps\n" +
		"# a fresh clone from opening an empty state. It holds no settings.\n"
)

func (w *Workspace) environmentsWithFlags() []string {
	names, _ := hclfile.ReadLines(w.path(flagsFile)) // most projects have no such file
	return names
}

func (w *Workspace) noteFlags(used bool) error {
	names := w.environmentsWithFlags()
	if slices.Contains(names, w.env.Name) == used {
		return nil
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return name == w.env.Name }); used {
		names = append(names, w.env.Name)
	}
	if len(names) == 0 {
		return os.Remove(w.path(flagsFile))
	}
	slices.Sort(names)
	return writeFile(w.path(flagsFile), []byte(flagsHeader+strings.Join(names, "\n")+"\n"))
}

// refuseToGuess stops an init that has not been told where the state is.
func (w *Workspace) refuseToGuess(c *choice, defaultsAccepted bool) error {
	if slices.Contains(w.environmentsWithFlags(), w.env.Name) {
		return diag.Errorf(diag.Range{}, "the %s backend was set up with -backend-config, and those settings are not here", c.kind).
			WithDetail("Without them the engine might open an empty state.").
			WithFix("Run `%s -backend-config=...` again, or `%[1]s -reconfigure` if the configuration is complete now.", w.initCommand())
	}
	missing := c.settings.missing(c.kind)
	if len(missing) == 0 || defaultsAccepted {
		return nil
	}
	return diag.Errorf(diag.Range{}, "the %s backend lacks %s", c.kind, strings.Join(missing, " and ")).
		WithDetail("firn does not guess where the state is.").
		WithFix("Set that in the backend's block or in envs/%s.tfbackend, or run `%s -backend-config=...`. "+
			"A plain `%[2]s` accepts the backend's defaults.", w.env.Name, w.initCommand())
}

// refuseSharedState stops an environment from taking the state of another.
func (w *Workspace) refuseSharedState(c *choice, location string) error {
	all, err := envs.List(w.Session.Dir)
	if err != nil || location == "" {
		return err
	}
	for _, other := range all {
		if other.Name != w.env.Name && w.locationOf(other, c) == location {
			return diag.Errorf(diag.Range{File: w.env.BackendFile}, "the environments %s and %s would share one state", w.env.Name, other.Name).
				WithFix("Give each its own %s in the settings of the %s backend. If %s has moved since, run `firn init -env=%[3]s` first.",
					places[c.kind].needed[len(places[c.kind].needed)-1], c.kind, other.Name)
		}
	}
	return nil
}

// locationOf is another environment's state, as far as it is known without evaluating its configuration.
func (w *Workspace) locationOf(other *envs.Env, c *choice) string {
	if other.BackendFile != "" && c.backend != nil {
		given, err := w.readSettings(backendFileOf(other))
		// A block from Nix or from an override may differ by environment.
		blockIsShared := !c.backend.Generated && other.OverrideFile == "" && other.NixFile+other.NickelFile == ""
		if err == nil && slices.ContainsFunc(places[c.kind].names(), given.has) && (blockIsShared || len(given.missing(c.kind)) == 0) {
			return settings(c.backend.Settings).with(given).location(w.Session.Dir, c.kind, "")
		}
	}
	if r := readRecord(w.path(cacheFolder, other.Name)); r.Backend != nil {
		return r.Backend.Location
	}
	return ""
}
