// Package pipeline takes configs through the stages: fetch, render, clean, lifecycle and placement marks.
package pipeline

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/helminflator/helm-inflator/internal/kube/secret"
	"github.com/helminflator/helm-inflator/internal/lib/cache"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/environ"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/lib/seed"
	"github.com/helminflator/helm-inflator/internal/lib/sops"
	"github.com/helminflator/helm-inflator/internal/release"
	"github.com/helminflator/helm-inflator/registry"
)

// Pipeline serves one run of the program, in which it fetches and renders nothing twice. It is safe for concurrent use.
type Pipeline struct {
	Limits limits.Limits
	// Connect makes the client for one root. It may be replaced before the first Run.
	Connect func(registry.Options) (*registry.Client, error)
	// Progress is called as work on a release begins, and what it returns as that work ends.
	Progress func() (end func())
	// AlwaysProbe fills Release.Random under random: Allow too, which otherwise saves itself the second rendering.
	AlwaysProbe bool
	// Keys decrypt SOPS data, and Mask learns what they have decrypted. Run masks its own errors and warnings.
	Keys *sops.Keyring
	Mask *secret.Mask
	// TraceSecrets also teaches Mask where decrypted values land, for reports and trees. It costs such a release a second rendering.
	TraceSecrets bool
	// Placeholders stand in for SOPS data that no key opens, with a warning.
	Placeholders bool
	// StandInSeed lets a release with a seedId do without that seed. Its derived values are then not the real ones.
	StandInSeed bool
	// SeedScope is that of each config that has none.
	SeedScope string

	env       environ.Env
	seed      seed.Settings
	store     renderStore
	releasing chan struct{} // bounds the releases in flight, most of which wait for the network
	rendering chan struct{} // bounds those that use a core

	held sync.Map // object.Object by heldKey
	// hasVariants is set once a release's placement varies. Any later release may read that one's objects.
	hasVariants atomic.Bool

	mu             sync.Mutex
	clients        map[rootfs.Root]*registry.Client
	checkouts      map[rootfs.Root]rootfs.Root
	renders        map[renderKey]*renderings
	sourceWarnings []error
}

// New returns a Pipeline with the operator's settings.
func New(env environ.Env) (*Pipeline, error) {
	bounds, err := limits.FromEnv(env.Get)
	if err != nil {
		return nil, err
	}
	settings, err := seed.FromEnv(env)
	if err != nil {
		return nil, err
	}
	cores := min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	return &Pipeline{
		Limits: bounds, Connect: registry.New, Progress: func() func() { return func() {} }, env: env, seed: settings,
		Keys: sops.NewKeyring(env), Mask: &secret.Mask{},
		store:     renderStore{cache.Open(env.Get, nil)}, // the registry client warns of a cache that cannot be used
		releasing: make(chan struct{}, max(16, 2*cores)), rendering: make(chan struct{}, cores),
		clients: map[rootfs.Root]*registry.Client{}, checkouts: map[rootfs.Root]rootfs.Root{}, renders: map[renderKey]*renderings{},
	}, nil
}

// Sources returns the client that fetches for the configs under a root.
func (p *Pipeline) Sources(root rootfs.Root) (*registry.Client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if client, found := p.clients[root]; found {
		return client, nil
	}
	client, err := p.Connect(registry.Options{Root: root.Dir(), Environ: p.env, Warn: func(message string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.sourceWarnings = append(p.sourceWarnings, diag.Place{}.Errorf("%s", message))
	}})
	if err == nil {
		p.clients[root] = client
	}
	return client, err
}

// Run inflates the input. The error holds the errors of all releases.
func (p *Pipeline) Run(ctx context.Context, input release.Input) (*release.Output, error) {
	output, err := p.run(ctx, input)
	if err != nil {
		return nil, p.Mask.Error(err)
	}
	for i, warning := range output.Warnings {
		output.Warnings[i] = p.Mask.Error(warning)
	}
	return output, nil
}

func (p *Pipeline) run(ctx context.Context, input release.Input) (*release.Output, error) {
	jobs := newJobs(input.Configs)
	if err := diag.Join(sortByNeeds(jobs, input.ItemsHidden), findClusters(jobs)); err != nil {
		return nil, err
	}
	if err := p.renderAll(ctx, jobs, input); err != nil {
		return nil, err
	}
	kinds, err := clean(jobs, input)
	if err != nil {
		return nil, err
	}
	if err := finishDialects(jobs, input); err != nil {
		return nil, err
	}
	if err := emitOnce(jobs); err != nil {
		return nil, err
	}
	if err := keepLifecycle(jobs, input, kinds); err != nil {
		return nil, err
	}
	output := results(jobs)
	p.mu.Lock()
	defer p.mu.Unlock()
	output.Warnings, p.sourceWarnings = append(output.Warnings, p.sourceWarnings...), nil
	return output, nil
}
