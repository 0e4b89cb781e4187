package lower

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/source/config"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// helper is a local of firn's own, which does once what the engine would do for each of its readers.
type helper struct{ name, expr string }

// manyInstances is the size from which a block is read through a helper.
const manyInstances = 100

func isLarge(b *config.Block) bool { return b != nil && len(b.Instances) >= manyInstances }

// mayUseHelpers is false for a data source, whose read the engine puts off only for a direct reference.
func (p *Program) mayUseHelpers(u *Unit) bool {
	return !p.options.Export && slices.Contains([]addr.Kind{addr.Resource, addr.Module, addr.Output, addr.Local}, u.Address.Kind)
}

// use gives the reference to a helper. Units may share one.
func (u *Unit) use(h helper) string {
	if u.helpers == nil {
		u.helpers = map[string]string{}
	}
	u.helpers[h.name] = h.expr
	return "local." + h.name
}

// gathered reads an attribute of one instance from a local that has it for all of them. The engine
// decodes every instance of a block for each reference to one, which would take quadratic time.
func (p *Program) gathered(u *Unit, r *config.Reference) string {
	key := strings.TrimPrefix(r.Instance, r.Block.String())
	if key == "" || !hclsyntax.ValidIdentifier(r.Attribute) || !r.Block.Kind.HasType() || !isLarge(p.Config.Loaded(r.Block)) {
		return r.String()
	}
	return u.use(helper{
		name: "firn--each-" + r.Attribute + strings.TrimPrefix(localName(r.Block), "firn"),
		expr: "{for key, instance in " + r.Block.String() + " : key => instance." + r.Attribute + "}",
	}) + key
}
