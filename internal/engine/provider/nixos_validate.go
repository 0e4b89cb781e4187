package provider

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/nixos"
)

// validator checks the known parts of a configuration. The engine validates again as values become
// known. No message quotes a value, since any may be sensitive.
type validator struct{ problems []*tfprotov6.Diagnostic }

func (v *validator) report(path []string, err error) {
	if err != nil {
		v.problems = append(v.problems, &tfprotov6.Diagnostic{
			Severity:  tfprotov6.DiagnosticSeverityError,
			Summary:   fmt.Sprintf("%s of %s %v", strings.Join(path, "."), HostType, err),
			Attribute: tftypes.NewAttributePath().WithAttributeName(path[0]),
		})
	}
}

// text checks the attribute of o that the last element of path names.
func (v *validator) text(o object, check func(string) error, path ...string) {
	if value := o.get(path[len(path)-1]); isSet(value.Value) {
		v.report(path, check(value.AsString()))
	}
}

func (v *validator) whole(o object, name string, most int64) {
	if value := o.get(name); isSet(value.Value) {
		if n, accuracy := value.AsBigFloat().Int64(); accuracy != big.Exact || n < 1 || n > most {
			v.report([]string{name}, fmt.Errorf("must be a whole number from 1 to %d", most))
		}
	}
}

func notEmpty(text string) error {
	if text == "" {
		return errors.New("must not be empty")
	}
	return nil
}

// list checks each string of a list, as text does.
func (v *validator) list(o object, check func(string) error, path ...string) {
	name := path[len(path)-1]
	if list := o.get(name); isSet(list.Value) && slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
		v.report(path, errors.New("must not hold null"))
	}
	for _, item := range o.texts(name) {
		v.report(path, check(item))
	}
}

// validateRoute checks how the host is reached.
func validateRoute(o object) []*tfprotov6.Diagnostic {
	var v validator
	v.text(o, nixos.CheckHost, "host")
	v.text(o, nixos.CheckName, "user")
	v.text(o, nixos.CheckJumpHost, "jump_host")
	v.whole(o, "port", 65535)
	return v.problems
}

func validate(o object) []*tfprotov6.Diagnostic {
	const day = 24 * 60 * 60
	v := validator{validateRoute(o)}
	v.text(o, nixos.CheckPrivateKey, "private_key")
	v.text(o, nixos.CheckHostKey, "host_key")
	v.text(o, nixos.CheckStorePath, "system")
	v.text(o, nixos.CheckDeployMode, "mode")
	v.whole(o, "connect_timeout", day)
	v.whole(o, "confirm_timeout", day)

	names, entries := o.secretObjects()
	secrets := o.secrets()
	var paths []string
	for i, entry := range entries {
		v.report([]string{"secrets", names[i]}, nixos.CheckName(names[i]))
		v.text(entry, nixos.CheckSecretPath, "secrets", names[i], "path")
		v.text(entry, nixos.CheckName, "secrets", names[i], "owner")
		v.text(entry, nixos.CheckName, "secrets", names[i], "group")
		v.text(entry, nixos.CheckMode, "secrets", names[i], "mode")
		v.list(entry, nixos.CheckUnit, "secrets", names[i], "restart_units")
		if entry.get("content").IsNull() {
			v.report([]string{"secrets", names[i], "content"}, errors.New("must be set"))
		}
		if entry.get("path").IsKnown() {
			if slices.Contains(paths, secrets[i].Path) {
				v.report([]string{"secrets", names[i], "path"}, errors.New("is also the path of another secret"))
			}
			paths = append(paths, secrets[i].Path)
		}
	}

	if install := o.get("install"); isSet(install.Value) {
		for _, name := range []string{"disko", "instance_id"} {
			if install.get(name).IsNull() {
				v.report([]string{"install", name}, errors.New("must be set"))
			}
		}
		v.text(install, nixos.CheckStorePath, "install", "disko")
		v.text(install, notEmpty, "install", "instance_id")
		v.text(install, nixos.CheckName, "install", "user")
		v.list(install, func(string) error { return nil }, "install", "extra_args")
	}
	return v.problems
}
