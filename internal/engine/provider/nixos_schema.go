package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// HostType is the provider's one resource type.
const HostType = "firn_nixos"

// nixosSchemaVersion is stored with each object. Raise it with any change that is more than a new
// optional attribute, and convert the older forms in UpgradeResourceState. For saved plans, see Form.
const nixosSchemaVersion = 1

var (
	nixosSchema = newNixosSchema()
	nixosType   = ctyType(nixosSchema.ValueType())
)

func newNixosSchema() *tfprotov6.Schema {
	type attribute = tfprotov6.SchemaAttribute
	required := func(name, description string) *attribute {
		return &attribute{Name: name, Type: tftypes.String, Required: true, Description: description}
	}
	optional := func(name string, t tftypes.Type, description string) *attribute {
		return &attribute{Name: name, Type: t, Optional: true, Description: description}
	}
	nested := func(name string, nesting tfprotov6.SchemaObjectNestingMode, description string, attributes ...*attribute) *attribute {
		return &attribute{Name: name, Optional: true, Description: description, NestedType: &tfprotov6.SchemaObject{Nesting: nesting, Attributes: attributes}}
	}
	return &tfprotov6.Schema{Version: nixosSchemaVersion, Block: &tfprotov6.SchemaBlock{
		Description: "A NixOS system on its host. Destroying it never touches the host.",
		Attributes: []*attribute{
			{Name: "id", Type: tftypes.String, Computed: true, Description: "A random name, made when the object is created."},
			required("host", "A host name, an IP address, or an alias in the SSH configuration."),
			required("system", "The store path of the system, such as (nix.nixos { … }).toplevel; or its derivation, for the host to build."),
			optional("mode", tftypes.String, `When the system takes effect: "switch" (at once, the default), "boot" (at the next boot) or "reboot".`),
			optional("install_bootloader", tftypes.Bool, "Install the boot loader anew with each deployment, not only its entries."),
			optional("substitute_on_host", tftypes.Bool, "Let the host take what it can from its binary caches: true by default."),
			optional("user", tftypes.String, "Who logs in: by default as in the SSH configuration, or else root. Anyone else needs sudo without a password."),
			optional("port", tftypes.Number, "The SSH port: by default as in the SSH configuration."),
			optional("jump_host", tftypes.String, "[USER@]HOST[:PORT] to connect through."),
			{Name: "private_key", Type: tftypes.String, Optional: true, Sensitive: true, Description: "The text of the key to log in with: by default the SSH agent's and the configuration's."},
			{Name: "host_key", Type: tftypes.String, Optional: true, Computed: true, Description: "The host's public key: by default the one that it shows at first contact."},
			optional("connect_timeout", tftypes.Number, "Seconds to wait for the host's SSH during apply: 300 by default."),
			optional("confirm_timeout", tftypes.Number, "Seconds that the host waits to hear from firn after a switch before it goes back: 60 by default."),
			optional("allow_failed_units", tftypes.Bool, "Keep the new system even if some systemd units fail."),
			nested("secrets", tfprotov6.SchemaObjectNestingModeMap, "Files that are delivered outside the Nix store, before the switch.",
				&attribute{Name: "content", Type: tftypes.String, Required: true, Sensitive: true, Description: "The file's text."},
				optional("path", tftypes.String, "Where it goes: "+secretsFolder+"NAME by default."),
				optional("owner", tftypes.String, "Its owner: root by default."),
				optional("group", tftypes.String, "Its group: the owner's by default."),
				optional("mode", tftypes.String, "Its permissions in octal: 0400 by default."),
				optional("restart_units", tftypes.List{ElementType: tftypes.String}, "The systemd units to restart when it changes."),
			),
			nested("install", tfprotov6.SchemaObjectNestingModeSingle, "First erase the disks and install NixOS with nixos-anywhere.",
				required("disko", "The store path of the script that formats the disks, such as (nix.nixos { … }).diskoScript."),
				required("instance_id", "Names the machine. The installation runs once for each value."),
				optional("user", tftypes.String, "Who logs in to the system that is to be replaced: `user` by default."),
				optional("extra_args", tftypes.List{ElementType: tftypes.String}, "More arguments for nixos-anywhere."),
			),
			{Name: "installation", Type: tftypes.String, Computed: true, Description: "What `install` does, in words, so that a plan shows it."},
		},
	}}
}

// ctyType converts through the JSON form that both type systems share.
func ctyType(t tftypes.Type) cty.Type {
	encoded, err := t.MarshalJSON() //nolint:staticcheck // It is the only way out of tftypes.
	if err != nil {
		panic(err)
	}
	converted, err := ctyjson.UnmarshalType(encoded)
	if err != nil {
		panic(err)
	}
	return converted
}
