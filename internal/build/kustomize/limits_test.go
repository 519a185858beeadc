package kustomize_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/internal/build/kustomize"
)

func TestAURLThatStallsEndsTheBuild(t *testing.T) {
	stock := http.DefaultTransport
	http.DefaultTransport = kustomize.Guard(stock)
	defer func() { http.DefaultTransport = stock }()
	var clones atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/info/refs") {
			clones.Add(1)
			http.NotFound(w, r)
			return
		}
		for ; r.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			if strings.HasPrefix(r.URL.Path, "/drip") {
				_, _ = fmt.Fprint(w, " ")
				_ = http.NewResponseController(w).Flush()
			}
		}
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, programs := range []string{os.Getenv("PATH"), ""} {
		t.Setenv("PATH", programs)
		for path, form := range map[string]string{
			"/org/repo/file.yaml": "resources: [%q]", "/org/repo.git//base": "resources: [%q]", "/drip/repo.git": "resources: [%q]",
			"/org/repo.git//component": "components: [%q]", "/org/repo/generator": "generators: [%q]", "/patch.yaml": "patches: [{path: %q}]",
		} {
			builder := builderFor(t, t.TempDir(), map[string]string{"kustomization.yaml": fmt.Sprintf(form, "http://me:hunter2@"+host+path+"?token=hunter2")})
			builder.Pipeline.Limits.Stall, builder.Pipeline.Limits.RenderTime = 50*time.Millisecond, 5*time.Second
			_, err := builder.Build(t.Context(), ".")
			require.Error(t, err, path)
			assert.Regexp(t, `^kustomization.yaml: http://\*+@`+host+path+": .*HELM_INFLATOR_MAX_STALL", err.Error())
			assert.NotContains(t, err.Error(), "hunter2")
			assert.Zero(t, clones.Swap(0), path)
		}
	}
}

func TestDepthIsLimitedWithoutAliases(t *testing.T) {
	for _, kustomization := range []string{"resources: [deep.yaml]", "configMapGenerator: [{name: a}]\npatches: [{path: deep.yaml}]"} {
		_, err := builderFor(t, t.TempDir(), map[string]string{
			"kustomization.yaml": kustomization,
			"deep.yaml":          "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, x: " + strings.Repeat("{a: ", 500) + strings.Repeat("}", 501),
		}).Build(t.Context(), ".")
		assert.ErrorContains(t, err, "deep.yaml: the document is past the YAML nesting limit of 500")
	}
}

// diamonds returns bases that branch and rejoin, from the folder k0 down.
func diamonds(levels int) map[string]string {
	files := map[string]string{fmt.Sprintf("k%d/kustomization.yaml", levels): "resources: []"}
	for i := range levels {
		files[fmt.Sprintf("k%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../a%[1]d, ../b%[1]d]", i)
		for _, side := range "ab" {
			files[fmt.Sprintf("%c%d/kustomization.yaml", side, i)] = fmt.Sprintf("resources: [../k%d]", i+1)
		}
	}
	return files
}

func TestBasesThatRejoinAreLimited(t *testing.T) {
	const repeats = 19 // three levels build 29 kustomizations, of which 10 differ
	builder := builderFor(t, t.TempDir(), diamonds(3))
	builder.Pipeline.Limits.Files = repeats
	_, err := builder.Build(t.Context(), "k0")
	require.NoError(t, err)
	builder.Pipeline.Limits.Files--
	_, err = builder.Build(t.Context(), "k0")
	assert.ErrorContains(t, err, "HELM_INFLATOR_MAX_FILES")

	builder.Dir += "/k0" // the bases are now outside the root, where only kustomize goes
	_, err = builder.Build(t.Context(), ".")
	require.ErrorContains(t, err, "HELM_INFLATOR_MAX_FILES")

	// Only a refusal before kustomize starts names the top.
	_, err = builderFor(t, t.TempDir(), diamonds(70)).Build(t.Context(), "k0")
	assert.ErrorContains(t, err, "k0/kustomization.yaml: the number of times that bases are included again")
}

func TestTheAliasLimitOfAHelmChartsValuesFileCanBeRaised(t *testing.T) {
	builder := builderFor(t, t.TempDir(), map[string]string{
		"kustomization.yaml":  "helmCharts: [{name: c, releaseName: r, valuesFile: values.yaml, valuesInline: {a: b}}]",
		"charts/c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
		"values.yaml":         "list: [&a x, *a, *a, *a]",
	})
	builder.Pipeline.Limits.YAMLAliasNodes = 2
	_, err := builder.Build(t.Context(), ".")
	require.ErrorContains(t, err, "values.yaml: the document is past the YAML alias expansion limit of 2: set HELM_INFLATOR_MAX_YAML_ALIAS_NODES")
	builder.Pipeline.Limits.YAMLAliasNodes = 3
	_, err = builder.Build(t.Context(), ".")
	assert.NoError(t, err)
}
