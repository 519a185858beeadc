package kustomize_test

import (
	"cmp"
	"debug/buildinfo"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helminflator/helm-inflator/internal/build"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/pipeline"
)

func check(t *testing.T, cases int, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.shrinktime": "3s", "rapid.checks": strconv.Itoa(cases)} {
		require.NoError(t, flag.Set(name, value))
	}
	rapid.Check(t, property)
}

// builderFor empties dir, and writes files to it.
func builderFor(t require.TestingT, dir string, files map[string]string) build.Builder {
	require.NoError(t, os.RemoveAll(dir))
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	inflator, err := pipeline.New([]string{"HELM_INFLATOR_CACHE=off"})
	require.NoError(t, err)
	dir, err = rootfs.Real(dir)
	require.NoError(t, err)
	return build.Builder{Pipeline: inflator, Dir: dir}
}

func written(t require.TestingT, result *build.Result) string {
	stream, err := object.Stream(result.Objects)
	require.NoError(t, err)
	return string(stream)
}

// stockLibrary is what the kustomize command does, without the time that a program takes to start.
func stockLibrary(dir string) (output []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// equalsStock requires that the files give the library's output, or fail as they do there.
func equalsStock(t *testing.T, r require.TestingT, dir string, files map[string]string) (output string, builds bool) {
	got, err := builderFor(r, dir, files).Build(t.Context(), ".")
	want, wantErr := stockLibrary(dir)
	require.Equal(r, wantErr == nil, err == nil, "kustomize: %v\nours: %v\n%s", wantErr, err, files)
	if err != nil {
		return "", false
	}
	output = written(r, got)
	require.Equal(r, string(want), output, "%s", files)
	return output, true
}

func TestBuildEqualsStockKustomize(t *testing.T) {
	const cases = 500
	dir, built := filepath.Join(t.TempDir(), "app"), 0
	check(t, cases, func(r *rapid.T) {
		g := generator{r, map[string]string{}}
		g.kustomization("", 2)
		got, builds := equalsStock(t, r, dir, g.files)
		if !builds {
			return
		}
		if built++; built%25 == 0 {
			want, err := exec.Command("kustomize", "build", dir).Output()
			require.NoError(r, err)
			require.Equal(r, string(want), got, "%s", g.files)
		}
	})
	assert.Greater(t, built, cases/2)
}

// ForCluster builds one variant whole, and under EnableExec it takes no shortcut.
func TestVariantsEqualWholeBuilds(t *testing.T) {
	const cases = 150
	dir, built := filepath.Join(t.TempDir(), "app"), 0
	check(t, cases, func(r *rapid.T) {
		g := generator{r, map[string]string{
			"chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
			"config.yaml": `{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: app}, spec: {chart: ./chart, placement: {
				clusters: [east, north, west], overrides: {north: {clusters: [north], values: {north: true}}, west: {clusters: [west], values: {west: true}}}}}}`,
		}}
		var template strings.Builder
		for _, document := range g.objects(16) {
			form := g.one("%s", "%s", "%s", "%s", "{{ if .Values.north }}%s{{ end }}", "{{ if not .Values.west }}%s{{ end }}")
			if g.sometimes(4) {
				document = strings.Replace(document, "metadata:", "size: {{ len .Values }}, metadata:", 1)
			}
			fmt.Fprintf(&template, "---\n"+form+"\n", " "+document)
		}
		g.files["chart/templates/all.yaml"] = template.String()
		g.kustomization("", 1, "generators: [config.yaml]")
		builder := builderFor(r, dir, g.files)
		whole := builder
		whole.EnableExec = true
		want := map[string]string{}
		var wantErr error
		for _, name := range []string{"east", "north", "west"} {
			result, err := whole.ForCluster(t.Context(), ".", name, nil)
			if wantErr = cmp.Or(wantErr, err); err == nil {
				want[name] = written(r, result)
			}
		}
		fleet, err := builder.Fleet(t.Context(), ".")
		require.Equal(r, wantErr == nil, err == nil, "whole: %v\nfleet: %v\n%s", wantErr, err, g.files)
		if err != nil {
			return
		}
		clusters, err := fleet.PerCluster()
		if err != nil { // a patch has deleted every object that names a cluster
			return
		}
		for _, cluster := range clusters {
			require.Equal(r, want[cluster.Name], written(r, cluster.Result), "%s of %s", cluster.Name, g.files)
		}
		built++
	})
	assert.Greater(t, built, cases/3)
}

func TestEditsReachTheVersionsOfAChartsCRD(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.a.test},
  spec: {group: a.test, names: {kind: Lamp}, versions: [{name: v1, schema: {title: lamp, description: $(SIZE)}}]}}`
	const target = "{kind: CustomResourceDefinition}"
	for name, edit := range map[string]string{
		"none":        "labels: [{pairs: {a: b}}]\nnamespace: apps\nnamePrefix: p-\nimages: [{name: web, newTag: '2'}]",
		"field spec":  "labels: [{pairs: {a: b}, fields: [{path: spec/versions/schema, kind: CustomResourceDefinition}]}]",
		"JSON patch":  "patches: [{target: " + target + `, patch: '[{"op": "add", "path": "/spec/versions/0/served", "value": true}]'}]`,
		"merge patch": `patches: [{patch: "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.a.test}, spec: {scope: Cluster}}"}]`,
		"copy of all": "replacements: [{source: {kind: CustomResourceDefinition, fieldPath: spec}, targets: [{select: {kind: Lamp}, fieldPaths: [spec]}]}]",
		"added value": `transformers: ["{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, value: x, targets: [{selector: ` + target + `, fieldPath: 'spec/versions/[name=v1]/name'}]}"]`,
		"validator":   `validators: ["{apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: none}}"]`,
		"reference":   "namePrefix: p-\nconfigurations: [fields.yaml]",
		"variable":    "vars: [{name: SIZE, objref: {apiVersion: a.test/v1, kind: Lamp, name: lamp}}]\nconfigurations: [fields.yaml]",
	} {
		t.Run(name, func(t *testing.T) {
			builder := builderFor(t, t.TempDir(), map[string]string{
				"kustomization.yaml":            "resources: [base]",
				"base/kustomization.yaml":       "generators: [config.yaml]\nresources: [lamp.yaml]\n" + edit,
				"base/config.yaml":              "{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: app}, spec: {chart: ./chart}}",
				"base/lamp.yaml":                "{apiVersion: a.test/v1, kind: Lamp, metadata: {name: lamp}, spec: {size: 1}}",
				"base/fields.yaml":              "{nameReference: [{kind: Lamp, fieldSpecs: [{path: spec/versions/schema/title}]}], varReference: [{path: spec/versions/schema/description}]}",
				"base/chart/Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}",
				"base/chart/templates/crd.yaml": crd,
			})
			got, err := builder.Build(t.Context(), ".")
			require.NoError(t, err)

			chart, err := builder.Build(t.Context(), "base/config.yaml")
			require.NoError(t, err)
			base := filepath.Join(builder.Dir, "base")
			require.NoError(t, os.WriteFile(filepath.Join(base, "crd.yaml"), []byte(written(t, chart)), 0o644))
			require.NoError(t, os.WriteFile(filepath.Join(base, "kustomization.yaml"), []byte("resources: [lamp.yaml, crd.yaml]\n"+edit), 0o644))
			want, err := stockLibrary(builder.Dir)
			require.NoError(t, err)
			assert.Equal(t, string(want), written(t, got))
		})
	}
}

func TestAChartsCRDKeepsItsHash(t *testing.T) {
	builder := builderFor(t, t.TempDir(), map[string]string{
		"kustomization.yaml":       "generators: [config.yaml]\ncommonAnnotations: {internal.config.kubernetes.io/needsHashSuffix: enabled}",
		"config.yaml":              "{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: app}, spec: {chart: ./chart}}",
		"chart/Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}",
		"chart/templates/crd.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {versions: [{name: v1}]}}",
	})
	got, err := builder.Build(t.Context(), ".")
	require.NoError(t, err)
	builder.EnableExec = true // it takes no shortcut
	want, err := builder.Build(t.Context(), ".")
	require.NoError(t, err)
	assert.Contains(t, written(t, want), "name: a-")
	assert.Equal(t, written(t, want), written(t, got))
}

// Patch releases change the output too.
func TestTheKustomizeCommandHasOurLibrary(t *testing.T) {
	program, err := exec.LookPath("kustomize")
	require.NoError(t, err)
	info, err := buildinfo.ReadFile(program)
	require.NoError(t, err)
	linked, err := exec.Command("go", "list", "-m", "sigs.k8s.io/kustomize/api", "sigs.k8s.io/kustomize/kyaml").Output()
	require.NoError(t, err)
	var modules []string
	for _, module := range info.Deps {
		modules = append(modules, module.Path+" "+module.Version)
	}
	assert.Subset(t, modules, strings.Split(strings.TrimSpace(string(linked)), "\n"))
}

func TestCopiedAnnotationsDoNotDependOnOtherObjects(t *testing.T) {
	for _, edit := range []string{
		"replacements: [{source: {kind: Deployment, fieldPath: metadata.annotations}, targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.metadata.annotations]}]}]",
		`patches: [{target: {kind: Deployment}, patch: '[{"op": "copy", "from": "/metadata/annotations", "path": "/spec/template/metadata/annotations"}]'}]`,
	} {
		deploymentBeside := func(other string) object.Object {
			result, err := builderFor(t, t.TempDir(), map[string]string{
				"kustomization.yaml":     "generators: [config.yaml]\n" + edit,
				"config.yaml":            "{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: app}, spec: {chart: ./chart}}",
				"chart/Chart.yaml":       "{apiVersion: v2, name: app, version: 1.0.0}",
				"chart/templates/a.yaml": other,
				"chart/templates/b.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {team: a}}, spec: {template: {metadata: {annotations: {}}}}}",
			}).Build(t.Context(), ".")
			require.NoError(t, err)
			return result.Objects[len(result.Objects)-1]
		}
		alone := deploymentBeside("")
		assert.Equal(t, "a", alone.Map("spec", "template").Annotation("team"), edit)
		assert.Equal(t, alone, deploymentBeside("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"), edit)
	}
}

func TestManagedByLabelIsThatOfStockKustomize(t *testing.T) {
	builder := builderFor(t, t.TempDir(), map[string]string{"kustomization.yaml": "buildMetadata: [managedByLabel]\nconfigMapGenerator: [{name: a}]"})
	got, err := builder.Build(t.Context(), ".")
	require.NoError(t, err)
	want, err := exec.Command("kustomize", "build", builder.Dir).Output()
	require.NoError(t, err)
	assert.Equal(t, string(want), written(t, got))
}

func TestWhatCrashesKustomizeIsAnError(t *testing.T) {
	const maps = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}"
	const rename = `patches: [{target: {name: b}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "a"}]'}]`
	const endless = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: &d {a: *d}}"
	for name, test := range map[string]struct{ edits, objects, want string }{
		"two objects of one name":     {rename, maps, "already registered id: ConfigMap.v1.[noGrp]/a"},
		"the same, with no shortcuts": {rename + "\nbuildMetadata: [originAnnotations]", maps, "already registered id"},
		"a comma in a name":           {"namePrefix: p-", "{apiVersion: v1, kind: ConfigMap, metadata: {name: 'a,b'}}", "kustomize cannot build"},
		"a subject that is no map": {"", "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, subjects: [a]}",
			"kustomize cannot build"},
		"an alias of itself":    {"", endless, "objects.yaml: the document is past the YAML"},
		"the same in a patch":   {"patches: [{patch: '" + endless + "'}]", maps, "patches: the document is past the YAML"},
		"the same in a builtin": {"transformers: ['" + endless + "']", maps, "kustomization.yaml: the document is past the YAML"},
	} {
		files := map[string]string{"kustomization.yaml": "resources: [objects.yaml]\n" + test.edits, "objects.yaml": test.objects}
		_, err := builderFor(t, t.TempDir(), files).Build(t.Context(), ".")
		assert.ErrorContains(t, err, test.want, name)
	}
}
