// Package memguard ends the process when it holds too much memory. What takes that memory cannot be stopped, and may be
// in the middle of one huge copy, which Go cannot interrupt.
package memguard

import (
	"os"
	"sync/atomic"
)

// Guard exits with a message and ExitCode once the process holds more than Threshold bytes.
type Guard struct {
	Threshold int64
	ExitCode  int

	// The message has a fixed place, because watchResident can neither take a lock nor keep a string alive.
	message [4096]byte
	length  int32 // not an atomic.Int32, whose methods may grow the stack
}

// SetMessage sets what the process prints as it exits. Calls must not overlap.
func (g *Guard) SetMessage(message string) {
	atomic.StoreInt32(&g.length, int32(copy(g.message[:], message)))
}

// Start watches for the rest of the process's life.
func (g *Guard) Start() {
	if !g.watchResident() {
		g.watchHeld(os.Stderr)
	}
}
