package pool

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// process is a running provider.
type process struct {
	client   *plugin.Client
	conn     *grpc.ClientConn
	watchdog *exec.Cmd
	lifeline io.Closer // the watchdog's input

	described atomic.Bool // it has been asked for its schema
}

// handshake is the plugin protocol's fixed greeting.
var handshake = plugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// opaque is a plugin whose calls are relayed, and never made.
type opaque struct{ plugin.NetRPCUnsupportedPlugin }

func (opaque) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return nil }

func (opaque) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

func startProcess(program string, project Project) (*process, error) {
	cmd := exec.Command(program)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = project.Dir, slices.Clone(project.Env), &syscall.SysProcAttr{Setsid: true}
	plugins := plugin.PluginSet{"provider": opaque{}}
	p := &process{client: plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, VersionedPlugins: map[int]plugin.PluginSet{5: plugins, 6: plugins},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, AutoMTLS: true,
		Cmd: cmd, SkipHostEnv: true, Logger: hclog.NewNullLogger(),
	})}
	protocol, err := p.client.Client()
	if err == nil {
		p.conn = protocol.(*plugin.GRPCClient).Conn
		err = p.watch(cmd.Process.Pid)
	}
	if err != nil {
		p.client.Kill()
		return nil, err
	}
	return p, nil
}

// watch sees to it that the provider ends if firn is killed. By itself it would run on for ever.
func (p *process) watch(pid int) (err error) {
	p.watchdog = exec.Command("/bin/sh", "-c", `read -r line; kill "$0"`, strconv.Itoa(pid))
	p.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if p.lifeline, err = p.watchdog.StdinPipe(); err != nil {
		return err
	}
	return p.watchdog.Start()
}

func (p *process) stop() {
	_ = p.watchdog.Process.Kill()
	_ = p.watchdog.Wait() // closes the lifeline
	p.client.Kill()
}
