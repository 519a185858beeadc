package function

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newPackage(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "chart"), os.DirFS("../examples/kpt/chart")))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "folder.yaml"), 0o700))
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, "link")))
	for name, content := range map[string]string{"Kptfile": "", "values.yaml": "a: 1\n", ".krmignore": "chart/\nvalues.yaml\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// runInPackage calls the function as kpt fn render does or, with no announced folder, as kpt fn eval does.
func runInPackage(t *testing.T, workingDir, announced, outputPath string) error {
	t.Helper()
	list := fmt.Sprintf(`kind: ResourceList
functionConfig: {apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: web}, spec: {chart: ./chart, outputPath: %q}}
items:
- {apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: web, annotations: {%s: Kptfile, %s: %q}}}
`, outputPath, pathAnnotation, packagePathAnnotation, announced)
	return Run(t.Context(), Call{In: strings.NewReader(list), Out: io.Discard, Dir: workingDir, Environ: []string{"HELM_INFLATOR_CACHE=off"}})
}

func TestOutputGoesOnlyWhereKptReadsItBack(t *testing.T) {
	dir := newPackage(t)
	for _, announced := range []string{dir, ""} {
		assert.NoError(t, runInPackage(t, dir, announced, "out/web"))
		assert.NoError(t, runInPackage(t, dir, announced, "web.yaml"))
		for outputPath, want := range map[string]string{
			"link":            "link is a symlink",
			"link/web.yaml":   "link is a symlink",
			"values.yaml":     ".krmignore hides values.yaml",
			"chart/templates": ".krmignore hides chart",
			".git/hooks":      "git's own folder",
			"Kptfile":         "Kptfile is a file",
			"folder.yaml":     "folder.yaml is a folder",
		} {
			assert.ErrorContains(t, runInPackage(t, dir, announced, outputPath), want)
		}
	}
}

func TestEvalOutsideThePackageSaysWhereToRun(t *testing.T) {
	assert.ErrorContains(t, runInPackage(t, t.TempDir(), "", "out"), "run it in the package's folder")
}
