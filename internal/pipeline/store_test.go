package pipeline

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/environ"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
	"github.com/helminflator/helm-inflator/internal/placement"
	"github.com/helminflator/helm-inflator/internal/release"
)

// storeLab is a release in a folder, which each run inflates as a new process would.
type storeLab struct {
	dir, cache  string
	spec        map[string]any
	alwaysProbe bool
}

func newStoreLab(t *testing.T, template string) *storeLab {
	lab := &storeLab{dir: t.TempDir(), cache: t.TempDir(), spec: map[string]any{"chart": "./chart"}}
	lab.write(t, "chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	lab.write(t, "chart/templates/a.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: "+template)
	return lab
}

func (l *storeLab) write(t require.TestingT, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(l.dir, name)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(l.dir, name), []byte(content), 0o644))
}

// run returns all that a user would see.
func (l *storeLab) run(t *testing.T, cache string) string {
	inflator, err := api.ParseInflator(map[string]any{
		"apiVersion": api.APIVersion, "kind": api.KindInflator, "metadata": map[string]any{"name": "app"}, "spec": l.spec,
	})
	require.NoError(t, err)
	root, err := rootfs.At(l.dir)
	require.NoError(t, err)
	p, err := New(environ.Env{"HELM_INFLATOR_CACHE=" + cache})
	require.NoError(t, err)
	p.AlwaysProbe = l.alwaysProbe
	config := &release.Config{Inflator: *inflator, Dir: root.Dir(), Root: root}
	if spec := &config.Releases[0]; spec.Placement.Varies() {
		config.Choose(0, placement.Choice{Clusters: placement.Of(spec.Placement)})
	}
	output, err := p.Run(t.Context(), release.Input{Configs: []*release.Config{config}})
	if err != nil {
		return err.Error()
	}
	stream, err := object.Stream(output.Objects())
	require.NoError(t, err)
	return fmt.Sprint(string(stream), output.Warnings)
}

func (l *storeLab) entries(t *testing.T) map[string]string {
	entries := map[string]string{}
	require.NoError(t, filepath.WalkDir(l.cache, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, readErr := os.ReadFile(path)
			entries[path], err = string(content), readErr
		}
		return err
	}))
	return entries
}

func TestCachedOutputEqualsUncachedAfterAnyChange(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.nofailfile", "true"))
	var remoteSchema atomic.Value
	remoteSchema.Store("true")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, remoteSchema.Load()) }))
	defer server.Close()
	lab := newStoreLab(t, `{{ list .Values .Release .Chart.Version .Capabilities.KubeVersion.Version .Capabilities.HelmVersion.Version
  (.Capabilities.APIVersions.Has "a.test/v1") (.Files.Get "file") (lookup "v1" "ConfigMap" "default" "found") | toJson | quote }}`)
	found := func(data string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: found, namespace: default}, data: {values.yaml: '" + data + "'}}"
	}
	choices := map[string][]string{
		"values.yaml":               {"a: 1", "a: 2", "a: null"},
		"found.yaml":                {found("b: 1"), found("b: 2")},
		"chart/Chart.yaml":          {"{apiVersion: v2, name: app, version: 1.0.0}", "{apiVersion: v2, name: app, version: 1.0.1, deprecated: true}"},
		"chart/values.yaml":         {"{a: 0, flag: true}", "{a: 0, flag: word}"},
		"chart/values.schema.json":  {"true", `{"$ref": "` + server.URL + `/schema.json"}`},
		"chart/file":                {"one", "two"},
		"chart/.helmignore":         {"", "file"},
		"chart/crds/a.yaml":         {"", "{apiVersion: v1, kind: Namespace, metadata: {name: a}, spec: {a: [1.5, 1e30, '<<', \"\\0\", 9007199254740993]}}"},
		"chart/templates/hook.yaml": {"", "{apiVersion: v1, kind: Pod, metadata: {generateName: h-, annotations: {helm.sh/hook: pre-upgrade}}}"},
		"remote schema":             {"true", "false"},
		"spec.values":               {"{}", "{flag: 'on'}", "'flag: \"on\"'", "'flag: on'"},
		"spec.valuesFiles":          {"[]", "[values.yaml]"},
		"spec.valuesFrom":           {"[]", "[{kind: ConfigMap, name: found, optional: true}]", "[{kind: ConfigMap, name: found, targetPath: c, optional: true}]"},
		"spec.lookupFiles":          {"[]", "[found.yaml]"},
		"spec.releaseName":          {"one", "two"},
		"spec.namespace":            {"null", "default", "apps"},
		"spec.kubeVersion":          {"'1.30'", "v1.30.0-eks", "'1.31'"},
		"spec.apiVersions":          {"[]", "[a.test/v1]"},
		"spec.helmVersion":          {"3", "4"},
		"spec.isUpgrade":            {"false", "true"},
		"spec.skipSchemaValidation": {"false", "true"},
		"spec.hooks":                {"Install", "All"},
		"spec.crds":                 {"CreateReplace", "Skip"},
	}
	set := func(input, choice string) {
		if input == "remote schema" {
			remoteSchema.Store(choice)
		} else if field := filepath.Ext(input); input == "spec"+field {
			value, err := yamlio.Parse(choice)
			require.NoError(t, err)
			lab.spec[field[1:]] = value
		} else {
			lab.write(t, input, choice)
		}
	}
	inputs := slices.Sorted(maps.Keys(choices))
	rapid.Check(t, func(r *rapid.T) {
		for _, input := range inputs {
			set(input, rapid.SampledFrom(choices[input]).Draw(r, input))
		}
		for _, input := range rapid.Permutation(inputs).Draw(r, "changes")[:4] {
			lab.run(t, lab.cache)
			set(input, rapid.SampledFrom(choices[input]).Draw(r, input))
			want := lab.run(t, "off")
			require.Equal(r, want, lab.run(t, lab.cache), "after a change of %s", input)
			require.Equal(r, want, lab.run(t, lab.cache), "once more")
		}
	})
	assert.LessOrEqual(t, len(lab.entries(t)), 2*3*slotsPerRelease+4, "two names in three namespaces, and the schema")
}

func TestSecondRunRendersNothing(t *testing.T) {
	lab := newStoreLab(t, "hunter2")
	want := lab.run(t, lab.cache)
	stored := lab.entries(t)
	require.Len(t, stored, 1)
	assert.Equal(t, want, lab.run(t, lab.cache))
	assert.Equal(t, stored, lab.entries(t), "a new entry would have another nonce")
	for path, content := range stored {
		assert.NotContains(t, content, "hunter2")
		require.NoError(t, os.WriteFile(path, []byte(content[:len(content)/2]), 0o600))
	}
	assert.Equal(t, want, lab.run(t, lab.cache), "after damage")
}

func TestRandomOutputLeavesOnlyAMemo(t *testing.T) {
	lab := newStoreLab(t, "x{{ randAlphaNum 20 }}")
	drawn := regexp.MustCompile(`x\w{20}`)
	for _, policy := range []string{"Allow", "Warn"} {
		lab.spec["random"], lab.cache = policy, t.TempDir()
		first := lab.run(t, lab.cache)
		memos := lab.entries(t)
		require.Len(t, memos, 1)
		second := lab.run(t, lab.cache)
		assert.NotEqual(t, first, second)
		assert.Equal(t, drawn.ReplaceAllString(first, ""), drawn.ReplaceAllString(second, ""), "with the same warnings")
		assert.Equal(t, memos, lab.entries(t), "a new entry would have another nonce")
	}
}

// diff and the variants of a fleet take a word that two renderings share for one that is not random.
func TestDrawsThatAreComparedHaveAProbeOfTheirOwn(t *testing.T) {
	lab := newStoreLab(t, "x{{ randAlphaNum 20 }}")
	lab.alwaysProbe = true
	assert.Contains(t, lab.run(t, lab.cache), "changes on every run")
	assert.Empty(t, lab.entries(t))

	lab.alwaysProbe = false
	lab.spec["placement"] = map[string]any{
		"clusters": []any{"a", "b"}, "overrides": map[string]any{"b": map[string]any{"clusters": []any{"b"}, "kubeVersion": "1.33"}},
	}
	assert.Contains(t, lab.run(t, lab.cache), "changes on every run")
	assert.Empty(t, lab.entries(t))
}

func TestADrawThatIsNotEmittedIsStored(t *testing.T) {
	lab := newStoreLab(t, `{{ default (randAlpha 9) "given" }}`)
	lab.write(t, "chart/templates/test.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: t{{ randAlpha 9 | lower }}, annotations: {helm.sh/hook: test}}}")
	want := lab.run(t, lab.cache)
	stored := lab.entries(t)
	require.Len(t, stored, 1)
	assert.Equal(t, want, lab.run(t, lab.cache))
	assert.Equal(t, stored, lab.entries(t), "a new entry would have another nonce")

	lab.spec["hooks"] = "All"
	assert.NotEqual(t, lab.run(t, lab.cache), lab.run(t, lab.cache), "the stored hook is now emitted")
}
