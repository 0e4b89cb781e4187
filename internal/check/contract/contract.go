// Package contract checks the bodies of blocks against their schemas, before the engine runs.
//
// It refuses only what the engine would refuse. What the engine lets pass though it is probably a
// mistake, such as a field that it drops, is a warning.
package contract

import (
	"cmp"
	"fmt"
	"slices"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/source/config"
)

type checker struct {
	cfg   *config.Config
	found diag.List
	// coreIsCurrent says that the engine is no newer than schema.Core.
	coreIsCurrent bool
	hasEphemeral  bool
	withMeta      map[*schema.Block]*schema.Block

	block *config.Block
	// template is set while the body is one of a wait.
	template *config.Template
	// partial says that the body stands for instances that are not known yet. It may lack
	// arguments that they have.
	partial bool
	// abandoned stops the walk of a body that nests without end.
	abandoned bool
	walk      config.Depth // counts the parts of the body
}

// Check lists the mistakes in the bodies of all loaded blocks. What cannot be evaluated at all
// it passes over, as it does an unknown type: lowering reports those.
func Check(cfg *config.Config) diag.List {
	c := &checker{cfg: cfg, coreIsCurrent: true, withMeta: map[*schema.Block]*schema.Block{}}
	if set, ok := cfg.Schemas.(*schema.Set); ok && set != nil {
		c.coreIsCurrent = schema.CoreCovers(set.Engine())
	}
	c.hasEphemeral = declaresEphemeral(cfg)
	// Evaluating a body can load further blocks.
	for i := 0; i < len(cfg.Blocks); i++ {
		c.check(cfg.Blocks[i])
	}
	if !cfg.SkipLateChecks {
		cfg.Sketching(func() {
			c.checkLate()
			c.checkWaits()
			c.checkAssertions()
		})
	}
	return withoutRepeats(c.found)
}

// withoutRepeats keeps one message for a line that makes many blocks or items, all wrong alike.
func withoutRepeats(found diag.List) diag.List {
	type key struct {
		at      diag.Range
		summary string
	}
	// Of an error and a warning that say the same, the error stays.
	slices.SortStableFunc(found, func(a, b *diag.Diagnostic) int {
		return cmp.Compare(rank[a.Severity], rank[b.Severity])
	})
	seen := map[key]bool{}
	return slices.DeleteFunc(found, func(d *diag.Diagnostic) bool {
		k := key{d.Range, positions.ReplaceAllString(d.Summary, "")}
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

func (c *checker) check(b *config.Block) {
	if b.IsNixCall || b.Address.Kind == addr.Local {
		return // a local may be anything, and a Nix module's variables check its arguments
	}
	c.block = b
	provided, _ := b.Schema()
	instances := b.Instances
	if c.partial = len(instances) == 0 && b.Sample != nil; c.partial {
		instances = []*config.Instance{b.Sample}
	}
	for _, instance := range instances {
		c.abandoned, c.walk = false, config.Depth{}
		c.instance(instance, provided)
	}
}

var rank = map[diag.Severity]int{diag.Error: 0, diag.Warning: 1}

// checkLate reports what the late values in the blocks that do not wait will fail with.
func (c *checker) checkLate() {
	for _, b := range c.cfg.Blocks {
		if b.ReachesEngine() {
			c.block = b
			for _, instance := range b.Instances {
				c.mistakes(instance, config.Odds{})
			}
		}
	}
}

// finding is a diagnostic that is recorded already, and so no error that a caller must pass on.
type finding diag.Diagnostic

func (f *finding) advise(format string, args ...any) *finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func (c *checker) errorf(at place, format string, args ...any) *finding {
	problem := c.cfg.Errorf(cmp.Or(at.pos, c.block.Pos), format, args...)
	problem.Address = c.block.Display()
	c.found = append(c.found, problem)
	return (*finding)(problem)
}

func (c *checker) warnf(at place, format string, args ...any) *finding {
	problem := c.errorf(at, format, args...)
	problem.Severity = diag.Warning
	return problem
}

func declaresEphemeral(cfg *config.Config) bool {
	for _, written := range cfg.Files.Blocks {
		if written.Kind == string(addr.Ephemeral) {
			return true
		}
	}
	return slices.ContainsFunc(cfg.Blocks, func(b *config.Block) bool { return b.Address.Kind == addr.Ephemeral }) ||
		slices.ContainsFunc(cfg.Variables, func(v *config.Variable) bool { return v.Ephemeral })
}
