package callback

import (
	"maps"
	"strings"

	"firn/internal/source/hclfile"

	"github.com/zclconf/go-cty/cty"
)

// A callback may read a file whose name is one of its inputs. If the apply writes that file, what the
// callback read while planning is out of date. The table notes such callbacks, so that they can be made
// to wait for the apply.

// NoteRead is told of each file that evaluation reads. While the engine runs, only callbacks evaluate.
func (h *Host) NoteRead(path string) {
	if k := h.computing; k != nil && !k.readNamedFile {
		k.readNamedFile = k.names(path)
	}
}

// names reports whether an input is the path of a file, or of a folder that it lies in.
func (k *knowledge) names(path string) bool {
	for _, input := range k.inputs {
		for _, part := range cty.DeepValues(input.pair) {
			if part.IsKnown() && !part.IsNull() && part.Type() == cty.String && part.AsString() != "" &&
				strings.HasPrefix(path+"/", hclfile.In(k.table.config.Dir, part.AsString())+"/") {
				return true
			}
		}
	}
	return false
}

// ReadFiles gives the keys of the callbacks that have read a file which one of their inputs names.
func (t *Table) ReadFiles() map[string]bool {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	return maps.Clone(t.readFiles)
}

// Start is called before each run of the engine. The results of the unsettled callbacks are unknown in
// that run. Nothing that an earlier run has computed is used again, since files may have changed.
func (t *Table) Start(unsettled map[string]bool) {
	t.host.lock.Lock()
	defer t.host.lock.Unlock()
	t.unsettled = unsettled
	clear(t.shared)
	clear(t.calls)
}
