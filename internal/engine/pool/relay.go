package pool

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
)

// Methods of versions 5 and 6 of the provider protocol.
var (
	configuring = []string{"Configure", "ConfigureProvider"}
	describing  = []string{"GetSchema", "GetProviderSchema", "GetResourceIdentitySchemas", "GetFunctions", "GetMetadata"}
)

// relay passes the calls of one run of the engine to the processes of one provider.
type relay struct {
	provider *provider
	project  Project
	server   *grpc.Server
	broken   atomic.Bool // a process did not start, or stopped answering

	first      func() (*process, error)
	firstTaken atomic.Bool
	warming    sync.WaitGroup

	mu        sync.Mutex
	processes []*process
}

// instance is one connection, which is one provider instance to the engine.
type instance struct {
	mu         sync.Mutex
	own        *process // once it is configured
	schemaCall string   // the method by which it asked for the schema, if it did
}

func startRelay(p *provider, project Project, socket string) (*relay, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	r := &relay{provider: p, project: project}
	r.first = sync.OnceValues(r.start)
	if p.Protocol == 0 { // only the provider knows it, and the engine must be told
		started, err := r.first()
		if err != nil {
			listener.Close()
			return nil, err
		}
		p.Protocol = started.client.NegotiatedVersion()
		p.save()
	}
	r.server = grpc.NewServer(grpc.UnknownServiceHandler(r.handle), grpc.ForceServerCodec(verbatim{}),
		grpc.StatsHandler(connections{}), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.WaitForHandlers(true))
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

func (r *relay) start() (*process, error) {
	started, err := startProcess(r.provider.program, r.project)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.processes = append(r.processes, started)
	}
	return started, err
}

// warmUp starts the first process before it is called, unless the provider has described itself already.
func (r *relay) warmUp() {
	for range r.provider.descriptions.Range {
		return
	}
	r.warming.Go(func() { _, _ = r.first() }) // a call meets the same error
}

func (r *relay) close() (healthy bool) {
	r.warming.Wait()
	r.server.Stop()
	for _, p := range r.processes {
		p.stop()
	}
	return !r.broken.Load()
}

func (r *relay) handle(_ any, call grpc.ServerStream) error {
	ctx := call.Context()
	method, _ := grpc.Method(ctx)
	if !strings.HasPrefix(method, "/tfplugin") { // the plugin system's own services, such as shutdown
		return status.Error(codes.Unimplemented, "not relayed")
	}
	caller, name := ctx.Value(connections{}).(*instance), path.Base(method)
	if name == "GetSchema" || name == "GetProviderSchema" {
		caller.mu.Lock()
		caller.schemaCall = method
		caller.mu.Unlock()
	}
	if description, ok := r.provider.descriptions.Load(method); ok {
		return call.SendMsg(description)
	}
	target, err := r.route(ctx, caller, slices.Contains(configuring, name))
	if err != nil {
		r.broken.Store(true)
		return status.Error(codes.Unavailable, err.Error())
	}
	err = forward(call, target.conn, method, func(reply *frame) {
		if slices.Contains(describing, name) {
			target.described.Store(true)
			r.provider.descriptions.Store(method, reply)
		}
	})
	if status.Code(err) == codes.Unavailable {
		r.broken.Store(true)
	}
	return err
}

// route is the process for a call: the caller's own once it configures, and until then the first.
func (r *relay) route(ctx context.Context, caller *instance, configures bool) (target *process, err error) {
	caller.mu.Lock()
	defer caller.mu.Unlock()
	switch {
	case caller.own != nil:
		return caller.own, nil
	case configures && r.firstTaken.Swap(true):
		target, err = r.start()
	default:
		target, err = r.first()
	}
	if err != nil {
		return nil, err
	}
	if configures {
		caller.own = target
	}
	// Older providers set themselves up when asked for their schema, so a remembered answer is not enough.
	if caller.schemaCall != "" && !target.described.Load() {
		err = target.conn.Invoke(ctx, caller.schemaCall, &frame{}, &frame{}, grpc.ForceCodec(verbatim{}))
		target.described.Store(err == nil)
	}
	return target, err
}

// forward relays one call, of any number of messages each way.
func forward(call grpc.ServerStream, to *grpc.ClientConn, method string, replied func(*frame)) error {
	ctx, cancel := context.WithCancel(call.Context())
	defer cancel()
	upstream, err := to.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method, grpc.ForceCodec(verbatim{}))
	if err != nil {
		return err
	}
	// No method of the protocol replies before it has the whole request.
	for request := new(frame); call.RecvMsg(request) == nil && upstream.SendMsg(request) == nil; {
		request = new(frame)
	}
	_ = upstream.CloseSend() // a failure shows in the reply
	for {
		reply := new(frame)
		if err := upstream.RecvMsg(reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		replied(reply)
		if err := call.SendMsg(reply); err != nil {
			return err
		}
	}
}

// frame is a message that is not decoded, and verbatim is its codec.
type (
	frame    []byte
	verbatim struct{}
)

func (verbatim) Name() string                  { return "proto" }
func (verbatim) Marshal(v any) ([]byte, error) { return *v.(*frame), nil }

func (verbatim) Unmarshal(data []byte, v any) error {
	*v.(*frame) = slices.Clone(data)
	return nil
}

// connections gives each connection an instance, in its context and under this key.
type connections struct{}

func (c connections) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	return context.WithValue(ctx, c, &instance{})
}

func (connections) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }
func (connections) HandleConn(context.Context, stats.ConnStats)                     {}
func (connections) HandleRPC(context.Context, stats.RPCStats)                       {}
