// Package provider is the engine provider that firn serves from its own process. Its functions are
// how the engine calls back into the evaluator, and its one resource type is firn_nixos.
//
// The engine finds the server through TF_REATTACH_PROVIDERS, so nothing is installed or locked.
package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-log/tfsdklog"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc"
)

// Source is the provider's address in required_providers.
const Source = "firn.invalid/firn/firn"

const (
	reattachVariable = "TF_REATTACH_PROVIDERS"
	maxMessageSize   = 256 << 20
	// maxSocketPath is the smallest sun_path among the supported systems, less its final zero.
	maxSocketPath = 103
	// flowWindow is fixed because gRPC otherwise sizes it with a ping for nearly every call.
	flowWindow = 4 << 20
	// streamWorkers are reused between calls, and keep the stacks that evaluation has grown.
	streamWorkers = 16
)

// Handler answers the functions eval(key, args) and observe(key, args). args may be, or hold,
// unknowns and nulls. It is called in parallel, and ctx ends with the one given to Start.
// The text of its error reaches the engine's diagnostics as it is.
type Handler func(ctx context.Context, function, key string, args cty.Value) (cty.Value, error)

// Server is a running provider. Any number of engine processes may use it.
type Server struct {
	grpc     *grpc.Server
	source   string
	dir      string
	attached map[string]json.RawMessage

	calls     context.Context
	stopCalls context.CancelFunc

	form atomic.Pointer[Form]

	mu       sync.Mutex
	handler  Handler
	mode     Mode
	progress func(line string)
}

// Start serves the provider on a socket that only this user can reach. It serves until Close, even
// after ctx ends: an interrupted engine still needs answers to finish and save its state.
func Start(ctx context.Context) (*Server, error) { return StartAs(ctx, Source, nil) }

// Substitute gives the provider to serve in place of firn's own.
type Substitute func(own tfprotov6.ProviderServer) tfprotov6.ProviderServer

// StartAs is Start under any source address. substitute may be nil.
func StartAs(ctx context.Context, source string, substitute Substitute) (*Server, error) {
	dir, listener, err := listen()
	if err != nil {
		return nil, fmt.Errorf("cannot open a socket for firn's provider: %w", err)
	}
	s := &Server{source: source, dir: dir}
	s.SetForm(CurrentForm)
	s.calls, s.stopCalls = context.WithCancel(ctx)
	s.grpc = grpc.NewServer(
		grpc.MaxRecvMsgSize(maxMessageSize), grpc.MaxSendMsgSize(maxMessageSize),
		grpc.StaticStreamWindowSize(flowWindow), grpc.StaticConnWindowSize(flowWindow),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.UnaryInterceptor(s.intercept),
	)
	var served tfprotov6.ProviderServer = &protocol{server: s}
	if substitute != nil {
		served = substitute(served)
	}
	plugin := tf6server.GRPCProviderPlugin{
		Name:         source,
		GRPCProvider: func() tfprotov6.ProviderServer { return served },
	}
	if err = plugin.GRPCServer(nil, s.grpc); err == nil {
		s.attached, err = attachments(os.Getenv(reattachVariable), source, listener.Addr())
	}
	if err != nil {
		listener.Close()
		s.Close()
		return nil, err
	}
	go s.grpc.Serve(listener) //nolint:errcheck // It fails only once the listener is closed.
	return s, nil
}

// SetHandler chooses who answers function calls from now on.
func (s *Server) SetHandler(h Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = h
}

// Mode is the kind of plan that the engine is making, which its protocol does not tell a provider.
type Mode uint8

// The modes.
const (
	UnknownMode Mode = iota // the user runs the engine, through `firn tofu`
	Normal
	RefreshOnly
	Destroy // no host is contacted
)

// SetMode tells the kind of the plans that follow.
func (s *Server) SetMode(mode Mode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mode = mode
}

func (s *Server) currentMode() Mode {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mode
}

// SetProgress chooses who hears what a deployment is doing. It is called from any goroutine.
func (s *Server) SetProgress(progress func(line string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = progress
}

func (s *Server) report(line string) {
	s.mu.Lock()
	progress := s.progress
	s.mu.Unlock()
	if progress != nil {
		progress(line)
	}
}

// Env is what the engine's environment needs to find the server.
func (s *Server) Env() []string { return s.EnvWith(nil) }

// EnvWith is Env for this server and others.
func (s *Server) EnvWith(others []*Server) []string {
	all := maps.Clone(s.attached)
	for _, other := range others {
		maps.Copy(all, other.attached)
	}
	text, _ := json.Marshal(all) // each entry is valid JSON
	return []string{reattachVariable + "=" + string(text)}
}

// Close stops serving and removes the socket.
func (s *Server) Close() {
	s.stopCalls()
	s.grpc.Stop()
	os.RemoveAll(s.dir)
}

func (s *Server) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (response any, err error) {
	// A crash here would end firn in the middle of an apply. As an error, it fails one object.
	defer func() {
		if cause := recover(); cause != nil {
			response, err = nil, panicError(cause)
		}
	}()
	if info.FullMethod == callFunctionMethod && s.source == Source {
		return s.serveWireCall(request), nil
	}
	// Without a sink the SDK traces every request to standard error; this one obeys TF_LOG.
	return next(tfsdklog.ContextWithTestLogging(ctx, "firn"), request)
}

func listen() (dir string, listener net.Listener, err error) {
	const pattern, name = "firn-*", "provider"
	parent, err := filepath.Abs(os.TempDir())
	if err != nil || len(parent)+len("/firn-4294967295/"+name) > maxSocketPath {
		parent = "/tmp"
	}
	if dir, err = os.MkdirTemp(parent, pattern); err != nil {
		return "", nil, err
	}
	if listener, err = net.Listen("unix", filepath.Join(dir, name)); err != nil {
		os.RemoveAll(dir)
		return "", nil, err
	}
	return dir, listener, nil
}

// attachments adds this server to the providers that the user already attaches.
func attachments(users, source string, addr net.Addr) (map[string]json.RawMessage, error) {
	type address struct{ Network, String string }
	type attachment struct {
		Protocol        string
		ProtocolVersion int
		Pid             int
		Test            bool // keeps the engine from killing this process when it is done
		Addr            address
	}
	var providers map[string]json.RawMessage
	if users != "" {
		if err := json.Unmarshal([]byte(users), &providers); err != nil {
			return nil, fmt.Errorf("%s is not a JSON object (%w); correct it or unset it", reattachVariable, err)
		}
	}
	if providers == nil {
		providers = map[string]json.RawMessage{}
	}
	ours, err := json.Marshal(attachment{"grpc", 6, os.Getpid(), true, address{addr.Network(), addr.String()}})
	providers[source] = ours
	return providers, err
}
