package engine

import (
	"github.com/hashicorp/go-version"
)

// Release is a version of OpenTofu or of Terraform.
type Release struct {
	IsTofu  bool   // only tells the products apart; ask Can what a release does
	Version string // such as "1.11.5"
}

// Ability is something that only some releases do.
type Ability uint8

// The abilities.
const (
	// RunWithFirn is all that firn needs, of which functions of providers came last.
	RunWithFirn Ability = iota
	// Exclude is plan's -exclude.
	Exclude
	// ShowSensitive is show's -show-sensitive.
	ShowSensitive
	// InitJSON is init's -json.
	InitJSON
	// ReadTofuFiles is reading *.tofu files, each in place of the *.tf file of the same name.
	ReadTofuFiles
	// EvaluateSettings is reading the strings of the terraform block as templates. They may use
	// variables, so nearly every command takes those.
	EvaluateSettings
	// ApplyWithVariables is taking -var-file beside a saved plan.
	ApplyWithVariables
	// ConstVariables is taking const in a variable. The commands that load modules take variables then.
	ConstVariables
	// OutgrowCoreSchema marks the releases that may take names which schema.Core lacks.
	OutgrowCoreSchema
)

const never = ""

// abilities gives the first release of each product that has an ability. Nothing else in firn
// compares products or versions.
var abilities = map[Ability]struct{ tofu, terraform string }{
	RunWithFirn:        {"1.8", "1.8"},
	Exclude:            {"1.9", never},
	ShowSensitive:      {"1.9", never},
	InitJSON:           {"1.8", "1.9"},
	ReadTofuFiles:      {"1.8", never},
	EvaluateSettings:   {"1.8", never},
	ApplyWithVariables: {"1.11", "1.10"},
	ConstVariables:     {"1.12", "1.15"},
	OutgrowCoreSchema:  {"1.12", "1.16"},
}

// Can reports whether the release has an ability. A pre-release counts as the release that it leads to.
func (r Release) Can(a Ability) bool {
	first := abilities[a].terraform
	if r.IsTofu {
		first = abilities[a].tofu
	}
	has, err := version.NewVersion(r.Version)
	return first != never && err == nil && has.Core().GreaterThanOrEqual(version.Must(version.NewVersion(first)))
}

// Meets reports whether the release is one that a required_version allows. One whose version is not known meets any.
func (r Release) Meets(constraint string) (bool, error) {
	allowed, err := version.NewConstraint(constraint)
	if err != nil {
		return false, err
	}
	has, err := version.NewVersion(r.Version)
	return err != nil || allowed.Check(has.Core()), nil
}

// product is what holds for every release of an engine.
type product struct{ name, registry string }

var products = map[bool]product{
	true:  {"OpenTofu", "registry.opentofu.org"},
	false: {"Terraform", "registry.terraform.io"},
}

// Name is the product's name.
func (r Release) Name() string { return products[r.IsTofu].name }

// Registry is the host of a provider whose source names none.
func (r Release) Registry() string { return products[r.IsTofu].registry }

// OtherRegistry is the other product's Registry.
func (r Release) OtherRegistry() string { return products[!r.IsTofu].registry }
