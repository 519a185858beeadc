//go:build e2e

package e2e

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outsideRelease writes the config that an outside chart's recordings were made with, and returns its path.
func outsideRelease(t testing.TB, chart, valuesFile string, values map[string]any) string {
	t.Helper()
	config, err := json.Marshal(map[string]any{
		"apiVersion": "inflator.krm/v1", "kind": "HelmChartInflator", "metadata": map[string]any{"name": "rel"},
		"spec": map[string]any{
			"chart": "./chart.tgz", "namespace": "apps", "kubeVersion": "v1.34.3", "random": "Allow",
			"valuesFiles": []string{"values.yaml"}, "values": values,
		},
	})
	require.NoError(t, err)
	return filepath.Join(writeFiles(t, t.TempDir(), map[string]string{
		"release.yaml": string(config),
		"chart.tgz":    readFile(t, sharedPath(t, "charts", chart, "chart.tgz")),
		"values.yaml":  readFile(t, sharedPath(t, "charts", chart, "values", valuesFile)),
	}), "release.yaml")
}

func recordedImages(t testing.TB, recording string) (images []string) {
	t.Helper()
	unzipped, err := gzip.NewReader(strings.NewReader(readFile(t, recording)))
	require.NoError(t, err)
	var recorded struct{ Objects []any }
	require.NoError(t, json.NewDecoder(unzipped).Decode(&recorded))
	var visit func(value any, key string)
	visit = func(value any, key string) {
		switch value := value.(type) {
		case map[string]any:
			if image, _ := value["image"].(string); image != "" && strings.HasSuffix(strings.ToLower(key), "containers") {
				images = append(images, image)
			}
			for name, field := range value {
				visit(field, name)
			}
		case []any:
			for _, item := range value {
				visit(item, key)
			}
		}
	}
	visit(recorded.Objects, "")
	return images
}

// slipsInOutsideValues are real: no template of these charts has the key at that place.
var slipsInOutsideValues = map[string][]string{
	"datadog/cluster-agent-values.yaml": {"clusterAgent.wpaController"},
	"kyverno/hooks-values.yaml":         {"webhooksCleanup.enable"},
	"loki/non-default-values.yaml":      {"bloomCompactor"},
}

var unreadWarning = regexp.MustCompile(`the chart never reads ([^;\n]+)`)

func TestAuditOfOutsideCharts(t *testing.T) {
	t.Parallel()
	images := 0
	for _, file := range glob(t, sharedPath(t, "charts", "*", "values", "*.yaml")) {
		dir, values := filepath.Dir(filepath.Dir(file)), filepath.Base(file)
		name := filepath.Base(dir) + "/" + values
		listed := command{}.try(t, binary, "audit", "--images", outsideRelease(t, filepath.Base(dir), values, nil))
		var unread []string
		for _, match := range unreadWarning.FindAllStringSubmatch(listed.Stderr, -1) {
			unread = append(unread, match[1])
		}
		assert.Equal(t, slipsInOutsideValues[name], unread, name)

		recording := filepath.Join(dir, "want", strings.TrimSuffix(values, ".yaml")+".helm3.json.gz")
		if _, err := os.Stat(recording); err == nil {
			require.Zero(t, listed.ExitCode, "%s: %s", name, listed.Stderr)
			recorded := recordedImages(t, recording)
			assert.Subset(t, strings.Fields(listed.Stdout), recorded, name)
			images += len(recorded)
		}
	}
	t.Logf("%d containers in the recordings", images)
	assert.Greater(t, images, 300)
}

func TestMisspeltKeyInOutsideCharts(t *testing.T) {
	t.Parallel()
	var warned, refused, missed []string
	for _, archive := range glob(t, sharedPath(t, "charts", "*", "chart.tgz")) {
		chart := filepath.Base(filepath.Dir(archive))
		switch built := (command{}).try(t, binary, "build", outsideRelease(t, chart, "default.yaml", map[string]any{"replicaCuont": 2})); {
		case strings.Contains(built.Stderr, "never reads replicaCuont"):
			warned = append(warned, chart)
		case strings.Contains(built.Stderr, "breaks the schema") && strings.Contains(built.Stderr, "replicaCuont"):
			refused = append(refused, chart)
		default:
			missed = append(missed, chart)
		}
	}
	t.Logf("a warning for %d; refused by the schema of %v; missed in %v", len(warned), refused, missed)
	assert.GreaterOrEqual(t, len(warned), 40)
}

func TestDiffOfTigeraLeadsWithItsCRDs(t *testing.T) {
	t.Parallel()
	before, after := outsideRelease(t, "tigera-operator-3.29", "default.yaml", nil), outsideRelease(t, "tigera-operator", "default.yaml", nil)
	crds := strings.Count(run(t, binary, "build", before), "\nkind: CustomResourceDefinition\n")
	require.NotZero(t, crds)
	lines := strings.Split(run(t, binary, "diff", before, after), "\n")
	assert.Equal(t, "Dangers", lines[0])
	for _, line := range lines[1 : 1+crds] {
		assert.Regexp(t, `^  crd-removed +\S+\.(projectcalico\.org|tigera\.io|k8s\.io) `, line)
	}
}
