package memguard

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGuardActsWhileGoIsStopped(t *testing.T) {
	ended, output := runChild(t, "stopped world")
	assert.Equal(t, 7, ended.ExitCode())
	assert.Equal(t, "too much\n", output)
	usage, _ := ended.SysUsage().(*syscall.Rusage)
	assert.Less(t, int(usage.Maxrss)<<10, 5*threshold, "the copy takes ten times the threshold")
}

func TestAnonymousPagesLeaveOutFiles(t *testing.T) {
	assert.EqualValues(t, 52000-9001, anonymousPages([]byte("620000 52000 9001 12000 0 70000 0\n")))
	assert.Zero(t, anonymousPages(nil))
}
