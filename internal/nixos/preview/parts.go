package preview

import (
	_ "embed"
	"errors"
	"slices"
	"strings"

	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

//go:embed parts.nix
var partsCode string

// The groups of parts, by their names in parts.nix. A part of the group attrs is named by its path.
const (
	assertions = "assertions"
	units      = "units"
	files      = "files"
	others     = "others"
	attrs      = "attrs"
)

var toplevel = []string{"config", "system", "build", "toplevel"}

// part is one thing to force: a member of a group, or with no name the group's list of members.
type part struct{ group, name string }

// finding is an error in a part.
type finding struct {
	part
	err error
	// used and recent are the world's at that time, and byName says that a late name may have a part in it.
	used, recent []assumption
	byName       bool
	// doubt says why it may not happen, if it may not.
	doubt string
}

// failedAssertion is an entry of the system's assertions that does not hold.
type failedAssertion struct {
	message string
	pos     syntax.Pos
}

func (f *failedAssertion) Error() string { return "failed assertion: " + strings.TrimSpace(f.message) }

func (f *finding) isAssertion() bool {
	_, is := errors.AsType[*failedAssertion](f.err)
	return is
}

// tour forces the parts of the system in one world.
type tour struct {
	*world
	system, parts eval.Value

	findings []*finding
	reaches  map[string]*Reach
	// hidden says that a list of parts was late, and unnamed that it was that of the units or the files.
	hidden, unnamed bool
	// lateConfig is set if not even the system's options are known.
	lateConfig *origin
}

// begin starts a new world, in which no part has been forced.
func (e *evaluation) begin(p premises) *tour {
	w := &world{premises: p, marks: e.marks, ev: e.ev, texts: map[*eval.Unknown]*eval.String{}, choosing: map[any]int{}}
	e.world = w
	e.ev.Assume(w)
	t := &tour{world: w, reaches: map[string]*Reach{}}
	t.system = eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) {
		return System(ev, e.request.Source, w.argument(e.request.Args, Root))
	})
	t.parts = e.ev.Apply(eval.Lazy(0, nil, func(ev *eval.Evaluator) (eval.Value, error) {
		return ev.EvalString(partsCode, builtins.OwnFiles+"parts.nix", "/", nil)
	}), member(t.system, "config"))
	return t
}

// member is a selection that has not been evaluated yet.
func member(v eval.Value, path ...string) eval.Value {
	return eval.Lazy(0, nil, func(ev *eval.Evaluator) (_ eval.Value, err error) {
		selected := v
		for i := 0; i < len(path) && err == nil; i++ {
			selected, err = ev.Select(0, selected, eval.Intern(path[i]))
		}
		return selected, err
	})
}

// all forces what the request uses.
func (t *tour) all(r Request) {
	if r.Whole {
		// A mistake in the structure of the modules would fail every part.
		config, err := t.ev.Peek(member(t.system, "config"))
		if t.fails(part{assertions, ""}, err) {
			return
		} else if u := eval.AsUnknown(config); u != nil {
			t.lateConfig = originOf(u)
		}
		for _, group := range []string{assertions, units, files, others} {
			t.force(part{group, ""})
		}
		if len(t.findings) == 0 { // it would only repeat the first of them
			t.force(attrPart(toplevel))
		}
	}
	for _, path := range r.Attrs {
		if len(t.findings) == 0 {
			t.force(attrPart(path))
		}
	}
}

func attrPart(path []string) part { return part{attrs, strings.Join(path, "\x00")} }

// fails records an error, and reports whether there is one.
func (t *tour) fails(p part, err error) bool {
	if err == nil {
		return false
	}
	f := &finding{part: p, err: err, used: slices.Clone(t.used), recent: slices.Clone(t.recent), byName: t.mayRestOnName(err)}
	if !slices.ContainsFunc(t.findings, f.same) {
		t.findings = append(t.findings, f)
	}
	return true
}

// same reports whether two findings are one mistake, although late text may be marked differently in them.
func (f *finding) same(other *finding) bool {
	pos, text := placeAndMessage(f.err)
	otherPos, otherText := placeAndMessage(other.err)
	return pos == otherPos && slices.Equal(piecesOf(text), piecesOf(otherText))
}

func placeAndMessage(err error) (syntax.Pos, string) {
	if e, ok := errors.AsType[*eval.Error](err); ok {
		return e.Pos, e.Message
	} else if a, ok := errors.AsType[*failedAssertion](err); ok {
		return a.pos, a.message
	}
	return 0, err.Error()
}

// force forces one part, or all of a group.
func (t *tour) force(p part) {
	t.recent = nil
	if p.group == attrs {
		from, err := t.reach(member(t.system, strings.Split(p.name, "\x00")...))
		if !t.fails(p, err) && p == attrPart(toplevel) {
			t.noteRest(from)
		}
		return
	}
	group, err := t.ev.Peek(member(t.parts, p.group))
	if t.fails(part{p.group, ""}, err) {
		return
	}
	switch group := group.(type) {
	case *eval.Unknown:
		t.hidden = true
		if p.group == units || p.group == files {
			t.unnamed = true
			t.note(originOf(group), func(r *Reach) { r.LateNames = append(r.LateNames, p.group) })
		}
	case *eval.List:
		for _, assertion := range group.Items() {
			t.fails(p, t.check(assertion))
		}
	case *eval.Attrs:
		for _, a := range group.Sorted() {
			if name := piecesOf(a.Name.String()).String(); p.name == "" || p.name == name {
				t.forceMember(part{p.group, name}, a)
			}
		}
	}
}

func (t *tour) check(assertion eval.Value) error {
	t.recent = nil
	set, err := t.ev.ForceAttrs(0, assertion)
	holds := true
	if err == nil {
		holds, err = t.ev.ForceBool(0, member(set, "assertion"))
	}
	if eval.StoppedOn(err) != nil {
		return nil
	} else if err != nil || holds {
		return err
	}
	message, err := t.ev.CoerceString(0, member(set, "message"))
	if err != nil {
		return err
	}
	a, _ := set.Get("assertion")
	return &failedAssertion{message.Text(), a.Pos}
}

func (t *tour) forceMember(p part, a eval.Attr) {
	t.recent = nil
	from, err := t.reach(a.Value)
	// The other parts read units and files by name, so with late names all of them would seem reached.
	if t.fails(p, err) || p.group == others && t.unnamed {
		return
	}
	name := a.Name.String()
	if p.group == files {
		if content, _ := t.ev.Peek(a.Value); content == (eval.Null{}) {
			return
		} else if target, err := t.ev.CoerceString(0, member(t.parts, "targets", name)); err == nil {
			name = target.Text()
		}
		name = "/etc/" + name
	}
	shown := piecesOf(name).String()
	t.note(joined(from, t.in(name)), func(r *Reach) {
		list := map[string]*[]string{units: &r.Units, files: &r.Files, others: &r.Others}[p.group]
		*list = append(*list, shown)
	})
}

// noteRest notes the values that reach the top level by no part, as through an activation script.
func (t *tour) noteRest(from *origin) {
	for _, argument := range from.arguments {
		if t.reaches[argument] == nil {
			t.reaches[argument] = &Reach{Argument: argument, Others: []string{"toplevel"}}
		}
	}
}

func (t *tour) note(from *origin, add func(*Reach)) {
	for _, argument := range from.arguments {
		if t.reaches[argument] == nil {
			t.reaches[argument] = &Reach{Argument: argument}
		}
		add(t.reaches[argument])
	}
}
