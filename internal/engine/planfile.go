package engine

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"

	tfjson "github.com/hashicorp/terraform-json"
)

// PlanFile is the parts of a plan's JSON that firn reads. It holds secrets in clear, and its numbers are
// json.Number. The library's own type would also decode the planned state, and round the numbers of the prior one.
type PlanFile struct {
	ResourceChanges []*tfjson.ResourceChange  `json:"resource_changes"`
	OutputChanges   map[string]*tfjson.Change `json:"output_changes"`
	Config          *tfjson.Config            `json:"configuration"`
	PriorState      struct {
		Values tfjson.StateValues `json:"values"`
	} `json:"prior_state"`
}

// ReadPlan reads a plan's file.
func (s *Session) ReadPlan(ctx context.Context, planFile string) (*PlanFile, error) {
	text, err := s.ShowJSON(ctx, planFile)
	if err != nil {
		return nil, err
	}
	plan, decoder := &PlanFile{}, json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(plan); err != nil {
		return nil, fmt.Errorf("cannot read the plan that %s made: %w", s.Engine.Name(), err)
	}
	return plan, nil
}

// makePrivate creates the file, or restricts it: the engine keeps the mode of a file that exists.
func makePrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Chmod(0o600)
}

func removeIfEmpty(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		os.Remove(path)
	}
}

// isWhole reports whether a plan's file is complete: on a full disk the engine cuts it short, and
// reports success. It is a zip file, or JSON if it is encrypted.
func isWhole(path string) bool {
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	_, err = zip.NewReader(bytes.NewReader(content), int64(len(content)))
	return err == nil || json.Valid(content)
}
