package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	sigsyaml "sigs.k8s.io/yaml"
)

// imageTransformer is one entry of images. kustomize's would walk all objects, and compile a regular expression for each
// container. The first of a series still does, because it can fail on an object that it does not match, or turn a null
// into a list. A second pass would do neither, so the others get only the objects that have an image of their name.
type imageTransformer struct {
	resmap.TransformerPlugin
	*kustomizer
	entry struct {
		ImageTag   types.Image       `json:"imageTag"`
		FieldSpecs []types.FieldSpec `json:"fieldSpecs"`
	}
}

// imageIndex has the images of each object, after a whole pass with the field specs.
type imageIndex struct {
	fieldSpecs []types.FieldSpec
	images     [][]string
}

func (t *imageTransformer) Config(helpers *resmap.PluginHelpers, pluginConfig []byte) error {
	if err := t.TransformerPlugin.Config(helpers, pluginConfig); err != nil {
		return err
	}
	return sigsyaml.Unmarshal(pluginConfig, &t.entry)
}

func (t *imageTransformer) Transform(resources resourceSet) error {
	index := t.series.images
	name, err := regexp.Compile("^" + t.entry.ImageTag.Name) // kustomize's goes on with a tag and a digest
	if err != nil || index == nil || !slices.Equal(index.fieldSpecs, t.entry.FieldSpecs) {
		return t.transformAll(resources)
	}
	var positions []int
	var candidates []*resource.Resource
	for i, images := range index.images {
		if slices.ContainsFunc(images, name.MatchString) {
			positions, candidates = append(positions, i), append(candidates, resources.GetByIndex(i))
		}
	}
	err = t.TransformerPlugin.Transform(setOf(candidates...))
	for i, r := range candidates { // a later entry may match the new name
		index.images[positions[i]] = appendImages(nil, r.YNode())
	}
	return err
}

func (t *imageTransformer) transformAll(resources resourceSet) error {
	t.series.images = nil
	if err := t.TransformerPlugin.Transform(resources); err != nil || t.bundles == nil || !areDefaultImagePaths(t.entry.FieldSpecs) {
		return err
	}
	index := &imageIndex{fieldSpecs: t.entry.FieldSpecs}
	for _, r := range resources.Resources() {
		index.images = append(index.images, appendImages(nil, r.YNode()))
	}
	t.series.images = index
	return nil
}

func areDefaultImagePaths(fieldSpecs []types.FieldSpec) bool {
	defaults := defaultFieldSpecs()["images"]
	return !slices.ContainsFunc(fieldSpecs, func(field types.FieldSpec) bool { return !strings.Contains(defaults, "path: "+field.Path+"\n") })
}

// appendImages adds, from any depth, the value of each key that a default path ends in.
func appendImages(images []string, node *yaml.Node) []string {
	for i, child := range node.Content {
		if child.Kind != yaml.ScalarNode {
			images = appendImages(images, child)
		} else if node.Kind == yaml.MappingNode && i%2 == 1 {
			if key := node.Content[i-1].Value; key == "image" || key == "reference" {
				images = append(images, child.Value)
			}
		}
	}
	return images
}
