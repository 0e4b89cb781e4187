package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"firn/internal/engine/functions"
	"firn/internal/nix/builtins"
	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// fromHCL gives the firn spelling of what is written as in a *.tf file. It is an eval.Advisor.
type fromHCL struct{}

var hclNames = map[string]string{
	"each":      `Write tf.forEach items (key: value: { … }), whose function gets each.key and each.value. With the engine's own for_each, write tf.expr "each.value".`,
	"count":     `Write tf.count n (index: { … }), whose function gets count.index. With the engine's own count, write tf.expr "count.index".`,
	"self":      `Read the block's own object, as resource.TYPE.NAME.ATTRIBUTE, or write tf.expr "self.ATTRIBUTE".`,
	"path":      `For path.module, write a Nix path such as ./. or ./file.txt. The engine's own is tf.expr "path.module".`,
	"terraform": `For terraform.workspace, write env.name, and add env to the module's arguments.`,
	"locals":    `A local is read as local.NAME. Add local to the module's arguments: { local, ... }:`,
	"variable":  `A variable is read as var.NAME. Add var to the module's arguments: { var, ... }:`,
}

var (
	standardArguments = []string{"resource", "data", "ephemeral", "module", "local", "var", "config", "options", "env", "lib", "inputs", "tf", "nix"}
	typeWords         = []string{"string", "number", "bool", "any", "list", "set", "object", "tuple", "optional"}
	// keywords have the argument that they stand bare in.
	keywords     = map[string]string{"destroy": "when", "create": "when", "continue": "on_failure", "fail": "on_failure"}
	resourceType = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`)
)

func (fromHCL) Undefined(name string, selected []string, isTypo bool) string {
	switch {
	case slices.Contains(standardArguments, name):
		return fmt.Sprintf("Add it to the module's arguments, at the top of the file: { %s, ... }:", name)
	case len(selected) > 0 && hclNames[name] != "":
		return hclNames[name]
	case len(selected) > 0 && resourceType.MatchString(name) && !isTypo:
		return fmt.Sprintf("If this is a resource, write resource.%s.%s, with resource among the module's arguments.", name, strings.Join(selected, "."))
	case len(selected) > 0:
		return ""
	case slices.Contains(typeWords, name):
		return `A variable's type goes in quotes: type = "string"; or type = "list(object({ port = number }))";`
	case keywords[name] != "":
		return fmt.Sprintf("A keyword of the engine goes in quotes: %s = %q;", keywords[name], name)
	case functions.IsCommon(name):
		return callAdvice(name)
	}
	return ""
}

// Missing is for a function of the engine that is looked for in lib or in builtins.
func (fromHCL) Missing(set *eval.Attrs, name string) string {
	// Of these nixpkgs has its own, so the advice to use its lib is the better one.
	inNixpkgs := []string{"concat", "flatten", "join", "max", "min", "range", "trim"}
	if _, isLibrary := set.Get("concatStringsSep"); isLibrary && functions.IsCommon(name) && !slices.Contains(inNixpkgs, name) {
		return callAdvice(name)
	}
	return ""
}

func callAdvice(name string) string {
	return fmt.Sprintf("For the engine's function, write tf.call %q [ … ], with tf among the module's arguments.", name)
}

// checkQuotedSource refuses a string that names a folder of Nix files, which to the engine is an empty module.
func (c *Config) checkQuotedSource(source eval.Value, pos syntax.Pos) error {
	text, ok := source.(*eval.String)
	if !ok {
		return nil
	}
	dir, fix := text.Text(), "Remove the quotes: source = "+text.Text()+";"
	if strings.HasPrefix(dir, "./") || strings.HasPrefix(dir, "../") {
		dir = filepath.Join(c.Dir, dir)
	} else if filepath.IsAbs(dir) {
		dir, fix = builtins.OnDisk(c.Ev, filepath.Clean(dir)), `Name a path, such as ./folder, or import the file: source = import "${inputs.NAME}/folder/infra.nix";`
	} else {
		return nil
	}
	entries, _ := os.ReadDir(dir) // the engine reports a folder that it cannot read
	has := func(endings ...string) bool {
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(e.Name(), ending) })
		})
	}
	if has(".nix") && !has(".tf", ".tf.json", ".tofu", ".tofu.json") {
		return c.Errorf(pos, "a source in quotes is an engine module, but this folder has Nix files and no *.tf file").WithFix("%s", fix)
	}
	return nil
}
