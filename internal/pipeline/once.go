package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"

	"github.com/helminflator/helm-inflator/inflate"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/registry"
)

// renderKey stands for every input of a rendering but what it asks for on the way: lookups, and a schema's URLs.
type renderKey [sha256.Size]byte

// rendering is a result, with a hash of each URL that went into it.
type rendering struct {
	Result  *inflate.Result
	Fetched map[string]string
}

// holdsFor asks the rendering's questions again. Fetching again also puts each URL to this config's lock.
func (r *rendering) holdsFor(ctx context.Context, request inflate.Request) bool {
	for url, hash := range r.Fetched {
		if data, err := request.Fetcher.Fetch(ctx, url); err != nil || hashOfDownload(data) != hash {
			return false
		}
	}
	return r.Result.HoldsFor(request.Cluster)
}

func hashOfDownload(data []byte) string { return object.ShortHash(2*sha256.Size, string(data)) }

// notingFetcher fills rendering.Fetched.
type notingFetcher struct {
	inflate.Fetcher
	fetched map[string]string
}

func (f notingFetcher) Fetch(ctx context.Context, url string) ([]byte, error) {
	data, err := f.Fetcher.Fetch(ctx, url)
	f.fetched[url] = hashOfDownload(data)
	return data, err
}

// renderings are those of one key. There are several only where their questions got different answers.
type renderings struct {
	sync.Mutex
	all []*rendering
}

// renderOnce gives releases with the same inputs the same result.
func (p *Pipeline) renderOnce(ctx context.Context, j *job, request inflate.Request) (*inflate.Result, error) {
	chart := j.Chart
	inputs, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	key := renderKey(sha256.Sum256(append(inputs, chart.Digest...)))
	p.mu.Lock()
	if p.renders[key] == nil {
		p.renders[key] = &renderings{}
	}
	done := p.renders[key]
	p.mu.Unlock()

	done.Lock()
	defer done.Unlock()
	for _, r := range done.all {
		if r.holdsFor(ctx, request) {
			return r.Result, nil
		}
	}
	select {
	case p.rendering <- struct{}{}:
		defer func() { <-p.rendering }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	subject := chart.Name + " " + request.Namespace + "/" + request.ReleaseName
	r, found := p.store.load(subject, key)
	if !found || !j.mayReuse(r.Result, request) || !r.holdsFor(ctx, request) {
		request.SpareCore = func() bool { return len(p.rendering) < cap(p.rendering) }
		memo := &storedMemo{store: p.store, subject: subject + " memo", key: key}
		if !p.store.isOff() && !p.comparesDraws() {
			request.Memo = memo
		}
		if r, err = p.render(ctx, chart, request); err != nil {
			return nil, err
		}
		if j.mayReuse(r.Result, request) {
			p.store.save(subject, key, r)
		} else {
			memo.commit()
		}
	}
	p.holdOnce(chart, r.Result)
	done.all = append(done.all, r)
	return r.Result, nil
}

func (p *Pipeline) render(ctx context.Context, chart *registry.Chart, request inflate.Request) (*rendering, error) {
	unpacked, err := chart.Files()
	if err != nil {
		return nil, err
	}
	files := make([]inflate.File, len(unpacked))
	for i, file := range unpacked {
		files[i] = inflate.File(file)
	}
	fetcher := notingFetcher{request.Fetcher, map[string]string{}}
	request.Fetcher = fetcher
	result, err := watch(ctx, p.Limits, func() (*inflate.Result, error) {
		defer noteInProgress(request.ReleaseName)()
		return inflate.Inflate(ctx, files, request)
	})
	return &rendering{result, fetcher.fetched}, err
}

// heldKey tells the objects that renderings of one chart are likely to agree on.
type heldKey struct {
	chart string
	id    object.ID
}

// holdOnce makes a new result share what it has in common with earlier ones, such as the CRDs of a fleet's variants.
func (p *Pipeline) holdOnce(chart *registry.Chart, result *inflate.Result) {
	for _, objects := range [][]object.Object{result.CRDs, result.Objects, result.Hooks} {
		for i, o := range objects {
			earlier, found := p.held.LoadOrStore(heldKey{chart.Name, o.ID()}, o)
			if first, _ := earlier.(object.Object); found && o.Equal(first) {
				objects[i] = first // whole, since even a key of o would keep the text that o was read from
			} else if found {
				o.ShareEqualFields(first)
			}
		}
	}
}
