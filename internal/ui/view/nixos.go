package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"firn/internal/nixos/preview"
	"firn/internal/run"
	"firn/internal/run/folder"
)

const (
	nixosHeading = "NixOS"
	// nixosBudget is the most that it takes from the diff's share of a comment, in bytes.
	nixosBudget = 6_000
	listWidth   = 80
)

func (v *View) nixos(round *run.Round) {
	if text := nixosText(round); text != "" {
		v.Printf("\n%s\n\n%s\n", v.outInk.colored(ansi.Cyan, nixosHeading+":"), text)
	}
}

func (v *View) nixosMarkdown(round *run.Round) {
	if text := nixosText(round); text != "" {
		v.Printf("\n#### %s\n\n%s\n", nixosHeading, fenced(text, nixosBudget))
	}
}

func nixosText(round *run.Round) string {
	var entries []string
	for _, host := range round.Hosts {
		host.Address = round.Display(host.Address)
		entries = append(entries, hostText(host))
	}
	for _, system := range round.Systems {
		entries = append(entries, systemText(system))
	}
	return printable(strings.TrimSuffix(strings.Join(entries, "\n"), "\n"))
}

func hostText(h run.Host) string {
	text := fmt.Sprintf("  ~ %s\n", h.Address)
	if h.Changes == nil {
		return text + fmt.Sprintf("      The two systems were not compared: %s.\n", h.Unknown)
	}
	reboot := "not needed"
	if h.Reboot {
		reboot = "needed, for " + strings.Join(h.RebootFor, ", ")
	}
	switch h.Mode {
	case "boot":
		reboot = "needed: with mode = \"boot\" nothing below happens before it"
	case "reboot":
		reboot = "is done by this apply, so all units restart"
	}
	var packages []string
	for _, p := range h.Packages {
		packages = append(packages, fmt.Sprintf("%s %s -> %s", p.Name, cmp.Or(strings.Join(p.Before, ", "), "(none)"), cmp.Or(strings.Join(p.After, ", "), "(none)")))
	}
	// The packages come last, since a comment may be cut.
	return text + labelled("reboot", []string{reboot}) + labelled("stop", wrapped(h.Stop)) + labelled("restart", wrapped(h.Restart)) +
		labelled("reload", wrapped(h.Reload)) + labelled("start", wrapped(h.Start)) + labelled("keep", wrapped(h.Kept)) +
		labelled("if active", wrapped(h.IfActive)) + labelled("packages", packages)
}

func systemText(s folder.System) string {
	text := fmt.Sprintf("  ? system %s is built once its late values are known\n", s.Name) + labelled("for", s.ReadBy)
	for _, value := range s.LateValues {
		text += "      " + value.Argument
		if len(value.From) > 0 {
			text += " (" + strings.Join(value.From, ", ") + ")"
		}
		for line := range strings.Lines(reachText(value)) {
			text += "\n    " + strings.TrimSuffix(line, "\n")
		}
		text += "\n"
	}
	return text
}

func reachText(r preview.Reach) string {
	var decides []string
	if len(r.LateNames) > 0 {
		decides = append(decides, fmt.Sprintf("which %s exist, so their names are late and any may change", strings.Join(r.LateNames, " and ")))
	}
	return labelled("decides", decides) + labelled("units", wrapped(r.Units)) + labelled("files", wrapped(r.Files)) + labelled("also", wrapped(r.Others))
}

// wrapped puts as many names on each line as fit.
func wrapped(names []string) (lines []string) {
	for _, name := range names {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(name) < listWidth {
			lines[last] += "  " + name
		} else {
			lines = append(lines, name)
		}
	}
	return lines
}
