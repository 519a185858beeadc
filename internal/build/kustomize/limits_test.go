package kustomize_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/internal/build"
	"github.com/helminflator/helm-inflator/internal/build/kustomize"
)

// stallingServer drips under /drip, has no repositories, and is otherwise silent. It counts the requests of git.
func stallingServer(t *testing.T) (host string, clones *atomic.Int64) {
	stock := http.DefaultTransport
	http.DefaultTransport = kustomize.Guard(stock)
	t.Cleanup(func() { http.DefaultTransport = stock })
	clones = new(atomic.Int64)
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
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), clones
}

func buildImpatiently(t *testing.T, kustomization string) (*build.Result, error) {
	builder := builderFor(t, t.TempDir(), map[string]string{"kustomization.yaml": kustomization})
	builder.Pipeline.Limits.Stall, builder.Pipeline.Limits.RenderTime = 200*time.Millisecond, 5*time.Second
	return builder.Build(t.Context(), ".")
}

func TestAURLThatStallsEndsTheBuild(t *testing.T) {
	host, clones := stallingServer(t)
	for _, programs := range []string{os.Getenv("PATH"), ""} {
		t.Setenv("PATH", programs)
		for path, form := range map[string]string{
			"/org/repo/file.yaml": "resources: [%q]", "/org/repo.git//base": "resources: [%q]", "/drip/repo.git": "resources: [%q]",
			"/org/repo/generator": "generators: [%q]", "/patch.yaml": "patches: [{path: %q}]",
		} {
			_, err := buildImpatiently(t, fmt.Sprintf(form, "http://me:hunter2@"+host+path+"?token=hunter2"))
			require.Error(t, err, path)
			assert.Regexp(t, "@"+host+path+".*HELM_INFLATOR_MAX_STALL", err.Error())
			assert.NotContains(t, err.Error(), "hunter2")
			if cloned := clones.Swap(0); strings.HasPrefix(path, "/drip") {
				assert.Zero(t, cloned)
			}
		}
	}
}

func TestErrorsHideTheLoginOfAURL(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	url := "http://me:hunter2@" + server.Listener.Addr().String() + "/org/repo/file.yaml?token=hunter2"
	for _, programs := range []string{os.Getenv("PATH"), ""} {
		t.Setenv("PATH", programs)
		for _, form := range []string{
			"resources: [%q]", "components: [%q]", "generators: [%q]", "transformers: [%q]", "crds: [%q]", "configurations: [%q]",
			"patches: [{path: %q}]", "patchesStrategicMerge: [%q]", "replacements: [{path: %q}]", "openapi: {path: %q}\nnamePrefix: a",
			"configMapGenerator: [{name: a, envs: [%q]}]", "helmCharts: [{name: a, valuesFile: %q}]",
		} {
			_, err := buildImpatiently(t, fmt.Sprintf(form, url))
			require.Error(t, err, form)
			assert.NotContains(t, err.Error(), "hunter2", form)
		}
	}
}

func TestGitStillReachesABaseWhoseURLIsSilent(t *testing.T) {
	host, _ := stallingServer(t)
	mirror := builderFor(t, t.TempDir(), map[string]string{
		"base/kustomization.yaml":      "configMapGenerator: [{name: a}]",
		"component/kustomization.yaml": "{kind: Component, configMapGenerator: [{name: b}]}",
	}).Dir
	for _, command := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com commit -m a"} {
		output, err := exec.Command("git", append([]string{"-C", mirror}, strings.Fields(command)...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	repository := "http://" + host + "/org/repo"
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url.file://"+mirror+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", repository)
	result, err := buildImpatiently(t, fmt.Sprintf("{resources: ['%s//base'], components: ['%[1]s//component']}", repository))
	require.NoError(t, err)
	assert.Len(t, result.Objects, 2)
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
