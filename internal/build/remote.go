package build

import (
	"errors"
	"regexp"
	"strings"
)

// remoteForm covers all that kustomize takes for a URL or a git repository.
var remoteForm = regexp.MustCompile(`(?i)^(git::|(https?|ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@)`)

func isRemote(entry string) bool { return remoteForm.MatchString(entry) }

// admitRemote is called before kustomize fetches or clones an entry of a kustomization.
func (k *kustomizer) admitRemote(entry string) error {
	if k.NoGit {
		// Any URL that does not answer with YAML makes kustomize try git.
		return errors.New("remote bases are not allowed here, because they would run git: copy the base into the repository")
	}
	k.files.cloning = true
	if strings.HasPrefix(entry, "file://") {
		return nil
	}
	return k.checkRemote(entry)
}

func (k *kustomizer) checkRemote(url string) error {
	client, err := k.Pipeline.Sources(k.root)
	if err != nil {
		return err
	}
	return client.CheckRemote(url)
}
