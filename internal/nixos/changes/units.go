package changes

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// unit has the values of each key, which is written SECTION.KEY.
type unit map[string][]string

// unit joins a unit's file, or else its template's, with the drop-ins. It is nil if there is no such unit.
func (inv *Inventory) unit(name string) unit {
	base := name
	if prefix, _, isInstance := strings.Cut(name, "@"); isInstance && inv.files[name] == nil {
		base = prefix + "@" + path.Ext(name)
	}
	if inv.files[base] == nil {
		return nil
	}
	u := unit{}
	u.read(inv.files[base])
	for _, owner := range slices.Compact([]string{base, name}) {
		var dropIns []string
		for file := range inv.files {
			if strings.HasPrefix(file, owner+".d/") && path.Ext(file) == ".conf" {
				dropIns = append(dropIns, file)
			}
		}
		slices.Sort(dropIns)
		for _, file := range dropIns {
			u.read(inv.files[file])
		}
	}
	return u
}

func (u unit) read(lines []string) {
	section := ""
	for line := range strings.Lines(strings.ReplaceAll(strings.Join(lines, "\n"), "\\\n", " ")) {
		line = strings.TrimSpace(line)
		key, value, isSetting := strings.Cut(line, "=")
		key, value = section+"."+strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[]")
		case !isSetting || section == "Install" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";"):
		case value == "":
			delete(u, key)
		default:
			u[key] = append(u[key], value)
		}
	}
}

func (u unit) flag(key string, fallback bool) bool {
	if values := u[key]; len(values) > 0 {
		return slices.Contains([]string{"1", "yes", "true", "on"}, values[len(values)-1])
	}
	return fallback
}

// units are all that can run: those with a file, and the instances that have a link or a drop-in.
func (inv *Inventory) units() map[string]unit {
	units := map[string]unit{}
	for _, file := range slices.AppendSeq(slices.Collect(maps.Keys(inv.files)), maps.Keys(inv.wantedBy)) {
		name, _, _ := strings.Cut(file, ".d/")
		if u := inv.unit(name); u != nil && !strings.Contains(name, "@.") && inv.aliases[name] == "" {
			units[name] = u
		}
	}
	return units
}

// pulledIn gives the units that a boot starts, through links and through the units' own keys.
func (inv *Inventory) pulledIn(units map[string]unit) map[string]bool {
	wants := map[string][]string{}
	for name, parents := range inv.wantedBy {
		for _, parent := range parents {
			wants[parent] = append(wants[parent], name)
		}
	}
	for name, unit := range inv.aliases {
		wants[name] = append(wants[name], unit)
	}
	started := map[string]bool{}
	for queue := []string{"default.target", "multi-user.target", "basic.target", "sysinit.target", "sockets.target", "timers.target", "paths.target"}; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !started[name] {
			u := units[name]
			named := slices.Concat(u["Unit.Wants"], u["Unit.Requires"], u["Unit.BindsTo"], u["Unit.Upholds"])
			started[name], queue = true, slices.Concat(queue, wants[name], strings.Fields(strings.Join(named, " ")))
		}
	}
	return started
}

func (c *Changes) addUnits(before, after *Inventory) {
	had, has := before.units(), after.units()
	wasStarted, isStarted := before.pulledIn(had), after.pulledIn(has)
	for _, name := range allKeys(had, has) {
		var list *[]string
		switch old, now := had[name], has[name]; {
		case path.Ext(name) == ".target":
		case now == nil:
			if old.flag("Unit.X-StopOnRemoval", true) {
				list = &c.Stop
			}
		case isStarted[name] && (old == nil || !wasStarted[name]):
			list = &c.Start
		case old != nil:
			if list = c.listFor(name, old, now); list == &c.Restart && !wasStarted[name] {
				list = &c.IfActive
			}
		}
		if list != nil {
			*list = append(*list, name)
		}
	}
}

// harmless are the keys that systemd takes over without touching the unit.
var harmless = []string{
	"Unit.Description", "Unit.Documentation", "Unit.OnFailure", "Unit.OnSuccess", "Unit.OnFailureJobMode", "Unit.IgnoreOnIsolate",
	"Unit.StopWhenUnneeded", "Unit.RefuseManualStart", "Unit.RefuseManualStop", "Unit.AllowIsolate", "Unit.CollectMode", "Unit.SourcePath",
}

// listFor gives the list for a unit that both systems have, or nil if nothing happens to it.
func (c *Changes) listFor(name string, old, now unit) *[]string {
	differing := slices.DeleteFunc(allKeys(old, now), func(key string) bool { return slices.Equal(old[key], now[key]) || slices.Contains(harmless, key) })
	switch kind := path.Ext(name); {
	case len(differing) == 0:
		return nil
	case !slices.ContainsFunc(differing, func(key string) bool { return key != "Unit.X-Reload-Triggers" && key != "Mount.Options" }):
		return &c.Reload
	case kind == ".path" || kind == ".slice":
		return nil
	case name == "-.mount" || name == "nix.mount" || now.flag("Service.X-ReloadIfChanged", false):
		return &c.Reload
	case kind == ".socket" || name == "dbus.service" || name == "dbus-broker.service" ||
		!now.flag("Service.X-RestartIfChanged", true) || now.flag("Unit.RefuseManualStop", false) || now.flag("Unit.X-OnlyManualStart", false):
		return &c.Kept
	}
	return &c.Restart
}
