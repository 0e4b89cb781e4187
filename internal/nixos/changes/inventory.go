package changes

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"strings"
)

// Script prints the inventory of the system that is its first argument, for Parse.
//
//go:embed inventory.sh
var Script string

// Inventory is what a comparison needs to know of one system.
type Inventory struct {
	closure []string
	// boot has what only a reboot can change, by its name in the system.
	boot map[string]string
	// files are the lines of units and of their drop-ins, by their paths in /etc/systemd/system.
	files map[string][]string
	// wantedBy lists the units that pull each unit in by a link.
	wantedBy map[string][]string
	// aliases gives the unit for each of its other names.
	aliases map[string]string
}

// Local takes the inventory of a system in this machine's store.
func Local(ctx context.Context, system string) (*Inventory, error) {
	text, err := exec.CommandContext(ctx, "sh", "-c", Script, "sh", system).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %s", system, strings.TrimSpace(string(exit.Stderr)))
	}
	return Parse(string(text)), err
}

// Parse reads the output of Script.
func Parse(text string) *Inventory {
	inv := &Inventory{boot: map[string]string{}, files: map[string][]string{}, wantedBy: map[string][]string{}, aliases: map[string]string{}}
	file := ""
	for line := range strings.Lines(text) {
		switch kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":"); kind {
		case "path":
			inv.closure = append(inv.closure, rest)
		case "boot":
			part, value, _ := strings.Cut(rest, ":")
			inv.boot[part] = value
		case "link":
			folder, unit := path.Split(rest)
			folder = path.Base(folder)
			inv.wantedBy[unit] = append(inv.wantedBy[unit], strings.TrimSuffix(folder, path.Ext(folder)))
		case "alias":
			// A link from an instance to its template is that instance.
			if name, unit, _ := strings.Cut(rest, "/"); !strings.Contains(unit, "@.") {
				inv.aliases[name] = unit
			}
		case "file":
			file = path.Clean(rest)
		case "line":
			inv.files[file] = append(inv.files[file], rest)
		}
	}
	return inv
}
