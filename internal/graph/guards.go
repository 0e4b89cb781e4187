package graph

import "slices"

// Guards is what the engine must know of a block while it destroys an instance of it, also one that
// is no longer declared.
type Guards struct {
	PreventDestroy bool
	// MayPreventDestroy says that the code sets prevent_destroy to something that is not known.
	MayPreventDestroy bool
	// At is where prevent_destroy is set.
	At Origin
	// Provisioners are those that run on destroy, and Connection is the one that they share.
	Provisioners, Connection Nested
	// Unwritable says that the code has a destroy provisioner which cannot be written without an instance's value.
	Unwritable bool
	// Unseen says that too little of the body is known to tell whether it has any guard.
	Unseen bool
}

// GuardsOf picks the guards from a block's meta-arguments.
func GuardsOf(meta *Body) Guards {
	var g Guards
	if m, ok := meta.First(LifecycleBlock).Member("prevent_destroy"); ok && IsTrue(m.Value) {
		g.PreventDestroy, g.At = true, m.At
	}
	if all, _ := meta.Group(ProvisionerBlock); slices.ContainsFunc(all.Bodies, RunsOnDestroy) {
		g.Provisioners = all
		g.Provisioners.Bodies = slices.DeleteFunc(slices.Clone(all.Bodies), func(b *Body) bool { return !RunsOnDestroy(b) })
		g.Connection, _ = meta.Group(ConnectionBlock)
	}
	return g
}

// RunsOnDestroy reports whether a provisioner is a destroy provisioner.
func RunsOnDestroy(provisioner *Body) bool {
	when, _ := provisioner.Argument("when").(Keyword)
	return when == "destroy"
}

// Any reports whether there is a guard that can be written.
func (g Guards) Any() bool { return g.PreventDestroy || len(g.Provisioners.Bodies) > 0 }

// Known reports whether Meta has every guard of the block.
func (g Guards) Known() bool { return !g.Unwritable && !g.Unseen && !g.MayPreventDestroy }

// Meta is the guards as meta-arguments.
func (g Guards) Meta() *Body {
	meta := &Body{}
	if g.PreventDestroy {
		meta.Add(One(LifecycleBlock, &Body{At: g.At, Arguments: []Member{{Name: "prevent_destroy", Value: Bool(true), At: g.At}}}))
	}
	return meta.Add(g.Provisioners).Add(g.Connection)
}

// Or is the guards of a block that has either these or the others.
func (g Guards) Or(other Guards) Guards {
	if !g.PreventDestroy && !g.MayPreventDestroy {
		g.At = other.At
	}
	g.PreventDestroy, g.MayPreventDestroy = g.PreventDestroy || other.PreventDestroy, g.MayPreventDestroy || other.MayPreventDestroy
	g.Unwritable = g.Unwritable || other.Unwritable || !g.Provisioners.Equal(other.Provisioners) || !g.Connection.Equal(other.Connection)
	g.Unseen = g.Unseen || other.Unseen
	return g
}
