package diag

import (
	"fmt"
	"slices"

	"github.com/agext/levenshtein"
)

// Nearest is the candidate that name is most likely a misspelling of, or "" if none is close.
func Nearest(name string, candidates []string) string {
	best, bestDistance := "", min(max(2, len(name)/3), len(name))+1
	for _, candidate := range candidates {
		distance := levenshtein.Distance(name, candidate, nil)
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(candidate)))) {
			distance = 1 // two letters are swapped
		}
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// DidYouMean is a Fix that offers the nearest candidate, or "" if none is close.
func DidYouMean(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return ""
}
