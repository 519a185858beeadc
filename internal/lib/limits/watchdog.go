package limits

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// A transfer gets graceStalls times the stall time, and once more for each bytesPerStall that it has moved. So a
// large download may take long, and a server that drips bytes to look alive may not.
const (
	graceStalls   = 3
	bytesPerStall = 512 << 10
)

// errTooSlow marks a transfer that never fell silent, but missed its deadline.
var errTooSlow = errors.New("the server is too slow")

// IsExceeded reports an *Error, or a transfer that has missed its deadline.
func IsExceeded(err error) bool { return errors.As(err, new(*Error)) || errors.Is(err, errTooSlow) }

// Watchdog cancels a transfer that falls silent, or misses its deadline.
type Watchdog struct {
	limits Limits
	start  time.Time

	mu       sync.Mutex
	timer    *time.Timer
	moved    int64
	deadline bool // the timer is set for the deadline, and not for silence
}

// Watch returns a context that ends with the cause of a stall, and a function that releases it.
func (l Limits) Watch(ctx context.Context) (context.Context, *Watchdog, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &Watchdog{limits: l, start: time.Now()}
	w.timer = time.AfterFunc(l.Stall, func() { cancel(w.cause()) })
	return ctx, w, func() {
		w.timer.Stop()
		cancel(nil)
	}
}

func (w *Watchdog) cause() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.deadline {
		return w.limits.Exceeded(Stall, "the server's silence")
	}
	return fmt.Errorf("%w: %d bytes in %s; to wait longer, set HELM_INFLATOR_MAX_STALL above %s", errTooSlow, w.moved, time.Since(w.start).Round(time.Millisecond), w.limits.Stall)
}

// Progress notes a sign of life, and the bytes that it moved.
func (w *Watchdog) Progress(count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.moved += int64(count)
	stalls := graceStalls + float64(w.moved)/bytesPerStall - float64(time.Since(w.start))/float64(w.limits.Stall)
	w.deadline = stalls < 1
	w.timer.Reset(time.Duration(min(stalls, 1) * float64(w.limits.Stall)))
}

// Body returns a body that tells the watchdog of all that is read from it.
func (w *Watchdog) Body(body io.ReadCloser) io.ReadCloser { return watchedBody{body, w} }

type watchedBody struct {
	io.ReadCloser
	watchdog *Watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	count, err := b.ReadCloser.Read(p)
	b.watchdog.Progress(count)
	return count, err
}
