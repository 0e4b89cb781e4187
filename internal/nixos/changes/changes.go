// Package changes compares two built NixOS systems: their packages, their units and what they boot.
//
// One shell script takes the inventory of a system (inventory.go), so that it can run here or on a host
// that alone still has the old system. The units are then judged by the rules of NixOS'
// switch-to-configuration (units.go). That program also asks systemd which units are running, and a
// comparison does not: it goes by what a boot starts.
package changes

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Changes are what going from one system to another does. Users keep them in saved plans.
type Changes struct {
	Packages []Package `json:"packages"`
	Start    []string  `json:"start"`
	Stop     []string  `json:"stop"`
	Restart  []string  `json:"restart"`
	Reload   []string  `json:"reload"`
	// IfActive are restarted too, but no boot starts them: only a socket, a timer, a bus or a person does.
	IfActive []string `json:"restart_if_active"`
	// Kept are changed, but go on running as they were.
	Kept []string `json:"not_restarted"`
	// Reboot says that a reboot is needed, for the parts in RebootFor.
	Reboot    bool     `json:"reboot"`
	RebootFor []string `json:"reboot_for"`
}

// Package is one whose versions differ. One of the lists is empty if it comes or goes.
type Package struct {
	Name   string   `json:"name"`
	Before []string `json:"before"`
	After  []string `json:"after"`
}

// Between compares two systems.
func Between(before, after *Inventory) *Changes {
	c := &Changes{Packages: []Package{}, Start: []string{}, Stop: []string{}, Restart: []string{}, Reload: []string{}, IfActive: []string{}, Kept: []string{}, RebootFor: []string{}}
	had, has := before.versions(), after.versions()
	for _, name := range allKeys(had, has) {
		if !slices.Equal(had[name], has[name]) {
			c.Packages = append(c.Packages, Package{name, append([]string{}, had[name]...), append([]string{}, has[name]...)})
		}
	}
	c.addUnits(before, after)
	for _, part := range allKeys(before.boot, after.boot) {
		// Older systems have no inhibitors, and NixOS lets a switch from those pass.
		if before.boot[part] != after.boot[part] && (part != "switch-inhibitors" || before.boot[part] != "" && after.boot[part] != "") {
			c.Reboot, c.RebootFor = true, append(c.RebootFor, part)
		}
	}
	return c
}

func allKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

var (
	// As in Nix, the version starts at the first dash that no letter follows.
	nameAndVersion = regexp.MustCompile(`^[0-9a-z]{32}-(.+?)-([0-9].*)$`)
	outputSuffix   = regexp.MustCompile(`(-[a-z]+(32|64)?)+$`)
	// The configuration's own files are no packages, whatever their names look like.
	generated = regexp.MustCompile(`^(unit|etc|X-Re[a-z]+-Triggers)(-|$)`)
)

// versions gives those of each package in the closure, sorted. A path without a version is none.
func (inv *Inventory) versions() map[string][]string {
	versions := map[string][]string{}
	for _, stored := range inv.closure {
		match := nameAndVersion.FindStringSubmatch(path.Base(stored))
		if match == nil || generated.MatchString(match[1]) || strings.HasSuffix(stored, ".conf") || strings.HasSuffix(stored, ".rules") {
			continue
		}
		name, version := match[1], outputSuffix.ReplaceAllString(match[2], "")
		if !slices.Contains(versions[name], version) {
			versions[name] = append(versions[name], version)
			slices.Sort(versions[name])
		}
	}
	return versions
}
