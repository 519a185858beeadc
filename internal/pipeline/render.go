package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/helminflator/helm-inflator/inflate"
	"github.com/helminflator/helm-inflator/internal/kube/secret"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/pipeline/values"
	"github.com/helminflator/helm-inflator/internal/release"
	"github.com/helminflator/helm-inflator/registry"
)

// batch is the state that the releases of one Run share while they render.
type batch struct {
	release.Input
	items, previous func() *index
	// ended is closed for a release when it has rendered or failed.
	ended map[*job]chan struct{}
}

// renderAll fetches all releases side by side, and renders each as soon as those that it needs have rendered.
// They start in order, so one that waits never holds the place of one that it waits for.
func (p *Pipeline) renderAll(ctx context.Context, jobs []*job, input release.Input) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	b := &batch{Input: input, items: newIndex(input.Items), previous: newIndex(withRenderedNames(input.Previous)), ended: map[*job]chan struct{}{}}
	for _, j := range jobs {
		b.ended[j] = make(chan struct{})
		if j.Spec.Placement.Varies() {
			p.hasVariants.Store(true)
		}
	}
	faults := make([]error, len(jobs))
	var running sync.WaitGroup
	for i, j := range jobs {
		p.releasing <- struct{}{}
		running.Go(func() {
			defer func() { <-p.releasing }()
			defer close(b.ended[j])
			defer p.Progress()()
			faults[i] = j.Place().Wrap(p.renderRelease(ctx, j, b))
			if errors.As(faults[i], new(runaway)) {
				abort(faults[i])
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := diag.Join(faults...); err != nil {
		return err
	}
	var size int64
	for _, j := range jobs {
		if size += j.Rendered.Size; size > p.Limits.OutputBytes {
			return j.Place().Wrap(p.Limits.Exceeded(limits.Output, "the output of the releases up to this one"))
		}
	}
	return nil
}

func (p *Pipeline) renderRelease(ctx context.Context, j *job, b *batch) error {
	spec, config, input := &j.Spec, j.Config, b.Input
	reader, err := p.readerFor(j, input)
	if err != nil {
		return err
	}
	client := reader.Client
	j.Chart, err = client.Fetch(ctx, j.Request())
	resolved, valuesErr := values.Layers(ctx, reader, spec, j.Chart)
	p.Mask.Add(secret.Quotable, resolved.Secrets...)
	for _, name := range resolved.Undecrypted {
		j.warn(name + " is encrypted with SOPS, and there is no key for it: its values are placeholders")
	}
	if err := diag.Join(config.Explain(err), valuesErr); err != nil {
		return err
	}
	j.Values = resolved.Layers
	layers := make([]inflate.Layer, len(j.Values))
	for i, layer := range j.Values {
		layers[i] = layer.Layer
	}
	for _, need := range j.needs {
		if <-b.ended[need]; need.Rendered == nil {
			return nil // that one's error is reported, and without its APIs this one's could be false
		}
	}
	var version string
	var defaults []byte
	if repackage := config.Dialect.Repackage; repackage != nil {
		if version, defaults, err = repackage(j.Chart); err != nil {
			return err
		}
	}
	needed := j.neededAPIs()
	request := inflate.Request{
		ReleaseName: spec.ReleaseName, Namespace: spec.Namespace, Values: layers, ChartVersion: version, Defaults: defaults,
		KubeVersion: spec.KubeVersion, APIVersions: slices.Concat(spec.APIVersions, needed, config.Dialect.AssumedAPIs), ServedAPIs: config.ServedAPIs,
		HelmVersion: spec.HelmVersion, IsUpgrade: spec.IsUpgrade, Revision: spec.Revision, SkipSchemaValidation: spec.SkipSchemaValidation,
		Clusterless: config.Dialect.Clusterless, Fetcher: urlFetcher{client, config.Dir}, Limits: p.Limits,
		Probe: p.wantsProbe(spec, input), Cluster: b.clusterFor(j, resolved.Lookup),
	}
	request.NoLookup = config.Dialect.NoLookup
	if request.Seed, err = p.seedFor(config, spec); err != nil {
		return err
	}
	request.Probe = request.Probe && request.Seed == nil // so that all commands share one cached rendering
	if j.Rendered, err = p.renderOnce(ctx, j, request); err != nil {
		return err
	}
	p.maskDerived(j.Rendered)
	j.warnOfExpiry(time.Now())
	p.traceSecrets(ctx, j, b, request, resolved)
	if postRender := config.Dialect.PostRender; postRender != nil {
		if j.Rendered, err = postRender(ctx, j.Rendered); err != nil {
			return err
		}
	}
	if err := j.given.checkFound(j.Rendered.Lookups); err != nil {
		return err
	}
	j.apis = slices.Concat(needed, j.addedAPIs())
	j.warn(j.Rendered.Warnings...)
	for _, value := range j.Rendered.Unread {
		j.warnings = append(j.warnings, j.Place().At("values").Wrap(value))
	}
	return nil
}

// urlFetcher gets the URLs that a chart's schema names, under the lock of the config's folder.
type urlFetcher struct {
	client *registry.Client
	dir    string
}

// Fetch implements inflate.Fetcher.
func (f urlFetcher) Fetch(ctx context.Context, url string) ([]byte, error) {
	return f.client.Get(ctx, f.dir, url)
}
