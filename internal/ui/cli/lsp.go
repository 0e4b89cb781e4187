package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"

	"firn/internal/diag"
	"firn/internal/engine/schema"
	"firn/internal/nix/heap"
	"firn/internal/run/folder"
	"firn/internal/ui/lsp"

	"github.com/spf13/cobra"
)

func init() { register(groupInspect, newLSPCommand) }

// analysisRequest is what the server writes to the process that evaluates for it.
type analysisRequest struct {
	Dir     string
	Unsaved map[string]string
	// Preview asks for the diagnostics of the NixOS systems, in place of all else.
	Preview bool
}

func newLSPCommand(a *app) *cobra.Command {
	var analyze bool
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor over the Language Server Protocol",
		Long: "Serve an editor on standard input and output: diagnostics, completion, hover and definitions.\n" +
			"It uses the schemas that `firn init` or `firn check` cached, and installs nothing.",
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if analyze {
				return a.analyze(cmd.Context())
			}
			heap.Resident()
			stream := struct {
				io.ReadCloser
				io.Writer
			}{a.stdin, os.Stdout}
			err := lsp.Serve(cmd.Context(), stream, lsp.Host{
				Version: version(),
				Analyze: func(ctx context.Context, dir string, unsaved map[string]string) (*lsp.Analysis, error) {
					return analyzeInChild(ctx, analysisRequest{Dir: dir, Unsaved: unsaved})
				},
				Preview: func(ctx context.Context, dir string) (diag.List, error) {
					analysis, err := analyzeInChild(ctx, analysisRequest{Dir: dir, Preview: true})
					if err != nil {
						return nil, err
					}
					return analysis.Diagnostics, nil
				},
				Schemas: func(dir string) *schema.Set { return a.cachedSchemas(cmd.Context(), dir) },
			})
			if errors.Is(err, lsp.ErrNoShutdown) {
				return exitFailed
			}
			return err
		},
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output, the only way there is; some editors pass it")
	cmd.Flags().BoolVar(&analyze, "analyze", false, "evaluate one project for a running server")
	_ = cmd.Flags().MarkHidden("analyze")
	return cmd
}

func (a *app) inspect(ctx context.Context, dir string) (*folder.Inspection, error) {
	o := a.options(ctx)
	o.Dir = dir
	anyEnvironment(&o)
	return folder.Inspect(ctx, o.Options)
}

// startDir is where firn was started, which is what the flags of a child are relative to.
var startDir, _ = os.Getwd()

// analyzeInChild runs this same command with -analyze.
func analyzeInChild(ctx context.Context, request analysisRequest) (*lsp.Analysis, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, program, append(os.Args[1:len(os.Args):len(os.Args)], "-analyze")...)
	var stdout, stderr bytes.Buffer
	child.Args[0], child.Dir, child.Stdout, child.Stderr = os.Args[0], startDir, &stdout, &stderr
	// The child lives only while this pipe is open, so it cannot outlast a server that is killed.
	input, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	_ = json.NewEncoder(input).Encode(request) // if the child has died, Wait says so
	if err := child.Wait(); err != nil {
		reason, _, _ := strings.Cut(stderr.String(), "\n")
		return nil, diag.Errorf(diag.Range{}, "evaluating the project failed: %v", err).WithDetail("%s", reason)
	}
	var analysis lsp.Analysis
	return &analysis, json.Unmarshal(stdout.Bytes(), &analysis)
}

func (a *app) analyze(ctx context.Context) error {
	var request analysisRequest
	if err := json.NewDecoder(a.stdin).Decode(&request); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, a.stdin)
		os.Exit(int(exitFailed))
	}()
	inspection, err := a.inspect(ctx, request.Dir)
	var pass *folder.Evaluation
	if err == nil {
		pass, err = inspection.Evaluate(ctx, request.Unsaved)
	}
	analysis := &lsp.Analysis{}
	switch {
	case request.Preview && err == nil:
		if analysis.Diagnostics, err = inspection.Preview(ctx, pass); err != nil {
			return err
		}
	case request.Preview: // the analysis of the same files reports it
	case err != nil:
		analysis.Diagnostics = diag.From(err)
	default:
		analysis = lsp.Describe(pass.Config, pass.Diagnostics)
		analysis.HasSystems = inspection.HasSystems()
	}
	return a.view.JSON(analysis, false)
}
