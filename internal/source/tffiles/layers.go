package tffiles

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/diag"
)

// The engine knows neither .tflocals nor .tfoverride. It gets copies of them as override files, whose
// names put them last. A local that is added, not replaced, also gets a declaration to override.

// layerLocal is a local of a .tflocals file.
type layerLocal struct {
	src  *file
	attr *hcl.Attribute
}

// layerOverride is a .tfoverride file.
type layerOverride struct {
	src    *file
	blocks hclsyntax.Blocks
}

func (f *Files) addLocalsLayer(src *file) error {
	body := src.body.(*hclsyntax.Body)
	attrs := inOrder(attributes(body))
	for _, block := range body.Blocks {
		if block.Type != "locals" || len(block.Labels) > 0 {
			return diag.Errorf(src.Range(block.DefRange()), "a locals file cannot hold this %s block", block.Type).
				WithFix("Write NAME = EXPRESSION lines, bare or in a locals block. Other blocks belong in a .tfoverride file.")
		}
		inner, problems := block.Body.JustAttributes()
		if problems.HasErrors() {
			return src.Diagnostics(problems)
		}
		attrs = append(attrs, inOrder(inner)...)
	}
	seen := map[string]*hcl.Attribute{}
	for _, attr := range attrs {
		if first := seen[attr.Name]; first != nil {
			return diag.Errorf(src.Range(attr.NameRange), "local.%s is set twice in this file", attr.Name).
				WithNote(src.Range(first.NameRange), "the other value").WithFix("Remove one of them.")
		}
		seen[attr.Name] = attr
		f.locals = append(slices.DeleteFunc(f.locals, func(l layerLocal) bool { return l.attr.Name == attr.Name }), layerLocal{src, attr})
		if err := f.merge(newLocal(src, attr), overridesAsLayer); err != nil {
			return err
		}
	}
	return nil
}

var overridable = []string{"resource", "data", "ephemeral", "module", "output", "provider", "variable", "locals", "terraform"}

func (f *Files) addOverrideLayer(src *file) error {
	body := src.body.(*hclsyntax.Body)
	if bare := inOrder(attributes(body)); len(bare) > 0 {
		return diag.Errorf(src.Range(bare[0].NameRange), "an override file holds only blocks").
			WithFix("Put %s inside the block that it changes. Bare values belong in a .tfvars or .tflocals file.", bare[0].Name)
	}
	for _, block := range body.Blocks {
		if !slices.Contains(overridable, block.Type) {
			return diag.Errorf(src.Range(block.DefRange()), "an override file cannot hold a %s block", block.Type).
				WithFix("%s", cmp.Or(diag.DidYouMean(block.Type, overridable), "Declare it in the environment's Nix file, envs/NAME.nix."))
		}
	}
	f.overrides = append(f.overrides, layerOverride{src, body.Blocks})
	return f.add(src, overridesAsLayer)
}

// span says which lines of a generated file are a copy, and of what.
type span struct {
	line, lines int
	from        diag.Range
}

// copier writes a generated file from pieces of the user's, keeping their columns.
type copier struct {
	text  []byte
	spans []span
}

func newCopier() *copier {
	return &copier{text: []byte("# " + Marker + " from .tflocals and .tfoverride files. Do not edit.\n")}
}

func (c *copier) write(text string) { c.text = append(c.text, text...) }

func (c *copier) copy(text string, from diag.Range) {
	c.spans = append(c.spans, span{bytes.Count(c.text, []byte("\n")) + 1, strings.Count(text, "\n") + 1, from})
	c.write(strings.Repeat(" ", from.Column-1) + text + "\n")
}

func (c *copier) copyLocal(src *file, attr *hcl.Attribute) {
	c.write("locals {\n")
	c.copy(src.Slice(attr.Range), src.Range(attr.Range))
	c.write("}\n")
}

// Layers gives the generated files, by name, through which the engine sees the .tflocals and
// .tfoverride files. declared tells whether Nix declares an address, and omitted whether that is left
// out of this round, so that its override must be too.
func (f *Files) Layers(declared, omitted func(address string) bool) (map[string][]byte, error) {
	files := map[string]*copier{}
	// The engine applies override files in the order of their names.
	prefix := "zz_firn"
	if f.lastOverride >= prefix {
		prefix = f.lastOverride + "_firn"
	}
	next := func() *copier {
		c := newCopier()
		files[fmt.Sprintf("%s_%03d_override.tf", prefix, len(files))] = c
		return c
	}
	hasBase := func(address string) bool { return !f.byAddress[address].NoBase || declared(address) }

	added := map[string]bool{}
	if len(f.locals) > 0 {
		values, declarations := next(), newCopier()
		files["firn_locals.tf"] = declarations
		for _, l := range f.locals {
			if address := "local." + l.attr.Name; !hasBase(address) || f.byAddress[address].NoBase && omitted(address) {
				added[address] = true
				declarations.write("locals {\n")
				declarations.copy(l.attr.Name+" = null", l.src.Range(l.attr.Range))
				declarations.write("}\n")
			}
			values.copyLocal(l.src, l.attr)
		}
	}
	var problems diag.List
	wanted := func(address string, at diag.Range) bool {
		switch {
		case added[address]:
			return true
		case omitted(address) && f.byAddress[address].NoBase:
			return false
		case !hasBase(address) && !strings.HasPrefix(address, "provider."):
			problems = append(problems, f.missingBase(address, at))
		}
		return true
	}
	for _, o := range f.overrides {
		c := next()
		for _, block := range o.blocks {
			address := blockAddress(o.src, block.AsHCLBlock())
			switch {
			case block.Type == "locals":
				for _, attr := range inOrder(attributes(block.Body)) {
					if wanted("local."+attr.Name, o.src.Range(attr.NameRange)) {
						c.copyLocal(o.src, attr)
					}
				}
			case f.byAddress[address] == nil || wanted(address, o.src.Range(block.DefRange())):
				c.copy(f.textForEngine(o.src, block), o.src.Range(block.Range()))
			}
		}
	}
	for _, d := range f.Variables {
		if d.Encrypted { // its own block need not say so
			next().write(fmt.Sprintf("variable %q {\n  sensitive = true\n}\n", d.Name))
		}
	}

	contents := map[string][]byte{}
	f.generated = map[string][]span{}
	for name, c := range files {
		contents[name], f.generated[name] = c.text, c.spans
	}
	return contents, problems.Err()
}

// textForEngine is a block's text. A variable's default is blanked unless the variable is known to be
// no secret: the engine does not need it, as firn passes every variable's value.
func (f *Files) textForEngine(src *file, block *hclsyntax.Block) string {
	whole := block.Range()
	text := []byte(src.Slice(whole))
	attr := block.Body.Attributes["default"]
	if block.Type != "variable" || attr == nil {
		return string(text)
	}
	if d := f.variable(block.Labels[0]); d != nil && !d.IsSecret() {
		return string(text)
	}
	for i := attr.SrcRange.Start.Byte; i < attr.SrcRange.End.Byte; i++ {
		if c := &text[i-whole.Start.Byte]; *c != '\n' {
			*c = ' '
		}
	}
	return string(text)
}

func (f *Files) missingBase(address string, at diag.Range) *diag.Diagnostic {
	var candidates []string
	for _, b := range f.Blocks {
		if !b.NoBase {
			candidates = append(candidates, b.Address)
		}
	}
	d := diag.Errorf(at, "there is no %s to override", address)
	if d.Fix = diag.DidYouMean(address, candidates); d.Fix == "" {
		d.Fix = "An override changes what is declared elsewhere. Add blocks in envs/NAME.nix, and locals in a .tflocals file."
	}
	return d
}

// Locate maps a place in the files that Layers last gave to the user's own file.
func (f *Files) Locate(r diag.Range) (diag.Range, bool) {
	for _, s := range f.generated[filepath.Base(r.File)] {
		if r.Line < s.line || r.Line >= s.line+s.lines {
			continue
		}
		r.File, r.Line = s.from.File, r.Line+s.from.Line-s.line
		if r.EndLine != 0 {
			r.EndLine += s.from.Line - s.line
		}
		return r, true
	}
	return r, false
}

// AddedLocals gives the code of the locals in .tflocals files, if that is all that the layers do and
// no *.tf file sets any of them. Such locals need no override file.
func (f *Files) AddedLocals() (code map[string]string, ok bool) {
	code = map[string]string{}
	for _, l := range f.locals {
		b := f.byAddress["local."+l.attr.Name]
		if !b.NoBase || slices.ContainsFunc(b.Settings[0].Replaced, func(r diag.Range) bool {
			_, _, isEngines := SplitName(filepath.Base(r.File))
			return isEngines
		}) {
			return nil, false
		}
		if code[l.attr.Name] = b.Settings[0].Text; strings.Contains(b.Settings[0].Text, "\n") {
			code[l.attr.Name] += "\n" // a heredoc ends with its line
		}
	}
	return code, len(f.overrides) == 0
}
