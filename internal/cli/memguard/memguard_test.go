package memguard

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	threshold = 100 << 20
	childRole = "MEMGUARD_TEST_ROLE"
)

// TestMain runs the processes that a guard ends.
func TestMain(m *testing.M) {
	role := os.Getenv(childRole)
	if role == "" {
		os.Exit(m.Run())
	}
	guard := &Guard{Threshold: threshold, ExitCode: 7}
	guard.SetMessage("a first and longer message\n")
	if role == "held" {
		guard.watchHeld(os.Stderr)
	} else {
		guard.Start()
	}
	guard.SetMessage("too much\n")
	switch role {
	case "modest":
		for range 20 {
			runtime.KeepAlive(strings.Repeat("x", threshold/10))
			runtime.GC()
		}
	case "stopped world":
		fillWhileStopped()
	default:
		var kept []string
		for range 2000 {
			kept = append(kept, strings.Repeat("x", threshold/100))
		}
		runtime.KeepAlive(kept)
	}
}

// fillWhileStopped takes memory in one copy, which another goroutine waits for with all the others stopped.
func fillWhileStopped() {
	source, target := make([]byte, 10*threshold), make([]byte, 10*threshold) // untouched, so not yet resident
	go func() {
		for {
			runtime.ReadMemStats(new(runtime.MemStats))
		}
	}()
	copy(target, source)
	runtime.KeepAlive(target)
}

func runChild(t *testing.T, role string) (*os.ProcessState, string) {
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), childRole+"="+role)
	output, _ := child.CombinedOutput() // callers check the exit code
	require.NotNil(t, child.ProcessState)
	return child.ProcessState, string(output)
}

func TestGuardEndsAProcessThatGrows(t *testing.T) {
	for _, role := range []string{"default", "held"} {
		ended, output := runChild(t, role)
		assert.Equal(t, 7, ended.ExitCode(), role)
		assert.Equal(t, "too much\n", output, role)
	}
}

func TestGuardSparesAProcessThatFreesItsMemory(t *testing.T) {
	ended, output := runChild(t, "modest")
	assert.True(t, ended.Success(), output)
}
