// Package once does each piece of work once a run, however many goroutines ask for it.
package once

import (
	"context"
	"sync"
)

// Map remembers one result for each key. The zero value is ready for use.
type Map[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]*call[V]
}

type call[V any] struct {
	done     chan struct{}
	value    V
	err      error
	finished bool // false if the caller gave up, which says nothing about the work
}

// Do returns the result of work, which must run under ctx. Failures are remembered too.
func (m *Map[K, V]) Do(ctx context.Context, key K, work func() (V, error)) (V, error) {
	for {
		c, first := m.join(key)
		if first {
			defer m.leave(key, c)
			c.value, c.err = work()
			c.finished = c.err == nil || ctx.Err() == nil
			return c.value, c.err
		}
		select {
		case <-c.done:
			if c.finished {
				return c.value, c.err
			}
		case <-ctx.Done():
			var none V
			return none, context.Cause(ctx)
		}
	}
}

func (m *Map[K, V]) join(key K) (c *call[V], first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c, ok := m.calls[key]; ok {
		return c, false
	}
	if m.calls == nil {
		m.calls = map[K]*call[V]{}
	}
	m.calls[key] = &call[V]{done: make(chan struct{})}
	return m.calls[key], true
}

func (m *Map[K, V]) leave(key K, c *call[V]) {
	if !c.finished {
		m.mu.Lock()
		delete(m.calls, key)
		m.mu.Unlock()
	}
	close(c.done)
}
