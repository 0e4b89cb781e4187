package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"firn/internal/addr"
	"firn/internal/graph"
	"firn/internal/pieces"
	"firn/internal/rounds"
	"firn/internal/rounds/forecast"
	"firn/internal/run"

	"github.com/charmbracelet/x/ansi"
	"github.com/zclconf/go-cty/cty"
)

const (
	mayDestroyHeading = "A later round may delete or replace these without asking again"
	noneToDestroy     = "no object that exists now"
)

// mayDestroy writes the objects that -allow-destroy matches.
func (v *View) mayDestroy(round *run.Round) {
	if len(round.AllowDestroy) == 0 {
		return
	}
	v.Printf("\n%s (-allow-destroy=%s):\n", v.outInk.colored(ansi.Red, mayDestroyHeading), printable(strings.Join(round.AllowDestroy, ", ")))
	for _, address := range round.MayDestroy {
		v.Printf("  %s\n", printable(round.Display(address)))
	}
	if len(round.MayDestroy) == 0 {
		v.Printf("  %s\n", noneToDestroy)
	}
}

// Compared says whether the approved forecast covers a round.
func (v *View) Compared(round *run.Round) {
	if len(round.Outside) == 0 {
		v.Printf("\n%s\n\n", v.outInk.colored(ansi.Green, "The approved forecast covers this round."))
		return
	}
	v.Printf("\n%s\n", v.outInk.colored(ansi.Yellow, "The approved forecast does not cover this round:"))
	for _, o := range round.Outside {
		o.Address = round.Display(o.Address)
		v.Printf("  %s\n", printable(outsideText(o)))
	}
}

func outsideText(o forecast.Outside) string {
	return fmt.Sprintf("%s %s: %s", o.Action, o.Address, o.Reason)
}

// forecastText writes the templates of one thing that waits, in the style of the engine's diff.
func forecastText(d rounds.Deferred, indent string) string {
	var text strings.Builder
	for _, t := range d.Forecast {
		if t.Kind == addr.Output && t.Address == d.Address && !slices.ContainsFunc(t.Arguments.Parts, func(p forecast.Part) bool { return p.Value.Kind != forecast.Late }) {
			continue // its heading says it all
		}
		text.WriteString(indent + templateHeading(d, t))
		if t.Source != nil {
			fmt.Fprintf(&text, "%s    # No forecast of its objects: they are what %s declares (sha256 %.12s).\n", indent, t.Source.Name, t.Source.Hash)
		}
		writeMembers(&text, t.Arguments.Parts, indent+"    ")
	}
	return printable(text.String())
}

func templateHeading(d rounds.Deferred, t forecast.Template) string {
	sign, name, with := "+", t.Address, ", with"
	if (t.IsExact() || t.Source != nil && len(t.Name) == 1) && slices.ContainsFunc(d.Held, t.Declares) {
		sign = "~"
	} else if t.Kind == addr.Output {
		sign = "="
	}
	switch {
	case t.Source != nil && t.Arguments.Kind == forecast.Late:
	case t.Count == graph.AnyNumber:
		name, with = "any number of "+name, ", each with"
	case t.Count == graph.Optional && !t.IsExact():
		name = "at most one " + name
	case t.Count == graph.Optional:
		name += fmt.Sprintf(", if the condition on %s holds", strings.Join(d.ForPeople().WaitsFor, ", "))
	}
	if len(t.Arguments.Parts) == 0 {
		with = ""
	}
	return fmt.Sprintf("%s %s%s\n", sign, name, with)
}

func writeMembers(text *strings.Builder, parts []forecast.Part, indent string) {
	names, width := make([]string, len(parts)), 0
	for i, part := range parts {
		if names[i] = quoted(part.Name); len(part.Name) == 1 && names[i] == `"`+addr.Escape(part.Name[0])+`"` && part.Name[0] != "" {
			names[i] = part.Name[0]
		}
		width = max(width, ansi.StringWidth(names[i]))
	}
	for i, part := range parts {
		fmt.Fprintf(text, "%s%s%s = ", indent, names[i], strings.Repeat(" ", width-ansi.StringWidth(names[i])))
		writeValue(text, part, indent)
	}
}

var remarks = map[graph.Times]string{graph.Optional: " # perhaps", graph.AnyNumber: " # any number of these"}

// writeValue ends the line that it writes on.
func writeValue(text *strings.Builder, part forecast.Part, indent string) {
	v, remark := part.Value, remarks[part.Count]
	if v.MayBeNull && remark == "" {
		remark = " # or null"
	}
	switch {
	case v.Kind == forecast.Secret:
		text.WriteString("(sensitive value)")
	case v.Kind == forecast.Known && v.Constant().Type() == cty.String:
		text.WriteString(strconv.Quote(v.Constant().AsString()))
	case v.Kind == forecast.Known:
		text.Write(v.Value)
	case v.Kind == forecast.Text:
		text.WriteString(quoted(v.Pieces))
	case v.Kind == forecast.List && len(v.Parts) == 0:
		text.WriteString("[]")
	case v.Kind == forecast.Set && len(v.Parts) == 0:
		text.WriteString("{}")
	case v.Kind == forecast.List:
		text.WriteString("[" + remark + "\n")
		for _, element := range v.Parts {
			text.WriteString(indent + "    ")
			writeValue(text, element, indent+"    ")
		}
		remark = indent + "]"
	case v.Kind == forecast.Set:
		text.WriteString("{" + remark + "\n")
		writeMembers(text, v.Parts, indent+"    ")
		remark = indent + "}"
	default:
		text.WriteString("(known after apply)")
	}
	text.WriteString(remark + "\n")
}

func quoted(text pieces.Text) string {
	return `"` + text.Map(func(piece string) string {
		inQuotes := strconv.Quote(piece)
		return inQuotes[1 : len(inQuotes)-1]
	}).String() + `"`
}
