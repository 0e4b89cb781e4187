package nixos

import (
	"context"

	"firn/internal/nixos/changes"
)

// Inventory describes a system in the host's store, and changes nothing.
func (c *Connection) Inventory(ctx context.Context, system string) (*changes.Inventory, error) {
	text, err := c.run(ctx, "set -- "+quote(system)+"\n"+changes.Script)
	return changes.Parse(text), err
}
