package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BootedHost is a machine under qemu, with a real kernel, systemd, sshd, sudo and Nix. It reaches no
// network, and its disk is forgotten when the test ends.
type BootedHost struct {
	*Server
	PrivateKey string // opens the accounts root and deploy
	image      string
}

// BootedSystem is a Nix function to a stand-in for a system on a BootedHost. It has one service, app,
// which runs command. Its switch-to-configuration takes NixOS' lock, has the real systemd restart that
// service if it has changed, and gives NixOS' exit codes. onActivate also runs at each boot.
const BootedSystem = `{ name, command, onActivate ? "", onSwitch ? "" }: derivation {
  inherit name; system = "x86_64-linux"; builder = "/bin/sh"; PATH = "/usr/bin:/bin"; passAsFile = [ "switch" "activate" "unit" ];
  args = [ "-c" "install -D $switchPath $out/bin/switch-to-configuration && install $activatePath $out/activate && cp $unitPath $out/app.service" ];
  unit = ''
    [Service]
    Type=oneshot
    RemainAfterExit=yes
    ExecStart=/bin/sh ${builtins.toFile "app" command}
  '';
  activate = ''
    #!/bin/sh -e
    [ -e /boot/init ]
    mkdir -p /run/systemd/system/multi-user.target.wants
    cp -p ${placeholder "out"}/app.service /run/systemd/system/
    ln -sfn ../app.service /run/systemd/system/multi-user.target.wants/
    ln -sfn ${placeholder "out"} /run/current-system
    ${onActivate}
  '';
  switch = ''
    #!/bin/sh -e
    [ -e /boot/init ]
    mkdir -p /run/nixos
    exec 8>>/run/nixos/switch-to-configuration.lock
    flock --nonblock 8 || { echo "Could not acquire lock"; exit 11; }
    if [ "$1" = boot ]; then ln -sfn ${placeholder "out"} /boot/default; exec sync; fi
    verb=restart
    if cmp -s ${placeholder "out"}/app.service /run/current-system/app.service; then verb=start; fi
    ${placeholder "out"}/activate
    ip link set eth0 up
    [ $verb = start ] || systemctl daemon-reload
    systemctl $verb app.service || exit 4
    ${onSwitch}
  '';
}`

// Booted boots the machine that scripts/host-image has made in the folder FIRN_TEST_HOST_IMAGE. That
// is slow, so without the variable the test is skipped, also where CI is set.
func Booted(t testing.TB) *BootedHost {
	t.Helper()
	image := os.Getenv("FIRN_TEST_HOST_IMAGE")
	if image == "" {
		t.Skip("it runs on demand: FIRN_TEST_HOST_IMAGE names the folder that scripts/host-image made")
	}
	qemu := Tool(t, "qemu-system-x86_64")
	key, err := os.ReadFile(filepath.Join(image, "key"))
	if err != nil {
		t.Fatal(err)
	}
	h := &BootedHost{Server: &Server{t: t, Port: FreePort(t), stop: syscall.SIGTERM, patience: 10 * time.Minute}, PrivateKey: string(key), image: image}
	h.command = func() *exec.Cmd {
		cmd := exec.Command(qemu, "-accel", "tcg", "-m", "512", "-nodefaults", "-display", "none", "-serial", "stdio",
			"-kernel", "kernel", "-append", "root=/dev/nvme0n1 rw rootwait init=/boot/init console=ttyS0 quiet mitigations=off no_timer_check",
			"-drive", "file=disk,format=raw,if=none,id=disk,snapshot=on", "-device", "nvme,drive=disk,serial=disk",
			"-netdev", fmt.Sprintf("user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:%d-:22", h.Port), "-device", "virtio-net-pci,netdev=net,romfile=")
		cmd.Dir = image
		return cmd
	}
	h.ready = func() bool { return h.ssh("true").Run() == nil }
	h.launch()
	return h
}

func (h *BootedHost) ssh(script string) *exec.Cmd {
	return exec.Command("ssh", "-F", "none", "-o", "IdentityAgent=none", "-o", "UserKnownHostsFile=/dev/null", "-o", "StrictHostKeyChecking=no",
		"-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "-o", "LogLevel=ERROR",
		"-i", filepath.Join(h.image, "key"), "-p", strconv.Itoa(h.Port), "root@127.0.0.1", script)
}

// Run gives the output of a shell script that root runs there, without firn.
func (h *BootedHost) Run(t testing.TB, script string) string {
	t.Helper()
	output, err := h.ssh(script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}
