package lower

import (
	"cmp"
	"fmt"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/nix/syntax"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// draft is a block while it is being lowered. All that lowering finds out about the block is
// collected here, so that throwing a draft away undoes it.
type draft struct {
	*lowerer
	graph.Block

	source  *config.Block  // nil if only *.tf files have the block
	index   int            // of source, among all that are loaded
	written *tffiles.Block // nil if they neither declare nor override it
	// avoiding holds the blocks that a branch must not read until it is known to be taken.
	avoiding map[addr.Block]bool

	why    config.Decision
	reads  map[addr.Block]graph.Read
	shapes []config.Shape
	texts  []literalText
}

// newDraft makes a draft that is not part of the graph.
func (l *lowerer) newDraft(address addr.Block) *draft {
	return &draft{lowerer: l, Block: graph.Block{Address: address, Display: address.String()}, reads: map[addr.Block]graph.Read{}}
}

// read records that the block refers to another, or depends on it.
func (d *draft) read(r graph.Read) {
	if old, ok := d.reads[r.Block]; ok {
		r = graph.Read{Block: r.Block, At: old.At, Speculative: old.Speculative && r.Speculative, ByName: old.ByName || r.ByName}
	}
	d.reads[r.Block] = r
}

// fail records a mistake, if err is one.
func (d *draft) fail(err error) { d.Mistakes = append(d.Mistakes, diag.From(err)...) }

// waitFor makes the block wait for a definition that could add to what it names.
func (d *draft) waitFor(w *config.Wait) {
	d.why = d.why.With(config.Decision{Missing: []string{w.Display}, After: []*config.Wait{w}})
}

// site is the place that a value is lowered for.
type site struct {
	path string // unique in the graph; the key of a callback that is made here
	pos  syntax.Pos
	ty   cty.Type // what the provider expects, or cty.NilType
	// self is the address of the instance that the engine calls self here, if any.
	self string
	// speculative says that it lies in a branch which may not be taken.
	speculative bool
	// destroying says that the engine evaluates it while it destroys, when it cannot call firn.
	destroying bool
	// inner says that it lies in an input of a callback.
	inner bool
	// parts says that a part of an object stands for itself here, and not for an address that it may hold.
	parts bool
	depth config.Depth
}

// siteOf is the place of one of the block's instances.
func (d *draft) siteOf(instance *config.Instance) site {
	at := site{path: instance.Address(), pos: instance.Pos}
	if d.Address.Name == "" {
		at.path += fmt.Sprintf("[%d]", d.index)
	}
	return at
}

// MemberPath is the path of a member of the value at a path.
func MemberPath(path, name string) string {
	if graph.IsWord(name) || hclsyntax.ValidIdentifier(name) {
		return path + "." + name
	}
	return path + "[" + graph.Format(cty.StringVal(name)) + "]"
}

func (at site) member(name string, pos syntax.Pos) site {
	at.path, at.pos, at.ty = MemberPath(at.path, name), cmp.Or(pos, at.pos), cty.NilType
	at.depth = at.depth.Next()
	return at
}

func (at site) item(i int) site {
	at.path, at.ty = fmt.Sprintf("%s[%d]", at.path, i), cty.NilType
	at.depth = at.depth.Next()
	return at
}

func (at site) typed(ty cty.Type) site {
	at.ty = ty
	return at
}
