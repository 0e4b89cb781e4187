package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zclconf/go-cty/cty"
)

// Variables are the values of the root's variables. They reach the engine as a file that is on no
// disk. That file has a path, because a wrapper passes on only the standard descriptors.
type Variables struct {
	Values map[string]cty.Value
	File   []byte // the same as HCL
	// AnyConst says that some variable is const.
	AnyConst bool
}

// varFileArg stands for the flag that names the file, until a run has made one.
const varFileArg = "-var-file=(firn)"

// withVariables is command, then the variables if this engine takes them there, then args.
func (s *Session) withVariables(command []string, args ...string) []string {
	var takes bool
	switch command[0] {
	case "plan", "console", "import", "refresh", "destroy", "test":
		takes = true
	case "apply":
		takes = s.Engine.Can(ApplyWithVariables) || !s.namesPlan(args)
	case "init", "show", "output", "state", "providers", "force-unlock", "taint", "untaint", "graph", "validate", "get", "workspace":
		takes = s.Engine.Can(EvaluateSettings) || s.Variables.AnyConst && s.Engine.Can(ConstVariables) && loadsModules(command)
	}
	if takes && len(s.Variables.File) > 0 {
		return slices.Concat(command, []string{varFileArg}, args)
	}
	return slices.Concat(command, args)
}

// loadsModules reports whether a command of Terraform needs the values of const variables.
func loadsModules(command []string) bool {
	return slices.Contains([]string{"init", "show", "providers", "validate", "taint", "graph", "get"}, command[0]) ||
		command[0] == "state" && len(command) > 1 && !slices.Contains([]string{"list", "show", "identities"}, command[1])
}

// namesPlan reports whether the arguments of an apply end with a saved plan.
func (s *Session) namesPlan(args []string) bool {
	if len(args) == 0 || strings.HasPrefix(args[len(args)-1], "-") {
		return false
	}
	_, err := os.Stat(s.path(args[len(args)-1]))
	return err == nil
}

// longestSetting keeps the environment far below the system's limit. No key or passphrase is longer.
const longestSetting = 8 << 10

// variablesInEnvironment is for the releases whose encryption may need a variable to open a saved
// plan, and that take none on the command line then.
func (s *Session) variablesInEnvironment(args []string) (env []string) {
	if len(args) == 0 || args[0] != "apply" || slices.Contains(args, varFileArg) || !s.Engine.Can(EvaluateSettings) {
		return nil
	}
	for name, v := range s.Variables.Values {
		if v, _ = v.Unmark(); v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
			if text := v.AsString(); len(text) <= longestSetting && !strings.Contains(text, "\x00") {
				env = append(env, "TF_VAR_"+name+"="+text)
			}
		}
	}
	return env
}

// offerThroughPipes gives a path at which other processes of this user can read content, as often as
// they like, until withdraw is called.
func offerThroughPipes(content []byte) (path string, withdraw func(), err error) {
	dir, err := os.MkdirTemp("", "firn-variables-")
	if err != nil {
		return "", nil, err
	}
	path, next := filepath.Join(dir, "variables"), filepath.Join(dir, "next")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	go func() {
		for {
			pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // waits for a reader
			if err != nil {
				return
			}
			// The next reader gets a pipe of its own, or this one could be sent the text twice.
			if syscall.Mkfifo(next, 0o600) == nil && os.Rename(next, path) == nil {
				_, _ = pipe.Write(content) // fails only if the reader has gone
			}
			pipe.Close()
		}
	}()
	return path, func() {
		// Moving the folder first leaves the writer no new pipe to wait at, and a reader releases it from this one.
		gone := dir + ".gone"
		_ = os.Rename(dir, gone)
		if reader, err := os.OpenFile(filepath.Join(gone, "variables"), os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			reader.Close()
		}
		os.RemoveAll(gone)
	}, nil
}
