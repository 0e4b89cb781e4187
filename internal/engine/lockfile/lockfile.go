// Package lockfile reads and mends .terraform.lock.hcl, in which the engine pins providers.
package lockfile

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"firn/internal/atomicfile"
	"firn/internal/diag"
)

// Pin is the entry of one provider.
type Pin struct {
	Address     string   `hcl:"address,label"`
	Version     string   `hcl:"version"`
	Constraints string   `hcl:"constraints,optional"`
	Hashes      []string `hcl:"hashes,optional"`
	Rest        hcl.Body `hcl:",remain"`

	// Range and Text are those of the whole block.
	Range hcl.Range
	Text  string
}

// IsFrom reports whether the provider comes from the registry at host.
func (p Pin) IsFrom(host string) bool { return strings.HasPrefix(p.Address, host+"/") }

// Pins are the entries of a file, in its order.
type Pins []Pin

// Addresses lists the providers by their full addresses.
func (pins Pins) Addresses() (addresses []string) {
	for _, pin := range pins {
		addresses = append(addresses, pin.Address)
	}
	return addresses
}

// Read reads a lock file. One that does not exist pins nothing.
func Read(path string) (Pins, error) {
	_, pins, err := read(path)
	return pins, err
}

func read(path string) ([]byte, Pins, error) {
	source, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	file, problems := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
	var pins Pins
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type == "provider" && len(block.Labels) == 1 {
			pin := Pin{Address: block.Labels[0], Range: block.Range(), Text: string(block.Range().SliceBytes(source))}
			problems = append(problems, gohcl.DecodeBody(block.Body, nil, &pin)...)
			pins = append(pins, pin)
		}
	}
	if problems.HasErrors() {
		at := diag.Range{File: path}
		if subject := problems[0].Subject; subject != nil {
			at.Line, at.Column = subject.Start.Line, subject.Start.Column
		}
		return nil, nil, diag.Errorf(at, "the provider lock file is damaged: %s", problems[0].Summary).
			WithFix("Restore it from version control, or delete it and run `firn init`.")
	}
	return source, pins, nil
}

// Restore puts back what an init has dropped of the former pins: a whole entry, or its constraints.
// An entry that init has moved to another version stays as it is.
func Restore(path string, former Pins) error {
	source, pins, err := read(path)
	if err != nil {
		return err
	}
	header, changed := string(source), false
	if len(pins) > 0 {
		header = header[:pins[0].Range.Start.Byte]
	}
	for _, old := range former {
		i := slices.IndexFunc(pins, func(pin Pin) bool { return pin.Address == old.Address })
		if i < 0 {
			pins, changed = append(pins, old), true
		} else if now := pins[i]; now.Version == old.Version && now.Constraints == "" && old.Constraints != "" && slices.Equal(now.Hashes, old.Hashes) {
			pins[i], changed = old, true
		}
	}
	if !changed {
		return nil
	}
	slices.SortFunc(pins, func(a, b Pin) int { return strings.Compare(a.Address, b.Address) })
	parts := []string{strings.TrimSpace(header)}
	for _, pin := range pins {
		parts = append(parts, pin.Text)
	}
	return atomicfile.Write(path, []byte(strings.TrimSpace(strings.Join(parts, "\n\n"))+"\n"), 0o644)
}
