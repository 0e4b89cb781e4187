package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"firn/internal/testenv"
)

// editor is an LSP client of a `firn lsp` process.
type editor struct {
	protocol.UnimplementedClient
	*checkout
	server    protocol.Server
	process   *exec.Cmd
	published chan *protocol.PublishDiagnosticsParams
	version   int32
}

type stdio struct {
	io.Reader
	io.WriteCloser
}

func newEditor(c *checkout) *editor {
	server := exec.Command("firn", "lsp")
	server.Stderr = os.Stderr
	return newEditorOf(c, server)
}

// newEditorOf is a client of any language server.
func newEditorOf(c *checkout, server *exec.Cmd) *editor {
	c.t.Helper()
	e := &editor{checkout: c, process: server, published: make(chan *protocol.PublishDiagnosticsParams, 1<<16)}
	e.process.Dir, e.process.Env = c.t.TempDir(), c.env
	in, _ := e.process.StdinPipe()
	out, _ := e.process.StdoutPipe()
	e.ok(e.process.Start())
	c.t.Cleanup(func() {
		in.Close()
		_ = e.process.Wait() // a test that cares has waited already
	})
	_, _, e.server = protocol.NewClient(c.t.Context(), e, jsonrpc2.NewHeaderStream(stdio{out, in}))
	result, err := e.server.Initialize(c.t.Context(), &protocol.InitializeParams{})
	if e.ok(err); result.Capabilities.CompletionProvider == nil {
		c.t.Fatalf("capabilities: %+v", result.Capabilities)
	}
	e.ok(e.server.Initialized(c.t.Context(), &protocol.InitializedParams{}))
	return e
}

func (e *editor) ok(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) PublishDiagnostics(_ context.Context, params *protocol.PublishDiagnosticsParams) error {
	e.published <- params
	return nil
}

func (e *editor) document(name string) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: uri.File(filepath.Join(e.dir, name))}
}

func (e *editor) open(name string) {
	e.t.Helper()
	item := protocol.TextDocumentItem{URI: e.document(name).URI, LanguageID: "nix", Text: e.read(name)}
	e.ok(e.server.DidOpen(e.t.Context(), &protocol.DidOpenTextDocumentParams{TextDocument: item}))
}

// setLine replaces one line, counted from 0.
func (e *editor) setLine(name string, line uint32, text string) {
	e.t.Helper()
	e.version++
	e.ok(e.server.DidChange(e.t.Context(), &protocol.DidChangeTextDocumentParams{
		TextDocument: protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: e.document(name), Version: e.version},
		ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangePartial{
			Range: protocol.Range{Start: protocol.Position{Line: line}, End: protocol.Position{Line: line + 1}}, Text: text + "\n",
		}},
	}))
}

// await waits for diagnostics of a file that hold want, as "LINE:COLUMN message", or for none if want is empty.
func (e *editor) await(name, want string) {
	e.t.Helper()
	var seen []string
	for {
		select {
		case params := <-e.published:
			got := ""
			for _, d := range params.Diagnostics {
				got += fmt.Sprintf("%d:%d %s\n", d.Range.Start.Line, d.Range.Start.Character, d.Message)
			}
			if params.URI == e.document(name).URI && strings.Contains(got, want) && (want != "" || got == "") {
				return
			}
			seen = append(seen, string(params.URI)+" "+got)
		case <-time.After(30 * time.Second):
			e.t.Fatalf("%s never got %q, only %q", name, want, seen)
		}
	}
}

func (e *editor) at(name string, line, column int) protocol.TextDocumentPositionParams {
	return protocol.TextDocumentPositionParams{TextDocument: e.document(name), Position: protocol.Position{Line: uint32(line), Character: uint32(column)}}
}

// offers types a line, and gives the completions at its end.
func (e *editor) offers(name string, line int, text string) []string {
	e.t.Helper()
	e.setLine(name, uint32(line), text)
	result, err := e.server.Completion(e.t.Context(), &protocol.CompletionParams{TextDocumentPositionParams: e.at(name, line, len(text))})
	e.ok(err)
	var labels []string
	for _, item := range result.(*protocol.CompletionList).Items {
		labels = append(labels, item.Label)
	}
	return labels
}

func TestEditor(t *testing.T) {
	testenv.Providers(t, "random", "tls")
	const root, pets = "my café/infra.nix", "my café/pets.nix"
	c := newCheckout(t, testenv.Tool(t, "tofu"), map[string]string{
		root: "{ resource, var, module, tf, lib, ... }: {\r\n  imports = [ ./pets.nix ];\r\n  # scratch\r\n}\r\n",
		pets: `{ tf, ... }: {
  resource.random_pet.site.length = 2;
  resource.random_id.each = tf.forEach [ "eu" "us" ] (_: _: { byte_length = 1; });
  variable.size = { type = "number"; description = "How many."; };
  module.web.source = { output.url.value = "x"; };
}`,
	})
	e := newEditor(c)
	e.open(root)
	e.await(pets, "firn init")
	if _, err := os.Stat(filepath.Join(c.dir, "my café", ".firn")); err == nil {
		t.Error("the server wrote in the project")
	}
	c.firn("-chdir=my café", "check")
	e.setLine(root, 2, `/* 😀 */ resource.random_pet.b.lenght = 1;`)
	e.await(root, "2:9 random_pet has no argument \"lenght\"\nDid you mean \"length\"?")

	for text, want := range map[string]string{
		"resource.random_":                              "random_password",
		"resource.random_pet.b = { ":                    "separator",
		"output.o.value = resource.random_pet.":         "site",
		`output.o.value = "${resource.random_pet.site.`: "id",
		"output.o.value = resource.random_id.each.":     "eu",
		"output.o.value = resource.random_id.each.eu.":  "hex",
		"output.o.value = module.web.":                  "url",
		"output.o.value = var.":                         "size",
		"output.o.value = tf.":                          "forEach",
		"output.o.value = lib.":                         "toUpper",
	} {
		if got := e.offers(root, 2, text); !slices.Contains(got, want) {
			t.Errorf("after %q: %v lacks %s", text, got, want)
		}
	}
	e.await(root, "syntax error")

	e.setLine(root, 2, "output.o.value = resource.random_pet.site.id;")
	e.await(root, "")
	hover, err := e.server.Hover(t.Context(), &protocol.HoverParams{TextDocumentPositionParams: e.at(root, 2, 43)})
	e.ok(err)
	wantText(t, hover.Contents.(*protocol.MarkupContent).Value, "known after apply", "The random pet name.")
	place, err := e.server.Definition(t.Context(), &protocol.DefinitionParams{TextDocumentPositionParams: e.at(root, 2, 39)})
	e.ok(err)
	if got, _ := place.(*protocol.Location); got == nil || got.URI != e.document(pets).URI || got.Range.Start.Line != 1 {
		t.Errorf("the definition is at %+v", place)
	}

	// An unsaved edit in one file shows in another, until it is dropped.
	e.open(pets)
	e.setLine(pets, 1, "resource.random_pet.sight.length = 2;")
	e.await(root, "random_pet.site is not declared")
	e.ok(e.server.DidClose(t.Context(), &protocol.DidCloseTextDocumentParams{TextDocument: e.document(pets)}))
	e.await(root, "")

	// An evaluation that would take years holds up nothing.
	e.setLine(root, 2, "output.o.value = let f = n: if n == 0 then 1 else f (n - 1) + f (n - 1); in f 80;")
	time.Sleep(400 * time.Millisecond)
	e.setLine(root, 2, "resource.tls_private_key.k.algorithm = \"RSA\";")
	e.await(root, "hashicorp/tls")

	e.ok(e.server.Shutdown(t.Context()))
	e.ok(e.server.Exit(t.Context()))
	e.ok(e.process.Wait())
}
