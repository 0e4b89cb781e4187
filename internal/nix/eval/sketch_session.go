package eval

import "errors"

// The limits of sketching. A step is a piece of stuck code or a part of a collection. Each value that
// the host asks about adds to a common store of steps, and may take half of it. So a large value has
// enough, a hopeless one leaves some for the next, and many hopeless ones do not take long.
const (
	maxSketchSteps   = 500_000
	stepsForEachAsk  = 1000
	maxSketchNesting = 2000
	// Code inside many late choices is seldom worth its time, which doubles with each.
	fewChoices       = 5
	costAmongChoices = 40
)

// sketcher is an evaluator's state for sketching.
type sketcher struct {
	active    bool
	spent     int      // of maxSketchSteps
	drafts    []*Draft // one for each level of nesting, used again and again
	limit     int      // for spent, in this ask
	nesting   int
	choices   int // the late ones that sketching is inside of
	mayChange func(path string) bool
	// undo holds the thunks that were forced after a file was read or a trace was left out. It is nil until then.
	undo      []forced
	undecided map[node]*descent
}

// forced is a thunk with what it held before.
type forced struct {
	thunk  *Thunk
	before Thunk
}

var errOnlySketching = errors.New("this is not done while sketching")

// Sketching runs code that looks at what the program itself may never evaluate. Nothing is built,
// fetched or printed meanwhile, and no value keeps the content that a file has now. mayChange, if it
// is not nil, tells the files that may be written before the program reads them.
func (ev *Evaluator) Sketching(mayChange func(path string) bool, run func()) {
	s := &ev.sketcher
	if s.nesting == 0 {
		s.spent = max(0, s.spent-stepsForEachAsk)
		s.limit = (s.spent + maxSketchSteps) / 2
	}
	if s.active {
		run()
		return
	}
	defer ev.restore(mode{ev.resolving, ev.innermost})
	ev.restore(mode{})
	s.active, s.mayChange = true, mayChange
	ev.speculating++
	run()
	ev.speculating--
	for _, f := range s.undo {
		*f.thunk = f.before
	}
	s.active, s.mayChange, s.undo = false, nil, nil
}

// IsSketching reports whether the code that runs is only being looked at.
func (ev *Evaluator) IsSketching() bool { return ev.sketcher.active }

// MayAct gives an error if nothing may be built or fetched now, since the program may never ask for it.
func (ev *Evaluator) MayAct() error {
	if ev.sketcher.active || ev.guessing > 0 {
		return errOnlySketching
	}
	return nil
}

// MayRead is called before a file that can change is read. It gives an error if sketching must take
// the file as unknown.
func (ev *Evaluator) MayRead(path string) error {
	if s := &ev.sketcher; s.mayChange != nil && s.mayChange(path) {
		return errOnlySketching
	}
	ev.sketcher.forgetFromHere()
	return nil
}

// forgetFromHere has the thunks that are forced from now on evaluated again when the program needs them.
func (s *sketcher) forgetFromHere() {
	if s.active && s.undo == nil {
		s.undo = []forced{}
	}
}

// afford counts steps, and reports whether there is time for them.
func (s *sketcher) afford(steps int) bool {
	if s.choices > fewChoices {
		steps *= costAmongChoices
	}
	if s.spent+steps > s.limit || s.nesting >= maxSketchNesting {
		return false
	}
	s.spent += steps
	return true
}
