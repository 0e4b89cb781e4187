package lower

import (
	"slices"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

func (d *draft) check(body *graph.Body, instance *config.Instance, at site) error {
	for _, a := range instance.Body().Sorted() {
		var group graph.Nested
		var err error
		switch name := a.Name.String(); name {
		case "assert":
			group, err = d.conditions(a.Value, name, at.member(name, a.Pos))
		case "data":
			group, err = d.checkData(instance, a.Value, at.member(name, a.Pos))
		default:
			err = d.setting(body, a, at)
		}
		if body.Add(group); err != nil {
			return err
		}
	}
	return nil
}

// checkData lowers a check's own data source. A group has one label, so its name is a group within that of its type.
func (d *draft) checkData(check *config.Instance, v eval.Value, at site) (graph.Nested, error) {
	group := graph.Nested{Type: "data", At: d.origin(at.pos), Labelled: true}
	err := d.labelled(v, "data", at, func(typeName string, names *eval.Attrs, _ site) error {
		return d.labelled(names, typeName, at, func(name string, set *eval.Attrs, here site) error {
			data := check.Block.Scope.DataOfCheck(typeName, name, set)
			body, err := d.dataInCheck(check, data, at.member(typeName, 0).member(name, here.pos))
			if err == nil {
				group.Bodies = append(group.Bodies, (&graph.Body{Label: typeName, At: body.At}).Add(graph.One(data.Address.Name, body)))
			}
			return err
		})
	})
	return group, err
}

func (d *draft) dataInCheck(check *config.Instance, data config.CheckData, at site) (*graph.Body, error) {
	d.useProvider(data.Provider, at)
	described, err := d.config.SchemaIn(data.Address, data.Provider, at.pos)
	if err != nil {
		return nil, err
	}
	body := d.body(without(data.Body, metaArguments[addr.Data]...), described, at)
	if data.Provider != addr.ImpliedProvider(data.Address.Type) {
		word, err := d.keyword(data.Provider, "provider", at.pos)
		d.fail(err)
		d.set(body, "provider", word, at)
	}
	for _, a := range without(data.Body, "provider") {
		if name := a.Name.String(); slices.Contains(metaArguments[addr.Data], name) {
			d.fail(d.meta(body, check, a, at.member(name, a.Pos)))
		}
	}
	for _, b := range d.DependsOn {
		d.read(graph.Read{Block: b, ByName: true})
	}
	return body, nil
}
