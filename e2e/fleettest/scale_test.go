package fleettest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/kube/marks"
	"github.com/helminflator/helm-inflator/internal/kube/object"
)

// folderWith returns a folder with the chart app, an inventory of clusters in five tiers, and a config.
func folderWith(t testing.TB, clusters int, spec string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "app"), os.DirFS("testdata/app")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "clusters.yaml"), []byte(Inventory(clusters)), 0o644))
	config := "{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: web}, spec: {chart: ./app, namespace: apps, " + spec + "}}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "inflator.yaml"), []byte(config), 0o644))
	return dir
}

// propagated builds from scratch, down to the bytes, and counts the renderings.
func propagated(t testing.TB, dir string, system api.System) (renderings int) {
	t.Helper()
	builder := NewBuilder(t, dir)
	fleet, err := builder.Fleet(t.Context(), ".")
	require.NoError(t, err)
	result, err := fleet.Output(system)
	require.NoError(t, err)
	_, err = object.Stream(result.Objects)
	require.NoError(t, err)
	return builder.Pipeline.Renderings()
}

func byTier() string {
	var overrides []string
	for i := range 5 {
		overrides = append(overrides, fmt.Sprintf("t%d: {selector: {matchLabels: {tier: t%[1]d}}, values: {replicas: 1%[1]d}}", i))
	}
	return "placement: {inventory: clusters.yaml, overrides: {" + strings.Join(overrides, ", ") + "}}"
}

func templated(field string) string {
	return "placement: {inventory: clusters.yaml, valuesTemplate: 'config: {a: {{ .Cluster.metadata." + field + " }} }'}"
}

func TestThousandClustersInFiveVariantsCostFiveRenderings(t *testing.T) {
	for _, spec := range []string{byTier(), templated("labels.tier")} {
		assert.Equal(t, 5, propagated(t, folderWith(t, 1000, spec), api.SystemKarmada), spec)
	}
}

func TestReleasesDoNotMultiplyRenderings(t *testing.T) {
	spec := "releases: {a: {" + byTier() + "}, b: {" + templated("labels.region") + "}, c: {placement: {}}}"
	assert.Equal(t, 5+3+1, propagated(t, folderWith(t, 1000, spec), api.SystemKarmada))
}

func TestVariantsHoldEqualObjectsOnce(t *testing.T) {
	held := func(clusters int, path string) int {
		spec := "releases: {a: {" + templated("name") + "}, b: {placement: {selector: {matchLabels: {region: r1}}}}}"
		dir := folderWith(t, clusters, spec)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("{generators: [inflator.yaml], labels: [{pairs: {a: b}}]}"), 0o644))
		fleet, err := NewBuilder(t, dir).Fleet(t.Context(), path)
		require.NoError(t, err)
		require.Len(t, fleet.Variants, clusters)
		addresses := map[uintptr]bool{}
		for _, variant := range fleet.Variants {
			for _, o := range slices.Concat(variant.Objects, variant.Releases[1].Objects) {
				if o.Annotation(marks.Release) == "apps/b" {
					addresses[reflect.ValueOf(o).Pointer()] = true
				}
			}
		}
		return len(addresses)
	}
	for _, path := range []string{".", "inflator.yaml"} {
		few := held(3, path)
		require.Positive(t, few)
		assert.Equal(t, few, held(30, path), path)
	}
}

// Ten releases with a selector each combine in 1,024 ways.
func TestCombinationsAreBounded(t *testing.T) {
	var releases []string
	for i := range 10 {
		releases = append(releases, fmt.Sprintf("r%d: {placement: {overrides: {a: {selector: {matchLabels: {k%[1]d: a}}, values: {replicas: 2}}}}}", i))
	}
	spec := "releases: {" + strings.Join(releases, ", ") + "}"
	_, err := NewBuilder(t, folderWith(t, 3, spec)).Fleet(t.Context(), "inflator.yaml")
	require.ErrorContains(t, err, "set placement.inventory")

	spec = strings.Replace(spec, "{placement: {", "{placement: {inventory: clusters.yaml, ", 1)
	spec = strings.Replace(spec, "k0: a", "tier: t0", 1)
	fleet, err := NewBuilder(t, folderWith(t, 3, spec)).Fleet(t.Context(), "inflator.yaml")
	require.NoError(t, err)
	assert.Len(t, fleet.Variants, 2)
}

// BenchmarkGrowth reports the time for each cluster, which must not grow with the fleet.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range []struct{ name, spec string }{{"five-variants", byTier()}, {"all-distinct", templated("name")}} {
		for _, system := range []api.System{api.SystemKarmada, api.SystemOCM, api.SystemClusterAPI} {
			for _, clusters := range []int{1000, 10_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", shape.name, system, clusters), func(b *testing.B) {
					dir := folderWith(b, clusters, shape.spec)
					for b.Loop() {
						propagated(b, dir, system)
					}
					b.ReportMetric(float64(b.Elapsed()/time.Microsecond)/float64(b.N*clusters), "µs/cluster")
				})
			}
		}
	}
}
