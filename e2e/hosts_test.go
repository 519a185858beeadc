//go:build e2e

package e2e

import (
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

func TestConfigReferenceExamples(t *testing.T) {
	dir := copyTree(t, projectPath(t, "examples", "quickstart"))
	for marker, want := range map[string]string{"replicaCount: 2": "replicas: 2", "greeters": "Bonjour from apps"} {
		writeFiles(t, dir, map[string]string{"inflator.yaml": docsExample(t, "docs/config.md", marker)})
		assert.Contains(t, command{Dir: dir}.ok(t, "helm-inflator", "build", "inflator.yaml"), want)
	}
}
