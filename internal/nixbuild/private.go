package nixbuild

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"firn/internal/tffiles"
)

// The store is readable by every user, and its paths get copied to caches and hosts. These are the
// files that stay out of it, whether or not git tracks them.

var (
	privateFolders = []string{".git", ".firn", ".terraform", ".terragrunt-cache", "terraform.tfstate.d"}
	privateName    = regexp.MustCompile(`\.(tfstate|tfvars|tfplan|tfbackend|tflocals|tfoverride)($|[.~])|^crash(\..*)?\.log$`)
	// A state or a plan can have any name. Their JSON forms start with these keys, encrypted or not.
	engineJSON = regexp.MustCompile(`^\s*\{\s*("(version|format_version|serial)"\s*:\s*"?[0-9.]+"?\s*,\s*)+"(terraform_version|lineage)"\s*:|^\s*\{\s*"meta"\s*:\s*\{\s*"key_provider\.`)
)

// headSize is how much of a file hasPrivateContent needs.
const headSize = 512

// hasPrivateName judges a path, with slashes, below the source's root.
func hasPrivateName(path string) bool {
	parts := strings.Split(path, "/")
	name := parts[len(parts)-1]
	return privateName.MatchString(name) && !strings.HasSuffix(name, ".nix") ||
		slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(privateFolders, part) })
}

func hasPrivateContent(head []byte) bool {
	return isPlanArchive(head) || engineJSON.Match(head) || tffiles.HasMarker(head)
}

// isPlanArchive recognises a saved plan by the name of the first entry of its zip file.
func isPlanArchive(head []byte) bool {
	const nameOffset = 30
	if len(head) < nameOffset || !bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return false
	}
	return slices.ContainsFunc([]string{"tfplan", "tfstate", "tfconfig/"}, func(entry string) bool {
		return bytes.HasPrefix(head[nameOffset:], []byte(entry))
	})
}
