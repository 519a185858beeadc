package function

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	gitignore "github.com/monochromegane/go-gitignore"
)

// outputCheck finds the files that kpt would write but never read back. It would overwrite what they hold,
// wherever a symlink leads, and a later run could not remove them.
type outputCheck struct {
	*kptPackage
	ignored map[string]gitignore.IgnoreMatcher // by subpackage
}

// newOutputCheck returns nil where the package's files are out of reach, as in a container.
func (p *kptPackage) newOutputCheck(items []item) *outputCheck {
	elsewhere := func(i item) bool { return !exists(p.pathOf(p.fileOf(i.Object))) }
	if !p.onDisk && (len(items) == 0 || slices.ContainsFunc(items, elsewhere)) {
		return nil
	}
	return &outputCheck{p, map[string]gitignore.IgnoreMatcher{}}
}

func (p *kptPackage) pathOf(file string) string {
	return filepath.Join(p.dir, filepath.FromSlash(file))
}

func (c *outputCheck) check(file string) error {
	if slices.Contains(strings.Split(strings.ToLower(file), "/"), ".git") {
		return fmt.Errorf("%s is in git's own folder", file)
	}
	if c == nil {
		return nil
	}
	top := c.subpackageOf(file)
	for part := file; part != top && part != "."; part = path.Dir(part) {
		isFolder := part != file
		switch info, err := os.Lstat(c.pathOf(part)); {
		case c.ignoredIn(top).Match(c.pathOf(part), isFolder):
			return fmt.Errorf(".krmignore hides %s from kpt, which would overwrite what is there and never remove old objects", part)
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("%s is a symlink, which kpt would write through", part)
		case isFolder && !info.IsDir():
			return fmt.Errorf("%s is a file, where a folder is needed", part)
		case !isFolder && info.IsDir():
			return fmt.Errorf("%s is a folder, where a file is needed", part)
		}
	}
	return nil
}

func (c *outputCheck) ignoredIn(subpackage string) gitignore.IgnoreMatcher {
	if c.ignored[subpackage] == nil {
		rules, _ := c.root.ReadFile(c.pathOf(subpackage), ".krmignore") // most packages have none
		c.ignored[subpackage] = gitignore.NewGitIgnoreFromReader(c.pathOf(subpackage), bytes.NewReader(rules))
	}
	return c.ignored[subpackage]
}
