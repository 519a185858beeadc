//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// stockRepoServer has the names, the label and the volumes that the sidecar relies on in Argo CD's install.yaml.
const stockRepoServer = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
  labels: {app.kubernetes.io/component: repo-server}
spec:
  selector:
    matchLabels: {app: repo-server}
  template:
    metadata:
      labels: {app: repo-server}
    spec:
      containers:
        - name: argocd-repo-server
          image: argocd
          securityContext:
            {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: var-files, emptyDir: {}}
        - {name: plugins, emptyDir: {}}
`

// applyWithSidecar builds the kustomization of the docs around a repo server, and applies it where only
// restricted pods pass without a warning. It returns the containers' images.
func applyWithSidecar(t *testing.T, namespace, repoServer string) []string {
	t.Helper()
	var kustomization map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(docsExample(t, "docs/argocd.md", "components:")), &kustomization))
	kustomization["namespace"], kustomization["resources"] = namespace, []string{"install.yaml"}
	var more map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(docsExample(t, "docs/argocd.md", "secretName:")), &more))
	kustomization["patches"] = more["patches"]
	source, err := yaml.Marshal(kustomization)
	require.NoError(t, err)
	dir := writeFiles(t, t.TempDir(), map[string]string{"kustomization.yaml": string(source), "install.yaml": repoServer})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "sidecar"), os.DirFS(projectPath(t, "examples", "argocd", "sidecar"))))

	cluster := sharedCluster(t)
	cluster.kubectl(t, "", "create", "namespace", namespace)
	cluster.kubectl(t, "", "label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
	cluster.kubectl(t, run(t, "kustomize", "build", dir), "apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-f", "-")
	return strings.Fields(cluster.kubectl(t, "", "get", "deployments", "-n", namespace, "-o", "jsonpath={..containers[*].image}"))
}

const sidecarImage = "registry.example.com/helm-inflator:v1"

func TestArgoCDSidecarApplies(t *testing.T) {
	require.Equal(t, []string{"argocd", sidecarImage}, applyWithSidecar(t, "argocd-stock", stockRepoServer))
}

func TestArgoCDSidecarAppliesToTheChart(t *testing.T) {
	repoServer := run(t, "helm", "template", "argocd", sharedPath(t, "charts", "argo-cd", "chart.tgz"),
		"--kube-version", "1.34.0", "--show-only", "templates/argocd-repo-server/deployment.yaml")
	images := applyWithSidecar(t, "argocd-chart", repoServer)
	require.Len(t, images, 2)
	require.Equal(t, sidecarImage, images[1])
}

// The example Application goes through the commands of plugin.yaml.
func TestArgoCDApplicationExample(t *testing.T) {
	type step struct{ Command []string }
	var plugin struct {
		Spec struct {
			Generate   step
			Discover   struct{ Find step }
			Parameters struct{ Dynamic step }
		}
	}
	var application struct {
		Spec struct {
			Source struct {
				Path   string
				Plugin struct{ Parameters json.RawMessage }
			}
			Destination struct{ Namespace string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, projectPath(t, "argocd", "plugin.yaml"))), &plugin))
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, projectPath(t, "examples", "argocd", "application.yaml"))), &application))
	source := application.Spec.Source
	app := "_cmp_server/id/" + source.Path
	tmp := writeFiles(t, t.TempDir(), map[string]string{
		app + "/inflator.yaml":            "{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: web}, spec: {chart: ./chart}}",
		app + "/production.yaml":          "{tier: production, replicaCount: 2}",
		app + "/chart/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}",
		app + "/chart/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.tier }}-{{ .Values.replicaCount }}",
	})
	in := command{Dir: filepath.Join(tmp, app), Env: []string{
		"ARGOCD_APP_SOURCE_PATH=" + source.Path,
		"ARGOCD_APP_NAMESPACE=" + application.Spec.Destination.Namespace,
		"ARGOCD_APP_PARAMETERS=" + string(source.Plugin.Parameters),
	}}
	call := func(s step) string { return in.ok(t, s.Command[0], s.Command[1:]...) }

	require.NotEmpty(t, call(plugin.Spec.Discover.Find))
	require.Equal(t, "ConfigMap shop/production-3", objectsInOrder(t, call(plugin.Spec.Generate))[0].ID().String())
	var announced []struct{ Name string }
	require.NoError(t, json.Unmarshal([]byte(call(plugin.Spec.Parameters.Dynamic)), &announced))
	require.NotEmpty(t, announced)
	for _, parameter := range announced {
		require.Contains(t, readFile(t, projectPath(t, "docs", "argocd.md")), "\n| `"+parameter.Name+"` |")
	}
}
