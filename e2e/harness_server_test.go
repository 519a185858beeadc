//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const startTimeout = 3 * time.Minute

// server is a program that runs until it is stopped.
type server struct {
	process *os.Process
	logFile string
	exited  chan struct{}
}

// startServer starts a program with its log in dir. The caller stops it.
func startServer(t testing.TB, dir, program string, args ...string) *server {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	require.NoError(t, err)
	defer func() { require.NoError(t, log.Close()) }()

	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	// A panic or a timeout runs no cleanup, and must leave no server behind.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, cmd.Start(), "`make e2e` installs the programs that these tests need")

	s := &server{process: cmd.Process, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Being killed is its normal end.
		close(s.exited)
	}()
	return s
}

// stop kills the server and waits for it. A second call does nothing.
func (s *server) stop() {
	_ = s.process.Kill() // It fails only if the process has ended.
	<-s.exited
}

// waitUntil polls ready, and fails with the end of the log if the server dies or never is.
func (s *server) waitUntil(t testing.TB, ready func() bool) {
	t.Helper()
	deadline := time.After(startTimeout)
	for !ready() {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-s.exited:
		case <-deadline:
		}
		log := readFile(t, s.logFile)
		t.Fatalf("the server did not become ready; %s ends:\n%s", s.logFile, log[max(0, len(log)-4000):])
	}
}

var portsTried atomic.Int64

// freeAddress returns a loopback host:port that nothing listens on, and never the same twice. The port lies below
// those that the kernel hands out, one of which another test could get before the server has started.
func freeAddress(t testing.TB) string {
	t.Helper()
	const firstPort, ports = 20000, 10000
	for range ports {
		port := firstPort + (100*int64(os.Getpid())+portsTried.Add(1))%ports
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			require.NoError(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// statusOf returns the status of a GET, or 0 if there is no answer.
func statusOf(client *http.Client, url string) int {
	response, err := client.Get(url)
	if err != nil {
		return 0
	}
	_ = response.Body.Close() // Nothing was read.
	return response.StatusCode
}
