package eval

import (
	"sync/atomic"

	"firn/internal/diag"
	"firn/internal/nix/syntax"
)

// Config connects an Evaluator to the world. Every field is optional.
type Config struct {
	// ReadSource finds the file that importing an absolute path means (following links, and adding
	// default.nix to a folder) and reads it. The default reads the disk.
	ReadSource func(path string) (file, source string, err error)
	// CopyToStore gives the string that a path becomes in an interpolation.
	CopyToStore func(ev *Evaluator, pos syntax.Pos, path string) (*String, error)
	// Home gives the folder that ~ stands for. The default is the user's.
	Home func() (string, error)
	// Trace prints a line for builtins.trace and its like.
	Trace func(message string)
	// IsLibrary tells the files that are not the user's own, which short traces leave out.
	IsLibrary func(file string) bool
	// DisplayName gives the name by which messages call a file.
	DisplayName func(file string) string
	// MissingAttrFix may give advice for selecting a name that a set lacks.
	MissingAttrFix func(set *Attrs, name string) string
	// HasPipes tells whether the operators |> and <| are switched on. By default they are.
	HasPipes func() bool
	// ShowTrace makes errors carry their whole trace.
	ShowTrace bool
}

// Evaluator evaluates Nix. It is not safe for concurrent use.
type Evaluator struct {
	calls int     // nested function calls
	depth int     // nested thunks and walks
	args  []Value // up to top, the arguments of the builtins that are running
	top   int
	// captured says that the running function has made a thunk or a function, which may keep its scope.
	captured bool
	allocator

	stopped  atomic.Pointer[stopCause] // see Stop
	tooLarge map[*Thunk]Error          // see TooLarge
	walk     Walk

	resolving    *Knowledge // nil while forcing symbolically
	innermost    *Knowledge // the Resolve in progress, even while forcing symbolically
	speculating  int        // above zero while running code that the program itself may never reach
	guessing     int        // above zero while forcing values that no code may read at all
	looksAsFirst bool       // see LookAsFirstRelease
	sketcher     sketcher
	assumer      Assumer // nil unless Assume was called

	texts []*String // the parts of the lists that are being turned into strings

	config  Config
	advisor Advisor
	files   syntax.FileSet
	globals map[string]*constNode
	imports map[string]*Thunk
	loaded  int        // bytes of source
	isLarge bool       // see countLoaded
	spare   *workspace // nil while a file is being loaded

	closed         map[Value]bool  // see isClosed
	subexpressions map[node]*code  // see codeOf
	pieces         map[site]Value  // see maxKeptPieces
	listTerms      map[*List]*Term // see deriver.list

	looks       int // how many there have been
	sharedLooks map[sharedUse]*sharedLook

	// Host is for the package that defines the builtins, to keep its state in.
	Host any
}

// New makes an evaluator whose only globals are true, false and null.
func New(config Config) *Evaluator {
	return &Evaluator{
		config:  config,
		globals: map[string]*constNode{"true": {Bool(true)}, "false": {Bool(false)}, "null": {Null{}}},
		imports: map[string]*Thunk{},

		closed:         map[Value]bool{},
		subexpressions: map[node]*code{},
	}
}

// Define adds a global, for code that is loaded afterwards. The value may be a thunk, and must
// lead to no leaf: what does goes in a scope or an argument.
func (ev *Evaluator) Define(name string, v Value) { ev.globals[name] = &constNode{v} }

// Range is the place of pos: the word that starts there. It is zero for no position.
func (ev *Evaluator) Range(pos syntax.Pos) diag.Range {
	if file := ev.files.File(pos); file != nil {
		r := file.WordRange(pos)
		if ev.config.DisplayName != nil {
			r.File = ev.config.DisplayName(r.File)
		}
		return r
	}
	return diag.Range{}
}

// Trace prints a line on behalf of the code at pos, if that is heard. Once a secret was read, it prints only the position.
func (ev *Evaluator) Trace(pos syntax.Pos, message string) {
	if !ev.Speaks() || ev.config.Trace == nil {
		return
	}
	if ev.HasReadSecret() {
		message = "trace: (sensitive) at " + ev.Range(pos).String()
	}
	ev.config.Trace(message)
}

// Speaks is called by code that has something to say. It reports whether to say it, which is not so if
// that code may never really run.
func (ev *Evaluator) Speaks() bool {
	k := ev.innermost
	ev.sketcher.forgetFromHere()
	return ev.speculating == 0 && (k == nil || !k.Quiet)
}

// HasReadSecret reports whether the Resolve in progress has read a sensitive value.
func (ev *Evaluator) HasReadSecret() bool {
	k := ev.innermost
	return k != nil && k.Redact != nil && k.Redact()
}
