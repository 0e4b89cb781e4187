package workspace

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"firn/internal/graph"
	"firn/internal/source/hclfile"

	"github.com/zclconf/go-cty/cty"
)

// settings are the arguments of a backend.
type settings map[string]cty.Value

// readSettings reads arguments of -backend-config, each a file or NAME=VALUE. Later ones win.
func (w *Workspace) readSettings(configs ...string) (settings, error) {
	all := settings{}
	for _, config := range configs {
		if name, value, ok := strings.Cut(config, "="); ok {
			all[name] = cty.StringVal(value)
			continue
		}
		source, err := hclfile.ReadAsEngine(hclfile.In(w.Session.Dir, config))
		if err != nil {
			return nil, err
		}
		body, list := source.Parse(strings.HasSuffix(config, ".json"))
		if list != nil {
			return nil, hclfile.Unquoted(list...)
		}
		attrs, _ := body.JustAttributes() // nested blocks are for the engine to judge
		for name, attr := range attrs {
			value, problems := attr.Expr.Value(nil)
			if problems.HasErrors() {
				value = cty.DynamicVal // OpenTofu allows variables here
			}
			all[name] = value
		}
	}
	return all, nil
}

// settingsDigest changes with these files, unless only a secret in them does.
func (w *Workspace) settingsDigest(files []string) string {
	s, err := w.readSettings(files...)
	if err != nil {
		return err.Error()
	}
	return digest(s.describe(slices.Sorted(maps.Keys(s)))...)
}

// describe writes the named settings without their secrets.
func (s settings) describe(names []string) []string {
	var lines []string
	for _, name := range names {
		switch v := s[name]; {
		case !s.has(name):
		case !v.IsWhollyKnown():
			lines = append(lines, name)
		case v.Type() == cty.String:
			lines = append(lines, name+"="+withhold(v.AsString(), secretsIn(name, v.AsString())))
		default:
			lines = append(lines, name+"="+graph.Format(v))
		}
	}
	return lines
}

func (s settings) has(name string) bool {
	v, ok := s[name]
	return ok && !v.IsNull()
}

func (s settings) text(name string) string {
	if v := s[name]; s.has(name) && v.IsKnown() && v.Type() == cty.String {
		return v.AsString()
	}
	return ""
}

func (s settings) with(more settings) settings {
	merged := settings{}
	maps.Copy(merged, s)
	maps.Copy(merged, more)
	return merged
}

// place is the settings that say where a type of backend keeps the state.
type place struct {
	needed   []string // without one, the engine fails or picks a default
	optional []string
}

var places = map[string]place{
	"local":      {[]string{"path"}, []string{"workspace_dir"}},
	"s3":         {[]string{"bucket", "key"}, []string{"endpoint", "endpoints"}},
	"gcs":        {[]string{"bucket", "prefix"}, []string{"storage_custom_endpoint"}},
	"azurerm":    {[]string{"storage_account_name", "container_name", "key"}, []string{"environment"}},
	"pg":         {[]string{"conn_str"}, []string{"schema_name", "table_name"}},
	"http":       {[]string{"address"}, nil},
	"consul":     {[]string{"path"}, []string{"address", "datacenter"}},
	"kubernetes": {[]string{"secret_suffix"}, []string{"namespace", "host", "config_path", "config_context"}},
	"oss":        {[]string{"bucket", "prefix"}, []string{"key", "endpoint"}},
	"cos":        {[]string{"bucket", "prefix"}, []string{"key", "endpoint"}},
}

func (p place) names() []string { return slices.Concat(p.needed, p.optional) }

// settingVariables are the environment variables that stand in for a needed setting.
var settingVariables = map[string][]string{"pg.conn_str": {"PG_CONN_STR", "PGDATABASE"}, "http.address": {"TF_HTTP_ADDRESS"}}

// missing lists the settings that the engine would have to guess or ask for.
func (s settings) missing(backendType string) []string {
	return slices.DeleteFunc(slices.Clone(places[backendType].needed), func(name string) bool {
		return s.has(name) || backendType == "local" && s.has("workspace_dir") ||
			slices.ContainsFunc(settingVariables[backendType+"."+name], func(variable string) bool { return os.Getenv(variable) != "" })
	})
}

// location identifies a state: equal locations are the same one. It is "" if the settings do not tell.
func (s settings) location(dir, backendType, workspace string) string {
	p, ok := places[backendType]
	if !ok || slices.ContainsFunc(p.names(), func(name string) bool { return s.has(name) && !s[name].IsWhollyKnown() }) {
		return ""
	}
	if backendType == "local" {
		path := hclfile.In(dir, s.localStateFile(workspace))
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
		return digest(backendType, path)
	}
	if slices.ContainsFunc(p.needed, func(name string) bool { return !s.has(name) }) {
		return ""
	}
	return digest(append(s.describe(p.names()), backendType, workspace)...)
}

// localStateFile is where the local backend keeps a workspace.
func (s settings) localStateFile(workspace string) string {
	if workspace == "" {
		return cmp.Or(s.text("path"), "terraform.tfstate")
	}
	return filepath.Join(cmp.Or(s.text("workspace_dir"), "terraform.tfstate.d"), workspace, "terraform.tfstate")
}

// BackendFileSettings reads the environment's .tfbackend file.
func (w *Workspace) BackendFileSettings() (map[string]cty.Value, error) {
	if w.env.BackendFile == "" {
		return nil, nil
	}
	return w.readSettings(backendFileOf(w.env))
}

// HoldsSecret reports whether a backend's setting is a credential, or has a password in it.
func HoldsSecret(name, text string) bool { return len(secretsIn(name, text)) > 0 }
