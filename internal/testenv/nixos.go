package testenv

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"
)

// NixOSHost stands in for a booted NixOS. It is a real sshd with a real Nix store, in a mount
// namespace where folders of the test take the place of /run, /nix, /var/lib, the store and the
// list of users. It has no systemd: its systemctl is the script below, and its sudo only records
// that it was asked.
type NixOSHost struct {
	*Server
	Dir        string // holds what the host sees as run, nix, var/lib and store
	HostKey    string
	PrivateKey string // opens the accounts root and deploy
}

// NixOSSystem is a Nix function to a stand-in for a system. Its switch-to-configuration follows the
// real one: `test` activates, `boot` only installs the boot loader, and the exit code is the verdict.
// Like NixOS it writes the authorized keys. onTest and onBoot are further shell commands.
const NixOSSystem = `{ name, onTest ? "", onBoot ? "" }: derivation {
  inherit name; system = "x86_64-linux"; builder = "/bin/sh"; PATH = "/usr/bin:/bin"; passAsFile = [ "script" ];
  args = [ "-c" "mkdir -p $out/bin && cp $scriptPath $out/bin/switch-to-configuration && chmod +x $out/bin/*" ];
  script = ''
    #!/bin/sh -e
    [ -e /run/stand-in ] && [ -e ${builtins.toFile "${name}-dependency" name} ]
    echo "${name} $1" >>/run/actions
    case $1 in
    test) ln -sfn ${placeholder "out"} /run/current-system; cp /run/keys /run/authorized_keys; echo activating ${name}
      ${onTest}
      ;;
    boot) :
      ${onBoot}
      ;;
    *) exit 1 ;;
    esac
  '';
}`

// systemctl records what it is asked to change. The units in /run/failed have failed. A reboot
// empties /run as far as firn can tell, starts the system profile, and runs /run/on-boot.
const systemctl = `#!/bin/sh -e
[ -e /run/stand-in ]
for unit; do :; done
case $1 in
is-failed) grep -qsxF -- "$unit" /run/failed ;;
is-active | is-system-running) ;;
list-units) cat /run/failed 2>/dev/null ;;
restart | try-restart) printf "%s\n" "$1 $unit" >>/run/actions; [ ! -e /run/on-restart ] || . /run/on-restart ;;
reboot) echo reboot >>/run/actions; rm -rf /run/firn /run/keys.d
  for link in booted current; do ln -sfn "$(readlink -f /nix/var/nix/profiles/system)" /run/$link-system; done
  [ ! -e /run/on-boot ] || . /run/on-boot ;;
*) exit 64 ;;
esac
`

const enterHost = `set -e
for folder in run nix var/lib; do mount -n --bind "$1/$folder" "/$folder"; done
for file in passwd group shadow; do mount -n --bind "$1/$file" "/etc/$file"; done
mount -n --bind "$1/store" "$2"
exec "$3" -D -e -f "$1/sshd_config"`

const sshdConfig = `ListenAddress 127.0.0.1:%[1]d
HostKey %[2]s/host_key
PidFile none
AuthorizedKeysFile /run/authorized_keys
StrictModes no
UsePAM no
PasswordAuthentication no
KexAlgorithms curve25519-sha256
PermitOpen 127.0.0.1:*
SetEnv "PATH=%[2]s/bin:%[3]s" NIX_STORE_DIR=%[4]s NIX_CONF_DIR=%[2]s NIX_REMOTE=local
`

// NixOS starts a host whose store has the same path as the local one in store, and runs a system
// built there from NixOSSystem.
func NixOS(t testing.TB, store, system string) *NixOSHost {
	t.Helper()
	sshd, unshare := Tool(t, "sshd"), Tool(t, "unshare")
	if _, err := os.Stat("/nix"); err != nil || os.Geteuid() != 0 || exec.Command(unshare, "--mount", "true").Run() != nil {
		Missing(t, "the folder /nix, or root's right to make a mount namespace,")
	}
	h := &NixOSHost{Server: &Server{t: t, Port: FreePort(t), stop: syscall.SIGTERM}, Dir: NixDir(t)}
	var public string
	h.PrivateKey, public = SSHKey(t)
	for name, content := range map[string]string{
		"passwd":              fmt.Sprintf("root:*:0:0::%[1]s:/bin/sh\ndeploy:*:0:0::%[1]s:/bin/sh\nsshd:*:102:102::/:/bin/false\nweb:*:1234:1235::/:/bin/false\n", h.Dir),
		"group":               "root:*:0:\nweb:*:1235:\nkeys:*:96:\n",
		"shadow":              "root:*:1::::::\ndeploy:*:1::::::\n",
		"nix.conf":            nixConfig,
		"sshd_config":         fmt.Sprintf(sshdConfig, h.Port, h.Dir, os.Getenv("PATH"), store),
		"bin/sudo":            "#!/bin/sh\n[ \"$1\" = -n ] || exit 1\nshift\necho \"$1\" >>/run/sudo.log\nexec \"$@\"\n",
		"bin/systemctl":       systemctl,
		"run/keys":            public,
		"run/authorized_keys": public,
		"run/stand-in":        "",
		"run/sshd/.keep":      "", "nix/var/nix/profiles/.keep": "", "var/lib/.keep": "", "store/.keep": "",
	} {
		h.Write(name, content)
	}
	h.command = func() *exec.Cmd {
		return exec.Command(unshare, "--mount", "--propagation=private", "sh", "-c", enterHost, "sh", h.Dir, store, sshd)
	}
	h.ready = func() bool {
		connection, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", h.Port))
		if err == nil {
			connection.Close()
		}
		return err == nil
	}
	h.newHostKey()
	h.launch()
	if system != "" {
		h.Boot(system)
	}
	return h
}

// SSHKey makes a key pair, as the text of the two files.
func SSHKey(t testing.TB) (private, public string) {
	t.Helper()
	publicKey, privateKey, _ := ed25519.GenerateKey(nil)
	block, err := ssh.MarshalPrivateKey(privateKey, "")
	if err != nil {
		t.Fatal(err)
	}
	key, err := ssh.NewPublicKey(publicKey)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(block)), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (h *NixOSHost) newHostKey() {
	var private string
	private, h.HostKey = SSHKey(h.t)
	h.Write("host_key", private)
}

// ChangeHostKey restarts sshd with a new key.
func (h *NixOSHost) ChangeHostKey() {
	h.Stop()
	h.newHostKey()
	h.Start()
}

// Boot makes the host run a system of the local store, as an administrator's own switch would.
func (h *NixOSHost) Boot(system string) {
	h.t.Helper()
	const script = `set -e
nix-store --export $(nix-store --query --requisites "$2") >"$1/run/closure"
ssh -F none -o IdentityAgent=none -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -i "$1/client_key" -p "$3" root@127.0.0.1 \
  "nix-store --import </run/closure && nix-env --profile /nix/var/nix/profiles/system --set $2 && ln -sfn $2 /run/current-system && ln -sfn $2 /run/booted-system"`
	h.Write("client_key", h.PrivateKey)
	if output, err := exec.Command("sh", "-c", script, "sh", h.Dir, system, fmt.Sprint(h.Port)).CombinedOutput(); err != nil {
		h.t.Fatalf("cannot boot %s: %v\n%s", system, err, output)
	}
}

// Logins counts those that have succeeded since sshd started.
func (h *NixOSHost) Logins() int {
	log, _ := os.ReadFile(h.log)
	return strings.Count(string(log), "Accepted publickey")
}

// Write puts a file below Dir.
func (h *NixOSHost) Write(name, content string) {
	h.t.Helper()
	path := filepath.Join(h.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		h.t.Fatal(err)
	}
}

// Read gives a file below Dir, or "" if there is none.
func (h *NixOSHost) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(h.Dir, name))
	return string(content)
}

// Systems gives the system that is active, and the one that the host would boot.
func (h *NixOSHost) Systems() (active, boot string) {
	profiles := filepath.Join(h.Dir, "nix/var/nix/profiles")
	active, _ = os.Readlink(filepath.Join(h.Dir, "run/current-system"))
	generation, _ := os.Readlink(filepath.Join(profiles, "system"))
	boot, _ = os.Readlink(filepath.Join(profiles, generation))
	return active, boot
}

// SSHHome makes a home folder whose SSH configuration is config, and keeps ssh from the real
// user's keys and known hosts.
func SSHHome(t testing.TB, config string) string {
	t.Helper()
	home := filepath.Join(NixDir(t), "my home")
	if err := os.MkdirAll(filepath.Join(home, ".ssh"), 0o700); err != nil {
		t.Fatal(err)
	}
	config += fmt.Sprintf("\nHost *\nIdentityFile none\nUserKnownHostsFile %q\n", filepath.Join(home, ".ssh", "known_hosts"))
	if err := os.WriteFile(filepath.Join(home, ".ssh", "config"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}
