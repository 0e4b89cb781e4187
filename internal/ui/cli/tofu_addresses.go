package cli

import (
	"context"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/run"
	"firn/internal/source/hclfile"
)

// The engine's flags that take an address, and its others whose value may be the next argument.
var (
	addressFlags = []string{"target", "replace", "exclude"}
	valueFlags   = []string{"state", "state-out", "backup", "backup-out", "lock-timeout", "id", "config", "parallelism", "out", "generate-config-out"}
)

// restateAddresses gives the runs of the engine that a command line stands for, with the Nix modules
// taken out of its addresses. Only the move of a whole Nix module takes more than one.
func restateAddresses(ctx context.Context, addresses run.Addresses, args []string) (runs [][]string, err error) {
	words := 1
	if args[0] == "state" {
		words = min(2, len(args))
	}
	head, operands := slices.Clone(args[:words]), args[words:]
	for len(operands) > 0 && strings.HasPrefix(operands[0], "-") {
		n, flags, err := restateFlag(ctx, addresses, operands)
		if err != nil {
			return nil, err
		}
		if head, operands = append(head, flags...), operands[n:]; flags[0] == "--" {
			break
		}
	}
	var found []string
	switch command := strings.Join(args[:words], " "); {
	case command == "state mv" && len(operands) == 2:
		moves, err := addresses.Moves(ctx, operands[0], operands[1])
		for _, move := range moves {
			runs = append(runs, append(slices.Clip(head), move.From, move.To))
		}
		return runs, err
	case command == "import" && len(operands) == 2:
		if found, err = addresses.Declared(ctx, operands[0]); err == nil {
			err = checkOneObject(operands[0], found)
		}
		return [][]string{slices.Concat(head, found, operands[1:])}, err
	case slices.Contains([]string{"state show", "taint", "untaint"}, command) && len(operands) == 1:
		if found, err = addresses.Stored(ctx, operands[0]); err == nil {
			err = checkOneObject(operands[0], found)
		}
		return [][]string{append(head, found...)}, err
	case command == "state rm" || command == "state list":
		for i := 0; err == nil && i < len(operands); i++ {
			found, err = addresses.Stored(ctx, operands[i])
			head = append(head, found...)
		}
		return [][]string{head}, err
	}
	return [][]string{append(head, operands...)}, nil
}

// restateFlag restates the flag that args start with, which takes up n of them.
func restateFlag(ctx context.Context, addresses run.Addresses, args []string) (n int, flags []string, err error) {
	name, value, attached := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	name, inFile := strings.CutSuffix(name, "-file")
	takesAddress := slices.Contains(addressFlags, name)
	if n = 1; !attached && len(args) > 1 && (takesAddress || slices.Contains(valueFlags, name)) {
		n, value = 2, args[1]
	}
	if !takesAddress {
		return n, args[:n], nil
	}
	given := []string{value}
	if inFile { // -target-file and -exclude-file have an address on each line
		if given, err = hclfile.ReadLines(value); err != nil {
			return n, nil, err
		}
	}
	restated := false
	for _, text := range given {
		found, err := addresses.Declared(ctx, text)
		if err == nil && name == "replace" {
			err = checkOneObject(text, found)
		}
		if err != nil {
			return n, nil, err
		}
		for _, address := range found {
			flags, restated = append(flags, "-"+name+"="+address), restated || address != text
		}
	}
	if !restated {
		return n, args[:n], nil
	}
	return n, flags, nil
}

// checkOneObject refuses a whole Nix module, which may have come down to the one block that it has.
func checkOneObject(given string, found []string) error {
	if found[0] != given && run.NamesModule(given) {
		return diag.Errorf(diag.Range{}, "%s is a module, and this takes the address of one object", given).WithFix("Add the object's type and name.")
	}
	return nil
}

// passAllThrough runs the engine once for each command line, until one fails.
func (a *app) passAllThrough(ctx context.Context, session *engine.Session, runs [][]string) error {
	for i, args := range runs {
		err := a.passThrough(ctx, session, args)
		if err != nil && i > 0 {
			a.view.Notify("The objects above have moved, and the others have not. Run the same command again to move those.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
