package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/lib/text"
)

// fileSystem is the disk as kustomize sees it: confined to the root, with each kustomization rewritten as it is read.
// kustomize's loader reads through CleanedAbs and ReadFile alone.
type fileSystem struct {
	filesys.FileSystem
	*kustomizer
	// virtual holds the files that exist only in memory.
	virtual map[string][]byte
	// entering is the folder that kustomize has just opened. The next file that it reads is that folder's kustomization.
	entering string
	// open are the kustomizations that have been read and have not ended, from the top down.
	open []listing
}

func (f *fileSystem) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, found := f.virtual[path]; found {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if _, found := f.virtual[filepath.Join(path, virtualKustomization)]; found {
		f.entering = ""
		return filesys.ConfirmedDir(path), "", nil
	}
	if isDir, err := f.Files.Stat(path); err == nil && !onDisk(path) { // it is only in Files
		if !isDir {
			return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
		}
		f.entering = path
		return filesys.ConfirmedDir(path), "", nil
	}
	if err := f.confine(path); err != nil {
		return "", "", err
	}
	dir, file, err := f.FileSystem.CleanedAbs(path)
	if err == nil && file == "" {
		f.entering = dir.String()
	}
	return dir, file, err
}

func (f *fileSystem) ReadFile(path string) ([]byte, error) {
	if data, found := f.virtual[path]; found {
		return data, nil
	}
	data, err := f.readDisk(path)
	if errors.As(err, new(*limits.Error)) {
		return nil, f.fail(err)
	}
	if err != nil || f.entering == "" {
		return data, err
	}
	dir := f.entering
	f.entering = ""
	if data, err = f.rewrite(dir, f.Show(path), data); err != nil {
		return nil, f.fail(err)
	}
	return data, nil
}

func (f *fileSystem) readDisk(path string) ([]byte, error) {
	if err := f.confine(path); err != nil {
		return nil, err
	}
	data, err := f.Files.Read(path)
	if err != nil {
		return nil, err
	}
	if err := f.checkAliases(data); err != nil {
		return nil, diag.Place{File: f.Show(path)}.Wrap(err)
	}
	f.noteText(data)
	return data, nil
}

// checkAliases refuses YAML that kustomize would expand without end, or that is nested too deeply.
// What is no YAML is not for us to refuse.
func (k *kustomizer) checkAliases(data []byte) error {
	if !k.Limits.YAML().MayExceed(data) {
		return nil
	}
	if _, err := config.Documents(data, k.Limits); errors.As(err, new(*limits.Error)) {
		return err
	}
	return nil
}

func (f *fileSystem) confine(path string) error {
	if err := f.allows(path); err != nil {
		return f.fail(err)
	}
	return nil
}

// allows refuses a path outside the root. Where nobody chose the root, kustomize's own rules are enough,
// so that a base beside the working folder builds as it does under kustomize.
func (f *fileSystem) allows(path string) error {
	root, isRemote := f.remotes.rootOf(path)
	if !isRemote && len(f.open) > 0 {
		if base := f.remotes.find(f.open[len(f.open)-1].dir); base != nil {
			return fmt.Errorf("the remote base %s names a path outside its repository", text.WithoutSecrets(base.entry))
		}
	}
	if isRemote || f.Confined {
		if _, err := cmp.Or(root, f.Root).Resolve(f.Root.Dir(), path); errors.Is(err, rootfs.ErrOutside) {
			return err
		}
	}
	return nil
}

// openFile names the kustomization that is being built.
func (k *kustomizer) openFile() string {
	if len(k.files.open) == 0 {
		return ""
	}
	return k.files.open[len(k.files.open)-1].file
}

func onDisk(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// within reports whether an absolute, resolved path is dir or below it.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// rootOf returns the root of the configs at a path. A remote base is its own root, as it is under stock kustomize.
func (f *fileSystem) rootOf(path string) rootfs.Root {
	if clone, found := f.remotes.rootOf(path); found {
		return clone
	}
	if !f.Confined && !f.Root.Contains(path) {
		if own, err := rootfs.Find("", path); err == nil {
			return own
		}
	}
	return f.Root
}
