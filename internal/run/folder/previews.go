package folder

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/nixos/preview"
	"firn/internal/source/nixarg"
)

// System is the preview of a NixOS system that is not built yet. Users keep it in saved plans.
type System struct {
	Name string `json:"name"`
	// ReadBy are the addresses of what needs it.
	ReadBy []string `json:"read_by"`
	// LateValues has those that reach a part of it.
	LateValues []preview.Reach `json:"late_values"`
}

func (f *Folder) newPreviewer() *preview.Previewer {
	return &preview.Previewer{Cache: filepath.Join(f.Session().DataDir, "previews"), ShowTrace: f.ShowTrace, Notify: f.Notify}
}

// Preview evaluates the NixOS systems that an evaluation needs and that no plan of it has built. It gives
// those that have late values, and the mistakes and warnings of all. The engine must not be running.
func (f *Folder) Preview(ctx context.Context, e *Evaluation) (systems []System, found diag.List, err error) {
	uses := f.nixArgument.Uses(e.Config, e.Callbacks.Planned)
	var requests []preview.Request
	for _, use := range uses {
		if !use.Late {
			requests = append(requests, use.Request)
		}
	}
	results, err := f.nixArgument.Previewer.Preview(ctx, requests...)
	if err != nil {
		return nil, nil, err
	}
	for _, use := range uses {
		if use.Late {
			found = append(found, diag.Warnf(use.At, "the system cannot be previewed: its source or its name is not known yet").
				WithFix("Its mistakes will show when Nix builds it. To do without a preview, set preview = false."))
			continue
		}
		result := results[0]
		results = results[1:]
		problems := problemsOf(e, use, result)
		found = append(found, problems...)
		if len(result.Reaches) > 0 {
			systems = append(systems, systemOf(use, result))
		}
	}
	return systems, found.Unique(), nil
}

func problemsOf(e *Evaluation, use *nixarg.Use, result *preview.Result) (problems diag.List) {
	doubt := ""
	if !use.Certain {
		doubt = "This fails the apply if the values that are known later choose this system."
	} else if result.Problems.HasErrors() && slices.ContainsFunc(result.Files, e.Config.MayWrite) {
		doubt = "The system reads a file that the apply may write. This fails the build unless that mends it."
	}
	for _, problem := range result.Problems {
		d := *problem
		if d.Range.IsZero() {
			d.Range = use.At
		} else {
			d.Notes = append(slices.Clip(d.Notes), diag.Note{Text: "in the system " + use.Name + readers(use.ReadBy), Range: use.At})
		}
		if d.Severity == diag.Error && doubt != "" {
			d.Severity, d.Detail = diag.Warning, strings.TrimSpace(d.Detail+"\n"+doubt)
		}
		problems = append(problems, &d)
	}
	return problems
}

// readers tells apart the systems that one call of nix.nixos makes for several hosts.
func readers(addresses []string) string {
	switch len(addresses) {
	case 0:
		return ""
	case 1:
		return ", for " + addresses[0]
	}
	return ", for " + addresses[0] + " and others"
}

func systemOf(use *nixarg.Use, result *preview.Result) System {
	system := System{Name: use.Name, ReadBy: append([]string{}, use.ReadBy...), LateValues: slices.Clone(result.Reaches)}
	for i, reach := range system.LateValues {
		// A member of a late object has the object's leaves.
		path := reach.Argument
		for use.From[path] == nil && strings.ContainsAny(path, ".[") {
			path = path[:strings.LastIndexAny(path, ".[")]
		}
		system.LateValues[i].From = append([]string{}, use.From[path]...)
	}
	return system
}
