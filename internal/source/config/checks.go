package config

import (
	"firn/internal/addr"
	"firn/internal/engine/schema"
	"firn/internal/nix/eval"
)

// CheckData is the data source that a check block has for itself.
type CheckData struct {
	Address, Local addr.Block
	// Provider is the root's NAME or NAME.ALIAS.
	Provider string
	Body     *eval.Attrs
}

// DataOfCheck gives the data source of a type and a name in a check's body.
func (s *Scope) DataOfCheck(typeName, name string, body *eval.Attrs) CheckData {
	local, provider := addr.Block{Kind: addr.Data, Type: typeName, Name: name}, addr.ImpliedProvider(typeName)
	if text, set, _ := earlyAs[*eval.String](s.config, body, "provider", 0, "a string"); set { // lowering reports a mistake
		provider = text.Text()
	}
	return CheckData{Address: s.engineAddress(local), Local: local, Provider: s.ProviderFor(provider), Body: body}
}

// dataInChecks lists the data sources of one type that the scope's check blocks have. They are looked
// for only once a name is missing elsewhere. The engine refuses a reader outside that check.
func (s *Scope) dataInChecks(typeName string) (found []CheckData) {
	c := s.config
	names, _ := s.nodeOf(addr.Check, "").names()
	for _, name := range names {
		b, _ := s.block(addr.Block{Kind: addr.Check, Name: name}) // loading it reports a mistake
		if b == nil || len(b.Instances) == 0 {
			continue
		}
		all, _ := b.Instances[0].Arg("data")
		for _, types := range c.setsIn(all.Value) {
			ofType, _ := types.Get(typeName)
			for _, sources := range c.setsIn(ofType.Value) {
				for _, a := range sources.Sorted() {
					for _, body := range c.setsIn(a.Value) {
						found = append(found, s.DataOfCheck(typeName, a.Name.String(), body))
					}
				}
			}
		}
	}
	return found
}

// setsIn gives a set, or the sets in a list, as far as they are known.
func (c *Config) setsIn(v eval.Value) (sets []*eval.Attrs) {
	if v == nil {
		return nil
	}
	v, _ = c.Ev.Peek(v)
	items := []eval.Value{v}
	if list, ok := v.(*eval.List); ok {
		items = list.Items()
	}
	for _, item := range items {
		if item == nil {
			continue
		}
		item, _ := c.Ev.Peek(item)
		if set, ok := item.(*eval.Attrs); ok {
			sets = append(sets, set)
		}
	}
	return sets
}

// readInCheck gives a data source of a check block as a Nix value, or nil.
func (s *Scope) readInCheck(local addr.Block) eval.Value {
	for _, data := range s.dataInChecks(local.Type) {
		if data.Local == local {
			return s.config.object(data.Address, data.Address.String(), func() (*schema.Block, error) { return s.config.SchemaOf(data.Address, data.Provider) }, nil)
		}
	}
	return nil
}
