package memguard

import (
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
)

// watchHeld reads Go's own account, on any system. A collection that waits for a huge copy stops it too, so it can be
// late by that copy. It allocates nothing as it watches, which could start a collection.
func (g *Guard) watchHeld(stderr *os.File) {
	// Leave it a processor beside that of the copy, and that of a collector which waits for the copy.
	runtime.GOMAXPROCS(max(3, runtime.GOMAXPROCS(0)))
	meter := limits.MemoryMeter()
	go func() {
		for range time.Tick(2 * time.Millisecond) {
			if meter().Held > g.Threshold {
				_, _ = stderr.Write(g.message[:atomic.LoadInt32(&g.length)]) // there is nowhere else to say it
				os.Exit(g.ExitCode)
			}
		}
	}()
}
