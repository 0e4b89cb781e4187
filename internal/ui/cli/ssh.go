package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"firn/internal/addr"
	"firn/internal/diag"
	"firn/internal/engine"
	"firn/internal/engine/provider"
	"firn/internal/nixos"
)

func init() { register(groupInspect, newSSHCommand) }

func newSSHCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "ssh ADDRESS [COMMAND]",
		Short: "Log in to the host of a firn_nixos",
		Long: "Log in to the host of a firn_nixos, with the user, key, jump host and pinned host key in the state.\n\n" +
			"ADDRESS is firn_nixos.web, just web, or a module that has one host. All from COMMAND on goes to the host, and the exit code is the command's.",
		DisableFlagParsing: true,
		PersistentPreRun:   func(*cobra.Command, []string) {}, // -chdir may be among the arguments
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			flags, args := splitOwnFlags(root, args)
			address := ""
			if len(args) > 0 {
				more, command := splitOwnFlags(root, args[1:])
				address, flags, args = args[0], slices.Concat(flags, more), command
			}
			if slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(helpFlags, flag) }) {
				return cmd.Help()
			}
			if err := root.ParseFlags(withTwoDashes(root, flags)); err != nil {
				return flagError(root, err)
			}
			if err := a.enter(); err != nil {
				return err
			}
			return a.ssh(cmd.Context(), address, args)
		},
	}
}

// splitOwnFlags is splitLeadingFlags, where "--" also ends the flags.
func splitOwnFlags(root *cobra.Command, args []string) (flags, rest []string) {
	flags, rest = splitLeadingFlags(root, args)
	if end := slices.Index(flags, "--"); end >= 0 {
		return args[:end], args[end+1:]
	}
	return flags, rest
}

func (a *app) ssh(ctx context.Context, address string, command []string) error {
	target, err := a.findHost(ctx, address)
	if err != nil {
		return err
	}
	connection, err := nixos.Connect(ctx, target, a.view.Notify)
	if err != nil {
		return err
	}
	defer connection.Close()
	return exitWith(connection.Attach(ctx, nixos.Session{
		Command: command, Stdin: a.stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Terminal: term.IsTerminal(int(a.stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())),
	}))
}

// findHost reads the state and closes the project again, so that a login does not keep it locked.
func (a *app) findHost(ctx context.Context, address string) (nixos.Target, error) {
	p, prepared, err := a.prepare(ctx, withoutVariables)
	if err != nil {
		return nixos.Target{}, err
	}
	defer p.Close()
	state, err := p.Session().State(ctx)
	if err != nil {
		return nixos.Target{}, err
	}
	var hosts []storedHost
	for _, o := range state.Objects {
		if o.Type == provider.HostType && !o.Data && !o.Deposed {
			hosts = append(hosts, storedHost{o, prepared.Graph.Display(o.Address)})
		}
	}
	host, err := chooseHost(hosts, address)
	if err != nil {
		return nixos.Target{}, err
	}
	return provider.TargetOf(host.Attributes)
}

type storedHost struct {
	engine.Object
	written string // its address through Nix modules
}

// isAt reports whether the host has this address or lies in it. The address may lack the type, and the
// quotes of its keys, which a shell removes.
func (h storedHost) isAt(address string) bool {
	unquoted := strings.NewReplacer(`"`, "").Replace
	return slices.ContainsFunc([]string{h.written, h.Address}, func(own string) bool {
		own, given := unquoted(own), unquoted(address)
		return addr.Within(own, given) || addr.Within(strings.Replace(own, h.Type+".", "", 1), given)
	})
}

func chooseHost(hosts []storedHost, address string) (storedHost, error) {
	list := func(hosts []storedHost) string {
		words := make([]string, len(hosts))
		for i, h := range hosts {
			words[i] = shellWord(h.written)
		}
		return strings.Join(words, ", ")
	}
	fix := "It has: " + list(hosts) + "."
	if len(hosts) == 0 {
		fix = "A firn_nixos is there once `firn apply` has deployed it."
	}
	switch found := slices.DeleteFunc(slices.Clone(hosts), func(h storedHost) bool { return !h.isAt(address) }); {
	case address == "":
		return storedHost{}, diag.Errorf(diag.Range{}, "firn ssh needs the address of a host in the state").WithFix("%s", fix)
	case len(found) == 0:
		return storedHost{}, diag.Errorf(diag.Range{}, "the state has no host %s", address).WithFix("%s", fix)
	case len(found) > 1:
		return storedHost{}, diag.Errorf(diag.Range{}, "%s has %d hosts", address, len(found)).WithFix("Name one of them: %s.", list(found))
	default:
		return found[0], nil
	}
}
