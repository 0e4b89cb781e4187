package testenv

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Server is a program that listens on a loopback port until the test ends.
type Server struct {
	Port int

	t        testing.TB
	command  func() *exec.Cmd
	ready    func() bool
	patience time.Duration // for its start, if the usual is too short
	stop     syscall.Signal
	running  *exec.Cmd
	exited   chan struct{}
	log      string // the file with its output
}

// URL is the server's HTTP address.
func (s *Server) URL() string { return fmt.Sprintf("http://127.0.0.1:%d", s.Port) }

// Start starts a server that was stopped, on the same port and data.
func (s *Server) Start() {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "server.log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	cmd, exited := s.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	s.running, s.exited, s.log = cmd, exited, log.Name()
	for deadline := time.After(cmp.Or(s.patience, 3*time.Minute)); !s.ready(); {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		s.t.Fatalf("%s did not start:\n%s", cmd.Path, output)
	}
}

// Stop ends the server without warning to its clients.
func (s *Server) Stop() {
	if s.running != nil {
		_ = s.running.Process.Signal(s.stop)
		<-s.exited
		s.running = nil
	}
}

func (s *Server) launch() {
	s.t.Helper()
	s.t.Cleanup(s.Stop)
	s.Start()
}

func (s *Server) answers(path string) func() bool {
	return func() bool {
		response, err := http.Get(s.URL() + path)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
}

// FreePort is a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// The credentials that Moto and MinIO accept.
const (
	AccessKey = "firn-test"
	SecretKey = "firn-test-key"
)

// AWSEnv points the AWS provider and the s3 backend at this server, for every service.
func (s *Server) AWSEnv() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL(), "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Moto starts a mock of the AWS API.
func Moto(t testing.TB) *Server {
	t.Helper()
	program := Tool(t, "moto_server")
	s := &Server{t: t, Port: FreePort(t), stop: syscall.SIGKILL}
	s.command = func() *exec.Cmd {
		cmd := exec.Command(program, "-H", "127.0.0.1", "-p", strconv.Itoa(s.Port))
		cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
		return cmd
	}
	s.ready = s.answers("/moto-api/")
	s.launch()
	return s
}

// MinIO starts an S3 server that has one empty bucket.
func MinIO(t testing.TB, bucket string) *Server {
	t.Helper()
	program, dir := Tool(t, "minio"), t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "data", bucket), 0o755); err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, Port: FreePort(t), stop: syscall.SIGKILL}
	s.command = func() *exec.Cmd {
		cmd := exec.Command(program, "server", "--quiet", "--address", fmt.Sprintf("127.0.0.1:%d", s.Port), filepath.Join(dir, "data"))
		cmd.Env = []string{"HOME=" + dir, "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "MINIO_BROWSER=off", "MINIO_UPDATE=off"}
		return cmd
	}
	s.ready = s.answers("/minio/health/cluster")
	s.launch()
	return s
}

// Postgres is a PostgreSQL server with the superuser and the database "postgres".
type Postgres struct {
	*Server
	Password string
}

// URL is the connection string.
func (p *Postgres) URL() string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", p.Password, p.Port)
}

// Query runs SQL, and gives one line for each row.
func (p *Postgres) Query(sql string) string {
	p.t.Helper()
	output, err := exec.Command(Tool(p.t, "psql"), "-XAtc", sql, p.URL()).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", sql, err, output)
	}
	return string(output)
}

// PostgreSQL starts a database server that asks for a password.
func PostgreSQL(t testing.TB) *Postgres {
	t.Helper()
	initdb, postgres, isReady := Tool(t, "initdb"), Tool(t, "postgres"), Tool(t, "pg_isready")
	p := &Postgres{Server: &Server{t: t, Port: FreePort(t), stop: syscall.SIGQUIT}, Password: "firn-test-password"}
	dir, asOwner := unprivilegedDir(t)
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(p.Password), 0o644); err != nil {
		t.Fatal(err)
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.SysProcAttr = dir, asOwner
		return cmd
	}
	if output, err := command(initdb, "-D", "data", "-U", "postgres", "--pwfile=password", "-A", "scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8").CombinedOutput(); errors.Is(err, os.ErrPermission) {
		Missing(t, "a PostgreSQL that the user nobody may run (set FIRN_TOOLS to a folder that all can read)")
	} else if err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	port := strconv.Itoa(p.Port)
	p.command = func() *exec.Cmd {
		return command(postgres, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	}
	p.ready = func() bool { return exec.Command(isReady, "-q", "-h", "127.0.0.1", "-p", port).Run() == nil }
	p.launch()
	return p
}

// unprivilegedDir is a folder and its owner for a server that refuses to run as root.
func unprivilegedDir(t testing.TB) (string, *syscall.SysProcAttr) {
	t.Helper()
	if os.Geteuid() != 0 {
		return t.TempDir(), nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	dir, err := os.MkdirTemp("", "firn-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := os.Chown(dir, uid, gid); err != nil {
		t.Fatal(err)
	}
	return dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}
