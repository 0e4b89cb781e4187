// Package builtins gives an evaluator the functions of Nix 2.26, and connects it to files, the
// store and flakes.
//
// Each builtin forces its arguments in the order in which Nix does, since tryEval shows which error
// came first. None knows of unknowns: they force through the evaluator and pass errors up.
package builtins

import (
	"cmp"
	"context"
	"embed"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"firn/internal/nix/eval"
	"firn/internal/nix/regex"
	"firn/internal/nix/store"
	"firn/internal/nix/syntax"
)

// OwnFiles starts the name of every Nix file that is built into firn.
const OwnFiles = "<firn>/"

//go:embed nix/*.nix
var ownFiles embed.FS

// Options connects an evaluator to the world. Every field is optional.
type Options struct {
	// Context ends the evaluation, and the programs that it has started.
	Context context.Context
	// Trace prints a whole line for builtins.trace and builtins.warn.
	Trace func(message string)
	// Notify says that something slow starts: a download or a build.
	Notify func(message string)
	// Observe is told of all that evaluation reads outside the store; see Rehash. The name is an
	// absolute path, except for the kind "env".
	Observe func(kind, name, hash string)
	// ReadFile gives an editor's unsaved text in place of a file's.
	ReadFile func(path string) (text string, ok bool)
	// SearchPath comes before NIX_PATH. An entry is DIR or NAME=DIR.
	SearchPath []string
	// Settings are lines as in nix.conf, which override that. Only the experimental features count.
	Settings []string
	// Time is builtins.currentTime. If it is zero, the clock is asked.
	Time time.Time
	// ShowTrace makes errors carry their whole trace.
	ShowTrace bool
	// HashPrivateFiles counts state and its like (store.IsPrivate) as part of their folder, as Nix
	// does. Such a folder has Nix's store path, but cannot be realised.
	HashPrivateFiles bool
	// Restriction is for an evaluation that only looks at code which the real Nix will run.
	Restriction
}

// host is the builtins' state for one evaluator.
type host struct {
	Options
	store       *store.Store
	copied      map[string]*eval.String // what each path has become in a string
	regexes     map[string]*regex.Regex
	fetched     map[string]eval.Value
	unfetched   map[string]error // a download that failed is not tried again for each use
	announced   map[string]bool
	ownValues   map[string]eval.Value
	libraryDirs []string
	// flakeSources are the store paths of local flakes, which exist only once they are realised.
	flakeSources []string
	explainers   []func(set *eval.Attrs, name string) string
	spareRecipes []*recipe
	nixConfigDir string // see UseNixConfig
}

func hostOf(ev *eval.Evaluator) *host { return ev.Host.(*host) }

type definition struct {
	name  string
	arity int
	fn    eval.Func
}

func definitions() []definition {
	return slices.Concat(controlBuiltins, numberBuiltins, listBuiltins, attrBuiltins, stringBuiltins,
		contextBuiltins, formatBuiltins, fileBuiltins, storeBuiltins, fetchBuiltins)
}

// unprefixed are the builtins that are in scope under their own name. The rest start with __.
var unprefixed = []string{
	"abort", "baseNameOf", "break", "builtins", "derivation", "derivationStrict", "dirOf", "false",
	"fetchGit", "fetchMercurial", "fetchTarball", "fetchTree", "fromTOML", "import", "isNull", "map",
	"null", "placeholder", "removeAttrs", "scopedImport", "throw", "toString", "true",
}

// NewEvaluator makes an evaluator with all of Nix's builtins.
func NewEvaluator(o Options) *eval.Evaluator {
	if o.Context == nil {
		o.Context = context.Background()
	}
	h := &host{
		Options: o, store: store.New(), copied: map[string]*eval.String{}, regexes: map[string]*regex.Regex{},
		fetched: map[string]eval.Value{}, unfetched: map[string]error{}, announced: map[string]bool{},
		ownValues: map[string]eval.Value{},
	}
	h.store.Context = o.Context
	h.store.OnBuild = func(drvPath string) { h.notify("Building " + drvPath) }
	ev := eval.New(eval.Config{
		ReadSource: h.readSource, CopyToStore: copyToStore, Home: h.home, Trace: o.Trace,
		IsLibrary: h.isLibrary, DisplayName: h.displayName, MissingAttrFix: h.explainMissing, ShowTrace: o.ShowTrace,
		HasPipes: sync.OnceValue(func() bool { return HasPipes(o.Context, h.nixConfigDir, o.Settings...) }),
	})
	ev.Host = h
	stopWhenDue(o.Context, ev)

	var members []eval.Attr
	define := func(name string, v eval.Value) {
		members = append(members, member(name, v))
		if !slices.Contains(unprefixed, name) {
			name = "__" + name
		}
		ev.Define(name, v)
	}
	for _, d := range definitions() {
		define(d.name, eval.NewPrimop(d.name, d.arity, o.wrap(d)))
	}
	define("true", eval.Bool(true))
	define("false", eval.Bool(false))
	define("null", eval.Null{})
	define("currentSystem", eval.NewString(currentSystem()))
	define("currentTime", eval.Int(cmp.Or(o.Time, time.Now()).Unix()))
	define("langVersion", eval.Int(6))
	define("nixVersion", eval.NewString("2.26.3"))
	define("storeDir", eval.NewString(store.Dir()))
	define("nixPath", eval.Lazy(0, nil, nixPath))
	define("derivation", eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) { return ownValue(ev, "derivation.nix") }))
	set := new(eval.Attrs)
	define("builtins", set)
	*set = *eval.NewAttrs(members)
	return ev
}

func currentSystem() string {
	if cpu, ok := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "386": "i686"}[runtime.GOARCH]; ok {
		return cpu + "-" + runtime.GOOS
	}
	return runtime.GOARCH + "-" + runtime.GOOS
}

// ownValue evaluates one of the embedded files, once.
func ownValue(ev *eval.Evaluator, name string) (eval.Value, error) {
	h := hostOf(ev)
	if v := h.ownValues[name]; v != nil {
		return v, nil
	}
	source, err := ownFiles.ReadFile("nix/" + name)
	if err != nil {
		return nil, err
	}
	v, err := ev.EvalString(string(source), OwnFiles+name, "/", nil)
	h.ownValues[name] = v
	return v, err
}

// MarkLibrary says that the files below dir are not the user's own, so short traces leave them out.
func MarkLibrary(ev *eval.Evaluator, dir string) {
	h := hostOf(ev)
	h.libraryDirs = append(h.libraryDirs, strings.TrimSuffix(dir, "/")+"/")
}

func (h *host) isLibrary(file string) bool {
	if _, _, inStore := store.Split(file); inStore {
		located, err := h.store.Locate(file)
		return err != nil || located.Disk == file
	}
	return strings.HasPrefix(file, OwnFiles) || file == fetchurlFile ||
		slices.ContainsFunc(h.libraryDirs, func(dir string) bool { return strings.HasPrefix(file, dir) })
}

// displayName shows a file of a source as the one that the user edits.
func (h *host) displayName(file string) string {
	if located, err := h.store.Locate(file); err == nil && located.Disk != "" {
		return located.Disk
	}
	return file
}

// ExplainMissing adds a source of advice for selecting a name that a set lacks. It gives "" for
// sets that it does not know.
func ExplainMissing(ev *eval.Evaluator, explain func(set *eval.Attrs, name string) string) {
	h := hostOf(ev)
	h.explainers = append(h.explainers, explain)
}

func (h *host) explainMissing(set *eval.Attrs, name string) string {
	for _, explain := range h.explainers {
		if advice := explain(set, name); advice != "" {
			return advice
		}
	}
	return ""
}

func (h *host) notify(message string) {
	if h.Notify != nil {
		h.Notify(message)
	}
}

func (h *host) home() (string, error) {
	h.getenv("HOME")
	return os.UserHomeDir()
}

func member(name string, v eval.Value) eval.Attr { return eval.Attr{Name: eval.Intern(name), Value: v} }

func newSet(members ...eval.Attr) *eval.Attrs { return eval.NewAttrs(members) }

func stringList(texts []string) *eval.List {
	list := eval.MakeList(len(texts))
	for i, text := range texts {
		list.Items()[i] = eval.NewString(text)
	}
	return list
}

// required is a member that a set must have.
func required(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs, name eval.Symbol) (eval.Value, error) {
	if attr := set.Find(name); attr != nil {
		return attr.Value, nil
	}
	return nil, ev.MissingAttr(pos, set, name.String())
}

// optionalText is a member that must be a string without context, or else the fallback.
func optionalText(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs, name, fallback string) (string, error) {
	if attr, ok := set.Get(name); ok {
		return ev.ForceText(pos, attr.Value)
	}
	return fallback, nil
}

// optionalBool is a member that must be a Boolean, or else the fallback.
func optionalBool(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs, name string, fallback bool) (bool, error) {
	if attr, ok := set.Get(name); ok {
		return ev.ForceBool(pos, attr.Value)
	}
	return fallback, nil
}

// onlyMembers refuses a set of arguments with any other name.
func onlyMembers(ev *eval.Evaluator, pos syntax.Pos, set *eval.Attrs, function string, names ...string) error {
	for _, name := range set.Names() {
		if !slices.Contains(names, name) {
			return ev.Errorf(pos, "unsupported argument '%s' to '%s'", name, function).
				WithFix("It takes %s.", strings.Join(names, ", "))
		}
	}
	return nil
}
