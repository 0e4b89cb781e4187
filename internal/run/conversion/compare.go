package conversion

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyconvert "github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/diag"
	"firn/internal/engine/functions"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// comparison evaluates the originals with HCL's own library, in which every object is unknown, and holds
// the translation to each value that comes out known.
type comparison struct {
	convert.Input
	after     *config.Config
	functions map[string]function.Function
	locals    map[string]hclsyntax.Expression
	values    map[string]cty.Value
	compared  int
	differing diag.List
}

// compare gives the number of values that are the same, or an error for those that are not.
func compare(in convert.Input, after *config.Config) (int, error) {
	c := &comparison{Input: in, after: after, locals: map[string]hclsyntax.Expression{}, values: map[string]cty.Value{}}
	c.functions = map[string]function.Function{"try": tryfunc.TryFunc, "can": tryfunc.CanFunc}
	for _, file := range in.Files {
		for _, b := range file.Body.Blocks {
			for name, a := range b.Body.Attributes {
				if b.Type == "locals" && in.Overridden[addr.Block{Kind: addr.Local, Name: name}] == nil {
					c.locals[name] = a.Expr
				}
			}
		}
	}
	for _, file := range in.Files {
		for _, b := range file.Body.Blocks {
			if address := convert.AddressOf(b.Type, b.Labels); address.Kind.HasType() || address.Kind == addr.Module || address.Kind == addr.Output {
				c.block(b, address)
			}
		}
	}
	if len(c.differing) > 0 {
		return 0, append(c.differing, unchanged("the translation is not the same configuration"))
	}
	return c.compared, nil
}

func (c *comparison) differs(at hcl.Range, format string, args ...any) {
	c.differing = append(c.differing, diag.Errorf(diag.Range{File: at.Filename, Line: at.Start.Line, Column: at.Start.Column}, format, args...))
}

// evaluate gives an expression's value, which is unknown if it fails or needs the engine.
func (c *comparison) evaluate(e hclsyntax.Expression, iterators map[string]cty.Value) cty.Value {
	names, members := maps.Collect(maps.All(iterators)), map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, traversal := range e.Variables() {
		switch address, _ := addr.BlockAt(traversal); {
		case names[traversal.RootName()] != cty.NilVal:
		case address.Kind == addr.Local:
			members["local"][address.Name] = c.local(address.Name)
		case address.Kind == addr.Variable:
			if members["var"][address.Name] = cty.DynamicVal; c.Values[address.Name] != cty.NilVal {
				members["var"][address.Name] = c.Values[address.Name]
			}
		default:
			names[traversal.RootName()] = cty.DynamicVal
		}
	}
	for name, values := range members {
		if len(values) > 0 {
			names[name] = cty.ObjectVal(values)
		}
	}
	_ = hclsyntax.VisitAll(e, func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok {
			if _, known := c.functions[call.Name]; !known {
				c.functions[call.Name] = engineFunction(functions.Bare(call.Name))
			}
		}
		return nil
	})
	// What an unknown leaves open, such as the other branch of a conditional, may decide a known part's type.
	if !cty.ObjectVal(names).IsWhollyKnown() {
		return cty.DynamicVal
	}
	v, problems := e.Value(&hcl.EvalContext{Variables: names, Functions: c.functions})
	if problems.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

// engineFunction is one of the engine's functions, whose result is unknown unless it is pure.
func engineFunction(name string) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !functions.Computes(name, args) {
				return cty.DynamicVal, nil
			}
			return functions.Call(name, args)
		},
	})
}

func (c *comparison) local(name string) cty.Value {
	if _, done := c.values[name]; !done {
		if c.values[name] = cty.DynamicVal; c.locals[name] != nil {
			c.values[name] = c.evaluate(c.locals[name], nil)
		}
	}
	return c.values[name]
}

func (c *comparison) block(b *hclsyntax.Block, address addr.Block) {
	translated := c.after.Loaded(address)
	if written := c.after.Written(address); written != nil {
		return
	} else if translated == nil {
		c.differs(b.DefRange(), "the translation does not declare %s", address)
		return
	}
	instances, known := c.instances(b.Body)
	isLeftToEngine := translated.Repeat == config.Single && !translated.Disabled && instances[""] == nil
	if !known || translated.Wait != nil || isLeftToEngine {
		return
	}
	var keys []string
	for _, instance := range translated.Instances {
		keys = append(keys, addr.Index(instance.Key))
	}
	if slices.Sort(keys); !slices.Equal(keys, slices.Sorted(maps.Keys(instances))) {
		c.differs(b.DefRange(), "the translation gives %s other instances", address)
		return
	}
	described := &schema.Block{Attributes: map[string]*schema.Attribute{"value": {Type: cty.DynamicPseudoType}}}
	if address.Kind != addr.Output {
		described = c.Schema(address, translated.Provider)
	}
	for _, instance := range translated.Instances {
		c.body(b.Body, instance.Body(), described, instances[addr.Index(instance.Key)])
	}
}

// instances gives the iterators of each instance, by its key as an address has it.
func (c *comparison) instances(body *hclsyntax.Body) (instances map[string]map[string]cty.Value, known bool) {
	instances = map[string]map[string]cty.Value{}
	if a := body.Attributes["count"]; a != nil {
		count, err := ctyconvert.Convert(c.evaluate(a.Expr, nil), cty.Number)
		if err != nil || !count.IsKnown() || count.IsNull() {
			return nil, false
		}
		n, _ := count.AsBigFloat().Int64()
		for i := range min(n, config.MaxInstances) {
			instances[addr.Index(cty.NumberIntVal(i))] = map[string]cty.Value{"count": cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(i)})}
		}
	} else if a := body.Attributes["for_each"]; a != nil {
		over := c.evaluate(a.Expr, nil)
		if !isIterable(over) {
			return nil, false
		}
		for key, element := range over.Elements() {
			instances[addr.Index(key)] = map[string]cty.Value{"each": pair(key, element)}
		}
	} else if enabled := c.enabled(body); !enabled.IsKnown() {
		return nil, false
	} else if enabled.True() {
		instances[""] = map[string]cty.Value{}
	}
	return instances, true
}

func (c *comparison) enabled(body *hclsyntax.Body) cty.Value {
	for _, b := range body.Blocks {
		if a := b.Body.Attributes["enabled"]; a != nil && b.Type == "lifecycle" {
			if enabled, err := ctyconvert.Convert(c.evaluate(a.Expr, nil), cty.Bool); err == nil && !enabled.IsNull() {
				return enabled
			}
			return cty.UnknownVal(cty.Bool)
		}
	}
	return cty.True
}

func isIterable(v cty.Value) bool { return v.IsWhollyKnown() && !v.IsNull() && v.CanIterateElements() }

func pair(key, element cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
}

func (c *comparison) body(body *hclsyntax.Body, set *eval.Attrs, described *schema.Block, iterators map[string]cty.Value) {
	if described == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		a, attribute := body.Attributes[name], described.Attributes[name]
		if attribute == nil {
			continue
		}
		want, wantErr := ctyconvert.Convert(c.evaluate(a.Expr, iterators), attribute.Type)
		if wantErr != nil || !want.IsWhollyKnown() {
			continue
		}
		got, err := ctyconvert.Convert(c.inNix(set, name), attribute.Type)
		if err == nil && !got.IsWhollyKnown() {
			continue
		} else if c.compared++; err != nil || !got.RawEquals(want) && (!got.IsNull() || !want.IsNull()) {
			c.differs(a.Range(), "the translation gives %s another value", name)
		}
	}
	if _, inEngine := set.Get("dynamic"); inEngine {
		return
	}
	for _, m := range described.Members() {
		if m.Inner != nil && m.Inner.Nesting != schema.NestingMap && body.Attributes[m.Name] == nil {
			c.nested(body, set, m, iterators)
		} else if m.Inner == nil && body.Attributes[m.Name] == nil && !c.inNix(set, m.Name).IsNull() {
			c.differs(body.Range(), "the translation would get %s from the project's Nix, as by perResource, which passes over *.tf blocks", m.Name)
		}
	}
}

// inNix is a member of a set as the engine will get it.
func (c *comparison) inNix(set *eval.Attrs, name string) cty.Value {
	a, ok := set.Get(name)
	if !ok {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	converter := c.after.Converter(nil)
	converter.Given = c.after.Typed
	v, err := converter.ToCty(a.Value, a.Pos)
	if err != nil { // it waits, since the check has reported any other failure
		return cty.DynamicVal
	}
	return v
}

// nested compares the nested blocks of one name.
func (c *comparison) nested(body *hclsyntax.Body, set *eval.Attrs, m schema.Member, iterators map[string]cty.Value) {
	var bodies []*hclsyntax.Body
	var scopes []map[string]cty.Value
	for _, b := range body.Blocks {
		if b.Type == m.Name {
			bodies, scopes = append(bodies, b.Body), append(scopes, iterators)
		} else if b.Type == "dynamic" && b.Labels[0] == m.Name {
			over, iterator := c.evaluate(b.Body.Attributes["for_each"].Expr, iterators), m.Name
			if !isIterable(over) {
				return
			} else if a := b.Body.Attributes["iterator"]; a != nil {
				iterator = hcl.ExprAsKeyword(a.Expr)
			}
			for key, element := range over.Elements() {
				inner := maps.Clone(iterators)
				inner[iterator] = pair(key, element)
				bodies, scopes = append(bodies, b.Body.Blocks[0].Body), append(scopes, inner)
			}
		}
	}
	var sets []eval.Value
	if a, ok := set.Get(m.Name); ok {
		switch v, _ := c.after.Plain(a.Value, a.Pos); v := v.(type) {
		case *eval.List:
			sets = v.Items()
		case *eval.Attrs:
			sets = []eval.Value{v}
		case eval.Null:
		default:
			return
		}
	}
	if len(sets) != len(bodies) {
		c.differs(body.Range(), "the translation has %d %s blocks here, and not %d", len(sets), m.Name, len(bodies))
		return
	}
	for i, item := range sets {
		if v, _ := c.after.Plain(item, 0); v != nil {
			if inner, known := v.(*eval.Attrs); known {
				c.body(bodies[i], inner, m.Inner.Block, scopes[i])
			}
		}
	}
}
