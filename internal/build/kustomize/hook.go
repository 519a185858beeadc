package kustomize

import (
	"maps"
	"sync"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kustomize has no way to add a plugin that runs in its own process. These are its two tables of builtin plugins,
// whose entries we wrap. Our kinds then run exactly where and when a function would, while kustomize itself is
// never allowed to start a program. A test holds the names and keys to the version in go.mod.

//go:linkname generatorFactories sigs.k8s.io/kustomize/api/internal/plugins/builtinhelpers.GeneratorFactories
var generatorFactories map[int]func() resmap.GeneratorPlugin

//go:linkname transformerFactories sigs.k8s.io/kustomize/api/internal/plugins/builtinhelpers.TransformerFactories
var transformerFactories map[int]func() resmap.TransformerPlugin

//go:linkname defaultFieldSpecs sigs.k8s.io/kustomize/api/internal/konfig/builtinpluginconsts.GetDefaultFieldSpecsAsMap
func defaultFieldSpecs() map[string]string

// errHTTP is the one error of a download after which kustomize does not try the URL as a git repository.
//
//go:linkname errHTTP sigs.k8s.io/kustomize/api/internal/loader.ErrHTTP
var errHTTP error

const (
	annotationsKey         = 1
	hashKey                = 4
	imageKey               = 5
	labelKey               = 6
	namespaceKey           = 7
	patchJSON6902Key       = 8
	patchStrategicMergeKey = 9
	patchKey               = 10
	prefixKey              = 12
	suffixKey              = 13
	replicasKey            = 14
	valueAddKey            = 16
	helmChartKey           = 17
	replacementKey         = 18

	// The builtin kinds that stand in for our configs.
	generatorStandIn   = "HelmChartInflationGenerator"
	transformerStandIn = "ValueAddTransformer"
)

var (
	// kustomize keeps its OpenAPI schema in package variables, so one kustomization builds at a time.
	oneAtATime sync.Mutex
	current    atomic.Pointer[kustomizer]

	stockGenerators   map[int]func() resmap.GeneratorPlugin
	stockTransformers map[int]func() resmap.TransformerPlugin
)

func stockTransformer(key int) resmap.TransformerPlugin { return stockTransformers[key]() }

// activate points kustomize's tables at k, until the function that it returns is called.
func (k *kustomizer) activate() (deactivate func()) {
	oneAtATime.Lock()
	stockGenerators, stockTransformers = maps.Clone(generatorFactories), maps.Clone(transformerFactories)
	for key, stock := range stockGenerators {
		generatorFactories[key] = func() resmap.GeneratorPlugin { return &builtinGenerator{stock(), k} }
	}
	generatorFactories[helmChartKey] = func() resmap.GeneratorPlugin { return &generator{kustomizer: k} }
	for key := range stockTransformers {
		transformerFactories[key] = func() resmap.TransformerPlugin { return k.wrapTransformer(key) }
	}
	current.Store(k)
	return func() {
		current.Store(nil)
		maps.Copy(generatorFactories, stockGenerators)
		maps.Copy(transformerFactories, stockTransformers)
		if k.hasOpenAPI { // or the next build would have this one's schema
			openapi.ResetOpenAPI()
		}
		oneAtATime.Unlock()
	}
}
