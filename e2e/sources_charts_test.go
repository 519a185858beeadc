//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// markedChart writes the chart web, whose one ConfigMap tells its version and mark.
func markedChart(t testing.TB, version, mark string) string {
	return writeFiles(t, filepath.Join(t.TempDir(), "web"), map[string]string{
		"Chart.yaml":        "apiVersion: v2\nname: web\nversion: " + version + "\n",
		"templates/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  served: " + mark + "-{{ .Chart.Version }}\n",
	})
}

// webConfig returns a config for the chart web. more is added to its spec.
func webConfig(repo, version string, more ...string) string {
	return fmt.Sprintf("apiVersion: inflator.krm/v1\nkind: HelmChartInflator\nmetadata:\n  name: web\nspec:\n  repo: %s\n  chart: web\n  version: %q\n  %s\n",
		repo, version, strings.Join(more, "\n  "))
}

// indexedFolder copies archives, and any provenance beside them, to a folder that real helm indexes.
func indexedFolder(t testing.TB, dir string, archives ...string) string {
	for _, archive := range archives {
		for _, file := range glob(t, archive+"*") {
			writeFiles(t, dir, map[string]string{filepath.Base(file): readFile(t, file)})
		}
	}
	run(t, "helm", "repo", "index", dir)
	return dir
}

func serveOnLoopback(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestSourcesUnderEveryHost(t *testing.T) {
	old, current := packageChart(t, markedChart(t, "1.0.0", "real")), packageChart(t, markedChart(t, "1.2.3+b.4", "real"))
	registry := startRegistry(t, registryOptions{})
	registry.push(t, old, "charts")
	repos := map[string]string{
		"registry":   registry.push(t, current, "charts"),
		"repository": serveOnLoopback(t, http.FileServer(http.Dir(indexedFolder(t, t.TempDir(), old, current)))),
	}
	plugins := []string{"KUSTOMIZE_PLUGIN_HOME=" + t.TempDir()}
	command{Env: plugins}.ok(t, binary, "install-plugin")
	for name, repo := range repos {
		t.Run(name, func(t *testing.T) {
			const want = "served: real-1.2.3+b.4"
			config := webConfig(repo, "^1")
			asExec := strings.Replace(config, "  name: web\n", "  name: web\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: helm-inflator}'\n", 1)
			in := func(files map[string]string) command {
				return command{Dir: writeFiles(t, t.TempDir(), files), Env: append([]string{"HELM_INFLATOR_CACHE=" + t.TempDir()}, plugins...)}
			}
			generating := func(config string) command {
				return in(map[string]string{"kustomization.yaml": "generators: [web.yaml]", "web.yaml": config})
			}
			assert.Contains(t, generating(asExec).ok(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec"), want)
			assert.Contains(t, generating(config).ok(t, "kubectl", "kustomize", "--enable-alpha-plugins"), want)
			assert.Contains(t, generating(config).ok(t, binary, "build"), want)

			kpt := in(map[string]string{
				"Kptfile":  "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: web\npipeline:\n  mutators:\n  - exec: helm-inflator\n    configPath: web.yaml\n",
				"web.yaml": webConfig(repo, "^1", "outputPath: rendered.yaml"),
			})
			kpt.ok(t, "kpt", "fn", "render", "--allow-exec")
			assert.Contains(t, readFile(t, kpt.Dir, "rendered.yaml"), want)
		})
	}
}

func TestSourcesDependenciesAsHelmBuildsThem(t *testing.T) {
	dir := t.TempDir()
	url := serveOnLoopback(t, http.FileServer(http.Dir(indexedFolder(t, dir, packageChart(t, markedChart(t, "1.0.0", "real"))))))
	work := command{Dir: writeFiles(t, t.TempDir(), map[string]string{
		"app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n- {name: web, version: ^1, repository: " + url + "}\n",
		"app.yaml":       "apiVersion: inflator.krm/v1\nkind: HelmChartInflator\nmetadata: {name: app}\nspec: {chart: ./app}\n",
	})}
	work.ok(t, "helm", "dependency", "update", "app")
	require.Contains(t, work.ok(t, "helm", "template", "app", "./app"), "served: real-1.0.0")
	vendored := work.ok(t, binary, "build", "app.yaml")

	require.NoError(t, os.RemoveAll(filepath.Join(work.Dir, "app", "charts")))
	indexedFolder(t, dir, packageChart(t, markedChart(t, "1.1.0", "real")))
	assert.Equal(t, vendored, work.ok(t, binary, "build", "app.yaml"), "Chart.lock holds the version")
	assert.Contains(t, vendored, "served: real-1.0.0")
	assert.NoDirExists(t, filepath.Join(work.Dir, "app", "charts"))

	require.NoError(t, os.Remove(filepath.Join(work.Dir, "app", "Chart.lock")))
	assert.Contains(t, work.ok(t, binary, "build", "app.yaml"), "served: real-1.1.0")
}
