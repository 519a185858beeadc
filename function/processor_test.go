package function_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/function"
)

const chartTemplate = `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {mode: "0644", enabled: "on", empty: "", lines: "a\n b\n", size: "{{ .Values.size }}"}
`

func inflator(name, annotations, spec string) string {
	return fmt.Sprintf("{apiVersion: inflator.krm/v1, kind: HelmChartInflator, metadata: {name: %s, annotations: {%s}}, spec: {chart: ./chart, %s}}", name, annotations, spec)
}

func inFile(path string) string {
	return "internal.config.kubernetes.io/path: " + path + ", internal.config.kubernetes.io/index: '0'"
}

func readList(t *testing.T, text string) *framework.ResourceList {
	reader := &kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}
	items, err := reader.Read()
	require.NoError(t, err)
	list := &framework.ResourceList{Items: items, FunctionConfig: reader.FunctionConfig}
	if reader.Results != nil {
		require.NoError(t, reader.Results.YNode().Decode(&list.Results))
	}
	return list
}

// applied is the items as the API server would read them.
func applied(t *testing.T, list *framework.ResourceList) (documents []string) {
	for _, item := range list.Items {
		document, err := sigsyaml.YAMLToJSON([]byte(item.MustString()))
		require.NoError(t, err)
		documents = append(documents, string(document))
	}
	return documents
}

func TestProcessorEqualsRun(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"chart/Chart.yaml":         {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")},
		"chart/values.yaml":        {Data: []byte("size: 1")},
		"chart/templates/map.yaml": {Data: []byte(chartTemplate)},
	}))
	const inflation = "{apiVersion: inflator.krm/v1, kind: Inflation, metadata: {name: all}}"
	const fromKustomize = "kustomize.config.k8s.io/id: x"
	for name, test := range map[string]struct {
		config string
		items  []string
		// want is the number of items in the answer, and about the config and file of its one result.
		want  int
		about string
	}{
		"a generator":  {config: inflator("a", "", ""), items: []string{inflator("a", "", "")}, want: 1},
		"a warning":    {config: inflator("a", "", "values: {sise: 2}"), want: 1, about: "warning a"},
		"an Inflation": {config: inflation, items: []string{inflator("a", fromKustomize, ""), inflator("b", fromKustomize, "values: {sise: 2}")}, want: 2, about: "warning b"},
		"a transformer": {config: inflator("a", "", "valuesFrom: [{kind: Secret, name: s}]"), want: 2,
			items: []string{"{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {" + fromKustomize + "}}, stringData: {values.yaml: 'size: 3'}}"}},
		"kpt": {config: inflator("a", "", ""), items: []string{inflator("a", inFile("a.yaml"), "")}, want: 2},
		"an error under kpt": {config: inflation, want: 2, about: "error b b.yaml",
			items: []string{inflator("a", inFile("a.yaml"), ""), inflator("b", inFile("b.yaml"), "hooks: Some")}},
	} {
		t.Run(name, func(t *testing.T) {
			input := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig: " + test.config + "\nitems: [" + strings.Join(test.items, ", ") + "]"
			environ := []string{"HELM_INFLATOR_CACHE=off"}
			var output strings.Builder
			wantErr := function.Run(t.Context(), function.Call{In: strings.NewReader(input), Out: &output, Dir: dir, Environ: environ})
			want, got := readList(t, output.String()), readList(t, input)
			err := function.Processor{Dir: dir, Environ: environ}.Process(got)

			assert.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err))
			assert.Equal(t, strings.HasPrefix(test.about, "error"), errors.Is(err, api.ErrInvalid))
			assert.Equal(t, applied(t, want), applied(t, got))
			assert.Len(t, got.Items, test.want)
			assert.Equal(t, want.Results, got.Results)
			about := ""
			for _, result := range got.Results {
				if about += string(result.Severity) + " " + result.ResourceRef.Name; result.File != nil {
					about += " " + result.File.Path
				}
			}
			assert.Equal(t, test.about, about)
		})
	}
}

func TestOnlyKustomizeBuildGetsAliases(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"chart/Chart.yaml": {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")},
		"chart/crds/a.yaml": {Data: []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a},
  spec: {versions: [{name: v1, schema: &same {openAPIV3Schema: {description: "a, b\nc", enum: ["on", "1", 1, null, a, b]}}}, {name: v2, schema: *same}]}}`)},
	}))
	run := func(config, items string) string {
		var output strings.Builder
		input := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig: " + config + "\nitems: [" + items + "]"
		require.NoError(t, function.Run(t.Context(), function.Call{In: strings.NewReader(input), Out: &output, Dir: dir, Environ: []string{"HELM_INFLATOR_CACHE=off"}}))
		return output.String()
	}
	config, piped := inflator("a", "", ""), inflator("a", "internal.config.kubernetes.io/index: '0'", "")
	alone, generator := run(config, ""), run(config, config)
	assert.Contains(t, generator, "<<: *")
	assert.Equal(t, applied(t, readList(t, alone)), applied(t, readList(t, generator)))
	for _, output := range []string{alone, run(piped, piped), run(config, inflator("a", inFile("a.yaml"), ""))} {
		assert.Equal(t, 2, strings.Count(output, "openAPIV3Schema:"))
	}
}

func TestErrorsOfTheInput(t *testing.T) {
	run := func(input string, environ ...string) error {
		return function.Run(t.Context(), function.Call{In: strings.NewReader(input), Out: io.Discard, Environ: environ})
	}
	require.ErrorIs(t, run("kind: Pod"), function.ErrNoResourceList)
	require.ErrorIs(t, run("kind: ResourceList"), function.ErrNoConfig)
	require.ErrorIs(t, function.Processor{}.Process(&framework.ResourceList{}), function.ErrNoConfig)
	require.ErrorAs(t, run("kind: [[[a]]]", "HELM_INFLATOR_MAX_YAML_DEPTH=2"), new(*function.LimitError))
}
