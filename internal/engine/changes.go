package engine

import (
	"context"
	"fmt"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// Whether a plan changes anything decides whether it is shown and approved. So that comes from what
// the engine lists while it plans, and never from its exit code, which a wrapper may turn into 0.
// The summary and the exit code serve as checks on the list.

// ListsChanges reports whether a plan names anything that it changes: an object, a move, an import
// or an output. Reading a data source and opening an ephemeral object change nothing.
func (r *Result) ListsChanges() bool {
	return len(r.OutputChanges) > 0 || slices.ContainsFunc(r.Changes, Change.Alters)
}

// Alters reports whether a change does anything to a managed object or to its place in the state.
func (c Change) Alters() bool {
	return c.Action != "noop" && c.Action != "read" && c.Action != "open"
}

// judge sets HasChanges for a plan that succeeded, or fails it if the engine contradicts itself.
func (s *Session) judge(ctx context.Context, o PlanOptions, stream *eventStream) error {
	r := &stream.result
	r.HasChanges = r.ListsChanges() || stream.invokesActions || o.RefreshOnly && stream.drifted
	contradiction := r.miscount()
	if contradiction == "" && stream.exitCode == exitChanges && !r.HasChanges {
		plan, err := s.ReadPlan(ctx, o.Out)
		if err != nil {
			return err
		}
		// No line tells of the data sources that a destroy drops, or of a new mark that a refresh stores.
		r.HasChanges = o.RefreshOnly || o.Destroy || r.count("read") > 0
		if !r.HasChanges || changesObjectsOrOutputs(plan) {
			contradiction = "It listed no change, but its exit code says that there are some."
		}
	}
	if contradiction != "" {
		r.Failed, r.HasChanges = true, false
		r.Diagnostics = append(r.Diagnostics, s.unreliable("contradicts itself about this plan", contradiction+" Nothing was applied."))
	}
	return nil
}

// miscount tells of a summary that counts more than the list has, or gives "".
func (r *Result) miscount() string {
	replaced := r.count("replace")
	// Terraform lists an object that it makes anew and forgets under one of the two actions.
	added, changed, destroyed := r.count("create")+replaced+r.count("forget"), r.count("update"), r.count("delete")+replaced
	if r.Added <= added && r.Changed <= changed && r.Destroyed <= destroyed && r.Imported <= len(r.Changes) {
		return ""
	}
	return fmt.Sprintf("It counts %d to add, %d to change, %d to destroy and %d to import, but listed only %d of them.",
		r.Added, r.Changed, r.Destroyed, r.Imported, len(r.Changes))
}

func changesObjectsOrOutputs(plan *PlanFile) bool {
	for _, output := range plan.OutputChanges {
		if !output.Actions.NoOp() {
			return true
		}
	}
	return slices.ContainsFunc(plan.ResourceChanges, func(c *tfjson.ResourceChange) bool {
		return c.Mode == tfjson.ManagedResourceMode && (!c.Change.Actions.NoOp() || c.Change.Importing != nil)
	})
}

// unreliable is the error for an engine whose answers cannot be acted on.
func (s *Session) unreliable(summary, detail string) Diagnostic {
	return Diagnostic{
		Summary: s.Engine.Name() + " " + summary, Detail: detail,
		Fix: "If " + s.Engine.Path + " is a wrapper, have it pass on the engine's output unchanged, or name the engine itself in FIRN_ENGINE.",
	}
}
