package pipeline

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/helminflator/helm-inflator/internal/limits"
)

// runaway is the error of work that is still going on. A template cannot be stopped, so the program must soon exit.
type runaway struct{ error }

func (r runaway) Unwrap() error { return r.error }

// watch runs work, but gives up on it once it is past the limit on time or on memory.
func watch[T any](ctx context.Context, bounds limits.Limits, work func() (*T, error)) (*T, error) {
	type outcome struct {
		result *T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("rendering failed: %v", cause)}
			}
		}()
		result, err := work()
		done <- outcome{result, err}
	}()
	deadline, tick := time.After(bounds.RenderTime), time.Tick(20*time.Millisecond)
	for {
		select {
		case finished := <-done:
			return finished.result, finished.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-deadline:
			return nil, runaway{bounds.Exceeded(limits.RenderTime, "rendering")}
		case <-tick:
			if memoryInUse() <= bounds.HeapBytes {
				continue
			}
			if runtime.GC(); memoryInUse() > bounds.HeapBytes { // garbage does not count
				return nil, runaway{bounds.Exceeded(limits.Heap, "rendering")}
			}
		}
	}
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}
