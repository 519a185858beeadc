package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
)

// runaway is the error of work that is still going on. A template cannot be stopped, so the program must soon exit.
type runaway struct{ error }

func (r runaway) Unwrap() error { return r.error }

// mostStack is well short of the 1 GB at which Go ends the process, naming no release.
const mostStack = 256 << 20

var errEndless = errors.New("rendering recurses infinitely: look for a tpl that reaches itself, or a map that holds itself")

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
	meter := limits.MemoryMeter()
	for {
		select {
		case finished := <-done:
			return finished.result, finished.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-deadline:
			return nil, runaway{bounds.Exceeded(limits.RenderTime, "rendering")}
		case <-tick:
			switch memory := meter(); {
			case memory.Stacks >= mostStack:
				return nil, runaway{errEndless}
			case memory.Live > bounds.HeapBytes:
				return nil, runaway{bounds.Exceeded(limits.Heap, "rendering")}
			}
		}
	}
}

// inProgress has the release of each rendering that has not ended, runaways too. Memory is the whole process's, so
// this is as well.
var inProgress struct {
	sync.Mutex
	releases []string
	observer func(releases []string)
}

// ObserveRendering tells observer the releases whose templates are running, now and at each change. It is for the
// message of a process that is out of memory, which cannot ask by then.
func ObserveRendering(observer func(releases []string)) {
	changeInProgress(func() { inProgress.observer = observer })
}

func noteInProgress(name string) (ended func()) {
	changeInProgress(func() { inProgress.releases = append(inProgress.releases, name) })
	return func() {
		changeInProgress(func() {
			i := slices.Index(inProgress.releases, name)
			inProgress.releases = slices.Delete(inProgress.releases, i, i+1)
		})
	}
}

func changeInProgress(change func()) {
	inProgress.Lock()
	defer inProgress.Unlock()
	if change(); inProgress.observer != nil {
		inProgress.observer(inProgress.releases)
	}
}
