package preview

import (
	"context"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/heap"
)

// task is one preview to make.
type task struct {
	key     string
	request Request

	entry
	unrepeatable bool
}

// runAll evaluates systems side by side, in waves. A system keeps nearly all that it makes until it is
// done, so the heap is collected only between two waves, when next to nothing is left to trace.
func (p *Previewer) runAll(ctx context.Context, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	defer debug.FreeOSMemory() // for the engine and for Nix, which come next
	for wave := range slices.Chunk(tasks, waveSize(runtime.GOMAXPROCS(0), heap.Free(), heap.Allowed())) {
		heap.Apart(func() {
			heap.Postpone(uint64(len(wave)) * eval.NixpkgsHeap)
			var running sync.WaitGroup
			for _, t := range wave {
				running.Go(func() { p.evaluate(ctx, t) })
			}
			running.Wait()
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, t := range wave {
			if p.made[t.key] = t.Result; !p.ReadOnly && !t.unrepeatable {
				p.save(t.key, t.entry)
			}
		}
	}
	return nil
}

// waveSize gives each system twice the usual memory. Under a limit that is doubled, since evaluation stops at half of it.
func waveSize(cores int, free, allowed uint64) int {
	const most, forEach = 4, 2 * eval.NixpkgsHeap
	if free == 0 { // not known, as on macOS
		free = 2 * forEach
	}
	return max(min(cores, int(min(free/forEach, allowed/2/forEach, most))), 1)
}

func (p *Previewer) evaluate(ctx context.Context, t *task) {
	e := p.newEvaluation(ctx, t.request)
	builtins.UseNixConfig(e.ev, t.request.localFlake())
	t.Result = e.run()
	t.Reads, t.unrepeatable = slices.Collect(maps.Keys(e.reads)), e.unrepeatable
}

func (p *Previewer) notify(message string) {
	p.notifying.Lock()
	defer p.notifying.Unlock()
	if p.Notify != nil {
		p.Notify(message)
	}
}
