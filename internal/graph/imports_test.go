package graph

import (
	"os/exec"
	"strings"
	"testing"
)

// The stages that reason on a graph must stay functions of plain data.
func TestPlainStagesReachNeitherEvaluatorNorSources(t *testing.T) {
	for _, stage := range []string{"graph", "rounds", "emit"} {
		output, err := exec.Command("go", "list", "-deps", "firn/internal/"+stage).Output()
		if err != nil || !strings.Contains(string(output), "firn/internal/addr\n") {
			t.Fatalf("go list -deps of %s: %v\n%s", stage, err, output)
		}
		for imported := range strings.FieldsSeq(string(output)) {
			if imported == "firn/internal/nix/eval" || strings.HasPrefix(imported, "firn/internal/source/") {
				t.Errorf("%s reaches %s", stage, imported)
			}
		}
	}
}
