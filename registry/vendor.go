package registry

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/registry/internal/lockfile"
)

// gitAttributes keeps git from changing the line ends of a copy, and with them its digest.
const gitAttributes = "* -text linguist-vendored\n"

// planVendor adds to the plan what makes the vendor folder hold the copies of the next lock, and no others.
func (c *Client) planVendor(plan *LockPlan, l *lock, next lockfile.Lock) error {
	dir, err := c.root.Resolve(l.dir, lockfile.VendorFolder)
	var entries []fs.DirEntry
	switch {
	case err == nil:
		if entries, err = os.ReadDir(dir); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case !c.relock.Vendor || len(l.copies) == 0:
		return nil
	default:
		dir = filepath.Join(l.dir, lockfile.VendorFolder)
		plan.writes = append(plan.writes, plannedFile{filepath.Join(dir, ".gitattributes"), []byte(gitAttributes)})
	}
	for _, name := range slices.Sorted(maps.Keys(l.copies)) {
		existing, err := c.readFile(dir, name)
		if err == nil && bytes.Equal(existing, l.copies[name]) {
			continue
		}
		path, action := filepath.Join(dir, name), "change"
		if errors.Is(err, fs.ErrNotExist) {
			action = "add"
		}
		plan.writes = append(plan.writes, plannedFile{path, l.copies[name]})
		plan.Changes = append(plan.Changes, LockChange{File: c.root.Show(path), Action: action})
	}
	pinned := map[string]bool{}
	for key, pin := range next {
		pinned[lockfile.VendorName(key, pin)] = true
	}
	for _, entry := range entries {
		copied := strings.TrimSuffix(strings.TrimSuffix(entry.Name(), lockfile.ProvenanceSuffix), lockfile.CosignSuffix)
		if !pinned[copied] && !entry.IsDir() && lockfile.IsVendorName(entry.Name()) {
			path := filepath.Join(dir, entry.Name())
			plan.removals = append(plan.removals, path)
			plan.Changes = append(plan.Changes, LockChange{File: c.root.Show(path), Action: "remove"})
		}
	}
	return nil
}
