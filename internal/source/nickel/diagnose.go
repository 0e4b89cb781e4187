package nickel

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"firn/internal/diag"
	"firn/internal/nix/syntax"
	"firn/internal/source/hclfile"
	"firn/internal/source/nclfile"
)

// Nickel can also report in JSON, but that form names files only by number. So this reads its text.
var (
	reportStart = regexp.MustCompile(`(?m)^error: `)
	heading     = regexp.MustCompile(`^error: (.*(?:\n +[^ ┌│=].*)*)`)
	location    = regexp.MustCompile(`(?m)^ *┌─ (.+):(\d+):(\d+)$`)
	remark      = regexp.MustCompile(`(?m)^ *(?:│[ │╭╰─]*(?:\^+|-+|[\^']) +(\pL.*)|= (.*))$`)
	extraField  = regexp.MustCompile("extra fields? `([^`]+)`")
)

// ownLabels describe places in the contracts, which the user does not see.
var ownLabels = regexp.MustCompile(`^(expected type|expected .* type|applied to this expression|evaluated to this.*|bound here|imported here|required here|\(\d+\) calling .*)$`)

// splitTraces parts the lines of std.trace from the report of an error.
func splitTraces(stderr string) (traces []string, report string) {
	if starts := reportStart.FindStringIndex(stderr); starts != nil {
		stderr, report = stderr[:starts[0]], stderr[starts[0]:]
	} else {
		report = stderr
	}
	for trace := range strings.SplitSeq(stderr, "std.trace: ") {
		if trace = strings.TrimSpace(trace); trace != "" && strings.Contains(stderr, "std.trace: "+trace) {
			traces = append(traces, "trace: "+trace)
		}
	}
	return traces, report
}

// diagnose turns Nickel's report into an error at the first of its places that lies in the user's files.
func (p *Project) diagnose(report string, fallback syntax.Pos) *diag.Diagnostic {
	title := heading.FindStringSubmatch(report)
	if title == nil {
		return diag.Errorf(p.Ev.Range(fallback), "nickel failed").WithDetail("%s", strings.TrimSpace(report))
	}
	var lines []string
	for line := range strings.Lines(title[1]) {
		lines = append(lines, strings.TrimSpace(line))
	}
	d := diag.Errorf(p.Ev.Range(fallback), "%s", strings.Join(lines, ": "))
	first, _, _ := strings.Cut(report, "\nnote:")
	var remarks []string
	for _, match := range remark.FindAllStringSubmatch(first, -1) {
		if text := match[1] + match[2]; !ownLabels.MatchString(text) {
			remarks = append(remarks, text)
		}
	}
	d.Detail = strings.Join(slices.Compact(remarks), "\n")
	extra := extraField.FindStringSubmatch(d.Summary)
	if known, ok := strings.CutPrefix(d.Detail, "The fields are: "); ok && extra != nil { // as lib.ncl lists them
		if d.Fix = diag.DidYouMean(extra[1], strings.Split(known, ", ")); d.Fix != "" {
			d.Detail = ""
		}
	}
	if strings.Contains(first, marker) {
		d.Fix = "The result of Tf.late is not known here. Do this inside its function, or make it the input of another Tf.late."
		if strings.Contains(d.Detail, marker) { // Nickel's advice is about the marker's own fields
			d.Detail = ""
		}
	}
	var places []diag.Range
	for _, match := range location.FindAllStringSubmatch(report, -1) {
		if file := p.sources.File(hclfile.In(p.Dir, match[1])); file != nil {
			if strings.HasPrefix(file.Text, "\uFEFF") {
				return diag.Errorf(p.Ev.Range(p.position(file, 0)), "Nickel cannot read a file that starts with a byte order mark").
					WithFix("Save it as UTF-8 without one.")
			}
			offset := offsetOf(file.Text, match[2], match[3])
			// Nickel blames the whole record for a field that is not in the schema.
			if extra != nil {
				offset = nextField(file.Fields, extra[1], offset)
			}
			if at := p.Ev.Range(p.position(file, offset)); !slices.Contains(places, at) {
				places = append(places, at)
			}
		}
	}
	if len(places) > 0 {
		d.Range = places[0]
		for _, at := range places[1:] {
			d.WithNote(at, "Nickel also points here")
		}
	}
	return d
}

// offsetOf finds a line, and a column that counts characters.
func offsetOf(text, lineText, columnText string) int {
	line, _ := strconv.Atoi(lineText)
	column, _ := strconv.Atoi(columnText)
	for offset, char := range text {
		switch {
		case line > 1 && char == '\n':
			line--
		case line <= 1 && column <= 1:
			return offset
		case line <= 1:
			column--
		}
	}
	return len(text)
}

// nextField is the offset of the first field of a name from an offset on, or else that offset.
func nextField(fields []*nclfile.Field, name string, from int) int {
	byName := map[string][]*nclfile.Field{}
	index(byName, fields)
	if i := slices.IndexFunc(byName[name], func(f *nclfile.Field) bool { return f.Offset >= from }); i >= 0 {
		return byName[name][i].Offset
	}
	return from
}
