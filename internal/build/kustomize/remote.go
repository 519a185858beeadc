package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/helminflator/helm-inflator/internal/kube/secret"
	"github.com/helminflator/helm-inflator/internal/lib/git"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/lib/text"
	"github.com/helminflator/helm-inflator/registry"
)

// remoteForm covers all that kustomize takes for a URL or a git repository.
var remoteForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(git::|(https?|ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@)`)
})

// IsRemote reports whether kustomize would fetch or clone an entry of a kustomization.
func IsRemote(entry string) bool { return remoteForm().MatchString(entry) }

// remotes are the remote entries of one build.
type remotes struct {
	// cloning is set once an entry has been left to kustomize, which clones it with git.
	cloning bool
	// fetched are those that we have fetched for it.
	fetched []fetched
}

// fetched is a remote entry that has become a checkout or a virtual file.
type fetched struct {
	entry string
	// name is that of the virtual file, or of the temporary folder.
	name string
	// temporary holds the checkout, and dir is the kustomization in it. All are empty for a file.
	temporary, dir string
	checkout       rootfs.Root
}

func (l listing) localizeAll(lists ...[]string) (err error) {
	for _, entries := range lists {
		for i, entry := range entries {
			// kustomize takes a local file before a repository of the same name, but a repository before a local folder.
			if isDir, err := l.Files.Stat(filepath.Join(l.dir, entry)); !IsRemote(entry) || err == nil && !isDir && !l.NoRemote {
				continue
			}
			if entries[i], err = l.localize(l.dir, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// localize returns what the kustomization of dir, if there is one, must list for a remote entry. Where git is installed
// that is the entry, so that the user's credential helpers, ssh settings and submodules work as under kustomize.
func (k *kustomizer) localize(dir, entry string) (string, error) {
	if k.NoRemote {
		return "", errors.New("remote bases are not allowed here: copy the base into the repository")
	}
	place := originOf(entry)
	if err := k.admit(entry, place.Repo); err != nil {
		return "", err
	}
	if _, err := exec.LookPath("git"); err == nil {
		k.remotes.cloning = true
		return entry, nil
	}
	if dir != "" && text.IsURL(entry) {
		data, err := k.download(entry)
		if err == nil {
			name := k.addVirtualFile(dir, data)
			k.remotes.fetched = append(k.remotes.fetched, fetched{entry: entry, name: name})
			return name, nil
		} else if place.Repo == "" || limits.IsExceeded(err) {
			return "", fmt.Errorf("%s: %w", text.WithoutSecrets(entry), err)
		}
	}
	base, err := k.checkOut(entry, place)
	if err != nil {
		return "", fmt.Errorf("%s: %w", text.WithoutSecrets(entry), err)
	}
	if dir == "" {
		return base, nil
	}
	return filepath.Rel(dir, base)
}

// originOf has kustomize split an entry into its repository, path and ref.
func originOf(entry string) *resource.Origin {
	origin := new(resource.Origin).Append(entry)
	if origin.Path == "notCloned" { // what it makes of the top of a repository
		origin.Path = ""
	}
	return origin
}

// admit applies the root to a repository on this machine, and the operator's rules for the network to any other.
func (k *kustomizer) admit(entry, repository string) error {
	path, isLocal := strings.CutPrefix(repository, "file://")
	if !isLocal {
		return k.checkRemote(entry)
	}
	if !k.Confined {
		return nil
	}
	// git decodes the URL, and tries the path with .git too.
	path, err := url.PathUnescape(path)
	if err != nil || !filepath.IsAbs(path) {
		return fmt.Errorf("%s must name an absolute path, as in file:///path/to/repository", entry)
	}
	for _, tried := range []string{path, strings.TrimRight(path, "/") + ".git"} {
		resolved, err := filepath.EvalSymlinks(tried) // before a .. can hide a link
		if err == nil || tried == path && !onDisk(tried+".git") {
			if _, err := k.Root.Resolve(k.Root.Dir(), cmp.Or(resolved, filepath.Clean(tried))); err != nil {
				return err
			}
		}
		// The root's own .git is the operator's: no commit can hold one.
		if err == nil && (k.borrowsObjects(tried) || resolved != k.Root.Dir() && k.borrowsObjects(filepath.Join(resolved, ".git"))) {
			return fmt.Errorf("%s may take its commits from outside the root, through a gitdir file, alternates or a symlink: use a full clone", entry)
		}
	}
	return nil
}

// borrowsObjects reports whether git could follow a git directory, or a file that points to one, out of the root.
func (k *kustomizer) borrowsObjects(gitDir string) (borrows bool) {
	follow := func(dir, file, label string) string {
		data, err := os.ReadFile(file)
		if err != nil {
			return ""
		}
		target := strings.TrimRight(strings.TrimPrefix(string(data), label), "\r\n")
		if !filepath.IsAbs(target) {
			target = dir + string(filepath.Separator) + target // Join would let a .. hide a link
		}
		resolved, err := filepath.EvalSymlinks(target)
		borrows = borrows || err != nil || !k.Root.Contains(resolved)
		return resolved
	}
	parent, _ := filepath.Split(gitDir)
	gitDir, err := filepath.EvalSymlinks(cmp.Or(follow(parent, gitDir, "gitdir: "), gitDir))
	if err != nil || borrows {
		return borrows
	}
	objects := filepath.Join(cmp.Or(follow(gitDir, filepath.Join(gitDir, "commondir"), ""), gitDir), "objects")
	if resolved, err := filepath.EvalSymlinks(objects); err != nil || borrows {
		return borrows
	} else if !k.Root.Contains(resolved) || onDisk(filepath.Join(objects, "info", "alternates")) {
		return true
	}
	_ = filepath.WalkDir(objects, func(_ string, entry fs.DirEntry, err error) error { // it returns no error
		borrows = borrows || err != nil || entry.Type()&fs.ModeSymlink != 0
		return nil
	})
	return borrows
}

func (k *kustomizer) checkRemote(url string) error {
	client, err := k.Client()
	if err != nil {
		return err
	}
	return client.CheckRemote(url)
}

// download returns a URL's content if it is YAML, which is how kustomize tells a file from a repository.
func (k *kustomizer) download(url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(k.ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, secret.WithoutLogins(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, secret.WithoutLogins(err)
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("the server answers %s", response.Status)
	}
	data, err := io.ReadAll(response.Body)
	if err == nil {
		_, err = resource.NewFactory(nil).SliceFromBytes(data)
	}
	return data, err
}

// checkOut returns the folder of a remote base.
func (k *kustomizer) checkOut(entry string, place *resource.Origin) (string, error) {
	for _, open := range k.files.open {
		if base := k.remotes.find(open.dir); base != nil && base.entry == entry {
			return "", errors.New("cycle detected: the remote base includes itself")
		}
	}
	client, err := k.Client()
	if err != nil {
		return "", err
	}
	temporary, err := os.MkdirTemp("", "helm-inflator-base-")
	if err != nil {
		return "", err
	}
	k.remotes.fetched = append(k.remotes.fetched, fetched{entry: entry, name: filepath.Base(temporary), temporary: temporary})
	base, top := &k.remotes.fetched[len(k.remotes.fetched)-1], temporary
	if path, isLocal := strings.CutPrefix(place.Repo, "file://"); isLocal {
		if path, err = url.PathUnescape(path); err == nil {
			top, err = git.Export(k.ctx, nil, path, cmp.Or(place.Ref, "HEAD"), temporary)
		}
	} else {
		for _, revision := range revisionsOf(place.Ref) {
			if _, err = client.Checkout(k.ctx, registry.Source{URL: place.Repo, Revision: revision}, temporary); !errors.Is(err, registry.ErrNotFound) {
				break
			}
		}
	}
	if err != nil {
		return "", err
	}
	if base.checkout, err = rootfs.At(top); err != nil {
		return "", err
	}
	base.dir, err = base.checkout.Resolve(base.checkout.Dir(), cmp.Or(place.Path, "."))
	return base.dir, err
}

// revisionsOf returns what a ref may mean to git, in git's order. The client would take v2 for a range over tags.
func revisionsOf(ref string) []string {
	if ref == "" || ref == "HEAD" || strings.HasPrefix(ref, "refs/") || len(ref) >= 40 && strings.Trim(ref, "0123456789abcdef") == "" {
		return []string{ref}
	}
	return []string{"refs/" + ref, "refs/tags/" + ref, "refs/heads/" + ref}
}

// find returns the checkout of ours that holds a path, or nil.
func (r *remotes) find(path string) *fetched {
	for i, each := range r.fetched {
		if each.dir != "" && each.checkout.Contains(path) {
			return &r.fetched[i]
		}
	}
	return nil
}

// rootOf finds the temporary folder that a remote base with this path has been fetched or cloned to.
func (r *remotes) rootOf(path string) (rootfs.Root, bool) {
	if base := r.find(path); base != nil {
		return base.checkout, true
	} else if !r.cloning {
		return rootfs.Root{}, false
	}
	temp, _ := rootfs.Real(os.TempDir())
	below, _ := filepath.Rel(temp, path)
	folder, _, _ := strings.Cut(filepath.ToSlash(below), "/")
	if !strings.HasPrefix(folder, "kustomize-") {
		return rootfs.Root{}, false
	}
	clone, err := rootfs.At(filepath.Join(temp, folder))
	return clone, err == nil
}

// restore gives a path of an origin annotation, and the origin, the form that they have for a remote entry.
func (r *remotes) restore(origin *resource.Origin, path *string) {
	for _, each := range slices.Backward(r.fetched) { // a base of a base comes later
		if _, below, found := strings.Cut(*path, each.name); found {
			remote := new(resource.Origin).Append(each.entry)
			if each.dir != "" {
				_, base, _ := strings.Cut(each.dir, each.name)
				below, _ = filepath.Rel("."+base, "."+below)
			}
			origin.Repo, origin.Ref, *path = remote.Repo, remote.Ref, filepath.Join(remote.Path, below)
			return
		}
	}
}

func (r *remotes) remove() {
	for _, each := range r.fetched {
		_ = os.RemoveAll(each.temporary) // a leftover does not make the build wrong
	}
}
