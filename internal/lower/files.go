package lower

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
)

// The generated files. The override file adds required_providers, whether or not *.tf files have some.
const (
	MainFile     = "firn.tf.json"
	OverrideFile = "firn_override.tf.json"
	NativeFile   = "firn_callers.tf"
)

const doNotEdit = ". Do not edit: each run of firn replaces it."

// Placeholder is a resource that is never planned. Whatever reads it is left out of a plan too.
const Placeholder = "terraform_data.firn--waiting"

// planning is a variable that is unknown while the engine only validates.
const planning = "firn--planning"

// FileOptions says what to write beyond a layout's units.
type FileOptions struct {
	// Outline writes every block as a stub: enough for init, and valid before any schema is known.
	Outline bool
	// Emptied are waiting blocks to write without instances but with their guards, so that the
	// engine destroys objects of theirs. The units may be another program's.
	Emptied []*Unit
	// Overlapping gives, for those of them whose objects have create_before_destroy, the blocks that
	// these depend on. The engine passes that setting upstream, and cannot order the plan without it.
	Overlapping map[addr.Block][]addr.Block
	// Aliases are provider configurations that held objects use.
	Aliases []string
	// Sources are further providers to require, so that the lock file keeps them.
	Sources []string
	// Standalone writes one file that needs nothing of firn's.
	Standalone bool
}

// Files is the generated configuration.
type Files struct {
	Contents map[string][]byte
	// Carriers are the resources through which a plan observes the probes, with the blocks that each reads.
	Carriers map[string][]addr.Block
	// Stubs are the blocks that are only there to be named, and must not be planned.
	Stubs []addr.Block

	layout   *Layout
	lines    map[string][]origin
	groups   [][]*Probe
	observed map[string]Fact
}

// document is the top level of a file. It finds the body for a type without a search.
type document struct {
	root    *node
	types   map[addr.Block]*node
	helpers map[string]bool // those that are written

	// callers takes the units in isNative.
	callers  *nativeWriter
	isNative map[*Unit]bool
}

func (d *document) add(address addr.Block, body *node, from origin) {
	kind := address.Kind
	switch {
	case kind == addr.Terraform:
		d.root.at("terraform").members = append(d.root.at("terraform").members, body.members...)
	case address.Name == "":
		body.pos = from.pos
		appendBlock(d.root, kind.Key(), body, 0)
	case kind == addr.Provider:
		body.pos = from.pos
		appendBlock(d.root.at("provider"), strings.SplitN(address.Name, ".", 2)[0], body, from.pos)
	default:
		group := addr.Block{Kind: kind, Type: address.Type}
		if d.types[group] == nil {
			if d.types[group] = d.root.at(kind.Key()); kind.HasType() {
				d.types[group] = d.types[group].at(address.Type)
			}
		}
		d.types[group].members = append(d.types[group].members, member{name: address.Name, value: body, origin: from})
	}
}

// Files writes the layout out.
func (l *Layout) Files(o FileOptions) (*Files, error) {
	p := l.Program
	f := &Files{layout: l, Carriers: map[string][]addr.Block{}, observed: map[string]Fact{}}
	d := &document{root: newBody(), types: map[addr.Block]*node{}, helpers: map[string]bool{}}
	override := newBody()
	if o.Standalone {
		override = d.root
	} else {
		d.callers, d.isNative = newNativeWriter(), l.nativeUnits()
		for _, root := range []*node{d.root, override} {
			root.add("//", raw(tffiles.Marker+doNotEdit), 0)
		}
	}
	p.writeRequirements(override, o)
	for _, v := range p.Config.Variables {
		if v.Body != nil {
			d.add(addr.Block{Kind: addr.Variable, Name: v.Name}, variableBlock(v), origin{pos: v.Body.Pos})
		}
	}
	written := map[addr.Block]bool{}
	for _, u := range o.Emptied {
		block := u.emptied()
		if upstream := o.Overlapping[u.Address]; len(upstream) > 0 {
			lifecycle := &node{kind: bodyNode, members: slices.Clone(block.at("lifecycle").members)}
			block.members = slices.DeleteFunc(block.members, func(m member) bool { return m.name == "lifecycle" })
			block.add("lifecycle", lifecycle.add("create_before_destroy", literal(cty.True), 0), 0).add("depends_on", rawList(blockNames(upstream)), 0)
		}
		d.add(u.Address, block, origin{pos: u.Block.Pos})
		written[u.Address] = true
	}
	for _, u := range p.Units {
		if u.body != nil && (u.Address.Name == "" || !written[u.Address]) {
			written[u.Address] = f.writeUnit(d, u, o)
		}
	}
	f.writeUndeclared(d, written, o)
	if !o.Outline && !o.Standalone {
		f.writeCarriers(d)
	}
	if len(f.Stubs) > 0 {
		d.add(addr.BlockOf(Placeholder), newBody().add("count", literal(cty.Zero), 0), origin{})
		f.Stubs = append(f.Stubs, addr.BlockOf(Placeholder))
	}
	main, overrides := encode(d.root), encode(override)
	layers, err := p.Config.Files.Layers(
		func(address string) bool { return written[addr.BlockOf(address)] },
		func(address string) bool {
			b, w := p.Config.Find(addr.BlockOf(address))
			return !written[addr.BlockOf(address)] && (b != nil || w != nil)
		})
	f.Contents = map[string][]byte{MainFile: main.out}
	f.lines = map[string][]origin{MainFile: main.lines, OverrideFile: overrides.lines}
	if !o.Standalone {
		f.Contents[OverrideFile] = overrides.out
	}
	if len(d.isNative) > 0 {
		f.Contents[NativeFile], f.lines[NativeFile] = append(d.callers.out, '\n'), d.callers.lines
	}
	maps.Copy(f.Contents, layers)
	return f, err
}

func (p *Program) writeRequirements(root *node, o FileOptions) {
	required := newBody()
	require := func(name, source, version string, from origin) {
		entry := newBody().add("source", raw(source), 0)
		if version != "" {
			entry.add("version", raw(version), 0)
		}
		if required.get(name) == nil {
			required.members = append(required.members, member{name: name, value: entry, origin: from})
		}
	}
	for _, r := range p.Config.Requirements() {
		// An entry here replaces the one in a *.tf file as a whole.
		if _, inFiles := p.Config.Files.RequiredProviders[r.Name]; r.Stated || !inFiles && !o.Standalone {
			require(r.Name, r.Source, r.Version, origin{pos: r.Pos})
		}
	}
	if !o.Standalone {
		require("firn", schema.FirnSource, "", origin{})
		require("terraform", schema.BuiltinSource, "", origin{})
	}
	for i, source := range o.Sources {
		name := p.Config.NameOf(source)
		if known := p.Config.SourceOf(name); !strings.HasSuffix("/"+source, "/"+strings.ToLower(known)) {
			require(fmt.Sprint("firn-kept-", i), source, "", origin{})
		} else if _, inFiles := p.Config.Files.RequiredProviders[name]; !inFiles {
			require(name, known, "", origin{})
		}
	}
	if len(required.members) > 0 {
		root.at("terraform").add("required_providers", required, 0)
	}
}

// writeUnit writes a Nix unit in the form that this round needs, and reports whether it wrote any.
func (f *Files) writeUnit(d *document, u *Unit, o FileOptions) bool {
	l, kind := f.layout, u.Address.Kind
	from := origin{}
	if u.Block != nil {
		from.pos = u.Block.Pos
	}
	waits := l.waiting[u] != nil || u.failed
	switch {
	case kind == addr.Terraform:
		d.add(u.Address, u.body, from)
	case kind == addr.Moved || kind == addr.Removed:
		for _, m := range u.Moves {
			if !o.Outline && l.moveWaits(u, m) == nil {
				block := newBody().add("from", raw(m.From), 0)
				if m.To != "" {
					block.add("to", raw(m.To), 0)
				}
				block.members = append(block.members, u.body.members...)
				d.add(u.Address, block, from)
			}
		}
	case kind == addr.Provider && (waits || o.Outline):
		d.add(u.Address, &node{kind: bodyNode, members: u.static.members}, from)
	case kind == addr.Module && u.static.get("source") == nil:
		return false
	case (waits || o.Outline) && (l.named[u.Address] || o.Outline && kind == addr.Module):
		d.add(u.Address, u.stub(l.single[u.Address]), from)
		f.Stubs = append(f.Stubs, u.Address)
	case waits || o.Outline || l.Program.options.Destroy && (kind == addr.Output || kind == addr.Check || kind == addr.Import) && !l.named[u.Address]:
		return false
	case !l.Plans(u):
		return false
	case u.empty:
		d.add(u.Address, u.emptied(), from)
	default:
		if u.Block != nil && len(u.Block.Instances) > 1 {
			from = (&table{instances: u.Block.Instances}).origin(instancePlaces(u))
		}
		if d.isNative[u] {
			d.callers.resource(u.Address, l.withDependencies(u), from)
		} else {
			d.add(u.Address, l.withDependencies(u), from)
		}
		if u.table != nil {
			d.add(addr.Block{Kind: addr.Local, Name: localName(u.Address)}, u.table, origin{pos: from.pos})
		}
		for _, name := range slices.Sorted(maps.Keys(u.helpers)) {
			if !d.helpers[name] {
				d.add(addr.Block{Kind: addr.Local, Name: name}, code(u.helpers[name]), origin{pos: from.pos})
				d.helpers[name] = true
			}
		}
	}
	return true
}

// writeUndeclared writes stubs for what is named, and that only a waiting definition could declare.
func (f *Files) writeUndeclared(d *document, written map[addr.Block]bool, o FileOptions) {
	l := f.layout
	c := l.Program.Config
	for _, b := range slices.SortedFunc(maps.Keys(l.named), addr.Compare) {
		if _, w := c.Find(b); l.named[b] && w != nil && !written[b] && (b.Kind.HasType() || b.Kind == addr.Local) {
			described, _ := c.SchemaOf(b, addr.ImpliedProvider(b.Type))
			d.add(b, (&Unit{Address: b, body: requiredOutline(described), static: newBody()}).stub(l.single[b]), origin{pos: w.Pos})
			f.Stubs, written[b] = append(f.Stubs, b), true
		}
	}
	for _, name := range o.Aliases {
		b := addr.Block{Kind: addr.Provider, Name: name}
		if _, alias, ok := strings.Cut(name, "."); ok && !written[b] && c.Written(b) == nil {
			d.add(b, newBody().add("alias", raw(alias), 0), origin{})
			written[b] = true
		}
	}
}

// withDependencies is a unit's body with its depends_on, which includes the objects that decided its shape.
func (l *Layout) withDependencies(u *Unit) *node {
	kind := u.Address.Kind
	if u.Block == nil || !kind.HasType() && kind != addr.Module && kind != addr.Output {
		return u.body
	}
	blocks := slices.Clone(u.after)
	// depends_on would put off the reading of a data source, or of those in a module, so the
	// resources that read them depend on what decided them.
	if kind == addr.Resource {
		blocks = append(blocks, l.deciders(u, map[*Unit]bool{})...)
	}
	blocks = slices.DeleteFunc(blocks, func(b addr.Block) bool {
		other := l.Program.units[b]
		return b == u.Address || b.Kind == addr.Variable || other != nil && !l.Plans(other)
	})
	if len(blocks) == 0 {
		return u.body
	}
	return (&node{kind: bodyNode, members: slices.Clone(u.body.members)}).add("depends_on", rawList(blockNames(blocks)), 0)
}

// deciders lists the blocks that decided a unit's shape, or that of the data sources and modules
// that it reads. While destroying, they include those that its provider was configured from.
func (l *Layout) deciders(u *Unit, seen map[*Unit]bool) []addr.Block {
	p := l.Program
	var blocks []addr.Block
	for _, name := range u.Why.Used {
		if probe := p.Probes[name]; probe != nil && !probe.OfProvider {
			blocks = append(blocks, probe.Reads...)
		}
	}
	for _, other := range p.Needs(u) {
		if kind := other.Address.Kind; kind != addr.Resource && !seen[other] {
			seen[other] = true
			if blocks = append(blocks, l.deciders(other, seen)...); kind == addr.Provider && p.options.Destroy && other.Block != nil {
				blocks = append(blocks, other.Reads()...)
			}
		}
	}
	return blocks
}
