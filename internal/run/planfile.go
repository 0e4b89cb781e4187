package run

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"firn/internal/atomicfile"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/rounds"
	"firn/internal/rounds/forecast"
	"firn/internal/source/project"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// A saved plan is the engine's own zip file with one more entry, which holds a record. A plan that
// the engine has encrypted is no zip file, so it becomes an entry of one.
const (
	formatVersion  = 2
	recordEntry    = "firn.json"
	encryptedEntry = "encrypted.tfplan"
	maxRecordSize  = 1 << 30
)

// record is what firn adds to the engine's plan. Users keep such files, so a field's name and
// meaning never change within a format version.
type record struct {
	Format int    `json:"format"`
	Env    string `json:"env"`
	IsTofu bool   `json:"opentofu"`

	LibDir        string                `json:"lib,omitempty"`
	Terranix      string                `json:"terranix,omitempty"`
	LocalFiles    []string              `json:"local_files,omitempty"`
	OverrideFiles []string              `json:"override_files,omitempty"`
	Variables     map[string]savedValue `json:"variables"`
	Reads         []project.Read        `json:"reads"`

	Destroy     bool     `json:"destroy,omitempty"`
	RefreshOnly bool     `json:"refresh_only,omitempty"`
	NoRefresh   bool     `json:"no_refresh,omitempty"`
	Targets     []string `json:"targets,omitempty"`
	Replace     []string `json:"replace,omitempty"`

	Facts        map[string]savedValue     `json:"facts"`
	GuessedFacts map[string]savedValue     `json:"guessed_facts,omitempty"`
	Missed       map[string][]savedLeaf    `json:"missed,omitempty"`
	Forced       map[string][]string       `json:"forced,omitempty"`
	Unchecked    map[string]rounds.Checker `json:"unchecked,omitempty"`
	GoFirst      []string                  `json:"go_first,omitempty"`

	// These came with format 2.
	Time           time.Time `json:"time,omitzero"`
	Excludes       []string  `json:"excludes,omitempty"`
	ReplaceLater   []string  `json:"replace_later,omitempty"`
	AllowDestroy   []string  `json:"allow_destroy,omitempty"`
	MayDestroy     []string  `json:"may_destroy,omitempty"`
	PolicyCommands []string  `json:"policy_commands,omitempty"`
	WereEncrypted  []string  `json:"encrypted_variables,omitempty"`

	NixOS    NixOS           `json:"nixos,omitzero"`
	Result   savedResult     `json:"result"`
	Deferred []savedDeferred `json:"deferred,omitempty"`
	Warnings []savedWarning  `json:"warnings,omitempty"`
}

type savedLeaf struct {
	Key  string `json:"key"`
	Expr string `json:"expr"`
}

type savedDeferred struct {
	Address  string   `json:"address"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	WaitsFor []string `json:"waits_for"`
	Held     []string `json:"held"`
	// Forecast came with format 2.
	Forecast []forecast.Template `json:"forecast,omitempty"`
}

type savedWarning struct {
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

type savedResult struct {
	HasChanges bool          `json:"has_changes"`
	Changes    []savedChange `json:"changes"`
	Outputs    []string      `json:"outputs"`
	Added      int           `json:"added"`
	Changed    int           `json:"changed"`
	Destroyed  int           `json:"destroyed"`
	Imported   int           `json:"imported"`
	Forgotten  int           `json:"forgotten"`
}

type savedChange struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address,omitempty"`
	Action          string `json:"action"`
	Reason          string `json:"reason,omitempty"`
}

func savedResultOf(r *engine.Result) savedResult {
	s := savedResult{HasChanges: r.HasChanges, Outputs: r.OutputChanges, Added: r.Added, Changed: r.Changed, Destroyed: r.Destroyed, Imported: r.Imported, Forgotten: r.Forgotten}
	for _, change := range r.Changes {
		s.Changes = append(s.Changes, savedChange(change))
	}
	return s
}

func (s savedResult) result() *engine.Result {
	r := &engine.Result{HasChanges: s.HasChanges, OutputChanges: s.Outputs, Added: s.Added, Changed: s.Changed, Destroyed: s.Destroyed, Imported: s.Imported, Forgotten: s.Forgotten}
	for _, change := range s.Changes {
		r.Changes = append(r.Changes, engine.Change(change))
	}
	r.HasChanges = r.HasChanges || r.ListsChanges() // a plan saved behind a wrapper may say false
	return r
}

// savedValue is a value in the engine's MessagePack form, which keeps its type and its unknown parts.
type savedValue struct{ cty.Value }

func (v savedValue) MarshalJSON() ([]byte, error) {
	packed, err := msgpack.Marshal(v.Value, cty.DynamicPseudoType)
	if err != nil {
		return nil, err
	}
	return json.Marshal(packed)
}

func (v *savedValue) UnmarshalJSON(text []byte) (err error) {
	var packed []byte
	if err = json.Unmarshal(text, &packed); err == nil {
		v.Value, err = msgpack.Unmarshal(packed, cty.DynamicPseudoType)
	}
	return err
}

func isZip(content []byte) bool { return bytes.HasPrefix(content, []byte("PK")) }

// writePlan replaces the file at path in one step, with mode 0600.
func writePlan(path string, plan []byte, rec record) error {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	add := func(name string, data []byte) error {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(data)
		}
		return err
	}
	text, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	if isZip(plan) {
		original, err := zip.NewReader(bytes.NewReader(plan), int64(len(plan)))
		for i := 0; err == nil && i < len(original.File); i++ {
			err = archive.Copy(original.File[i])
		}
		if err != nil {
			return err
		}
	} else if err := add(encryptedEntry, plan); err != nil {
		return err
	}
	if err := errors.Join(add(recordEntry, text), archive.Close()); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // such as /dev/null
		return os.WriteFile(path, content.Bytes(), 0o600)
	}
	return atomicfile.Write(path, content.Bytes(), 0o600)
}

// ReadSaved reads a plan that firn saved.
func ReadSaved(path string) (*Saved, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	notAPlan := diag.Errorf(diag.Range{}, "%s is not a plan that firn saved", path).WithFix("Make one with `firn plan -out=FILE`.")
	archive, err := zip.OpenReader(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.Range{}, "there is no plan at %s", path).WithFix("Make one with `firn plan -out=FILE`.")
	} else if err != nil {
		return nil, notAPlan.WithDetail("%v", err)
	}
	defer archive.Close()
	read := func(name string) ([]byte, error) {
		entry, err := archive.Open(name)
		if err != nil {
			return nil, err
		}
		defer entry.Close()
		return io.ReadAll(io.LimitReader(entry, maxRecordSize))
	}
	text, err := read(recordEntry)
	var version struct{ Format int }
	if err != nil || json.Unmarshal(text, &version) != nil {
		return nil, notAPlan
	} else if version.Format < 1 || version.Format > formatVersion {
		return nil, diag.Errorf(diag.Range{}, "%s has format %d, and this firn reads only the formats up to %d", path, version.Format, formatVersion).
			WithFix("Use the firn that made it, or make a new plan.")
	}
	s := &Saved{path: path}
	if err := json.Unmarshal(text, &s.record); err != nil {
		return nil, notAPlan.WithDetail("%v", err)
	}
	if s.encrypted, err = read(encryptedEntry); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, notAPlan.WithDetail("%v", err)
	}
	return s, nil
}
