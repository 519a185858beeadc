package inflate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
)

// Object is an unstructured Kubernetes object.
type Object = object.Object

// ID is the group, kind, namespace and name of an object.
type ID = object.ID

// Path leads to a field of an object. A step is a map's key, or a list's index in decimal.
type Path = object.Path

// Limits bounds what a chart may cost. Start from DefaultLimits.
type Limits = limits.Limits

// DefaultLimits returns limits that lie well above what real charts need.
func DefaultLimits() Limits { return limits.Default() }

// File is one file of a chart, named from the chart's folder with forward slashes.
type File struct {
	Name string
	Data []byte
}

// Fetcher gets the documents that a values schema refers to by URL.
type Fetcher interface {
	Fetch(ctx context.Context, url string) ([]byte, error)
}

// Request is one release of a chart. Only ReleaseName is required.
type Request struct {
	ReleaseName string
	Namespace   string
	// Values are applied in order, where later ones override earlier ones.
	Values []Layer
	// ChartVersion and Defaults, if set, replace the version in Chart.yaml and all of values.yaml, as Flux does.
	ChartVersion string `json:",omitempty"`
	Defaults     []byte `json:",omitempty"`

	KubeVersion string
	// APIVersions are served on top of the built-in APIs, as group/version or group/version/Kind.
	APIVersions []string
	// ServedAPIs, if there are any, are what a real cluster serves, and replace the built-in APIs.
	ServedAPIs []string
	// Clusterless gives the capabilities of helm template, to which ServedAPIs only add.
	Clusterless bool
	// NoLookup makes lookup find nothing of the chart's own, and no empty list, as Clusterless does.
	NoLookup bool `json:",omitempty"`

	HelmVersion          int
	IsUpgrade            bool
	SkipSchemaValidation bool
	// Revision is .Release.Revision. Zero means 1.
	Revision int

	// Probe asks for Result.Random. It costs a second run of the templates, but only if they use random or time functions.
	Probe bool
	// Seed, if it is set, makes the result the same on every run. Probe then has no effect.
	Seed *Seed `json:",omitempty"`
	// SpareCore, if set, reports whether a core is idle. Work then starts there before it is known to be needed.
	// It changes no result.
	SpareCore func() bool `json:"-"`
	// Memo may be nil. It saves time when a chart with random output is rendered again without a seed.
	Memo MemoStore `json:"-"`

	// Cluster may be nil, and lookup then finds only the chart's CRDs. It is the one input that the JSON of a Request leaves out:
	// a result that is stored under that JSON is good only where Result.HoldsFor says so.
	Cluster Cluster `json:"-"`
	// Fetcher may be nil, and a schema that refers to a URL is then an error.
	Fetcher Fetcher `json:"-"`
	// Limits has defaults when it is zero. Time and memory are the caller's to watch.
	Limits Limits
}

// Result holds the objects as the chart wrote them: no namespace is filled in, and one may occur twice.
type Result struct {
	// CRDs are the objects of the crds/ folders.
	CRDs []Object
	// Objects are the ordinary objects, in Helm's install order.
	Objects []Object
	// Hooks are the hooks of every event, tests too.
	Hooks []Object
	// Templates is what TemplateOf reads.
	Templates map[string]string

	// Values are the layers of the request merged, without the chart's defaults.
	Values map[string]any
	// Unread are those of Values that the chart certainly never reads.
	Unread []UnreadValue
	// Size counts the bytes of YAML that the objects were read from.
	Size     int64
	Warnings []string

	// Repeatable is set when the same inputs give this result again: with a seed, or if no random or time function was called.
	Repeatable bool
	// ReadsClock is set when a template has read the real clock.
	ReadsClock bool
	// Random is what a probe found to depend on random or time functions.
	Random []Variation
	// Derived are the fields that depend on the seed.
	Derived []DerivedField
	// Lookups are the chart's calls of lookup.
	Lookups []Lookup
}

// Inflate renders the chart that files make up.
func Inflate(ctx context.Context, files []File, request Request) (*Result, error) {
	if m := loadMemo(request); m != nil {
		if result, err := inflateWith(ctx, files, request, m); err == nil {
			return result, nil
		}
	}
	return inflateWith(ctx, files, request, nil)
}

func inflateWith(ctx context.Context, files []File, request Request, m *memo) (*Result, error) {
	r, files, err := newRendering(files, request)
	if err != nil {
		return nil, err
	}
	r.memo = m
	if err := r.run(ctx, files); err != nil {
		return nil, err
	}
	return &r.result, nil
}

// newRendering fills in the defaults of a request, and returns the files as the request changes them.
func newRendering(files []File, request Request) (*rendering, []File, error) {
	request.Namespace = cmp.Or(request.Namespace, "default")
	request.Revision = cmp.Or(request.Revision, 1)
	request.Limits = cmp.Or(request.Limits, limits.Default())
	if request.SpareCore == nil {
		request.SpareCore = func() bool { return false }
	}
	helm, err := helmOf(request.HelmVersion)
	if err != nil {
		return nil, nil, err
	}
	if err := checkMetadataFiles(files, request.Limits); err != nil {
		return nil, nil, diag.Place{Field: "chart"}.Wrap(err)
	}
	files, err = repackage(files, request)
	return &rendering{request: request, helm: helm}, files, err
}

// rendering is the state of one call of Inflate.
type rendering struct {
	request Request
	helm    helm
	result  Result
	// memo is nil unless an earlier rendering left one.
	memo          *memo
	schemaHasURLs bool
}

func (r *rendering) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

// loadWithValues returns the chart with the subcharts that the values enable, and its outline with all of them.
func (r *rendering) loadWithValues(files []File) (_ chart, whole *outline, _ error) {
	loaded, err := r.load(files)
	if err != nil {
		return nil, nil, diag.Place{Field: "chart"}.Wrap(mark(ErrChart, err))
	}
	whole = loaded.outline()
	if r.result.Values, err = r.mergeLayers(whole); err != nil {
		return nil, nil, err
	}
	return loaded, whole, valuesError(loaded.enableDependencies(r.result.Values))
}

// run takes the steps of helm install, in its order.
func (r *rendering) run(ctx context.Context, files []File) error {
	chart, whole, err := r.loadWithValues(files)
	if err != nil {
		return err
	}
	if r.result.CRDs, err = r.readCRDs(chart.crds()); err != nil {
		return err
	}
	cluster, err := r.cluster(slices.Concat(r.request.APIVersions, object.Capabilities(r.result.CRDs)))
	if err != nil {
		return err
	}
	cluster.lookups = newLookups(r.request, cluster.apis, r.result.CRDs)
	if err := cluster.satisfies(chart.outline()); err != nil {
		return err
	}
	t, err := r.newTemplates(ctx, chart, cluster)
	if err != nil {
		return err
	}
	t.whole, t.eager = whole, r.request.SpareCore() && mayDraw(files)
	if r.request.Seed == nil {
		return r.renderFresh(t)
	}
	if err := r.renderSeeded(t, files); err != nil {
		return err
	}
	r.record(cluster.lookups)
	return nil
}
