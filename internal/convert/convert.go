package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/layout"
	"firn/internal/source/vars"
)

// File is a file in the engine's native syntax. The ranges in Body name Path.
type File struct {
	Path string
	Text []byte
	Body *hclsyntax.Body
	// Imports are the names of the files that its translation is to import.
	Imports []string
}

// Input is the files to translate, and what is known of the project around them. Its functions must be set.
type Input struct {
	Files     []*File
	Variables map[string]*vars.Declaration
	// Values are those that the variables have now, where they have one.
	Values map[string]cty.Value
	// Schema describes a block that has a type or is a provider, or the variables of a module. provider
	// is the local name of its provider. It gives nil if it cannot.
	Schema func(b addr.Block, provider string) *schema.Block
	// Overridden names the arguments that other files override. A local has one.
	Overridden map[addr.Block][]string
	// Fixed are those of them that an override file of the engine's own overrides, which needs them in its language.
	Fixed map[addr.Block]bool
	// Exposed are the locals that other files read.
	Exposed []string
	// EnvIsWorkspace says that each environment has the workspace of its own name.
	EnvIsWorkspace bool
	// IsPublicText reports whether a path in the project is a file that is no secret, and whose text is the same
	// to Nix and to the engine.
	IsPublicText func(path string) bool
}

// Result is a translation.
type Result struct {
	// Nix has the text for each of the files.
	Nix []string
	// Kept is the text of the blocks that stay in the engine's language, and KeptBlocks lists them.
	Kept       string
	KeptBlocks []Remainder
	// Expressions are those that became a tf.expr.
	Expressions []Remainder
	// Arguments counts the arguments and locals that have an expression for a value, and Left those of them that hold a tf.expr.
	Arguments, Left int
}

// Remainder is code that has not become Nix.
type Remainder struct {
	Range hcl.Range
	// Reason follows "because".
	Reason string
}

// block is a block at the top of a file.
type block struct {
	*hclsyntax.Block
	address addr.Block
}

// project is what lasts from one pass to the next.
type project struct {
	Input
	texts     map[string][]byte
	blocks    map[*File][]*block
	byAddress map[addr.Block]*block
	locals    map[string]*hclsyntax.Attribute

	// The decisions. Each text is a reason.
	needs           map[string]need // of locals
	verbatim        map[hclsyntax.Expression]string
	repeatsInEngine map[*block]string
	kept            map[*block]string
}

// pass is one translation of all files. It stands only if it has changed no decision.
type pass struct {
	*project
	changed bool
	// gaveUp is the reason why what is being written has no form in Nix, or "".
	gaveUp      string
	definitions map[string]value
	instances   map[*schema.Block]typ
	left        map[hcl.Range]string
	// quoted is the text that is copied as it is, comments included.
	quoted []hcl.Range
	// merged are the anchors of each file's blocks that have no member of their own.
	merged map[string]anchors
	// folding are the sets that join the path before them if they have one member.
	folding map[*layout.Set]bool
	result  Result
}

// Convert translates files that the engine accepts.
func Convert(in Input) *Result {
	whole := newProject(in)
	for {
		p := &pass{
			project: whole, definitions: map[string]value{}, instances: map[*schema.Block]typ{}, left: map[hcl.Range]string{},
			merged: map[string]anchors{}, folding: map[*layout.Set]bool{},
		}
		for _, name := range in.Exposed {
			p.demand(name, typed)
		}
		sets := make([]*layout.Set, len(in.Files))
		for i, file := range in.Files {
			sets[i] = p.file(file)
		}
		if p.changed {
			continue
		}
		for i, file := range in.Files {
			p.result.Nix = append(p.result.Nix, p.print(file, sets[i]))
		}
		for _, at := range slices.SortedFunc(maps.Keys(p.left), func(a, b hcl.Range) int {
			return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
		}) {
			p.result.Expressions = append(p.result.Expressions, Remainder{at, p.left[at]})
		}
		return &p.result
	}
}

func newProject(in Input) *project {
	p := &project{
		Input: in, texts: map[string][]byte{}, blocks: map[*File][]*block{}, byAddress: map[addr.Block]*block{}, locals: map[string]*hclsyntax.Attribute{},
		needs: map[string]need{}, verbatim: map[hclsyntax.Expression]string{}, repeatsInEngine: map[*block]string{}, kept: map[*block]string{},
	}
	versioned := false
	for _, file := range in.Files {
		p.texts[file.Path] = file.Text
		for _, written := range file.Body.Blocks {
			b := &block{Block: written, address: AddressOf(written.Type, written.Labels)}
			if p.blocks[file] = append(p.blocks[file], b); b.address.Name != "" {
				p.byAddress[b.address] = b
			}
			for _, inner := range b.Body.Blocks {
				if address := AddressOf(inner.Type, inner.Labels); b.Type == "check" && address.Kind == addr.Data {
					p.byAddress[address] = &block{Block: inner, address: address}
				}
			}
			if p.kept[b] = p.obstacle(b); b.Type == "locals" && p.kept[b] == "" {
				maps.Copy(p.locals, b.Body.Attributes)
			} else if b.Type == "terraform" && b.Body.Attributes["required_version"] != nil {
				if versioned {
					p.kept[b] = "Nix takes only one required_version"
				}
				versioned = true
			}
		}
	}
	return p
}

// AddressOf is the address of a block of this type and these labels.
func AddressOf(blockType string, labels []string) addr.Block {
	address := addr.Block{Kind: addr.Kind(blockType)}
	if blockType == "variable" {
		address.Kind = addr.Variable
	}
	if len(labels) > 0 {
		address.Name = labels[len(labels)-1]
	}
	if len(labels) > 1 {
		address.Type = labels[0]
	}
	return address
}

func (p *project) source(at hcl.Range) string { return string(at.SliceBytes(p.texts[at.Filename])) }

func (p *pass) print(file *File, set *layout.Set) string {
	header := p.annotate(file, set)
	layout.Walk(set, p.fold)
	if len(file.Imports) > 0 {
		imports := &layout.List{}
		for _, name := range file.Imports {
			var path layout.Node = layout.Word("./" + name)
			if !barePath.MatchString(name) {
				path = &layout.Binary{Left: layout.Word("./."), Op: "+", Right: layout.Quoted("/" + name)}
			}
			imports.Members = append(imports.Members, &layout.Member{Value: path})
		}
		binding := bind("imports", imports)
		if len(set.Members) > 0 && !slices.Equal(set.Members[0].Above[:min(1, len(set.Members[0].Above))], []string{""}) {
			binding.Below = []string{""}
		}
		set.Members = slices.Insert(set.Members, 0, binding)
	}
	return layout.Module(header, moduleArguments, set)
}

// fold writes a = { b = c; } as a.b = c, in a node that is a set.
func (p *pass) fold(n layout.Node) bool {
	if set, ok := n.(*layout.Set); ok {
		for _, m := range set.Members {
			if inner, _ := m.Value.(*layout.Set); p.folding[inner] && len(inner.Members) == 1 && !inner.Members[0].HasNotes() {
				m.Path, m.Value = append(m.Path, inner.Members[0].Path...), inner.Members[0].Value
			}
		}
	}
	return true
}

// keep copies a block, with the comments right above it, to the text that stays in the engine's language.
func (p *pass) keep(b *block) {
	at, text := b.Range(), string(p.texts[b.Range().Filename])
	for start := strings.LastIndexByte(text[:at.Start.Byte], '\n'); start > 0; {
		start = strings.LastIndexByte(text[:start], '\n')
		if line := strings.TrimLeft(text[start+1:], " \t"); !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
			break
		}
		at.Start.Byte = start + 1
	}
	if p.result.Kept != "" {
		p.result.Kept += "\n"
	}
	p.result.Kept += p.source(at) + "\n"
	p.result.KeptBlocks = append(p.result.KeptBlocks, Remainder{b.DefRange(), p.kept[b]})
	p.quoted = append(p.quoted, at)
	p.exposeLocals(b.Block)
}
