package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/diag/suggest"
	"github.com/helminflator/helm-inflator/registry/internal/address"
	"github.com/helminflator/helm-inflator/registry/internal/errdef"
	"github.com/helminflator/helm-inflator/registry/internal/index"
	"github.com/helminflator/helm-inflator/registry/internal/lockfile"
	"github.com/helminflator/helm-inflator/registry/internal/once"
	"github.com/helminflator/helm-inflator/registry/internal/reference"
	"github.com/helminflator/helm-inflator/registry/internal/transport"
	"github.com/helminflator/helm-inflator/registry/internal/versions"
)

// repository is an HTTP repository whose index is known to be current.
type repository struct {
	fetcher *Fetcher
	url     address.URL
	current Download // with no Data if the cache has it
	parsed  once.Map[struct{}, parsedIndex]
	charts  once.Map[string, []index.Entry]
}

type parsedIndex struct {
	*index.Index
	digest string
}

func (f *Fetcher) repository(ctx context.Context, u address.URL) (*repository, error) {
	return f.repositories.Do(ctx, u.String(), func() (*repository, error) {
		current, err := f.revalidate(ctx, u, u.Join("index.yaml"), indexFile, true)
		if transport.IsNotFound(err) {
			err = fmt.Errorf("%w: there is no chart repository here; a registry is written oci://, and a git repository git+https://", err)
		}
		return &repository{fetcher: f, url: u, current: current}, err
	})
}

func (r *repository) index(ctx context.Context) (parsedIndex, error) {
	return r.parsed.Do(ctx, struct{}{}, func() (parsedIndex, error) {
		got, ok := r.current, r.current.Data != nil
		if !ok {
			got.Data, ok = r.fetcher.blob(got.Digest, r.fetcher.Network.Limits.IndexBytes)
		}
		if !ok {
			var err error
			if got, err = r.fetcher.revalidate(ctx, r.url, r.url.Join("index.yaml"), indexFile, false); err != nil {
				return parsedIndex{}, err
			}
		}
		parsed, err := index.Parse(got.Data, r.fetcher.Network.Limits)
		return parsedIndex{parsed, got.Digest}, r.aboutIndex(err)
	})
}

func (r *repository) aboutIndex(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.url.Join("index.yaml").Redacted(), err)
}

// entries returns the versions of a chart. They are cached by the index's digest, so that an unchanged index
// is not even read from disk.
func (r *repository) entries(ctx context.Context, chart string) ([]index.Entry, error) {
	key := func(indexDigest string) string { return "entries " + indexDigest + " " + chart }
	return r.charts.Do(ctx, chart, func() (entries []index.Entry, err error) {
		if data, ok := r.fetcher.Cache.Record(key(r.current.Digest)); ok && json.Unmarshal(data, &entries) == nil {
			return entries, nil
		}
		parsed, err := r.index(ctx)
		if err != nil {
			return nil, err
		}
		entries, found, err := parsed.Chart(chart)
		if err != nil {
			return nil, r.aboutIndex(err)
		}
		if !found {
			return nil, diag.In("chart", errdef.Mark(errdef.ErrNotFound, r.noSuchChart(chart, parsed.Names())))
		}
		if data, err := json.Marshal(entries); err == nil {
			r.fetcher.Cache.PutRecord(key(parsed.digest), data)
		}
		return entries, nil
	})
}

func (r *repository) noSuchChart(chart string, names []string) error {
	const most = 30
	listing := strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		listing += fmt.Sprintf(" and %d more", len(names)-most)
	} else if len(names) == 0 {
		listing = "none"
	}
	return fmt.Errorf("%s has no chart %q; it has %s%s", r.url.Redacted(), chart, listing, suggest.Hint(chart, names))
}

// repositoryChart is a chart in an HTTP repository.
type repositoryChart struct {
	fetcher *Fetcher
	repo    address.URL
	name    string
}

func (c repositoryChart) versions(ctx context.Context) ([]index.Entry, error) {
	repo, err := c.fetcher.repository(ctx, c.repo)
	if err != nil {
		return nil, err
	}
	return repo.entries(ctx, c.name)
}

func (c repositoryChart) locate(ctx context.Context, wanted versions.Wanted, pinned string) (artifact, error) {
	repo, err := c.fetcher.repository(ctx, c.repo)
	if err != nil {
		return artifact{}, err
	}
	entries, err := repo.entries(ctx, c.name)
	if err != nil {
		return artifact{}, err
	}
	entry, err := c.choose(entries, wanted, pinned)
	if err != nil {
		return artifact{}, err
	}
	found, err := c.follow(ctx, entry, pinned)
	found.Version, found.grant = entry.Version, found.grant.With(repo.current.grant)
	return found, err
}

func (c repositoryChart) choose(entries []index.Entry, wanted versions.Wanted, pinned string) (index.Entry, error) {
	for _, prefer := range []func(index.Entry) bool{
		func(e index.Entry) bool {
			return pinned != "" && announcedBy(e) == pinned && wanted.Admits(e.Version)
		},
		func(e index.Entry) bool { return e.Version == wanted.String() },
		func(e index.Entry) bool { return wanted.Admits(e.Version) },
	} {
		if i := slices.IndexFunc(entries, prefer); i >= 0 {
			return entries[i], nil
		}
	}
	return index.Entry{}, diag.In("version", &versions.NoMatchError{Chart: c.name + " of " + c.repo.Redacted(), Wanted: wanted, Sorted: versionsOf(entries)})
}

func versionsOf(entries []index.Entry) []string {
	list := make([]string, len(entries))
	for i, entry := range entries {
		list[i] = entry.Version
	}
	return list
}

// announcedBy returns the SHA-256 that an entry gives, if any. Some indexes have an MD5 there, or other text.
func announcedBy(entry index.Entry) string {
	announced, _ := lockfile.ParseDigest(entry.Digest)
	return announced
}

// follow finds the archive that an entry links to. As in Helm, only its first URL counts.
func (c repositoryChart) follow(ctx context.Context, entry index.Entry, pinned string) (found artifact, err error) {
	announced := announcedBy(entry)
	if pinned != "" && pinned != announced {
		announced = "" // the index may be stale, and the pin is checked against the archive itself
	}
	link, absolute, err := c.repo.Resolve(entry.URLs[0])
	if err != nil {
		return artifact{}, fmt.Errorf("the index's URL of %s %s: %w", c.name, entry.Version, err)
	}
	inRegistry := link.Scheme() == address.OCI
	if !inRegistry && absolute {
		link = c.fetcher.Network.Policy.Mirror(link)
	}
	var chart source
	switch {
	case inRegistry:
		ref, err := reference.Parse(link.String(), "", "", false)
		if err != nil {
			return artifact{}, fmt.Errorf("the index's URL of %s %s: %s", c.name, entry.Version, err.Error())
		}
		u := c.fetcher.Network.Policy.Mirror(ref.Repo.Join(ref.Name))
		if u.Scheme() != address.OCI {
			return artifact{}, fmt.Errorf("the index links to a registry, whose mirror %s is none", u.Redacted())
		}
		if !ref.Wanted.IsAny() {
			entry.Version = ref.Wanted.String()
		}
		chart = registryChart{fetcher: c.fetcher, url: u, manifest: ref.Manifest, version: entry.Version, announced: announced}
	case link.Scheme() == address.OCI:
		mirrored, err := c.fetcher.archiveInRegistry(link)
		if err != nil {
			return artifact{}, err
		}
		mirrored.announced = announced
		chart = mirrored
	default:
		return c.fetcher.httpArtifact(c.repo, link, announced), c.fetcher.Network.Policy.Allow(link)
	}
	return chart.locate(ctx, versions.Wanted{}, "")
}
