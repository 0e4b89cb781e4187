package provider

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/nixos"
)

const (
	secretsFolder         = "/var/lib/firn/secrets/"
	defaultConnectTimeout = 300
	defaultConfirmTimeout = 60
)

// object is a firn_nixos, or one of the objects inside it. It may be null or unknown.
type object struct{ cty.Value }

func isSet(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

// get gives an attribute, which is null in a null object and unknown in an unknown one.
func (o object) get(name string) object {
	if o.IsNull() {
		return object{cty.NullVal(o.Type().AttributeType(name))}
	}
	return object{o.GetAttr(name)}
}

func (o object) with(name string, value cty.Value) object {
	attributes := maps.Clone(o.AsValueMap())
	attributes[name] = value
	return object{cty.ObjectVal(attributes)}
}

// same reports whether an attribute is known to be equal in both objects.
func (o object) same(other object, name string) bool {
	return o.get(name).IsWhollyKnown() && o.get(name).RawEquals(other.get(name).Value)
}

// text is "" for an attribute that is null or unknown.
func (o object) text(name string) string {
	if v := o.get(name); isSet(v.Value) {
		return v.AsString()
	}
	return ""
}

func (o object) number(name string, fallback int) int {
	if v := o.get(name); isSet(v.Value) {
		n, _ := v.AsBigFloat().Int64()
		return int(n)
	}
	return fallback
}

// texts gives the strings of a list that are set.
func (o object) texts(name string) (texts []string) {
	if list := o.get(name); isSet(list.Value) {
		for _, item := range list.Elements() {
			if isSet(item) {
				texts = append(texts, item.AsString())
			}
		}
	}
	return texts
}

func (o object) mode() nixos.Mode { return cmp.Or(nixos.Mode(o.text("mode")), nixos.Switch) }

func (o object) substitutes() bool { return !o.get("substitute_on_host").RawEquals(cty.False) }

// TargetOf is the way to the host of a firn_nixos, from its attributes in the state.
func TargetOf(attributes []byte) (nixos.Target, error) {
	stored, err := ctyjson.Unmarshal(attributes, nixosType)
	if err != nil {
		return nixos.Target{}, fmt.Errorf("this %s was stored by a newer firn; upgrade firn", HostType)
	}
	// A state can be edited, and these reach ssh's command line.
	o := object{stored}
	if problems := validateRoute(o); problems != nil {
		return nixos.Target{}, fmt.Errorf("in the state, %s", problems[0].Summary)
	}
	return o.target(), nil
}

func (o object) target() nixos.Target {
	return nixos.Target{
		Host: o.text("host"), User: o.text("user"), Port: o.number("port", 0), JumpHost: o.text("jump_host"),
		PrivateKey: o.text("private_key"), HostKey: o.text("host_key"),
		ConnectTimeout: time.Duration(o.number("connect_timeout", defaultConnectTimeout)) * time.Second,
	}
}

// secretObjects gives the entries of `secrets` that are set, in the order of their names.
func (o object) secretObjects() (names []string, entries []object) {
	if all := o.get("secrets"); isSet(all.Value) {
		for name, entry := range all.Elements() {
			if isSet(entry) {
				names, entries = append(names, name.AsString()), append(entries, object{entry})
			}
		}
	}
	return names, entries
}

func (o object) secrets() []nixos.Secret {
	names, entries := o.secretObjects()
	secrets := make([]nixos.Secret, len(names))
	for i, entry := range entries {
		secrets[i] = nixos.Secret{
			Path: cmp.Or(entry.text("path"), secretsFolder+names[i]), Content: entry.text("content"),
			Owner: cmp.Or(entry.text("owner"), "root"), Group: entry.text("group"), Mode: cmp.Or(entry.text("mode"), "0400"),
			RestartUnits: entry.texts("restart_units"),
		}
	}
	return secrets
}

func (o object) deployment(prior object) nixos.Deployment {
	d := nixos.Deployment{
		System: o.text("system"), Secrets: o.secrets(), Mode: o.mode(), Substitute: o.substitutes(),
		InstallBootloader: o.get("install_bootloader").RawEquals(cty.True),
		ConfirmTimeout:    time.Duration(o.number("confirm_timeout", defaultConfirmTimeout)) * time.Second,
		AllowFailedUnits:  o.get("allow_failed_units").RawEquals(cty.True),
	}
	for _, old := range prior.secrets() {
		if !slices.ContainsFunc(d.Secrets, func(s nixos.Secret) bool { return s.Path == old.Path }) {
			d.Obsolete = append(d.Obsolete, old.Path)
		}
	}
	return d
}

func (o object) installation() nixos.Installation {
	install := o.get("install")
	return nixos.Installation{
		System: o.text("system"), Disko: install.text("disko"), InstanceID: install.text("instance_id"), User: install.text("user"),
		ExtraArgs: install.texts("extra_args"), Substitute: o.substitutes(),
	}
}

// installs reports whether going from prior to o may run the installer.
func (o object) installs(prior object) bool {
	install := o.get("install")
	return !install.IsNull() && !install.same(prior.get("install"), "instance_id")
}

// reboots reports whether going from prior to o may restart the host.
func (o object) reboots(prior object) bool {
	differs := func(name string) bool { return !o.same(prior, name) }
	// Another host or key may mean another machine, and no plan has read what that has booted.
	return o.mode() == nixos.Reboot && slices.ContainsFunc([]string{"system", "mode", "host", "host_key"}, differs)
}

// deployed is the object's private state: what `system` was when it was last applied, and the system
// that the host got for it. The two differ for a derivation.
type deployed struct {
	Given string `json:"given"`
	Built string `json:"built"`
}

// asFound is o as the host has it, so that every difference shows in a plan.
func (o object) asFound(running nixos.Running, last deployed) object {
	system := running.Instead(cmp.Or(last.Built, o.text("system")), o.mode())
	if system == last.Built {
		system = last.Given
	}
	o = o.with("system", cty.StringVal(system))
	names, entries := o.secretObjects()
	if len(names) == 0 {
		return o
	}
	all, wanted := o.get("secrets").AsValueMap(), o.secrets()
	for i, found := range running.Secrets {
		entry := entries[i]
		if found.Missing || found.ContentDiffers {
			// The entry stays, so that its file is still removed if it leaves the configuration.
			entry = entry.with("content", cty.NullVal(cty.String))
		}
		for name, values := range map[string][2]string{
			"owner": {wanted[i].Owner, found.Owner}, "group": {wanted[i].Group, found.Group}, "mode": {wanted[i].Mode, found.Mode},
		} {
			if !found.Missing && values[0] != values[1] {
				entry = entry.with(name, cty.StringVal(values[1]))
			}
		}
		all[names[i]] = entry.Value
	}
	return o.with("secrets", cty.MapVal(all))
}
