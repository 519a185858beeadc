package registry

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/registry/internal/lockfile"
	"github.com/helminflator/helm-inflator/registry/internal/remote"
)

// Relock makes a Client one that brings locks up to date. Fetch with it all that the configs under Dir need,
// then call PlanLock.
type Relock struct {
	// Dir is the folder that is being locked. A new lock goes there. Locks in and below it lose the
	// entries that were not fetched. One above it keeps them, since other folders may need them.
	Dir string
	// Partial says that only some of the configs under Dir are evaluated, so that no entry may be dropped.
	Partial bool
	// Vendor copies all that is fetched beside its lock. A lock that has such copies always keeps them current.
	Vendor bool
	// Update, if set, picks the pins to resolve again: by the name of a chart, or by the URL of an archive or file.
	// All others stay. A chart whose version stays must still have the same bytes.
	Update func(name string) bool
	// UpdateRange, if set, picks more of them: by the name of a chart and the range that was asked for.
	UpdateRange func(chart, version string) bool
	// Mark, if set, is asked at the first fetch of each pin whether to mark it as Client.Discovered would.
	Mark func() bool
	// NoNewLock leaves a folder that no lock governs as it is.
	NoNewLock bool
}

// relocking is a Relock under way. A nil one stands for an ordinary client.
type relocking struct {
	Relock
	metUnlocked atomic.Bool
}

func (r *Relock) start(root rootfs.Root) (*relocking, error) {
	if r == nil {
		return nil, nil
	}
	started := &relocking{Relock: *r}
	var err error
	started.Dir, err = root.Resolve(root.Dir(), r.Dir)
	return started, err
}

func (r *relocking) updates(key lockfile.Key) bool {
	return r != nil && (r.Update != nil && r.Update(key.Chart+key.URL) || r.UpdateRange != nil && r.UpdateRange(key.Chart, key.Requested))
}

func isWithin(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// outsideError is for a chart that runs in a folder from which the new lock would never be found.
func (r *relocking) outsideError(root rootfs.Root, dir string) error {
	common := r.Dir
	for !isWithin(common, dir) && common != root.Dir() {
		common = filepath.Dir(common)
	}
	return fmt.Errorf("it is fetched from //%s, where a lock in //%s would not be found: run `helm-inflator lock` in %s, which holds both",
		root.Show(dir), root.Show(r.Dir), common)
}

// note records a fetch for PlanLock. It refuses other bytes for a version that the lock knows under any key.
func (c *Client) note(l *lock, key lockfile.Key, got remote.Download, signatures map[string][]byte) error {
	if c.relock == nil || l == nil {
		return nil
	}
	for known, pin := range l.pins {
		byVersion := key.URL == "" && !strings.Contains(key.Requested+known.Requested, "@")
		differs := pin.Commit != got.Commit || pin.Commit == "" && pin.Digest != got.Digest
		if byVersion && known.Repo == key.Repo && known.Chart == key.Chart && pin.Version == got.Version && differs {
			return c.changedError(l, known, pin, got.Pin)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if got.Version == "" {
		got.Version = l.used[key].Version
	}
	earlier, used := l.used[key]
	got.Discovered = c.isDiscovered() || earlier.Discovered || !used && c.relock.Mark != nil && c.relock.Mark()
	name := lockfile.VendorName(key, got.Pin)
	l.used[key], l.copies[name] = got.Pin, got.Data
	for suffix, signature := range signatures {
		l.copies[name+suffix] = signature
	}
	return nil
}

// Unlocked reports whether a relocking client has met anything that its locks lack. It tells a lock
// that is out of date from other failures, where there is no plan to ask.
func (c *Client) Unlocked() bool { return c.relock != nil && c.relock.metUnlocked.Load() }

// LockPlan is what it takes to bring locks and vendored copies up to date.
type LockPlan struct {
	// Changes is empty if all is up to date.
	Changes []LockChange

	root   string
	limits limits.Limits
	locks  []*plannedLock
}

// LockChange is one difference between what is on disk and what was fetched.
type LockChange struct {
	// File is the lock or the vendored file, from the root.
	File string `json:"file"`
	// Action is "add", "change" or "remove".
	Action string `json:"action"`
	// Entry names the chart or URL. It is empty where the change is to the file as a whole.
	Entry string `json:"entry,omitempty"`
	// From and To are versions or, where those do not tell the change, digests.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// PlanLock compares what a relocking client has fetched with the locks on disk. It writes nothing.
// Marked pins stay, with their marks.
func (c *Client) PlanLock() (*LockPlan, error) { return c.planLocks(dropUnmarked) }

// PlanLockAll is PlanLock for a client that has also fetched through Discovered. If that covered all releases, marked
// pins that none of them uses go too. If not, every pin stays.
func (c *Client) PlanLockAll(covered bool) (*LockPlan, error) {
	if covered {
		return c.planLocks(dropAll)
	}
	return c.planLocks(dropNone)
}

// dropping says which of the pins that were not used a plan removes.
type dropping int

const (
	dropNone dropping = iota
	dropUnmarked
	dropAll
)

func (c *Client) planLocks(drop dropping) (*LockPlan, error) {
	if c.relock == nil {
		return nil, errors.New("the client was made without Options.Relock")
	}
	if _, err := c.lockFor(c.relock.Dir); err != nil {
		return nil, err
	}
	c.locks.mu.Lock()
	defer c.locks.mu.Unlock()
	byDir := map[string]*lock{}
	for _, l := range c.locks.byDir {
		if l != nil {
			byDir[l.dir] = l
		}
	}
	plan := &LockPlan{root: c.root.Dir(), limits: c.limits}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		// Folders that have locks of their own need no empty one above them.
		if l := byDir[dir]; !l.isNew || len(l.used) > 0 || len(byDir) == 1 {
			if err := c.planLock(plan, l, drop); err != nil {
				return nil, err
			}
		}
	}
	return plan, nil
}

func (c *Client) planLock(plan *LockPlan, l *lock, drop dropping) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.relock.Partial || !isWithin(c.relock.Dir, l.dir) {
		drop = dropNone
	}
	all := lockfile.Lock{}
	maps.Copy(all, l.pins)
	maps.Copy(all, l.used)
	next := lockfile.Lock{}
	for key, pin := range all {
		keepsMark := l.pins[key].Discovered && drop != dropAll
		if _, used := l.used[key]; used || keepsMark || drop == dropNone {
			pin.Discovered = pin.Discovered || keepsMark
			next[key] = pin
		}
	}
	path := filepath.Join(l.dir, lockfile.Name)
	file, before := c.root.Show(path), len(plan.Changes)
	if l.isNew {
		plan.Changes = append(plan.Changes, LockChange{File: file, Action: "add"})
	} else if l.conflicted {
		plan.Changes = append(plan.Changes, LockChange{File: file, Action: "change"})
	}
	for _, key := range all.Keys() {
		if change, changed := compare(l.pins[key], next[key]); changed {
			change.File, change.Entry = file, key.String()
			plan.Changes = append(plan.Changes, change)
		}
	}
	if resolved, err := c.root.Resolve(l.dir, lockfile.Name); err == nil {
		path = resolved
	}
	planned := &plannedLock{path: path, shown: l.shown, old: l.pins, next: next, changed: len(plan.Changes) > before}
	plan.locks = append(plan.locks, planned)
	return c.planVendor(plan, planned, l)
}

func compare(old, next lockfile.Pin) (change LockChange, changed bool) {
	change = LockChange{Action: "change", From: old.Version, To: next.Version}
	if old.Version == next.Version {
		change.From, change.To = old.Digest, next.Digest
	}
	if old.Digest == next.Digest && old.Discovered != next.Discovered {
		change.From, change.To = "unmarked", "discovered"
		if old.Discovered {
			change.From, change.To = change.To, change.From
		}
	}
	if old.Digest == "" {
		change.Action = "add"
	} else if next.Digest == "" {
		change.Action = "remove"
	}
	return change, old != next
}
