package mock

import (
	"cmp"
	"maps"
	"slices"

	"firn/internal/diag"
)

// Mistakes lists the mocks whose values did not fit the objects that they name.
func (t *Table) Mistakes() diag.List {
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.mistakes.Unique()
}

// Unused lists the parts of a mock, which may be nil, that nothing has taken so far.
func (t *Table) Unused(root *Node) diag.List {
	t.lock.Lock()
	defer t.lock.Unlock()
	return root.unused()
}

func (n *Node) unused() (found diag.List) {
	for name, member := range n.sorted() {
		switch {
		case member.taken:
		case member.why != "":
			found = append(found, hasNoEffect(member, member.why))
		case !member.reached:
			found = append(found, namesNothing(member, name, slices.Collect(maps.Keys(n.offered))))
		case !member.isSet() && !member.isList():
			found = append(found, diag.Errorf(member.At, "%s must be a set, not %s", member.Path, kindOf(member.Value)).
				WithFix(`A mock gives attributes their values, as in mock.resource.TYPE.NAME.id = "…";`))
		default:
			found = append(found, member.unused()...)
		}
	}
	return found
}

func hasNoEffect(n *Node, why string) *diag.Diagnostic {
	return diag.Errorf(n.At, "%s has no effect", n.Path).WithDetail("%s", why).WithFix("Remove it.")
}

func namesNothing(n *Node, name string, candidates []string) *diag.Diagnostic {
	candidates = slices.DeleteFunc(candidates, func(other string) bool { return other == name })
	return diag.Errorf(n.At, "%s names nothing in this test", n.Path).
		WithFix("%s", cmp.Or(diag.DidYouMean(name, candidates), "Name something that this test has, and whose provider is not in real, or remove the mock."))
}
