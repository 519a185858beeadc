package registry

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs/atomicfile"
	"github.com/helminflator/helm-inflator/registry/internal/lockfile"
)

// plannedLock is what a LockPlan does to one lock and its vendor folder.
type plannedLock struct {
	path, shown string
	old, next   lockfile.Lock
	changed     bool
	copies      []plannedFile
	removals    []string
}

type plannedFile struct {
	path string
	data []byte
}

// Write carries out the plan. Each file is replaced whole, in an order that leaves a working tree at every moment.
// What other runs have written to a lock since it was read is kept. If one changed the same entry, nothing is written.
func (p *LockPlan) Write() error {
	if len(p.Changes) == 0 {
		return nil
	}
	defer atomicfile.LockFolder(p.root)()
	merged := make([]lockfile.Lock, len(p.locks))
	for i, l := range p.locks {
		var err error
		if merged[i], err = l.merge(p.limits); err != nil {
			return fmt.Errorf("%s: %w", l.shown, err)
		}
	}
	for i, l := range p.locks {
		if err := l.write(merged[i]); err != nil {
			return err
		}
	}
	return nil
}

// merge applies this run's changes to the lock as it is now.
func (l *plannedLock) merge(bounds limits.Limits) (lockfile.Lock, error) {
	current := lockfile.Lock{}
	data, err := os.ReadFile(l.path)
	if err == nil {
		current, err = lockfile.ParseMerged(data, bounds)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, key := range slices.Concat(l.old.Keys(), l.next.Keys()) {
		switch next, kept := l.next[key]; {
		case next == l.old[key] || next == current[key]:
		case current[key] != l.old[key]:
			return nil, fmt.Errorf("another run changed the entry of %s meanwhile: run this one again", key)
		case kept:
			current[key] = next
		default:
			delete(current, key)
		}
	}
	return current, nil
}

func (l *plannedLock) write(pins lockfile.Lock) error {
	files := l.copies // before the lock that names them
	if l.changed {
		files = append(slices.Clip(files), plannedFile{l.path, pins.Marshal()})
	}
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file.path), 0o777); err != nil {
			return err
		}
		if err := atomicfile.Write(file.path, file.data); err != nil {
			return fmt.Errorf("writing %s: %w", file.path, err)
		}
	}
	pinned := copyNames(pins)
	for _, path := range l.removals {
		if pinned[signedCopy(filepath.Base(path))] {
			continue
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
