package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// progress is stderr, with a status line on a terminal while releases are at work.
type progress struct {
	out      io.Writer
	terminal bool
	since    time.Time

	mu             sync.Mutex
	started, ended int
	shown          bool
}

func newProgress(out io.Writer, terminal bool) *progress {
	return &progress{out: out, terminal: terminal, since: time.Now()}
}

// Write prints a message in the place of the status line.
func (p *progress) Write(message []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	return p.out.Write(message)
}

// begin counts a release as at work, until the function that it returns is called.
func (p *progress) begin() (end func()) {
	if !p.terminal {
		return func() {}
	}
	const quick = time.Second // shorter work needs no status
	count := func(counter *int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if counter != nil {
			*counter++
		}
		p.erase()
		if p.ended < p.started && time.Since(p.since) >= quick {
			_, _ = fmt.Fprintf(p.out, "inflating: %d of %d releases done", p.ended, p.started)
			p.shown = true
		}
	}
	count(&p.started)
	timer := time.AfterFunc(quick, func() { count(nil) })
	return func() {
		timer.Stop()
		count(&p.ended)
	}
}

func (p *progress) erase() {
	if p.shown {
		_, _ = io.WriteString(p.out, "\r\x1b[K")
		p.shown = false
	}
}
