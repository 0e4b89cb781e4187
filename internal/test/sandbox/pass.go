package sandbox

import (
	"firn/internal/addr"
	"firn/internal/emit"
	"firn/internal/graph"
)

// settingsThatAct are the parts of a terraform block that reach a state, a key or a provider's own code.
var settingsThatAct = []string{"backend", "cloud", "state_store", "encryption", "provider_meta"}

// isPrinted tells the files that come from a selection, and so have been through the pass.
func isPrinted(name string) bool {
	return name == emit.BlocksFile || name == emit.SettingsFile || name == emit.OverrideFile
}

// pass takes what would act by itself out of a selection, and notes the types that it uses.
func (s *Sandbox) pass(selection *graph.Selection) *graph.Selection {
	s.lock.Lock()
	s.graph = selection.Graph
	s.lock.Unlock()
	disarmed := *selection
	disarmed.Blocks = make([]*graph.Block, len(selection.Blocks))
	for i, original := range selection.Blocks {
		b := new(*original)
		switch disarmed.Blocks[i] = b; b.Address.Kind {
		case addr.Terraform:
			b.Body = b.Body.Without(settingsThatAct...)
		case addr.Removed:
			b.Body, b.Meta = withoutProvisioners(b.Body), withoutProvisioners(b.Meta)
		case addr.Resource:
			if b.Meta = withoutProvisioners(b.Meta); s.unprotect && b.Meta.First(graph.LifecycleBlock) != nil {
				lifecycle := b.Meta.First(graph.LifecycleBlock).Without("prevent_destroy")
				b.Meta = b.Meta.Without(graph.LifecycleBlock).Add(graph.One(graph.LifecycleBlock, lifecycle))
			}
		case addr.Check:
			if scoped, ok := b.Body.Argument("data").(graph.Object); ok {
				for _, member := range scoped.Members {
					s.use("data", member.Name)
				}
			}
		}
		s.use(string(b.Address.Kind), b.Address.Type)
	}
	return &disarmed
}

func withoutProvisioners(body *graph.Body) *graph.Body {
	return body.Without(graph.ProvisionerBlock, graph.ConnectionBlock)
}
