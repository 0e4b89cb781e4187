package nixarg

import (
	"firn/internal/addr"
	"firn/internal/nix/eval"
	"firn/internal/source/config"
)

// verdict is whether a late value is a secret. The greater one wins.
type verdict uint8

const (
	open      verdict = iota
	undecided         // it comes from engine code, whose marks show only when it runs
	secret
)

// secrecy follows the engine's sensitive marks ahead of time. Where it can decide, a secret is never
// even an argument of the build's callback, so the build's result does not become sensitive.
type secrecy struct {
	*config.Config
	byKey map[string]verdict
}

func newSecrecy(c *config.Config) *secrecy { return &secrecy{Config: c, byKey: map[string]verdict{}} }

func (s *secrecy) value(v eval.Value) (worst verdict) {
	leaves, _ := s.Ev.Leaves(v, nil)
	for _, l := range leaves {
		worst = max(worst, s.leaf(l))
	}
	return worst
}

func (s *secrecy) leaf(l *eval.Leaf) (worst verdict) {
	switch source := l.Source.(type) {
	case *config.Reference:
		if _, known := s.byKey[l.Key]; !known {
			s.byKey[l.Key] = open // ends a cycle, which the engine reports
			s.byKey[l.Key] = s.reference(source)
		}
		return s.byKey[l.Key]
	case config.Job:
		return open // A job refuses secrets.
	case *config.Call:
		switch source.Function {
		case "sensitive":
			return secret
		case "nonsensitive":
			return open
		}
	case *config.Expression:
		worst = undecided
		for _, read := range source.Reads {
			if read.Kind == addr.Ephemeral || read.Kind == addr.Variable && s.value(s.Root.Lookup(read, l.Pos)) == secret {
				return secret
			}
		}
	}
	for _, arg := range l.Args {
		worst = max(worst, s.value(arg))
	}
	return worst
}

func (s *secrecy) reference(r *config.Reference) verdict {
	if r.Secret {
		return secret
	}
	if r.Block.Kind == addr.Variable {
		return open
	}
	b, _ := s.Find(r.Block)
	if b == nil || s.Written(r.Block) != nil || r.Attribute == "" || !r.Block.Kind.HasType() {
		return undecided
	}
	if body, _ := b.Schema(); body.HoldsSensitive(r.Attribute) {
		return secret
	}
	// An attribute has the marks of its argument. terraform_data copies one without them.
	name := r.Attribute
	if r.Block.Type == "terraform_data" && name == "output" {
		name = "input"
	}
	worst := open
	for _, instance := range b.Instances {
		if b.Repeat != config.Single && instance.Address() != r.Instance {
			continue
		}
		for _, name := range []string{name, "dynamic"} {
			if a, ok := instance.Arg(name); ok {
				verdict := s.value(a.Value)
				if name == "dynamic" { // It may or may not be what makes this attribute.
					verdict = min(verdict, undecided)
				}
				worst = max(worst, verdict)
			}
		}
	}
	return worst
}
