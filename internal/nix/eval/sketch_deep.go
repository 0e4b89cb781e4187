package eval

// SketchDeep is Sketch for a value that is used as data: it fails if a part that is certainly there
// does, and has the doubts of all parts.
func (ev *Evaluator) SketchDeep(v Value) (s *Sketch) {
	ev.Sketching(nil, func() { s = ev.sketchDeep(v, 0) })
	return s
}

// NeedAll records that a value is always evaluated, with all that is in it.
func (d *Draft) NeedAll(v Value) { d.Need(d.ev.sketchDeep(v, 0)) }

// maxDataNesting ends the walk of data that has no end.
const maxDataNesting = 32

func (ev *Evaluator) sketchDeep(v Value, depth int) *Sketch {
	s := ev.sketch(v)
	if s.Kinds()&(ListKind|SetKind) == 0 || s.origin != nil || s.Kinds() == AllKinds || depth > maxDataNesting {
		return s
	}
	if s.deep != nil {
		return s.deep
	}
	s.deep = s // which is what data that contains itself sees
	s.deep = ev.draw(func(d *Draft) {
		for _, f := range d.Need(s) {
			whole := ev.draw(func(d *Draft) {
				for _, part := range d.dataIn(f) {
					d.Perhaps(ev.sketchDeep(part.Value, depth+1), part.Count)
				}
				d.Add(f)
				d.tested = NoTest
			})
			if len(s.forms) == 1 && s.tested == NoTest {
				d.Take(whole)
			} else if len(s.forms) == 1 {
				d.Take(&Sketch{forms: whole.forms, failure: whole.failure})
			} else {
				d.Branch(whole)
			}
		}
	})
	return s.deep
}

// dataIn lists the parts that turning a form into data evaluates.
func (d *Draft) dataIn(f Form) []Part {
	if f.Kind == ListKind {
		return f.Elements()
	}
	if _, isNamespace := f.Known.(*Namespace); f.Kind != SetKind || isNamespace {
		return nil
	}
	members, parts := d.ev.Contents(f)
	if members.Find(symToString) != nil {
		return nil
	} else if path := members.Find(symOutPath); path != nil {
		return []Part{{Value: path.Value}}
	}
	for _, part := range parts {
		if name, ok := settled(part.Name).(*String); ok && (name.text == "outPath" || name.text == "__toString") {
			return nil
		}
	}
	return d.ev.AsParts(f)
}
