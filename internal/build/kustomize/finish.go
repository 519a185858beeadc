package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/parallel"
	"github.com/helminflator/helm-inflator/internal/release"
)

// version is that of the kustomize command that has our version of the library.
const version = "v5.8.2"

// finishesItself reports whether finish takes the place of kustomize's last steps. It is known once all files are read.
func (k *kustomizer) finishesItself() bool { return k.bundles != nil && !k.needsStockFinish }

// finish does what kustomize does after the top kustomization, and leaves it nothing: hashes in names, name
// references, dropping local configs, and sorting.
func (k *kustomizer) finish(resources resourceSet, helpers *resmap.PluginHelpers) error {
	k.disclose(slices.DeleteFunc(resources.Resources(), func(r *resource.Resource) bool { return !r.NeedHashSuffix() }))
	hash := stockTransformer(hashKey)
	if err := errors.Join(hash.Config(helpers, nil), hash.Transform(resources)); err != nil {
		return err
	}
	all := resources.Resources()
	resources.Clear()
	names := make([]*identity, len(all))
	for i, r := range all {
		if _, err := r.GetValidatedMetadata(); err != nil {
			return err
		}
		names[i] = identityOf(r)
	}
	known, err := k.withSkipped(names)
	if err != nil {
		return err
	}
	if err := errors.Join(checkDistinctIDs(known), fixReferences(all, names, known)); err != nil {
		return err
	}
	objects, err := parallel.Map(all, finalObject)
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(o object.Object) bool { return o == nil })
	for _, o := range objects {
		k.restore(o)
	}
	objects = k.exchangeWithMemo(objects, names)
	if k.top.SortOptions == nil || k.top.SortOptions.Order != types.FIFOSortOrder {
		sortAsKustomize(objects)
	}
	k.collect(objects)
	return nil
}

// finalObject returns nil for a local config.
func finalObject(r *resource.Resource) (object.Object, error) {
	annotations := r.GetAnnotations()
	if local, found := annotations[konfig.IgnoredByKustomizeAnnotation]; found && local != "false" {
		return nil, nil
	}
	for _, key := range resource.BuildAnnotations {
		delete(annotations, key)
	}
	delete(annotations, "config.kubernetes.io/origin")
	delete(annotations, "alpha.config.kubernetes.io/transformations")
	if err := r.SetAnnotations(annotations); err != nil {
		return nil, err
	}
	return objectOf(r)
}

func objectOf(r *resource.Resource) (object.Object, error) {
	o, err := config.FromNode(r.YNode())
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.GetKind(), r.GetName(), err)
	}
	return o, nil
}

// collectStock takes the resources that kustomize has finished.
func (k *kustomizer) collectStock(resources []*resource.Resource) error {
	if k.reuse.skipping {
		return errNotReusable
	}
	objects, err := parallel.Map(resources, func(r *resource.Resource) (object.Object, error) {
		if err := k.restoreOrigins(r); err != nil {
			return nil, err
		}
		return objectOf(r)
	})
	if err == nil {
		k.collect(k.exchangeWithMemo(objects, nil))
	}
	return err
}

// collect makes the result of the final objects, and traces each to its release.
func (k *kustomizer) collect(objects []object.Object) {
	moved := map[*release.Release][]object.ID{}
	for _, o := range objects {
		if slices.Contains(k.top.BuildMetadata, types.ManagedByLabelOption) { // kustomize would write our version
			o.SetLabel(konfig.ManagedbyLabelKey, "kustomize-"+version)
		}
		source := k.sourceOf(o.Annotation(sourceMark))
		if k.reuse.forbidden { // an edit may have copied annotations
			dropCopiedMarks(o)
		}
		if source == nil {
			continue
		}
		o.DeleteAnnotations(func(key string) bool { return key == sourceMark })
		k.result.Sources[o.ID()] = source.Source
		source.renames.note(source.ID, o)
		if source.ID.Namespace != "" && source.ID.Namespace != o.Namespace() {
			moved[source.Release] = append(moved[source.Release], o.ID())
		}
	}
	k.result.Objects = objects
	for _, each := range k.renames {
		each.retarget()
	}
	for _, output := range k.result.Outputs {
		for _, r := range output.Releases {
			k.warnOfMoves(r, moved[r])
		}
	}
}

func (k *kustomizer) warnOfMoves(r *release.Release, moved []object.ID) {
	if moved == nil {
		return
	}
	names := make([]string, len(moved))
	for i, id := range moved {
		names[i] = k.result.Sources[id].ID.String()
	}
	k.result.Warnings = append(k.result.Warnings, r.Place().At("namespace").Errorf(
		"a kustomization moves objects to namespace %s, though the chart was rendered for %s: set namespace to match, or keepNamespaces: true. Moved: %s",
		moved[0].Namespace, cmp.Or(r.Spec.Namespace, "default"), diag.Some(names)))
}
