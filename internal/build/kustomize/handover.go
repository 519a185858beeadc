package kustomize

import (
	"strconv"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/parallel"
	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
	"github.com/helminflator/helm-inflator/internal/release"
)

// sourceMark follows an object through kustomize, which keeps annotations of this prefix even under a JSON patch.
const sourceMark = "internal.config.kubernetes.io/inflator-source"

// handedOver is an object that kustomize got from a call.
type handedOver struct {
	Source
	renames *renames

	// These are for the Memo.
	given    object.Object
	output   int
	required bool
}

func (h *handedOver) key() memoKey { return memoKey{h.output, h.ID} }

func markOf(r *resource.Resource) string { return r.GetAnnotations(sourceMark)[sourceMark] }

// dropCopiedMarks removes the marks outside an object's own annotations. Left in a pod template, one would restart the
// pods whenever a chart gains an object.
func dropCopiedMarks(o object.Object) {
	var drop func(value any)
	drop = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				drop(item)
			}
		case map[string]any:
			for key, field := range value {
				if drop(field); key == sourceMark {
					delete(value, key)
				}
			}
		}
	}
	for key, field := range o {
		if key != "metadata" {
			drop(field)
		}
	}
	drop(o.Get("metadata", "labels"))
}

// sourceOf returns nil for the mark of an object that no call has made.
func (k *kustomizer) sourceOf(mark string) *handedOver {
	if index, err := strconv.Atoi(mark); err == nil && index >= 0 && index < len(k.sources) {
		return &k.sources[index]
	}
	return nil
}

// resourcesOf hands the output of a call to kustomize.
func (k *kustomizer) resourcesOf(output *release.Output) []*resource.Resource {
	output = k.Prepare(output)
	k.result.Outputs = append(k.result.Outputs, output)
	renames := newRenames(output)
	k.renames = append(k.renames, renames)
	var marked []object.Object
	for _, r := range output.Releases {
		for _, o := range r.Objects {
			k.sources = append(k.sources, handedOver{Source: Source{r, o.ID()}, renames: renames, given: o, output: len(k.result.Outputs)})
			if k.skips() {
				continue
			}
			o = k.withhold(o.WithOwnMetadata())
			config.Shield(r, o)
			o.SetAnnotation(sourceMark, strconv.Itoa(len(k.sources)-1))
			marked = append(marked, o)
		}
	}
	resources, _ := parallel.Map(marked, func(o object.Object) (*resource.Resource, error) {
		return &resource.Resource{RNode: *yaml.NewRNode(yamlio.ToNode(map[string]any(o)))}, nil
	})
	return resources
}
