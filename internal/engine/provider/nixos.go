package provider

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"firn/internal/nixos"
)

// failure makes the first line of an error the summary, and the rest the detail.
func failure(err error) []*tfprotov6.Diagnostic {
	if err == nil {
		return nil
	}
	summary, detail, _ := strings.Cut(strings.ToValidUTF8(err.Error(), "\uFFFD"), "\n")
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: summary, Detail: detail}}
}

func warning(summary, detail string) []*tfprotov6.Diagnostic {
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: summary, Detail: detail}}
}

func (p *protocol) ValidateResourceConfig(_ context.Context, r *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	config, err := p.decode(r.Config)
	if err != nil {
		return nil, err
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: validate(config)}, nil
}

func (p *protocol) UpgradeResourceState(_ context.Context, r *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	stored, err := ctyjson.Unmarshal(r.RawState.JSON, nixosType)
	if err != nil || r.Version != nixosSchemaVersion {
		return &tfprotov6.UpgradeResourceStateResponse{Diagnostics: failure(fmt.Errorf(
			"this %s was stored by another version of firn, in a form (version %d) that this one cannot read; upgrade firn", HostType, r.Version))}, nil
	}
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: p.encode(object{stored})}, nil
}

func (p *protocol) ImportResourceState(context.Context, *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	return &tfprotov6.ImportResourceStateResponse{Diagnostics: failure(errors.New(
		HostType + " needs no import: declare it without `install`, and apply switches the host as it is"))}, nil
}

func (p *protocol) MoveResourceState(context.Context, *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	return &tfprotov6.MoveResourceStateResponse{Diagnostics: failure(errors.New(
		"another type cannot be moved to " + HostType + ": declare it without `install`, and remove the old object"))}, nil
}

// ReadResource never reports a host as deleted. If the host cannot be read, the error is kept for
// the plan, which alone can tell whether the configuration has moved on to another host or key.
func (p *protocol) ReadResource(ctx context.Context, r *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	state, err := p.decode(r.CurrentState)
	if err != nil {
		return nil, err
	}
	response := &tfprotov6.ReadResourceResponse{NewState: r.CurrentState, Private: r.Private}
	mode := p.server.currentMode()
	if mode == Destroy || state.IsNull() {
		return response, nil
	}
	found, err := p.read(ctx, state, r.Private)
	p.unread.Delete(state.text("id"))
	switch {
	case err == nil:
		response.NewState = p.encode(found)
	case mode == RefreshOnly:
		response.Diagnostics = failure(err)
	default:
		p.unread.Store(state.text("id"), err)
		if mode == UnknownMode {
			response.Diagnostics = warning("the host could not be read, so its state is kept", strings.ToValidUTF8(err.Error(), "\uFFFD"))
		}
	}
	return response, nil
}

func (p *protocol) read(ctx context.Context, state object, private []byte) (object, error) {
	connection, err := p.connect(ctx, state)
	if err != nil {
		return object{}, err
	}
	defer connection.Close()
	running, err := connection.Read(ctx, state.secrets())
	if err != nil {
		return object{}, err
	}
	var last deployed
	_ = json.Unmarshal(private, &last) // an earlier release kept none
	return state.asFound(running, last), nil
}

func (p *protocol) connect(ctx context.Context, o object) (*nixos.Connection, error) {
	// Hosts behind one address differ only in their ports.
	target := o.target()
	name := target.Host
	if target.Port != 0 && target.Port != 22 {
		name = net.JoinHostPort(name, strconv.Itoa(target.Port))
	}
	return nixos.Connect(ctx, target, func(line string) { p.server.report(name + ": " + line) })
}

func (p *protocol) PlanResourceChange(_ context.Context, r *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	prior, priorErr := p.decode(r.PriorState)
	config, configErr := p.decode(r.Config)
	if err := errors.Join(priorErr, configErr); err != nil {
		return nil, err
	}
	if config.IsNull() {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: r.ProposedNewState}, nil
	}
	planned := plan(prior, config)
	response := &tfprotov6.PlanResourceChangeResponse{PlannedState: p.encode(planned), PlannedPrivate: r.PriorPrivate}
	differs := func(name string) bool { return !planned.same(prior, name) }
	if err, unread := p.unread.LoadAndDelete(prior.text("id")); unread &&
		!slices.ContainsFunc([]string{"host", "port", "user", "jump_host", "private_key", "host_key"}, differs) {
		response.Diagnostics = failure(err.(error))
		detail := &response.Diagnostics[0].Detail
		*detail = strings.TrimSpace(*detail + "\nThe host stays in the state. To plan without asking it, pass -refresh=false.")
	}
	if planned.installs(prior) {
		response.Diagnostics = slices.Concat(response.Diagnostics, failure(planned.installation().Check()), warning(
			"applying this plan erases the disks of a host",
			"`install` formats them and installs NixOS, unless firn has installed this instance_id there before."))
	}
	if planned.reboots(prior) {
		response.Diagnostics = slices.Concat(response.Diagnostics, warning(
			"applying this plan reboots a host", `With mode = "reboot" it restarts, unless it has booted this very system.`))
	}
	return response, nil
}

// plan fills in the computed attributes.
func plan(prior, config object) object {
	unknown := cty.UnknownVal(cty.String)
	planned := config.with("id", unknown).with("installation", describeInstallation(prior, config))
	if !prior.IsNull() {
		planned = planned.with("id", prior.get("id").Value)
	}
	if config.get("host_key").IsNull() {
		// Only an instance_id can tell that a new address is still the same machine.
		sameMachine := !config.installs(prior) && (config.same(prior, "host") || !config.get("install").IsNull())
		if planned = planned.with("host_key", unknown); sameMachine {
			planned = planned.with("host_key", prior.get("host_key").Value)
		}
	}
	return planned
}

// describeInstallation is a text that changes with each installation, so that the diff shows it. The
// first does not mention the instance, which is seldom known by then.
func describeInstallation(prior, config object) cty.Value {
	const effect = "erases the disks and installs NixOS"
	switch install := config.get("install"); {
	case install.IsNull():
		return cty.NullVal(cty.String)
	case !config.installs(prior):
		return prior.get("installation").Value
	case install.IsKnown() && prior.get("install").IsNull():
		return cty.StringVal(effect)
	case !install.get("instance_id").IsKnown():
		return cty.UnknownVal(cty.String)
	default:
		// Only a hash, since the name may be sensitive and the engine cannot mark what is computed here.
		return cty.StringVal(fmt.Sprintf("%s again, on instance %.4x", effect, sha256.Sum256([]byte(install.text("instance_id")))))
	}
}

func (p *protocol) ApplyResourceChange(ctx context.Context, r *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	prior, priorErr := p.decode(r.PriorState)
	planned, plannedErr := p.decode(r.PlannedState)
	if err := errors.Join(priorErr, plannedErr); err != nil {
		return nil, err
	}
	if planned.IsNull() {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: r.PlannedState}, nil
	}
	state, built, err := p.apply(ctx, prior, planned)
	if err != nil {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: r.PriorState, Private: r.PlannedPrivate, Diagnostics: failure(err)}, nil
	}
	private, err := json.Marshal(deployed{Given: state.text("system"), Built: built})
	return &tfprotov6.ApplyResourceChangeResponse{NewState: p.encode(state), Private: private}, err
}

// apply gives the state to store, and the system that the host got.
func (p *protocol) apply(ctx context.Context, prior, planned object) (state object, built string, err error) {
	connection, err := p.connect(ctx, planned)
	if err != nil {
		return state, "", err
	}
	defer connection.Close()
	if planned.installs(prior) {
		installation := planned.installation()
		installation.KeepHostKey = planned.get("host_key").IsKnown()
		if err := connection.Install(ctx, installation); err != nil {
			return state, "", err
		}
	}
	if built, err = connection.Deploy(ctx, planned.deployment(prior)); err != nil {
		return state, "", err
	}
	if !planned.get("id").IsKnown() {
		planned = planned.with("id", cty.StringVal(strings.ToLower(rand.Text())))
	}
	if !planned.get("host_key").IsKnown() {
		planned = planned.with("host_key", cty.StringVal(connection.HostKey()))
	}
	return planned, built, nil
}
