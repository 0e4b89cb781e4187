// Package lsp is the language server.
//
// It answers requests from an outline of the text as it stands and from the schemas, and so never
// waits for an evaluation. Diagnostics come from evaluating the project in another process. Code
// that is half typed may run without end or fill the memory, and a process can be stopped and
// leaves nothing behind.
package lsp

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"firn/internal/diag"
	"firn/internal/engine/schema"
)

// Host is what the server needs of the rest of firn. Its functions may be called at the same time.
type Host struct {
	Version string
	// Analyze evaluates the project in a folder, with the given texts in place of files.
	Analyze func(ctx context.Context, dir string, texts map[string]string) (*Analysis, error)
	// Preview gives the mistakes in the NixOS systems of the project's saved files. It may be nil.
	Preview func(ctx context.Context, dir string) (diag.List, error)
	// Schemas gives those of the project's schemas that are cached.
	Schemas func(dir string) *schema.Set
}

type server struct {
	Host
	conn     jsonrpc2.Conn
	ctx      context.Context
	analyses sync.WaitGroup
	exit     chan struct{}

	mutex     sync.Mutex
	documents map[string]*document // by file
	projects  map[string]*project  // by folder
	shutDown  bool
}

// ErrNoShutdown says that the editor left without asking the server to shut down.
var ErrNoShutdown = errors.New("the editor closed the connection without a shutdown request")

// Serve speaks the Language Server Protocol on a stream until the editor leaves.
func Serve(ctx context.Context, stream io.ReadWriteCloser, host Host) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &server{Host: host, ctx: ctx, exit: make(chan struct{}, 1), documents: map[string]*document{}, projects: map[string]*project{}}
	s.conn = jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(stream))
	s.conn.Go(ctx, s.handle)
	select {
	case <-s.exit:
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	s.mutex.Lock()
	cancel()
	shutDown := s.shutDown
	s.mutex.Unlock()
	s.analyses.Wait()
	if !shutDown {
		return ErrNoShutdown
	}
	return nil
}

// handle runs on the connection's one reading goroutine, so edits and requests keep their order.
func (s *server) handle(_ context.Context, request *jsonrpc2.Request) (any, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	result, err := s.dispatch(request)
	if !request.IsCall() {
		return nil, nil // an error here would end the connection
	}
	return result, err
}

func (s *server) dispatch(request *jsonrpc2.Request) (jsonrpc2.RawMessage, error) {
	switch request.Method() {
	case protocol.MethodInitialize:
		return protocol.Marshal(s.capabilities())
	case protocol.MethodShutdown:
		s.shutDown = true
		return protocol.Marshal(nil)
	case protocol.MethodExit:
		select {
		case s.exit <- struct{}{}:
		default:
		}
		return nil, nil
	case protocol.MethodTextDocumentDidOpen:
		return notification(request, s.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return notification(request, s.didChange)
	case protocol.MethodTextDocumentDidClose:
		return notification(request, s.didClose)
	case protocol.MethodTextDocumentDidSave, protocol.MethodWorkspaceDidChangeWatchedFiles:
		for _, p := range s.projects {
			p.forgetPreview()
			s.schedule(p)
		}
		return nil, nil
	case protocol.MethodTextDocumentCompletion:
		return query(s, request, complete)
	case protocol.MethodTextDocumentHover:
		return query(s, request, hover)
	case protocol.MethodTextDocumentDefinition:
		return query(s, request, definition)
	}
	return nil, jsonrpc2.ErrMethodNotFound
}

func (s *server) capabilities() *protocol.InitializeResult {
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "firn", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
			},
			CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{"."}},
			HoverProvider:      protocol.Boolean(true),
			DefinitionProvider: protocol.Boolean(true),
		},
	}
}

func notification[Params any](request *jsonrpc2.Request, handle func(*Params)) (jsonrpc2.RawMessage, error) {
	var params Params
	if err := protocol.Unmarshal(request.Params(), &params); err != nil {
		return nil, err
	}
	handle(&params)
	return nil, nil
}

// query answers a request about a position. Outside a project the answer is null.
func query[Result any](s *server, request *jsonrpc2.Request, answer func(*cursor) *Result) (jsonrpc2.RawMessage, error) {
	var params protocol.TextDocumentPositionParams
	if err := protocol.Unmarshal(request.Params(), &params); err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%v", err)
	}
	d := s.documents[fileOf(params.TextDocument.URI)]
	if d == nil || d.project == nil {
		return protocol.Marshal(nil)
	}
	return protocol.Marshal(answer(s.cursorAt(d, params.Position)))
}

// fileOf is the file that a URI names, or "" if it names something else.
func fileOf(u uri.URI) string {
	if !u.IsFile() {
		return ""
	}
	file := u.FsPath()
	if real, err := filepath.EvalSymlinks(file); err == nil {
		return real
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil { // it is not saved yet
		return filepath.Join(dir, filepath.Base(file))
	}
	return file
}

// uriOf is the name under which the editor knows a file.
func (s *server) uriOf(file string) uri.URI {
	if d := s.documents[file]; d != nil {
		return d.uri
	}
	return uri.File(file)
}

func (s *server) didOpen(params *protocol.DidOpenTextDocumentParams) {
	file := fileOf(params.TextDocument.URI)
	if file == "" {
		return
	}
	d := &document{uri: params.TextDocument.URI, file: file, text: params.TextDocument.Text}
	s.documents[file] = d
	d.project = s.projectOf(file)
	s.schedule(d.project)
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) {
	if d := s.documents[fileOf(params.TextDocument.URI)]; d != nil {
		for _, change := range params.ContentChanges {
			d.apply(change)
		}
		s.schedule(d.project)
	}
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) {
	if d := s.documents[fileOf(params.TextDocument.URI)]; d != nil {
		delete(s.documents, d.file)
		s.schedule(d.project)
	}
}
