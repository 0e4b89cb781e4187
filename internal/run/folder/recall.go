package folder

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/bridge"
	"firn/internal/source/config"
	"firn/internal/source/tffiles"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Recall is a leaf's value according to the state, with no plan. The fact of a secret holds its
// value, which the caller must not show.
func (f *Folder) Recall(ctx context.Context, c *config.Config, l *eval.Leaf) (graph.Fact, error) {
	args, err := f.recallArgs(ctx, c, l)
	if err != nil || !args.Value.IsWhollyKnown() {
		return graph.Fact{Value: cty.DynamicVal, Secret: args.Secret}, err
	}
	values := args.Value.AsValueSlice()
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = graph.Format(v)
	}
	var expr string
	switch source := l.Source.(type) {
	case *config.Reference:
		if source.Block.Kind.HasType() || source.Block.Kind == addr.Variable {
			return f.recallReference(ctx, c, graph.Reference(*source))
		}
		expr = source.String()
	case *config.Call:
		if len(values) == 1 && (source.Function == "sensitive" || source.Function == "nonsensitive") {
			return graph.Fact{Value: values[0], Secret: source.Function == "sensitive"}, nil
		}
		expr = source.Function + "(" + strings.Join(texts, ", ") + ")"
	case *config.After:
		return graph.Fact{Value: values[0], Secret: args.Secret}, nil
	case *config.Expression:
		expr = source.With(texts)
	default: // a build, or something that waits
		return graph.NoFact, nil
	}
	fact, err := f.askConsole(ctx, expr)
	if fact.Secret = fact.Secret || args.Secret; err != nil && args.Secret {
		err = c.Errorf(l.Pos, "the engine cannot compute %s", l.Source).WithDetail(eval.Hidden)
	}
	return fact, err
}

// RecallShape gives the arguments that decide a block's instances, with the values that the state gives
// them: its own for_each or count, and the variables that those in its engine module read.
func (f *Folder) RecallShape(ctx context.Context, b *graph.Block) (arguments []graph.Member) {
	recall := func(name, wrap string) {
		text := f.argumentText(b, name)
		if text == "" {
			return
		}
		fact, err := f.askConsole(ctx, fmt.Sprintf(wrap, text))
		if err != nil || fact.Secret {
			return
		}
		if document, err := (ctyjson.SimpleJSONValue{Value: fact.Value}).MarshalJSON(); err == nil {
			arguments = append(arguments, graph.Member{Name: name, Value: graph.Op("jsondecode(@)", graph.Text(string(document)))})
		}
	}
	if len(b.RepeatedOver()) > 0 {
		recall("for_each", "{ for key, value in (%s) : key => value }") // a set becomes a map of the same instances
		recall("count", "(%s)")
		recall(tffiles.Enabled, "(%s)")
	}
	if b.Address.Kind == addr.Module && f.engineModule(b.Address.Name) != nil {
		for _, name := range f.engineModule(b.Address.Name).Shaping {
			recall(name, "(%s)")
		}
	}
	return arguments
}

// argumentText is the engine's code for one argument of a block, or "".
func (f *Folder) argumentText(b *graph.Block, name string) string {
	for _, written := range f.Files.Blocks {
		if setting, ok := written.Setting(name); ok && written.Address == b.Address.String() {
			return setting.Text
		}
	}
	for _, body := range []*graph.Body{b.Meta, b.Body} {
		if value := body.Argument(name); value != nil {
			return graph.Native(value)
		}
	}
	return ""
}

func (f *Folder) recallArgs(ctx context.Context, c *config.Config, l *eval.Leaf) (args graph.Fact, err error) {
	k := eval.NewKnowledge(func(inner *eval.Leaf) (eval.Value, error) {
		fact, err := f.Recall(ctx, c, inner)
		if args.Secret = args.Secret || fact.Secret; err != nil || !fact.Value.IsWhollyKnown() {
			return nil, err
		}
		return bridge.FromCty(fact.Value, nil), nil
	})
	k.Quiet, k.Redact = true, func() bool { return args.Secret }
	args.Value, err = c.Converter(k).ToCty(eval.NewList(l.Args), l.Pos)
	if err != nil && args.Secret {
		err = eval.Redacted(err)
	}
	return args, err
}

func (f *Folder) recallReference(ctx context.Context, c *config.Config, ref graph.Reference) (graph.Fact, error) {
	if v, ok := f.Values()[ref.Block.Name]; ok && ref.Block.Kind == addr.Variable {
		return graph.Fact{Value: v, Secret: ref.Secret}, nil
	}
	state, err := f.stored(ctx)
	if err != nil {
		return graph.NoFact, err
	}
	if fact, ok := state.fact(c, ref); ok {
		return fact, nil
	}
	return graph.Fact{Value: cty.DynamicVal, Secret: ref.Secret}, nil
}

// askConsole has the engine compute an expression from the state. Base64 gets the value through
// the console's own formatting unharmed.
func (f *Folder) askConsole(ctx context.Context, expr string) (graph.Fact, error) {
	text, err := f.Session().Console(ctx, "[for json in [jsonencode("+strings.ReplaceAll(expr, "\n", " ")+")] : "+
		`nonsensitive(sensitive("${issensitive(json)} ${base64encode(json)}"))][0]`)
	if err != nil {
		return graph.NoFact, err
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	last := lines[len(lines)-1]
	if !strings.HasPrefix(last, `"`) {
		return graph.Fact{Value: cty.DynamicVal, Secret: strings.Contains(last, "sensitive") || strings.Contains(last, "ephemeral")}, nil
	}
	secret, encoded, _ := strings.Cut(strings.Trim(last, `"`), " ")
	document, err := base64.StdEncoding.DecodeString(encoded)
	var v ctyjson.SimpleJSONValue
	if err == nil {
		err = v.UnmarshalJSON(document)
	}
	if err != nil {
		return graph.NoFact, err
	}
	return graph.Fact{Value: v.Value, Secret: secret != "false"}, nil
}
