package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firn/internal/diag"
	"firn/internal/graph"
	"firn/internal/run/folder"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// Difference is a place where two configurations differ. Each side is JSON, or "" if it has nothing there.
type Difference struct{ Path, Theirs, Ours string }

// Compare holds the project to the engine JSON in a file, such as terranix's. The project is read and
// lowered as for a plan, so unlike terranix's own JSON, this shows what firn makes of the modules.
func Compare(ctx context.Context, o folder.Options, file string) ([]Difference, error) {
	source, err := hclfile.Read(file)
	if err != nil {
		return nil, err
	} else if _, problems := source.Parse(true); problems != nil {
		return nil, problems
	}
	exported, err := lowered(ctx, o)
	if err != nil {
		return nil, err
	} else if len(exported.Overrides) > 0 {
		return nil, diag.Errorf(diag.Range{}, "this project has overrides, which one file of JSON cannot be compared with").
			WithFix("Compare it before you add .tfoverride and .tflocals files.")
	}
	return differences(source.Text, exported.Main)
}

func differences(theirs, ours []byte) ([]Difference, error) {
	var documents [2]any
	for i, text := range [][]byte{theirs, ours} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&documents[i]); err != nil {
			return nil, err
		}
	}
	return compare(nil, documents[0], documents[1]), nil
}

func compare(path []string, theirs, ours any) (found []Difference) {
	theirs, ours = normalised(path, theirs), normalised(path, ours)
	switch theirs := theirs.(type) {
	case map[string]any:
		if ours, ok := ours.(map[string]any); ok {
			names := slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(ours))
			for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
				if isComment := name == "//" && len(path) > 0 && len(path) <= 1+tffiles.Labels[path[0]]; !isComment {
					found = append(found, compare(append(slices.Clip(path), name), theirs[name], ours[name])...)
				}
			}
			return found
		}
		if code, ok := ours.(string); ok && tffiles.SameTemplate("${"+asCode(theirs)+"}", code) {
			return nil
		}
	case []any:
		if ours, ok := ours.([]any); ok && len(ours) == len(theirs) {
			for i := range theirs {
				found = append(found, compare(append(slices.Clip(path), fmt.Sprint(i)), theirs[i], ours[i])...)
			}
			return found
		}
	case nil:
		if ours == nil {
			return nil
		}
	default: // the engine converts between strings, numbers and Booleans
		if isPrimitive(ours) && tffiles.SameTemplate(fmt.Sprint(theirs), fmt.Sprint(ours)) {
			return nil
		}
	}
	return []Difference{{Path: strings.Join(path, "."), Theirs: shown(theirs), Ours: shown(ours)}}
}

// asCode writes a value as firn does where a key is a template, which makes its set a call of zipmap.
func asCode(v any) string {
	switch v := v.(type) {
	case string:
		template, _ := tffiles.ParseTemplate(v) // what is no template equals nothing that firn wrote
		return cmp.Or(template.Code, graph.Quote(template.Text))
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = asCode(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		names := slices.Sorted(maps.Keys(v))
		var keys, values []any
		for _, name := range names {
			keys, values = append(keys, name), append(values, v[name])
		}
		if slices.ContainsFunc(names, tffiles.IsTemplate) {
			return "zipmap(" + asCode(keys) + ", " + asCode(values) + ")"
		}
		for i, name := range names {
			names[i] = graph.Quote(name) + " = " + asCode(v[name])
		}
		return "{" + strings.Join(names, ", ") + "}"
	}
	return cmp.Or(shown(v), "null")
}

func isPrimitive(v any) bool {
	switch v.(type) {
	case string, json.Number, bool:
		return true
	}
	return false
}

func shown(v any) string {
	if v == nil {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it was JSON before
	return strings.TrimSpace(text.String())
}

// normalised picks one of the ways in which the engine's JSON can spell the blocks at a path.
func normalised(path []string, v any) any {
	if len(path) == 4 && path[3] == "provisioner" {
		return provisioners(v)
	}
	if list, ok := v.([]any); ok && len(list) == 1 {
		if block, ok := list[0].(map[string]any); ok {
			return block
		}
	}
	return v
}

// provisioners lists an object's provisioners in their order, each as { TYPE: body }.
func provisioners(v any) (list []any) {
	each := func(v any) []any {
		if items, ok := v.([]any); ok || v == nil {
			return items
		}
		return []any{v}
	}
	for _, group := range each(v) {
		byType, _ := group.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(byType)) {
			for _, body := range each(byType[name]) {
				list = append(list, map[string]any{name: body})
			}
		}
	}
	return list
}
