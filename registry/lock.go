package registry

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/registry/internal/errdef"
	"github.com/helminflator/helm-inflator/registry/internal/lockfile"
	"github.com/helminflator/helm-inflator/registry/internal/remote"
)

// lock is one helm-inflator.lock.
type lock struct {
	dir        string
	shown      string // its path in messages
	pins       lockfile.Lock
	isNew      bool
	conflicted bool
	err        error

	// What a relocking client has fetched under this lock.
	mu     sync.Mutex
	used   lockfile.Lock
	copies map[string][]byte // by name in the vendor folder
}

// locks remembers which lock governs each folder, so that a run sees one state of each.
type locks struct {
	mu    sync.Mutex
	byDir map[string]*lock // nil for a folder that has none
}

// lockFor returns the nearest lock from dir up to the root, or nil.
func (c *Client) lockFor(dir string) (*lock, error) {
	_, dir = c.rootOf(dir)
	dir, err := rootfs.Real(dir)
	if err != nil {
		return nil, err
	}
	c.locks.mu.Lock()
	defer c.locks.mu.Unlock()
	if c.locks.byDir == nil {
		c.locks.byDir = map[string]*lock{}
	}
	l := c.nearestLock(dir)
	switch {
	case l != nil:
		return l, l.err
	case c.relock != nil && !c.relock.NoNewLock:
		return nil, c.relock.outsideError(c.root, dir)
	}
	return nil, nil
}

func (c *Client) nearestLock(dir string) *lock {
	l, known := c.locks.byDir[dir]
	if known || !c.root.Contains(dir) {
		return l
	}
	if _, err := os.Lstat(filepath.Join(dir, lockfile.Name)); !errors.Is(err, fs.ErrNotExist) {
		l = c.newLock(dir)
		if err := c.readLock(l); err != nil {
			l.err = fmt.Errorf("%s: %w", l.shown, err)
		}
	} else if dir != c.root.Dir() {
		l = c.nearestLock(filepath.Dir(dir))
	}
	if l == nil && c.relock != nil && !c.relock.NoNewLock && dir == c.relock.Dir {
		l = c.newLock(dir)
		l.isNew = true
	}
	c.locks.byDir[dir] = l
	return l
}

func (c *Client) newLock(dir string) *lock {
	return &lock{dir: dir, shown: "//" + c.root.Show(filepath.Join(dir, lockfile.Name)), used: lockfile.Lock{}, copies: map[string][]byte{}}
}

func (c *Client) readLock(l *lock) error {
	data, err := c.root.ReadFile(l.dir, lockfile.Name)
	if err != nil {
		return err
	}
	if l.pins, err = lockfile.Parse(data, c.limits); errors.Is(err, lockfile.ErrConflict) && c.relock != nil {
		l.conflicted = true
		l.pins, err = lockfile.ParseMerged(data, c.limits)
	}
	return err
}

// pinOf returns the pin that holds for a key in this run.
func (c *Client) pinOf(l *lock, key lockfile.Key) (lockfile.Pin, bool) {
	if l == nil || c.relock.updates(key) {
		return lockfile.Pin{}, false
	}
	pin, locked := l.pins[key]
	return pin, locked
}

// throughLock returns what a key stands for: the vendored copy, or else what fetch gets for its pin, which may be empty.
func (c *Client) throughLock(l *lock, key lockfile.Key, fetch func(lockfile.Pin) (remote.Download, error)) (got remote.Download, locked bool, err error) {
	pin, locked := c.pinOf(l, key)
	switch {
	case locked:
	case l == nil && c.requireLock:
		return got, false, fmt.Errorf("%s is in no %s, and HELM_INFLATOR_REQUIRE_LOCK is set: run `%s`", key, lockfile.Name, c.lockCommand())
	case l != nil && c.relock == nil && (!c.isDiscovered() || c.requireLock || l.pins.HasDiscovered()):
		return got, false, fmt.Errorf("%s is not in %s: run `%s` in that folder", key, l.shown, c.lockCommand())
	default:
		if c.relock != nil {
			c.relock.metUnlocked.Store(true)
		}
		got, err = fetch(lockfile.Pin{})
		return got, false, err
	}
	data, found, err := c.vendored(l, lockfile.VendorName(key, pin), func(data []byte) error {
		sum, err := c.digestOf(data, key.IsGit())
		if err == nil && sum != pin.Digest {
			err = errdef.Mark(ErrDigestMismatch, fmt.Errorf("it has %s, but the lock pins the digest %s", sum, pin.Digest))
		}
		return err
	})
	if found || err != nil {
		return remote.Download{Pin: pin, Data: data}, true, err
	}
	got, err = fetch(pin)
	if mismatch, ok := errors.AsType[*remote.MismatchError](err); ok {
		err = c.changedError(l, key, pin, mismatch.Got)
	}
	got.Pin = pin
	return got, true, err
}

func (c *Client) lockCommand() string {
	if c.isDiscovered() {
		return "helm-inflator lock --all"
	}
	return "helm-inflator lock"
}

func (c *Client) changedError(l *lock, key lockfile.Key, pinned, got lockfile.Pin) error {
	change := fmt.Sprintf("the digest %s, and the server now has %s", pinned.Digest, got.Digest)
	if pinned.Commit != got.Commit {
		change = fmt.Sprintf("the commit %s, and the tag %s has moved to %s", pinned.Commit, pinned.Version, got.Commit)
	}
	return errdef.Mark(ErrDigestMismatch, fmt.Errorf("%s has changed since it was locked: %s pins %s; to accept that, remove its entry and run `%s`", key, l.shown, change, c.lockCommand()))
}

// vendored returns a file of the vendor folder, if it is there and passes check. One that fails is an error,
// except to a relocking client, which is about to replace it.
func (c *Client) vendored(l *lock, name string, check func([]byte) error) (data []byte, found bool, err error) {
	if l == nil {
		return nil, false, nil
	}
	path := filepath.Join(l.dir, lockfile.VendorFolder, name)
	if _, err := os.Lstat(path); err != nil {
		return nil, false, nil
	}
	if data, err = c.readFile(l.dir, lockfile.VendorFolder+"/"+name); err == nil {
		err = check(data)
	}
	if err != nil && c.relock == nil {
		return nil, false, fmt.Errorf("//%s: %w; `helm-inflator vendor` restores the file", c.root.Show(path), err)
	}
	return data, err == nil, nil
}
