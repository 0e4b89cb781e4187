package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/nix/store"
	"firn/internal/nixos"
	"firn/internal/nixos/changes"
	"firn/internal/run/folder"
)

// NixOS is what a round says of NixOS systems, beyond their store paths. Users keep it in saved plans.
type NixOS struct {
	// Systems are not built yet, and Hosts get one that is.
	Systems []folder.System `json:"systems,omitempty"`
	Hosts   []Host          `json:"hosts,omitempty"`
}

// Host is a firn_nixos whose system changes.
type Host struct {
	Address string `json:"address"`
	Mode    string `json:"mode"`
	// Changes is nil if the systems were not compared, and Unknown then says why.
	*changes.Changes
	Unknown string `json:"not_compared,omitempty"`
}

// describeNixOS adds previews and comparisons to a round, and refuses it if a system has a certain mistake.
func (l *Loop) describeNixOS(ctx context.Context, round *Round) error {
	if l.request.Destroy || l.request.RefreshOnly || l.folder.NoBuilds { // the last is a test, which touches no host
		return nil
	}
	a := round.attempt
	systems, found, err := l.folder.Preview(ctx, a.evaluation)
	if err != nil || found.HasErrors() {
		return errors.Join(err, found.Err())
	}
	round.Systems = systems
	round.Warnings = append(round.Warnings, slices.DeleteFunc(found, func(d *diag.Diagnostic) bool { return !l.folder.IsNew(d) })...)
	if !slices.ContainsFunc(round.Result.Changes, changesHost) {
		return nil
	} else if err := a.readDetails(ctx, l.folder); err != nil {
		return err
	}
	for _, d := range a.Details {
		before, after := plainText(d.Before, "system"), plainText(d.After, "system")
		if d.Type != provider.HostType || before == "" || after == "" || before == after {
			continue
		}
		host := Host{Address: d.Address, Mode: cmp.Or(plainText(d.After, "mode"), "switch")}
		if host.Changes, err = l.compare(ctx, d, before, after); err != nil {
			host.Unknown, _, _ = strings.Cut(err.Error(), "\n")
		}
		round.Hosts = append(round.Hosts, host)
	}
	return ctx.Err()
}

func changesHost(c engine.Change) bool {
	return strings.Contains(addr.WithoutKeys("."+c.Address), "."+provider.HostType+".") && (c.Action == "update" || c.Action == "replace")
}

// plainText is an attribute if that is a known string and no secret, and otherwise "".
func plainText(object cty.Value, name string) string {
	if object.IsMarked() || !object.IsKnown() || !object.Type().IsObjectType() || !object.Type().HasAttribute(name) {
		return ""
	}
	if v := object.GetAttr(name); !v.IsMarked() && v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
		return v.AsString()
	}
	return ""
}

func isBuiltHere(system string) bool {
	info, err := os.Stat(system)
	return store.IsPath(system) && err == nil && info.IsDir()
}

func (l *Loop) compare(ctx context.Context, d engine.Detail, before, after string) (*changes.Changes, error) {
	if !isBuiltHere(after) {
		return nil, errors.New("the new system is not built on this machine")
	} else if !d.After.GetAttr("installation").RawEquals(d.Before.GetAttr("installation")) && !d.After.GetAttr("install").IsNull() {
		return nil, errors.New("the host is installed anew")
	}
	next, err := changes.Local(ctx, after)
	if err != nil {
		return nil, err
	}
	var running *changes.Inventory
	if isBuiltHere(before) {
		running, err = changes.Local(ctx, before)
	} else {
		running, err = l.inventoryOnHost(ctx, d, before)
	}
	if err != nil {
		return nil, err
	}
	return changes.Between(running, next), nil
}

// inventoryOnHost reads a system on the host as the state has it, which is how the plan has just read the host.
func (l *Loop) inventoryOnHost(ctx context.Context, d engine.Detail, system string) (*changes.Inventory, error) {
	notHere := errors.New("the running system is not in this machine's store")
	if l.request.NoRefresh || !store.IsPath(system) {
		return nil, notHere
	}
	state, err := l.folder.State(ctx)
	if err != nil {
		return nil, err
	}
	for _, o := range state.Objects {
		var stored struct{ ID string }
		if o.Type != provider.HostType || json.Unmarshal(o.Attributes, &stored) != nil || stored.ID != plainText(d.Before, "id") {
			continue
		}
		target, err := provider.TargetOf(o.Attributes)
		if err != nil {
			return nil, err
		}
		connection, err := nixos.Connect(ctx, target, l.folder.Notify)
		if err != nil {
			return nil, notHere
		}
		defer connection.Close()
		inventory, err := connection.Inventory(ctx, system)
		if err != nil { // its words may name a host that is a secret
			return nil, fmt.Errorf("%w, and the host did not give it", notHere)
		}
		return inventory, nil
	}
	return nil, notHere
}

// mistakesInSystems are those that may be why a plan failed. They have the user's lines, which Nix's own errors lack.
func (l *Loop) mistakesInSystems(ctx context.Context, a *attempt) diag.List {
	if l.request.RefreshOnly || l.folder.NoBuilds {
		return nil
	}
	_, found, _ := l.folder.Preview(ctx, a.evaluation) // the caller reports an interrupt
	return slices.DeleteFunc(found, func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
}
