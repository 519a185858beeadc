package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/helminflator/helm-inflator/registry/internal/address"
	"github.com/helminflator/helm-inflator/registry/internal/fault"
	"github.com/helminflator/helm-inflator/registry/internal/index"
	"github.com/helminflator/helm-inflator/registry/internal/transport"
	"github.com/helminflator/helm-inflator/registry/internal/versions"
)

const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
	provenanceLayer  = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

// registryChart is a chart in an OCI registry.
type registryChart struct {
	fetcher   *Fetcher
	url       address.URL
	manifest  string // the digest of the one manifest that will do
	version   string // the one version that will do, as a link names it
	announced string // an index's digest, of the archive or of the manifest
}

func (c registryChart) sorted(ctx context.Context, r *registry) ([]string, error) {
	tags, err := r.tags(ctx)
	if transport.IsNotFound(err) {
		return nil, fault.In("chart", c.noSuchChart(err))
	}
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !versions.IsFull(tag) })
	return versions.Sort(tags, func(tag string) string { return tag }), err
}

func (c registryChart) noSuchChart(err error) error {
	folder, name := c.url.Split()
	if _, parent := folder.Split(); parent == name {
		return fmt.Errorf("%w: the registry has no such chart; repo must not end in the chart's name", err)
	}
	return fmt.Errorf("%w: the registry has no such chart", err)
}

func (c registryChart) versions(ctx context.Context) ([]index.Entry, error) {
	r, err := c.fetcher.registry(ctx, c.url)
	if err != nil {
		return nil, err
	}
	tags, err := c.sorted(ctx, r)
	entries := make([]index.Entry, len(tags))
	for i, tag := range tags {
		entries[i].Version = tag
	}
	return entries, err
}

func (c registryChart) locate(ctx context.Context, wanted versions.Wanted, pinned string) (artifact, error) {
	r, err := c.fetcher.registry(ctx, c.url)
	if err != nil {
		return artifact{}, err
	}
	if c.manifest != "" {
		return c.at(ctx, r, "")
	}
	if c.version != "" {
		if wanted, err = versions.Parse(c.version, false); err != nil {
			return artifact{}, err
		}
	}
	if wanted.IsLiteral() {
		if found, err := c.at(ctx, r, wanted.String()); !transport.IsNotFound(err) {
			return found, err
		}
	}
	sorted, err := c.sorted(ctx, r)
	if err != nil {
		return artifact{}, err
	}
	candidates := candidateTags(wanted, sorted)
	if len(candidates) == 0 {
		return artifact{}, fault.In("version", &versions.NoMatchError{Chart: c.url.Redacted(), Wanted: wanted, Sorted: sorted})
	}
	best, err := c.at(ctx, r, candidates[0])
	if err != nil || pinned == "" || best.Digest == pinned {
		return best, err
	}
	// A digest beside a range keeps its version when newer ones come out, as it does with a warm cache.
	const furthestBack = 50
	for _, version := range candidates[1:min(len(candidates), furthestBack)] {
		if older, err := c.at(ctx, r, version); err == nil && older.Digest == pinned {
			return older, nil
		}
	}
	return best, nil
}

// candidateTags returns the wanted tags, best first. Helm's ranges pass over tags with a leading v,
// so those count only after all others.
func candidateTags(wanted versions.Wanted, sorted []string) []string {
	_, build, _ := strings.Cut(wanted.String(), "+")
	var bare, prefixed []string
	for _, tag := range wanted.Matches(sorted) {
		switch {
		case wanted.IsLiteral() && build != "" && !strings.HasSuffix(tag, "+"+build):
		case strings.HasPrefix(tag, "v"):
			prefixed = append(prefixed, tag)
		default:
			bare = append(bare, tag)
		}
	}
	return append(bare, prefixed...)
}

func (c registryChart) at(ctx context.Context, r *registry, version string) (artifact, error) {
	name := cmp.Or(c.manifest, strings.ReplaceAll(version, "+", "_"))
	m, err := r.manifest(ctx, name)
	if transport.IsNotFound(err) {
		return artifact{}, fmt.Errorf("%w: there is no manifest %s", err, name)
	} else if err != nil {
		return artifact{}, err
	}
	archives := layersOf(m, chartLayer, legacyChartLayer)
	if len(archives) != 1 {
		kind := cmp.Or(m.ArtifactType, m.Config.MediaType, m.descriptor.MediaType)
		return artifact{}, fault.In("chart", fmt.Errorf("%s:%s is not a Helm chart, but %.100q with %d chart layers", c.url.Redacted(), name, kind, len(archives)))
	}
	layer := archives[0]
	if c.announced != "" && c.announced != string(layer.Digest) && c.announced != string(m.descriptor.Digest) {
		return artifact{}, fmt.Errorf("%s:%s has %s, but the index gives %s", c.url.Redacted(), name, layer.Digest, c.announced)
	}
	found := artifact{
		grant: r.session.Grant(),
		download: func(ctx context.Context) (Download, error) {
			data, err := r.blob(ctx, layer)
			if err != nil {
				return Download{}, err
			}
			got, err := c.fetcher.store(data, string(layer.Digest), "the manifest")
			got.grant = r.session.Grant()
			return got, err
		},
		provenance: func(ctx context.Context) ([]byte, error) {
			if layers := layersOf(m, provenanceLayer); len(layers) > 0 {
				return r.blob(ctx, layers[0])
			}
			return nil, errors.New("the chart is not signed: it was pushed without a provenance file")
		},
		cosign: func(ctx context.Context) ([]byte, error) { return r.cosignEvidence(ctx, m) },
	}
	found.Version, found.Digest = version, string(layer.Digest)
	return found, nil
}

func layersOf(m manifest, mediaTypes ...string) []ocispec.Descriptor {
	return slices.DeleteFunc(slices.Clone(m.Layers), func(layer ocispec.Descriptor) bool { return !slices.Contains(mediaTypes, layer.MediaType) })
}
