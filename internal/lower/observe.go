package lower

import (
	"fmt"
	"strconv"
	"strings"

	"firn/internal/addr"

	"github.com/zclconf/go-cty/cty"
)

// writeCarriers adds, for each group of probes that read the same blocks, a resource whose count
// passes their values to firn. It has no instances, so it leaves nothing in the plan or the state.
func (f *Files) writeCarriers(d *document) {
	groupOf := map[string]int{}
	for _, probe := range f.layout.Probes {
		key := fmt.Sprint(probe.Reads)
		if probe.Reference == nil { // code can fail, and must not take others with it
			key = probe.Name
		}
		if _, ok := groupOf[key]; !ok {
			groupOf[key], f.groups = len(f.groups), append(f.groups, nil)
		}
		f.groups[groupOf[key]] = append(f.groups[groupOf[key]], probe)
	}
	if len(f.groups) > 0 {
		d.add(addr.Block{Kind: addr.Variable, Name: planning}, newBody().add("default", literal(cty.True), 0), origin{})
	}
	for i, group := range f.groups {
		var values, flags []string
		// The engine decodes all of a block's instances for each reference to one, so a group names the block once.
		block := "null"
		for _, probe := range group {
			expr := probe.Expr
			if r := probe.Reference; r != nil && len(group) > 1 && r.Block.Kind.HasType() && r.Instance != r.Block.String() {
				block = r.Block.String()
				expr = "firn_block" + strings.TrimPrefix(expr, block)
			}
			values, flags = append(values, expr), append(flags, "issensitive(jsonencode("+expr+"))")
		}
		all := "[" + strings.Join(values, ", ") + "]"
		// jsonencode cannot see into a value that is partly unknown, but a function's result has the
		// marks of all its arguments.
		anySecret := `issensitive(provider::firn::observe("", ` + all + "))"
		call := fmt.Sprintf(`provider::firn::observe("%d", [var.%s, %s, [%s], %s])`, i, planning, all, strings.Join(flags, ", "), anySecret)
		carrier := addr.Block{Kind: addr.Resource, Type: "terraform_data", Name: fmt.Sprint("firn--observe-", i)}
		d.add(carrier, newBody().add("count", code("length([for firn_block in ["+block+"] : "+call+"]) - 1"), 0), origin{pos: group[0].Pos})
		f.Carriers[carrier.String()] = group[0].Reads
	}
}

// Observe answers provider::firn::observe. It may be called in parallel.
func (f *Files) Observe(key string, args cty.Value) {
	i, err := strconv.Atoi(key)
	if err != nil || i >= len(f.groups) || !args.IsKnown() {
		return
	}
	parts := args.AsValueSlice()
	if !parts[0].IsKnown() { // the engine is only validating
		return
	}
	lock := f.layout.Program.options.Lock
	lock.Lock()
	defer lock.Unlock()
	for j, probe := range f.groups[i] {
		index := cty.NumberIntVal(int64(j))
		fact, flag := Fact{Value: parts[1].Index(index)}, parts[2].Index(index)
		if !flag.IsKnown() {
			flag = parts[3]
		}
		switch {
		case probe.OfProvider && fact.Value.IsWhollyKnown():
			fact = Fact{Value: cty.True}
		case probe.OfProvider || !fact.Value.IsKnown() || !flag.IsKnown():
			fact = Unknown
		case flag.True():
			fact = Fact{Value: cty.DynamicVal, Secret: true}
		}
		f.observed[probe.Name] = fact
	}
}

// Observed gives what a plan of these files reported. A probe that it did not reach is absent.
func (f *Files) Observed() map[string]Fact { return f.observed }
