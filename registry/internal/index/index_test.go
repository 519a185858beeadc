package index

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
)

const plain = `apiVersion: v1
entries:
  db:
  - description: |
      web:
      - version: 9.9.9
    urls: [db.tgz]
    version: 1.0.0
  web:
  - annotations:
      version: 8.8.8
    dependencies:
    - name: db
      version: 7.7.7
    digest: 1234e5
    urls:
    - web-1.9.tgz
    version: 1.9
  # newest
  - version: 1.10.0
    deprecated: true
    appVersion: 2.10
    urls: [web-1.10.0.tgz]
  - version: not-a-version
    urls: [x.tgz]
  - version: 3.0.0
generated: "2026-01-01T00:00:00Z"
`

const asJSON = `{"apiVersion": "v1", "serverInfo": {"entries": [1, "}"]}, "entries": {"db": [{"description": "\\\"]}\\", "urls": ["db.tgz"], "version": "1.0.0"}],
 "w\u0065b" : [ {"version": "1.9", "digest": "1234e5", "urls": ["web-1.9.tgz"]}, null,
 {"version": "1.10.0", "deprecated": true, "appVersion": "2.10", "urls": ["web-1.10.0.tgz"]} ] }, "n": 1}`

var layouts = map[string]string{
	"plain":          plain,
	"BOM and CRLF":   "\uFEFF---\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"),
	"indented lists": strings.NewReplacer("\n  - ", "\n    - ", "\n    ", "\n      ").Replace(plain),
	"wide items":     strings.NewReplacer("\n  - ", "\n  -   ", "\n    ", "\n      ").Replace(plain),
	"quoted key":     strings.Replace(plain, "\n  web:", "\n  'web':", 1),
	"anchors":        strings.NewReplacer("urls: [db.tgz]", "x: &u [web-1.10.0.tgz]\n    urls: [db.tgz]", "urls: [web-1.10.0.tgz]", "urls: *u").Replace(plain),
	"merge key":      strings.Replace(plain, "deprecated: true", "<<: {deprecated: true}", 1),
	"JSON":           asJSON,
	"flow":           strings.Replace(asJSON, `"entries": {`, "entries: {", 1),
}

func TestLayouts(t *testing.T) {
	for name, text := range layouts {
		t.Run(name, func(t *testing.T) {
			index, err := Parse([]byte(text), limits.Default())
			require.NoError(t, err)
			assert.Equal(t, name != "flow", index.sections != nil, "takes the fast path")
			assert.Equal(t, []string{"db", "web"}, index.Names())
			entries, _, err := index.Chart("web")
			require.NoError(t, err)
			assert.Equal(t, []Entry{
				{Version: "1.10.0", AppVersion: "2.10", Deprecated: true, URLs: []string{"web-1.10.0.tgz"}},
				{Version: "1.9", Digest: "1234e5", URLs: []string{"web-1.9.tgz"}},
			}, entries)
		})
	}
}

func TestAFaultInOneChartSparesTheOthers(t *testing.T) {
	index, err := Parse([]byte(strings.Replace(plain, "[db.tgz]", "{a: b}", 1)), limits.Default())
	require.NoError(t, err)
	_, found, err := index.Chart("web")
	require.NoError(t, err)
	assert.True(t, found)
	_, _, err = index.Chart("db")
	assert.ErrorContains(t, err, "line 7")
}

func TestNotAnIndex(t *testing.T) {
	for _, text := range []string{"", "<html>", "Not Found", `{"error": "denied"}`, `{"entries": {"web": [`} {
		_, err := Parse([]byte(text), limits.Default())
		assert.Error(t, err, text)
	}
}

// Whatever text a chart's author puts in its metadata, the scanners must read what the generator meant.
func TestScannersAgreeWithGenerators(t *testing.T) {
	pieces := []string{"\n", "\n  web:", "\n  - version: 6.6.6", "\n    urls:", "entries:", `"`, "'", `\`, "# ", " ", "}", "]", strings.Repeat("word ", 20)}
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return "x" + strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		want, charts := map[string][]Entry{}, map[string][]map[string]any{}
		for _, name := range []string{"db", "web"} {
			for minor := rapid.IntRange(0, 2).Draw(t, "versions"); minor >= 0; minor-- {
				entry := Entry{Version: fmt.Sprintf("1.%d.0", minor), AppVersion: text.Draw(t, "app"), URLs: []string{name + ".tgz"}}
				want[name] = append(want[name], entry)
				charts[name] = append(charts[name], map[string]any{
					"annotations": map[string]string{"notes": text.Draw(t, "notes")}, "description": text.Draw(t, "description"),
					"appVersion": entry.AppVersion, "urls": entry.URLs, "version": entry.Version,
				})
			}
		}
		for _, marshal := range []func(any) ([]byte, error){helmyaml.Marshal, yaml.Marshal, json.Marshal} {
			data, err := marshal(map[string]any{"apiVersion": "v1", "entries": charts})
			require.NoError(t, err)
			index, err := Parse(data, limits.Default())
			require.NoError(t, err)
			require.NotNil(t, index.sections)
			for name := range want {
				got, _, err := index.Chart(name)
				require.NoError(t, err)
				require.Equal(t, want[name], got, string(data))
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range layouts {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		index, err := Parse(data, limits.Default())
		if err != nil {
			return
		}
		for _, name := range index.Names() {
			entries, _, _ := index.Chart(name)
			for _, entry := range entries {
				require.NotEmpty(t, entry.URLs)
			}
		}
	})
}

// BenchmarkFindOneChart compares the search of a 40 MB index with decoding it as Helm does.
func BenchmarkFindOneChart(b *testing.B) {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nentries:\n")
	for chart := 0; text.Len() < 40e6; chart++ {
		fmt.Fprintf(&text, "  chart-%d:\n", chart)
		for version := range 400 {
			fmt.Fprintf(&text, "  - annotations:\n      images: |\n%s    apiVersion: v2\n    description: %s\n    digest: a%063d\n    keywords:\n%s    urls:\n    - chart-%d.tgz\n    version: 1.%d.0\n",
				strings.Repeat("        - image: registry.example/team/image:1.2.3\n", 8), strings.Repeat("word ", 30), version, strings.Repeat("    - keyword\n", 12), chart, version)
		}
	}
	data := []byte(text.String())
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			index, err := Parse(data, limits.Default())
			require.NoError(b, err)
			entries, _, _ := index.Chart("chart-50")
			require.Len(b, entries, 400)
		}
	})
	b.Run("decode all", func(b *testing.B) {
		for b.Loop() {
			var all struct{ Entries map[string][]Entry }
			require.NoError(b, helmyaml.Unmarshal(data, &all))
		}
	})
}

func TestAliasesAreLimited(t *testing.T) {
	bounds := limits.Default()
	bounds.YAMLAliasNodes = 2
	for _, text := range []string{
		"entries:\n  c:\n  - urls: [&u a, *u, *u, *u]\n",
		"u: &u a\nentries:\n  c:\n  - urls: [*u, *u, *u]\n",
		"entries: {c: [{urls: [&u a, *u, *u, *u]}]}",
	} {
		index, err := Parse([]byte(text), bounds)
		require.NoError(t, err)
		_, _, err = index.Chart("c")
		assert.ErrorContains(t, err, "HELM_INFLATOR_MAX_YAML_ALIAS_NODES", text)
	}
}
