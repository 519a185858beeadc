//go:build e2e

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const handWritten = "# Mine.\nkind: ConfigMap\napiVersion: v1\nmetadata:\n  name: mine # stays\nimmutable: yes\ndata:\n  values.yaml: 'greeting: Moin'\n"

// helloPackage returns a kpt package with the Kptfile of the docs and the quickstart's chart.
func helloPackage(t *testing.T, spec string) string {
	t.Helper()
	dir := copyTree(t, projectPath(t, "examples", "quickstart"))
	require.NoError(t, os.Remove(filepath.Join(dir, "kustomization.yaml")))
	return writeFiles(t, dir, map[string]string{
		"Kptfile": docsExample(t, "docs/hosts.md", "kind: Kptfile"), ".krmignore": "chart/\n",
		"mine.yaml": handWritten, "inflator.yaml": helloConfig("hello", spec),
	})
}

func helloConfig(name, spec string) string {
	return "apiVersion: inflator.krm/v1\nkind: HelmChartInflator\nmetadata:\n  name: " + name + "\nspec:\n  chart: ./chart\n  namespace: apps\n" + spec
}

func packageFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "Kptfile" { // a newer kpt writes a status there
			files[name] = readFile(t, dir, name)
		}
		return err
	}))
	return files
}

func TestKptRender(t *testing.T) {
	dir := helloPackage(t, "  valuesFrom:\n  - {kind: ConfigMap, name: mine}\n")
	elsewhere := command{Dir: t.TempDir()}
	const page, deployment = "generated/hello/configmap_apps_hello.yaml", "generated/hello/deployment_apps_hello.yaml"

	elsewhere.ok(t, "kpt", "fn", "render", "--allow-exec", dir)
	first := packageFiles(t, dir)
	assert.Equal(t, handWritten, first["mine.yaml"])
	assert.Contains(t, first[page], "index.html: Moin from apps\n")
	assert.Contains(t, first[deployment], "    inflator.krm/owner: hello\n")
	assert.NotContains(t, first[deployment], "config.kubernetes.io")

	elsewhere.ok(t, "kpt", "fn", "render", "--allow-exec", dir)
	assert.Equal(t, first, packageFiles(t, dir), "a rerun")
	command{Dir: dir}.ok(t, "kpt", "fn", "eval", "--exec", "helm-inflator", "--fn-config", "inflator.yaml")
	assert.Equal(t, first, packageFiles(t, dir), "eval after render")

	writeFiles(t, dir, map[string]string{"inflator.yaml": helloConfig("hello", "  exclude:\n  - kind: ConfigMap\n")})
	elsewhere.ok(t, "kpt", "fn", "render", "--allow-exec", dir)
	assert.NoFileExists(t, filepath.Join(dir, page))
	assert.FileExists(t, filepath.Join(dir, deployment))

	writeFiles(t, dir, map[string]string{"inflator.yaml": helloConfig("hello", "  outputPath: all.yaml\n")})
	elsewhere.ok(t, "kpt", "fn", "render", "--allow-exec", dir)
	assert.NoFileExists(t, filepath.Join(dir, deployment))
	assert.Equal(t, 2, strings.Count(readFile(t, dir, "all.yaml"), "\nkind: "))
}

func TestKptFailureIsAResultAndChangesNothing(t *testing.T) {
	for spec, want := range map[string]string{
		"  valuez: {}\n":            `spec.valuez: unknown field; did you mean "values"?`,
		"  outputPath: mine.yaml\n": "mine.yaml holds objects that this config did not make",
		"  outputPath: ../out\n":    "outside the config's package",
	} {
		dir, results := helloPackage(t, spec), t.TempDir()
		before := packageFiles(t, dir)
		command{Dir: dir}.fails(t, "kpt", "fn", "render", "--allow-exec", "--results-dir", results)
		saved := strings.ReplaceAll(readFile(t, results, "results.yaml"), "''", "'")
		assert.Contains(t, saved, "severity: error")
		assert.Contains(t, saved, want)
		assert.Equal(t, before, packageFiles(t, dir))
	}
}

func TestKptSubpackageKeepsItsOwnOutput(t *testing.T) {
	dir := helloPackage(t, "")
	sub := helloPackage(t, "  releaseName: inner\n")
	require.NoError(t, os.Remove(filepath.Join(sub, "mine.yaml")))
	require.NoError(t, os.CopyFS(filepath.Join(dir, "sub"), os.DirFS(sub)))
	for range 2 {
		command{Dir: dir}.ok(t, "kpt", "fn", "render", "--allow-exec")
		assert.FileExists(t, filepath.Join(dir, "sub/generated/inner/configmap_apps_inner.yaml"))
		assert.FileExists(t, filepath.Join(dir, "generated/hello/configmap_apps_hello.yaml"))
	}
}

func TestKptInflationKeepsTheConfigs(t *testing.T) {
	dir := helloPackage(t, "")
	second := strings.Replace(helloConfig("second", ""), "./chart", "../chart", 1)
	writeFiles(t, dir, map[string]string{
		"inflator.yaml": docsExample(t, "docs/overlays.md", "kind: Inflation"),
		"first.yaml":    helloConfig("first", ""), "team/second.yaml": second,
	})
	command{Dir: dir}.ok(t, "kpt", "fn", "render", "--allow-exec")
	first := packageFiles(t, dir)
	assert.Equal(t, second, first["team/second.yaml"])
	assert.Contains(t, first, "generated/first/configmap_apps_first.yaml")
	assert.Contains(t, first, "team/generated/second/configmap_apps_second.yaml")
	command{Dir: dir}.ok(t, "kpt", "fn", "render", "--allow-exec")
	assert.Equal(t, first, packageFiles(t, dir))
}
