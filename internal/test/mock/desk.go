package mock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"firn/internal/addr"
	"firn/internal/engine"
)

// patience is how long a request waits for its announcement. The engine writes that first, so only
// one that no longer announces such requests takes this long.
const patience = 30 * time.Second

// Desk pairs each request to a mock with the engine's announcement of it.
type Desk struct {
	waiting chan struct{}

	lock    sync.Mutex
	open    bool
	request engine.Request
	address addr.Address  // of the last announcement; zero once it is claimed
	changed chan struct{} // closed by the next one
}

// NewDesk makes a desk that is closed.
func NewDesk() *Desk { return &Desk{waiting: make(chan struct{}, 1), changed: make(chan struct{})} }

// SetOpen says whether the engine's command that follows announces its requests.
func (d *Desk) SetOpen(open bool) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.open, d.address = open, addr.Address{}
}

// Announce notes the request that the engine makes next.
func (d *Desk) Announce(request engine.Request, address addr.Address) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.request, d.address = request, address
	close(d.changed)
	d.changed = make(chan struct{})
}

// Waiting tells when a request needs the engine's latest output.
func (d *Desk) Waiting() <-chan struct{} { return d.waiting }

// claim gives the address that a request is about. At a closed desk, it has only the type.
func (d *Desk) claim(ctx context.Context, request engine.Request, typeName string) (addr.Address, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the engine did not say which object that is"))
	defer cancel()
	for {
		d.lock.Lock()
		address, open, changed := d.address, d.open, d.changed
		matches := d.request == request && address.Type == typeName
		if matches {
			d.address = addr.Address{}
		}
		d.lock.Unlock()
		if matches {
			return address, nil
		} else if !open {
			return addr.Address{Type: typeName}, nil
		}
		select {
		case d.waiting <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return addr.Address{}, fmt.Errorf("cannot mock a %s: %w", typeName, context.Cause(ctx))
		}
	}
}
