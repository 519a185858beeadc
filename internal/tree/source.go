package tree

import (
	"os"
	"path/filepath"
)

// Covers reports whether the tree, written to dir, would put its kustomization into the existing folder other.
func (t *Tree) Covers(dir, other string) bool {
	wanted, err := os.Stat(other)
	if err != nil {
		return false
	}
	for _, folder := range t.folders {
		if info, err := os.Stat(filepath.Join(dir, filepath.FromSlash(folder))); err == nil && os.SameFile(info, wanted) {
			return true
		}
	}
	return false
}
