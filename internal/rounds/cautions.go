package rounds

import (
	"fmt"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/graph"
)

// caution is one thing that a plan cannot promise, with the objects concerned.
type caution struct {
	summary, detail, fix string
	objects              []string
}

// Cautions says where the attempt's plan may differ from what the engine would do in one plan.
func (a *Attempt) Cautions() (warnings diag.List) {
	r := a.newReview()
	for _, c := range []caution{
		{
			"create_before_destroy cannot be kept for %s",
			"What takes its place can only be declared in the next round, after the old upstream is gone.",
			"To avoid the gap, add the new upstream beside the old one first, and remove the old one afterwards.",
			r.withoutOverlap(),
		}, {
			"this plan replaces an object that held objects depend on: %s",
			"They are not destroyed first, so their prevent_destroy and destroy provisioners are unchecked.", "",
			r.where(func(object engine.Object) bool {
				fate := r.fateOf(object, r.codeOf(object))
				return (fate.doomed || fate.unknown) && !slices.Contains(a.ReplaceLater, object.Address)
			}),
		}, {
			"this plan destroys objects before it is known whether %s can stay",
			"It has prevent_destroy, so a later round that would destroy it is refused. What this round destroys is gone by then.", "",
			r.where(func(object engine.Object) bool {
				return slices.ContainsFunc(a.Result.Changes, destroys) && r.codeOf(object).mayBeProtected()
			}),
		}, {
			"a trigger of this plan replaces %s in a later round",
			"The state cannot record that.", "If this apply stops before then, pass each to -replace in the next.",
			a.ReplaceLater,
		}, {
			"%s may be deleted in a later round, after this plan has created an object of the same type",
			"If the new object is the old one under another name, that deletion would take it too.",
			"If it was renamed, add a moved block.",
			r.perhapsRenamed(),
		}, {
			"%s changes for the second time in this apply",
			"It lies in an engine module that a shape needs, where firn cannot keep it as it is.",
			"Give it a value that stays the same between plans, or move it out of that module.",
			a.repeated(),
		}, {
			"prevent_destroy and destroy provisioners are unchecked for %s",
			"Its whole body came from data that is gone, so firn cannot tell whether it had any.", "",
			r.destroyedUnseen(),
		}, {
			"%s goes with its block, so its prevent_destroy and destroy provisioners do not apply",
			"A late value decides whether that block is declared at all.", "Declare such objects with tf.forEach, whose guards outlive an instance.",
			r.goneWithTheirBlock(),
		},
	} {
		if len(c.objects) > 0 {
			warning := diag.Warnf(a.placeOfHolder(c.objects[0]), c.summary, a.summarize(c.objects))
			warning.Detail, warning.Fix, warnings = c.detail, c.fix, append(warnings, warning)
		}
	}
	return warnings
}

// where lists the addresses of the objects at stake that pass a test.
func (r *review) where(test func(engine.Object) bool) (addresses []string) {
	for _, object := range r.atStake {
		if test(object) {
			addresses = append(addresses, object.Address)
		}
	}
	return addresses
}

// withoutOverlap lists the objects that create_before_destroy would have kept, or kept supplied, until
// their new upstream was there.
func (r *review) withoutOverlap() (addresses []string) {
	overlaps := map[string]bool{}
	for _, object := range r.objects() {
		overlaps[object.Resource] = overlaps[object.Resource] || object.CreateBeforeDestroy
		if object.CreateBeforeDestroy && slices.Contains(r.GoFirst, object.Address) {
			addresses = append(addresses, object.Address)
		}
	}
	return append(addresses, r.where(func(object engine.Object) bool {
		return r.verdict(object) == isUpdated && overlaps[r.plan.replacedUpstream(object)]
	})...)
}

// perhapsRenamed lists the held objects that probably nothing declares any more, if the plan has to create
// the first object of a block of the same type.
func (r *review) perhapsRenamed() []string {
	if len(r.atStake) == 0 {
		return nil
	}
	stored, created := map[string]bool{}, map[string]bool{}
	for _, object := range r.objects() {
		stored[object.Resource] = true
	}
	for _, change := range r.Result.Changes {
		if parsed, _ := addr.Parse(change.Address); change.Action == "create" && !stored[addr.WithoutKeys(change.Address)] {
			created[parsed.Type] = true
		}
	}
	moves := r.Layout.allMoves()
	return r.where(func(object engine.Object) bool {
		address, removed := graph.Destination(object.Address, moves)
		block, g := addr.BlockOf(address), r.Layout.Graph
		return created[object.Type] && !removed && g.Declared(block) == nil && (!mayDeclare(g, block) || r.verdict(object) == isDropped)
	})
}

func mayDeclare(g *graph.Graph, block addr.Block) bool {
	return slices.ContainsFunc(g.Waits, func(w *graph.Wait) bool { return w.MayDeclare(block) })
}

func (a *Attempt) summarize(addresses []string) string {
	const most = 5
	addresses = a.Layout.Graph.DisplayAll(addresses)
	if len(addresses) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(addresses[:most], ", "), len(addresses)-most)
	}
	return strings.Join(addresses, ", ")
}
