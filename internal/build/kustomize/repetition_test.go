package kustomize_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// These shapes are too rare among the kustomizations of TestBuildEqualsStockKustomize.
func TestRepetitionEqualsStockKustomize(t *testing.T) {
	const cases = 100
	for name, write := range map[string]func(generator){"named": generator.named, "tenants": generator.tenants} {
		t.Run(name, func(t *testing.T) {
			dir, built := filepath.Join(t.TempDir(), "app"), 0
			check(t, cases, func(r *rapid.T) {
				g := generator{r, map[string]string{}}
				write(g)
				if _, builds := equalsStock(t, r, dir, g.files); builds {
					built++
				}
			})
			assert.Greater(t, built, cases/3)
		})
	}
}

func TestAnEntrySeesWhatEarlierOnesDid(t *testing.T) {
	const objects = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {bulb: "web:1"}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: b}, spec: {containers: [{image: "db:1"}]}}`
	const merge = `patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {paused: true}}"`
	rename := func(from, to string) string {
		return `{target: {name: "` + from + `"}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "` + to + `"}]'}`
	}
	for name, test := range map[string]struct {
		edits string
		fails bool
	}{
		"a clash that is undone too late": {fails: true, edits: "patches: [{target: {name: a}, " + merge + "}, " +
			rename("b", "a") + ", {target: {name: none}, " + merge + "}, " + rename("b", "c") + "]"},
		"a patch of several": {edits: `patches: [{target: {name: "a|b"}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`},
		"a rename in between": {edits: `replicas: [{name: a, count: 2}]
transformers:
- "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: a}, prefix: p-, fieldSpecs: [{path: metadata/name}]}"
- "{apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: p-b, count: 3}, fieldSpecs: [{path: spec/replicas, create: true}]}"`},
		"an image in a field of another name": {edits: `transformers:
- "{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: a}, imageTag: {name: db, newTag: '2'}, fieldSpecs: [{path: spec/bulb}]}"
- "{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: b}, imageTag: {name: web, newTag: '2'}, fieldSpecs: [{path: spec/bulb}]}"`},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"kustomization.yaml": "resources: [objects.yaml]\n" + test.edits, "objects.yaml": objects}
			_, builds := equalsStock(t, t, t.TempDir(), files)
			assert.Equal(t, !test.fails, builds)
		})
	}
}

// The last of three copies is the one that the Pod means.
func TestAReferenceFindsALateCopy(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{name: v, configMap: {name: a}}]}}"
	const becomeSecret = `patches: [{target: {name: a}, patch: '[{"op": "replace", "path": "/kind", "value": "Secret"}]'}]`
	const lamp = "{apiVersion: v1, kind: Lamp, metadata: {name: a}}"
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	for name, test := range map[string]struct{ others, edit, last, referrer string }{
		"by its suffix, where the Pod has no prefix": {configMap, "namePrefix: q-", "resources: [map.yaml]\nnamePrefix: p-", "resources: [copy, pod.yaml]\nnameSuffix: -z"},
		"by the kind that it had":                    {lamp, becomeSecret, "resources: [map.yaml]\nnameSuffix: -z\n" + becomeSecret, "resources: [copy, own]"},
	} {
		t.Run(name, func(t *testing.T) {
			_, builds := equalsStock(t, t, t.TempDir(), map[string]string{
				"kustomization.yaml":           "resources: [one, two, last]",
				"base/kustomization.yaml":      "resources: [object.yaml]\n" + test.edit,
				"base/object.yaml":             test.others,
				"one/kustomization.yaml":       "resources: [../base]\nnameSuffix: -x",
				"two/kustomization.yaml":       "resources: [../base]\nnameSuffix: -y",
				"last/kustomization.yaml":      test.referrer,
				"last/pod.yaml":                pod,
				"last/own/kustomization.yaml":  "resources: [pod.yaml]\nnameSuffix: -own",
				"last/own/pod.yaml":            pod,
				"last/copy/kustomization.yaml": test.last,
				"last/copy/map.yaml":           configMap,
			})
			assert.True(t, builds)
		})
	}
}
