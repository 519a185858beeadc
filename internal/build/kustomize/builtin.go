package kustomize

import (
	"fmt"

	"sigs.k8s.io/kustomize/api/resmap"
)

// builtinGenerator is one of kustomize's own generators.
type builtinGenerator struct {
	resmap.GeneratorPlugin
	*kustomizer
}

func (g *builtinGenerator) Generate() (resmap.ResMap, error) {
	generated, err := g.GeneratorPlugin.Generate()
	if err != nil || g.bundles == nil {
		return generated, err
	}
	return g.generated(generated.Resources())
}

// builtinTransformer is any transformer of kustomize's table. It gets the objects, and never their bundles.
type builtinTransformer struct {
	resmap.TransformerPlugin
	*kustomizer
	key int
	// reachesVersions is set where it must see what is withheld from CRDs.
	reachesVersions bool
}

func (k *kustomizer) wrapTransformer(key int) resmap.TransformerPlugin {
	plugin := stockTransformer(key)
	switch key {
	case imageKey:
		plugin = &imageTransformer{TransformerPlugin: plugin, kustomizer: k}
	case valueAddKey:
		plugin = &transformer{TransformerPlugin: plugin, kustomizer: k}
	case patchJSON6902Key, patchStrategicMergeKey, patchKey:
		plugin = &checkedPatch{TransformerPlugin: plugin, kustomizer: k}
	}
	return &builtinTransformer{TransformerPlugin: plugin, kustomizer: k, key: key}
}

func (t *builtinTransformer) Config(helpers *resmap.PluginHelpers, pluginConfig []byte) error {
	t.reachesVersions = t.key != valueAddKey && mayReachVersions(t.key, pluginConfig) // a stand-in decides for itself
	return t.TransformerPlugin.Config(helpers, pluginConfig)
}

func (t *builtinTransformer) Transform(resources resourceSet) error {
	if t.key == replacementKey { // it carries values from one object to another
		t.reuse.forbidden = true
	}
	if t.bundles == nil {
		return t.TransformerPlugin.Transform(resources)
	}
	if err := t.joinSeries(resources); err != nil {
		return t.fail(err)
	}
	switch t.key {
	case patchJSON6902Key, patchStrategicMergeKey, patchKey, replicasKey:
		if t.series.named == nil {
			t.series.named = newLinearSet(resources, t.kustomizer)
		}
		return t.TransformerPlugin.Transform(t.series.named)
	case namespaceKey:
		return t.moveEach(resources)
	}
	return t.TransformerPlugin.Transform(resources)
}

// series is consecutive transformers of one kind on one list: kustomize makes one for each entry of a field such as
// patches. Nothing else changes the list between them, so what one has read from the objects serves the next.
type series struct {
	resources       resourceSet
	key             int
	reachesVersions bool

	named  *linearSet
	images *imageIndex
}

// joinSeries readies the objects, unless the transformer before has.
func (t *builtinTransformer) joinSeries(resources resourceSet) error {
	// A stand-in ends a kustomization, and may pack the list.
	if s := t.series; t.key != valueAddKey && s.resources == resources && s.key == t.key && s.reachesVersions == t.reachesVersions {
		return nil
	}
	t.series = series{resources: resources, key: t.key, reachesVersions: t.reachesVersions}
	if err := t.unpack(resources); err != nil {
		return err
	}
	if t.reachesVersions {
		t.disclose(resources.Resources())
	}
	return nil
}

// moveEach runs the namespace transformer, which would compare each object that it moves with all others.
func (t *builtinTransformer) moveEach(resources resourceSet) error {
	for _, r := range resources.Resources() {
		if err := t.TransformerPlugin.Transform(setOf(r)); err != nil {
			return err
		}
	}
	if err := checkDistinctResources(resources.Resources()); err != nil {
		return fmt.Errorf("namespace transformation produces ID conflict: %w", err)
	}
	return nil
}
