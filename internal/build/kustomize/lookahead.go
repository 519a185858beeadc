package kustomize

import (
	"cmp"
	"encoding/json"
	"math"
	"path/filepath"
	"reflect"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/config/discover"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/release"
)

// job waits for the output of a call that is at work.
type job func() (*release.Output, error)

// jobKey is all that a call's output depends on. A transformer's items are told by its place in the build.
type jobKey struct {
	dir, file, config string
	place             int
}

func (k *kustomizer) run(input release.Input) job {
	wait := sync.OnceValues(func() (*release.Output, error) { return k.Inflate(input) })
	go wait() //nolint:errcheck // whoever waits gets the same result
	return wait
}

// start sets a call to work, unless it already is. A generator has no items.
func (k *kustomizer) start(c *call, items []object.Object) job {
	written, _ := json.Marshal(c.config) // it was parsed from YAML
	key := jobKey{dir: c.origin.Dir, file: c.origin.File, config: string(written)}
	if items != nil {
		key.place = len(k.result.Outputs) + 1
	}
	if k.jobs[key] == nil {
		if input, err := k.inputOf(c, items); err != nil {
			k.jobs[key] = func() (*release.Output, error) { return nil, err }
		} else {
			k.jobs[key] = k.run(input)
		}
	}
	return k.jobs[key]
}

// lookahead starts the generators of all local bases at once; kustomize would come to them one by one.
// It skips whatever is invalid or unusual, and leaves that to kustomize.
type lookahead struct {
	*kustomizer
	graph discover.Graph
	// sizes tells for each visited folder how many kustomizations it builds, and total is the count so far.
	sizes   map[string]int
	total   int
	started []job
	// edits is set unless the kustomizations do nothing but list bases and our generators.
	edits bool
}

func (k *kustomizer) lookAhead(dir string) *lookahead {
	l := &lookahead{kustomizer: k, graph: discover.Graph{Root: k.Root, Files: k.Files}, sizes: map[string]int{}}
	l.visit(dir, "")
	return l
}

func (l *lookahead) visit(dir, namespace string) {
	read := l.graph.At(dir)
	if size, visited := l.sizes[dir]; read == nil || read.Err != nil || visited {
		l.edits, l.total = true, min(l.total+size, math.MaxInt/4) // each level can double it
		return
	}
	before := l.total
	l.sizes[dir], l.total = 0, before+1
	defer func() { l.sizes[dir] = l.total - before }()
	kustomization := read.Kustomization
	if kustomization.FixKustomization(); kustomization.EnforceFields() != nil {
		l.edits = true
		return
	}
	namespace = cmp.Or(kustomization.Namespace, namespace)
	l.startCharts(dir, &kustomization, namespace)
	rest := kustomization
	rest.TypeMeta, rest.Resources, rest.Generators = types.TypeMeta{}, nil, nil
	if !reflect.ValueOf(rest).IsZero() || kustomization.Kind != types.KustomizationKind || kustomization.CheckEmpty() != nil {
		l.edits = true
	}
	for _, entry := range read.Entries {
		switch {
		case entry.Role != discover.RoleResource && entry.Role != discover.RoleComponent:
		case entry.IsDir && !IsRemote(entry.Written) && !filepath.IsAbs(entry.Written) && !within(entry.Path, dir):
			l.visit(entry.Path, namespace)
		default:
			l.edits = true
		}
	}
	for _, entry := range read.Entries {
		if entry.Role == discover.RoleGenerator && !l.startGenerators(dir, entry) {
			l.edits = true
		}
	}
}

// isOwnFile reports whether a kustomization may read an entry, which resolves to path, under every load restrictor.
func isOwnFile(dir, entry, path string) bool {
	return !IsRemote(entry) && !filepath.IsAbs(entry) && within(dir, path)
}

// startGenerators reports whether the entry is a file of nothing but HelmChartInflators.
func (l *lookahead) startGenerators(dir string, entry discover.Entry) bool {
	if !isOwnFile(dir, entry.Written, entry.Path) {
		return false
	}
	data, err := l.Files.Read(entry.Path)
	if err != nil {
		return false
	}
	documents, err := l.documents(data)
	all := err == nil && documents != nil
	for _, document := range documents {
		o, err := config.FromNode(document)
		if err != nil || !config.DescribesReleases(o) {
			all = false
			continue
		}
		l.started = append(l.started, l.start(&call{config: o, origin: config.Origin{File: l.Show(entry.Path), Dir: dir, Root: l.files.rootOf(dir)}}, nil))
	}
	return all
}
