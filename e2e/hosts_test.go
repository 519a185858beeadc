//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubectlRunsThePlugin(t *testing.T) {
	in := command{Dir: projectPath(t), Env: []string{"KUSTOMIZE_PLUGIN_HOME=" + t.TempDir()}}
	in.ok(t, "helm-inflator", "install-plugin")
	for _, example := range []string{"examples/quickstart", "examples/overlays/prod"} {
		want := in.ok(t, "helm-inflator", "build", example)
		assert.Contains(t, want, "kind: Deployment")
		assert.Equal(t, want, in.ok(t, "kubectl", "kustomize", "--enable-alpha-plugins", example))
	}
	assert.Equal(t, readFile(t, projectPath(t, "examples/overlays/prod/kustomization.yaml")), docsExample(t, "docs/overlays.md", "components:"))
}

func TestExecFunctionIsSkippedAsTheDocsWarn(t *testing.T) {
	dir := copyTree(t, projectPath(t, "examples", "quickstart"))
	in := command{Dir: writeFiles(t, dir, map[string]string{"inflator.yaml": docsExample(t, "docs/hosts.md", "exec: {path")})}
	assert.Contains(t, in.ok(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec"), "kind: Deployment")
	assert.Empty(t, in.ok(t, "kustomize", "build", "--enable-alpha-plugins"))
	assert.Empty(t, in.ok(t, "kubectl", "kustomize", "--enable-alpha-plugins"))
}

// The function hands kustomize the repeated parts of a CRD as aliases.
func TestAnEditOfARepeatedSchemaChangesOnlyItsTarget(t *testing.T) {
	const schema = "{type: object, description: same, default: null, properties: {a: {type: string}, b: {type: integer}, c: {type: string}}}"
	const edits = `
replacements:
- source: {kind: CustomResourceDefinition, fieldPath: spec.group}
  targets:
  - select: {kind: CustomResourceDefinition}
    fieldPaths: [spec.versions.0.schema.openAPIV3Schema.properties.first.description, spec.versions.0.schema.openAPIV3Schema.properties.third.properties.a.type]
`
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.test}, spec: {
  group: example.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {first: ` + schema + `, second: ` + schema + `, third: ` + schema + `}}}}]}}`
	in := command{Env: []string{"KUSTOMIZE_PLUGIN_HOME=" + t.TempDir()}, Dir: writeFiles(t, t.TempDir(), map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "chart/crds/a.yaml": crd,
		"plugin.yaml": "{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: app}, spec: {chart: ./chart}}",
		"function.yaml": `{apiVersion: inflator.krm/v1, kind: HelmChartInflator, spec: {chart: ./chart},
  metadata: {name: app, annotations: {config.kubernetes.io/function: "exec: {path: helm-inflator}"}}}`,
	})}
	in.ok(t, "helm-inflator", "install-plugin")
	build := func(source string) string {
		writeFiles(t, in.Dir, map[string]string{"kustomization.yaml": source + edits})
		_, spec, _ := strings.Cut(in.ok(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec"), "\nspec:")
		return spec
	}
	want := build("resources: [chart/crds/a.yaml]")
	assert.Equal(t, 3, strings.Count(want, "example.test"))
	assert.Equal(t, want, build("generators: [plugin.yaml]"))
	assert.Equal(t, want, build("generators: [function.yaml]"))
}

func TestConfigReferenceExamples(t *testing.T) {
	dir := copyTree(t, projectPath(t, "examples", "quickstart"))
	for marker, want := range map[string]string{"replicaCount: 2": "replicas: 2", "greeters": "Bonjour from apps"} {
		writeFiles(t, dir, map[string]string{"inflator.yaml": docsExample(t, "docs/config.md", marker)})
		assert.Contains(t, command{Dir: dir}.ok(t, "helm-inflator", "build", "inflator.yaml"), want)
	}
}
