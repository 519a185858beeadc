package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/registry/internal/reference"
)

// Locked is for a version that was chosen outside the config, which `helm-inflator lock` never sees. It returns the
// request as the lock knows it: through any entry of the chart that pins a matching version. With no lock it returns
// the request as it is.
func (c *Client) Locked(request Request) (Request, error) {
	ref, err := reference.Parse(request.Chart, request.Repo, request.Version, request.Devel)
	if err != nil || ref.Name == "" || ref.Manifest != "" {
		return request, err
	}
	l, err := c.lockFor(request.Dir)
	if err != nil || l == nil {
		return request, err
	}
	wanted := ref.Key()
	if _, found := l.pins[wanted]; found {
		return request, nil
	}
	var versions []string
	for _, key := range l.pins.Keys() {
		if key.Repo != wanted.Repo || key.Chart != wanted.Chart {
			continue
		}
		version := l.pins[key].Version
		if ref.Wanted.Admits(version) {
			request.Version, request.Devel = key.Requested, key.Devel
			return request, nil
		}
		versions = append(versions, version)
	}
	slices.Sort(versions)
	return request, fmt.Errorf("%s is not in %s, which has %s: put that version in a config, and run `helm-inflator lock`",
		wanted, l.shown, cmp.Or(strings.Join(slices.Compact(versions), ", "), "no version of it"))
}
