package cli

import (
	"fmt"
	"math"
	"runtime/debug"
	"strings"

	"github.com/helminflator/helm-inflator/internal/cli/hugepages"
	"github.com/helminflator/helm-inflator/internal/cli/memguard"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/pipeline"
)

// guardMemory keeps the process within one and a half times the heap limit, whatever it is doing. The collector aims at
// the limit, so only memory that is in use gets well past it. The pipeline's watchdog ends a rendering that grows slowly
// in a more orderly way.
func (a *app) guardMemory() {
	bounds, err := limits.FromEnv(a.env.Get)
	if err != nil {
		return // the command reports it
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), bounds.HeapBytes))
	if bounds.HeapBytes < 2*hugepages.Size {
		debug.FreeOSMemory() // or the untouched pages would count against the limit
	}
	guard := &memguard.Guard{Threshold: min(bounds.HeapBytes, math.MaxInt64/2) / 8 * 9, ExitCode: exitFailure}
	pipeline.ObserveRendering(func(releases []string) {
		if len(releases) == 0 {
			guard.SetMessage(fmt.Sprintf("error: %s\n", bounds.Exceeded(limits.Heap, "the process")))
		} else {
			guard.SetMessage(fmt.Sprintf("error: release %s: %s\n", strings.Join(releases, ", "), bounds.Exceeded(limits.Heap, "rendering")))
		}
	})
	guard.Start()
}
