// Command firn is infrastructure as code in plain Nix, applied by OpenTofu.
package main

import (
	"os"

	"firn/internal/ui/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
