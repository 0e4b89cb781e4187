package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// newMemoryFile makes a private file that has no name and touches no disk.
func newMemoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("firn", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "a file in memory")
	if err := file.Chmod(0o600); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// newSpool makes a file for the engine's output. In memory, secrets in that output touch no disk,
// and the engine can still report when the disk is full.
func newSpool() (*os.File, error) {
	if file, err := newMemoryFile(); err == nil {
		return file, nil
	}
	return newUnlinkedFile()
}

// offer gives a path at which other processes of this user can read content. Unlike a pipe, a file in
// memory leaves nothing behind if firn is killed, and no engine waiting for it.
func offer(content []byte) (path string, withdraw func(), err error) {
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return offerThroughPipes(content)
	}
	file, err := newMemoryFile()
	if err != nil {
		return offerThroughPipes(content)
	}
	if _, err := file.Write(content); err != nil {
		file.Close()
		return "", nil, err
	}
	return fmt.Sprintf("/proc/%s/fd/%d", self, file.Fd()), func() { file.Close() }, nil
}

// engineProcess finds the engine at or below the process that firn started. A wrapper must not get
// the interrupt: it may end without passing it on, and take the engine's output with it.
func engineProcess(started int) int {
	for queue := []int{started}; len(queue) > 0; queue = queue[1:] {
		dir := "/proc/" + strconv.Itoa(queue[0])
		program, _ := os.Readlink(dir + "/exe")
		name := strings.TrimPrefix(filepath.Base(program), ".") // nixpkgs has .tofu-wrapped
		if strings.HasPrefix(name, "terraform-provider-") {
			return started // the engine has another name, and what is below it is its own
		} else if strings.HasPrefix(name, "tofu") || strings.HasPrefix(name, "terraform") {
			return queue[0]
		} else if info, err := os.Stat(dir + "/exe"); err == nil && info.Size() >= smallestEngine && !strings.HasPrefix(name, "node") {
			return queue[0]
		}
		queue = append(queue, childrenOf(queue[0])...)
	}
	return started
}

func childrenOf(parent int) (children []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// After the program's name in brackets come the state and the parent.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > 1 && fields[1] == strconv.Itoa(parent) {
			children = append(children, pid)
		}
	}
	return children
}
