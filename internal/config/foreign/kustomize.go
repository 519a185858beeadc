package foreign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/inflate"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/text"
	"github.com/helminflator/helm-inflator/registry"
)

// KustomizeKind is the kind of the config of kustomize's builtin Helm generator.
const KustomizeKind = "HelmChartInflationGenerator"

// IsKustomizeGenerator reports whether an object is the config of kustomize's builtin Helm generator.
func IsKustomizeGenerator(o object.Object) bool {
	return o.APIVersion() == "builtin" && o.Kind() == KustomizeKind
}

// Kustomize is what a run of kustomize adds to its Helm generator's config.
type Kustomize struct {
	// KubeVersion and APIVersions are its flags, which count where the config is silent.
	KubeVersion string
	APIVersions []string
	// Load reads a local file under its load restrictor. Without it, only the root restricts.
	Load func(path string) ([]byte, error)
	// Limits are the defaults unless set.
	Limits limits.Limits
}

// Generator translates a HelmChartInflationGenerator, which has the fields of a chart and of the globals side by side.
func (k Kustomize) Generator(d Document) ([]*Release, error) {
	var config struct {
		types.HelmGlobals
		types.HelmChart
	}
	data, err := json.Marshal(d.Object)
	if err == nil {
		err = yaml.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, diag.Place{File: d.File}.Wrap(err)
	}
	release, err := k.Chart(d, config.HelmGlobals, config.HelmChart)
	if err != nil {
		return nil, err
	}
	f := fieldsOf(d)
	for _, field := range reflect.VisibleFields(reflect.TypeOf(config)) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		for key := range f.rest {
			if strings.EqualFold(key, name) { // as JSON is matched
				delete(f.rest, key)
			}
		}
	}
	release.Dropped = append(release.Dropped, f.left()...)
	release.Unconverted.Dialect.Warnings = append(release.Unconverted.Dialect.Warnings, unknownFieldWarnings(f.left())...)
	return []*Release{release}, nil
}

// Chart translates one entry of helmCharts, whose node d holds.
func (k Kustomize) Chart(d Document, globals types.HelmGlobals, chart types.HelmChart) (*Release, error) {
	name, nameErr := releaseName(chart.ReleaseName, chart.NameTemplate)
	at := diag.Place{File: d.File, Release: cmp.Or(chart.ReleaseName, chart.Name)}
	if chart.Name == "" {
		return nil, at.At("name").Errorf("is required: name the chart")
	}
	if len(chart.ApiVersions) == 0 {
		chart.ApiVersions = k.APIVersions
	}
	call := templateCall{
		spec: api.Release{
			Chart: chart.Name, Repo: chart.Repo, Version: chart.Version, Devel: chart.Devel && chart.Version == "", // Helm ignores --devel beside a version
			ReleaseName: name, Namespace: chart.Namespace,
			KeepNamespaces: true, // since 5.8, a kustomization's namespace reaches a chart only as .Release.Namespace
			KubeVersion:    cmp.Or(chart.KubeVersion, k.KubeVersion), APIVersions: splitCommas(chart.ApiVersions),
		},
		includeCRDs: chart.IncludeCRDs, skipHooks: chart.SkipHooks, skipTests: chart.SkipTests,
	}
	r := &Release{Name: cmp.Or(chart.ReleaseName, filepath.Base(chart.Name)), Values: cmp.Or(Field(d.Node, "valuesInline"), Field(d.Node, "valuesLocal"))}
	r.Shadowed = len(chart.ValuesInline) > 0
	if globals.ConfigHome != "" {
		r.Dropped, call.dialect.Warnings = []string{"configHome"}, []string{configHomeWarning}
	}
	if chart.Debug {
		r.Dropped = append(r.Dropped, "debug")
	}

	home := cmp.Or(globals.ChartHome, types.HelmDefaultHome)
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	values := &kustomizeValues{chart: chart, folder: filepath.Join(home, chart.Name), loaded: map[string][]byte{}, limits: cmp.Or(k.Limits, limits.Default())}
	if err := diag.Join(nameErr, checkValuesMerge(chart.ValuesMerge), r.locate(d, &call.spec, values.folder)); err != nil {
		return nil, at.Wrap(err)
	}
	values.pulled = call.spec.Repo != "" && r.Vendored == ""
	call.dialect.Values = func(fetched *registry.Chart, read func(string) (inflate.Layer, error)) ([]inflate.Layer, error) {
		return values.layers(d, fetched, read)
	}
	err := diag.Join(values.load(d, k.Load), r.translate(d, call))
	r.carryValuesFiles(d, values.folder, values.files())
	return r, at.Wrap(err)
}

// carryValuesFiles sets the values files of Spec, but for the chart's defaults, which count anyway.
func (r *Release) carryValuesFiles(d Document, chartFolder string, files []string) {
	for i, file := range files {
		switch name, inside := insideChart(d, chartFolder, file); {
		case inside && name == defaultValues && i == 0:
			continue
		case inside && r.Vendored != "":
			r.Spec.Chart, r.Spec.Repo, r.Spec.Version, r.Vendored = r.Vendored, "", "", ""
			r.note("the chart stays local, because " + file + " is a part of it")
		case inside && r.Spec.Repo != "":
			r.unsupported("valuesFile", "%s is inside the chart, which is no longer unpacked into your folder: copy the file out of it, and name the copy", file)
		}
		r.Spec.ValuesFiles = append(r.Spec.ValuesFiles, file)
	}
}

// kustomizeValues makes the files that kustomize hands to Helm: one that it has merged, and then the additional ones.
type kustomizeValues struct {
	chart  types.HelmChart
	folder string
	// pulled is set where the chart's folder is not there, and kustomize would make it.
	pulled bool
	loaded map[string][]byte
	limits limits.Limits
}

func (v *kustomizeValues) replacesFile() bool {
	return v.chart.ValuesMerge == "replace" && len(v.chart.ValuesInline) > 0
}

// files returns the values files that count, in rising precedence.
func (v *kustomizeValues) files() []string {
	if v.replacesFile() {
		return v.chart.AdditionalValuesFiles
	}
	return slices.Concat([]string{cmp.Or(v.chart.ValuesFile, filepath.Join(v.folder, defaultValues))}, v.chart.AdditionalValuesFiles)
}

// load reads the local files at once, because kustomize's loader serves only its own goroutine.
func (v *kustomizeValues) load(d Document, load func(string) ([]byte, error)) error {
	if load == nil {
		load = func(path string) ([]byte, error) { return d.Root.ReadFile(d.Dir, path) }
	}
	var faults []error
	files := v.files()
	for i, file := range files {
		name, inside := insideChart(d, v.folder, file)
		if text.IsURL(file) || inside && (v.pulled || name == defaultValues && !d.holds(file)) {
			continue
		}
		at := diag.Place{Field: "valuesFile"}
		if extra := i - len(files) + len(v.chart.AdditionalValuesFiles); extra >= 0 {
			at.Field = fmt.Sprintf("additionalValuesFiles[%d]", extra)
		}
		var err error
		if v.loaded[file], err = load(file); err != nil && d.holds(file) {
			faults = append(faults, at.Errorf("%w; --load-restrictor LoadRestrictionsNone lets a kustomization read outside its folder", err))
		} else if err != nil {
			_, plainer := d.Root.Resolve(d.Dir, file)
			faults = append(faults, at.Wrap(plainer))
		}
	}
	return diag.Join(faults...)
}

func (d Document) holds(path string) bool {
	_, err := d.Root.Resolve(d.Dir, path)
	return err == nil
}

func (v *kustomizeValues) layers(d Document, chart *registry.Chart, read func(string) (inflate.Layer, error)) ([]inflate.Layer, error) {
	var layers []inflate.Layer
	for _, file := range v.files() {
		data, isLoaded := v.loaded[file]
		layer, err := inflate.Layer{Name: file, Text: data}, error(nil)
		if name, inside := insideChart(d, v.folder, file); inside && !isLoaded {
			layer, err = chartValues(chart, name)
		} else if !isLoaded {
			layer, err = read(file)
		}
		if err != nil {
			return nil, diag.Place{Field: "valuesFile"}.Wrap(err)
		}
		layers = append(layers, layer)
	}
	if len(v.chart.ValuesInline) == 0 {
		return layers, nil
	}
	merged, err := v.chart.ValuesInline, error(nil)
	if !v.replacesFile() {
		if merged, err = v.mergeInline(layers[0].Text); err != nil {
			return nil, diag.Place{Field: layers[0].Name}.Wrap(err)
		}
		layers = layers[1:]
	}
	data, err := yaml.Marshal(merged)
	return slices.Insert(layers, 0, inflate.Layer{Name: "valuesInline", Text: data}), err
}

// mergeInline merges with kustomize's own library, for its quirks: a null is used up, and yes in the file becomes text.
func (v *kustomizeValues) mergeInline(data []byte) (map[string]any, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	var document kyaml.Node
	if err := kyaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	if err := v.limits.YAML().Check(&document); err != nil {
		return nil, v.limits.ExplainYAML(err)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == kyaml.NodeTagNull {
		return v.chart.ValuesInline, nil
	}
	weaker := kyaml.NewRNode(document.Content[0])
	stronger, err := kyaml.FromMap(v.chart.ValuesInline)
	if err != nil {
		return nil, err
	}
	if v.chart.ValuesMerge == "merge" {
		weaker, stronger = stronger, weaker
	}
	merged, err := merge2.Merge(stronger, weaker.Copy(), kyaml.MergeOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot be merged with valuesInline: %w", err)
	}
	return merged.Map()
}
