//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const plainChartFile = "{apiVersion: v2, name: app, version: 1.0.0}"

// archiveOf packs a chart with more files, each made of a number of zero-filled megabytes.
func archiveOf(t *testing.T, files, megabytes int) string {
	t.Helper()
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	require.NoError(t, err)
	archive, megabyte := tar.NewWriter(zipped), make([]byte, 1<<20)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "app/Chart.yaml", Size: int64(len(plainChartFile))}))
	_, err = archive.Write([]byte(plainChartFile))
	require.NoError(t, err)
	for i := range files {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: fmt.Sprint("app/", i), Size: int64(megabytes) << 20}))
		for range megabytes {
			_, err = archive.Write(megabyte)
			require.NoError(t, err)
		}
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return packed.String()
}

// Each input is far past a limit. The kernel would end a run that took it in, and its message would name no limit.
func TestLimitsHoldUnderACap(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/stall") {
			<-r.Context().Done()
			return
		}
		for filler := bytes.Repeat([]byte("# filler\n"), 1<<16); ; {
			if _, err := w.Write(filler); err != nil {
				return
			}
		}
	}))
	defer server.Close()

	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	deep := "a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	nested := map[string]string{}
	for depth := 1; depth < 100; depth++ {
		nested["chart/"+strings.Repeat("charts/app/", depth)+"Chart.yaml"] = plainChartFile
	}
	template := func(text string) map[string]string { return map[string]string{"chart/templates/a.yaml": text} }
	const local, packed = "chart: ./chart", "chart: ./chart.tgz"

	for _, c := range []struct {
		name, limit, spec string
		files             map[string]string
		lowered           string
	}{
		{name: "endless archive", limit: "ARCHIVE", spec: "chart: " + server.URL + "/app.tgz"},
		{name: "endless values", limit: "ARCHIVE", spec: local + "\nvaluesFiles: [" + server.URL + "/values.yaml]"},
		{name: "endless index", limit: "INDEX", spec: "chart: app\nversion: 1.0.0\nrepo: " + server.URL},
		{name: "silent server", limit: "STALL", spec: "chart: " + server.URL + "/stall.tgz", lowered: "200ms"},
		{name: "gzip bomb", limit: "UNPACKED", spec: packed, files: map[string]string{"chart.tgz": archiveOf(t, 200, 4)}},
		{name: "many files", limit: "FILES", spec: packed, files: map[string]string{"chart.tgz": archiveOf(t, 100_000, 0)}},
		{name: "nested charts", limit: "DEPENDENCY_DEPTH", spec: local, files: nested},
		{name: "deep output", limit: "YAML_DEPTH", spec: local, files: template(deep)},
		{name: "deep config", limit: "YAML_DEPTH", spec: local + "\nvalues:\n  " + deep},
		{name: "aliases in output", limit: "YAML_ALIAS", spec: local, files: template(laughs)},
		{name: "aliases in defaults", limit: "YAML_ALIAS", spec: local, files: map[string]string{"chart/values.yaml": laughs}},
		{name: "aliases in a config", limit: "YAML_ALIAS", spec: local + "\nvalues:\n  " + strings.ReplaceAll(laughs, "\n", "\n  ")},
		{name: "much output", limit: "OUTPUT", spec: local, files: template(`{{ range until 300 }}{{ repeat 1000000 "#" }}{{ end }}`)},
		{name: "endless loop", limit: "RENDER_TIME", spec: local, lowered: "1s", files: template(`{{ range 1000000000000 }}{{ end }}`)},
		{name: "endless list", limit: "HEAP", spec: local, lowered: "300MB",
			files: template(`{{ $l := list }}{{ range 1000000 }}{{ $l = list $l (repeat 1000000 "x") }}{{ end }}`)},
		{name: "endless tpl", limit: "HEAP", spec: local + "\nvalues: {t: '{{ tpl .Values.t . }}'}", lowered: "300MB", files: template(`{{ tpl .Values.t . }}`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := writeFiles(t, t.TempDir(), map[string]string{
				"chart/Chart.yaml": plainChartFile,
				"inflator.yaml":    "apiVersion: inflator.krm/v1\nkind: HelmChartInflator\nmetadata: {name: app}\nspec:\n  " + strings.ReplaceAll(c.spec, "\n", "\n  "),
			})
			in := command{Dir: writeFiles(t, dir, c.files)}
			if c.lowered != "" {
				in.Env = []string{"HELM_INFLATOR_MAX_" + c.limit + "=" + c.lowered}
			}
			refusal := in.fails(t, "prlimit", "--data=2000000000", "--cpu=20", binary, "build", "inflator.yaml")
			assert.Contains(t, refusal.Stderr, "HELM_INFLATOR_MAX_"+c.limit)
			assert.Less(t, len(refusal.Stderr), 600)
			assert.Empty(t, refusal.Stdout)
		})
	}
}
