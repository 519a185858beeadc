package build

import (
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"sigs.k8s.io/kustomize/api/resmap"
)

// kustomize has no way to add a plugin that runs in its own process. These are its two tables of builtin plugins, in
// which we wrap a few entries. Our kinds then run exactly where and when a function would, while kustomize itself is
// never allowed to start a program. A test holds the names and keys to the version in go.mod.

//go:linkname generatorFactories sigs.k8s.io/kustomize/api/internal/plugins/builtinhelpers.GeneratorFactories
var generatorFactories map[int]func() resmap.GeneratorPlugin

//go:linkname transformerFactories sigs.k8s.io/kustomize/api/internal/plugins/builtinhelpers.TransformerFactories
var transformerFactories map[int]func() resmap.TransformerPlugin

const (
	patchJSON6902Key       = 8
	patchStrategicMergeKey = 9
	patchKey               = 10
	valueAddKey            = 16
	helmChartKey           = 17

	// The builtin kinds that stand in for our configs.
	generatorStandIn   = "HelmChartInflationGenerator"
	transformerStandIn = "ValueAddTransformer"
)

var (
	// kustomize keeps its OpenAPI schema in package variables, so one kustomization builds at a time.
	oneAtATime sync.Mutex
	current    atomic.Pointer[kustomizer]
)

var installHooks = sync.OnceFunc(func() {
	builtinTransformer := transformerFactories[valueAddKey]
	generatorFactories[helmChartKey] = func() resmap.GeneratorPlugin {
		return &generator{kustomizer: current.Load()}
	}
	transformerFactories[valueAddKey] = func() resmap.TransformerPlugin {
		return &transformer{TransformerPlugin: builtinTransformer(), kustomizer: current.Load()}
	}
	for _, key := range []int{patchJSON6902Key, patchStrategicMergeKey, patchKey} {
		builtin := transformerFactories[key]
		transformerFactories[key] = func() resmap.TransformerPlugin {
			return &checkedPatch{TransformerPlugin: builtin(), kustomizer: current.Load()}
		}
	}

	// kustomize fetches any path that is a URL with the default client, and that asks for a proxy before each request.
	if transport, ok := http.DefaultTransport.(*http.Transport); ok {
		transport.Proxy = func(request *http.Request) (*url.URL, error) {
			if k := current.Load(); k != nil {
				if err := k.checkRemote(request.URL.String()); err != nil {
					return nil, err
				}
			}
			return http.ProxyFromEnvironment(request)
		}
	}
})

// activate points the hooks at k, until the function that it returns is called.
func (k *kustomizer) activate() (release func()) {
	oneAtATime.Lock()
	installHooks()
	current.Store(k)
	return func() {
		current.Store(nil)
		oneAtATime.Unlock()
	}
}
