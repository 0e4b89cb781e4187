package lower

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
	"firn/internal/graph"
)

// asSecret marks the known strings and numbers in a value as secrets.
func asSecret(value graph.Expr) graph.Expr {
	return graph.Rewrite(value, func(e graph.Expr) graph.Expr {
		if literal, ok := e.(graph.Literal); ok && !literal.Value.IsNull() && literal.Value.Type() != cty.Bool {
			return graph.Literal{Value: literal.Value, Secret: true}
		}
		return e
	})
}

// withSecrets marks those parts of a member's value that the provider calls sensitive. Their neighbours
// stay plain, since the text of a secret is hidden in every error. Where the value does not have the
// form that the schema describes, all of it counts.
func withSecrets(value graph.Expr, described *schema.Block, name string) graph.Expr {
	if !described.HoldsSensitive(name) {
		return value
	}
	a := described.Attributes[name]
	if a == nil || a.Nested == nil || a.Sensitive || a.WriteOnly {
		return asSecret(value)
	}
	fields := func(item graph.Expr) graph.Expr { return fieldsWithSecrets(item, a.Nested.Block) }
	if a.Nested.Nesting == schema.NestingSingle {
		return fields(value)
	}
	switch value.(type) {
	case graph.List, graph.Object:
		return graph.MapParts(value, fields)
	}
	return asSecret(value)
}

func fieldsWithSecrets(value graph.Expr, described *schema.Block) graph.Expr {
	object, ok := value.(graph.Object)
	if !ok {
		return asSecret(value)
	}
	object.Members = slices.Clone(object.Members)
	for i, m := range object.Members {
		if described.Attributes[m.Name] == nil { // it may be a secret under a misspelt name
			object.Members[i].Value = asSecret(m.Value)
		} else {
			object.Members[i].Value = withSecrets(m.Value, described, m.Name)
		}
	}
	return object
}
