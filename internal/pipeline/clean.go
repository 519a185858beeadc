package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helminflator/helm-inflator/internal/diag"
	"github.com/helminflator/helm-inflator/internal/lifecycle"
	"github.com/helminflator/helm-inflator/internal/object"
)

// clean turns what each chart rendered into what its release submits. It follows all rendering, because one
// release's CRD tells the scope of another's objects.
func clean(releases []*Release, input Input) error {
	var kinds object.Kinds
	kinds.Learn(input.Items)
	for _, release := range releases {
		kinds.Learn(release.Rendered.CRDs)
		kinds.Learn(release.Rendered.Objects)
		kinds.Learn(release.Rendered.Hooks)
	}
	var selectors selectorUse
	for _, release := range releases {
		prepare := func(rendered []object.Object) []object.Object {
			own := make([]object.Object, len(rendered))
			for i, o := range rendered {
				own[i] = o.WithOwnMetadata()
				if !release.Config.Dialect.AsWritten {
					kinds.Place(own[i], release.Spec.Namespace)
				}
			}
			return selectors.filter(release, own)
		}
		var warnings []string
		release.parts, warnings = lifecycle.Install(&release.Spec, lifecycle.Parts{
			CRDs: prepare(release.Rendered.CRDs), Objects: prepare(release.Rendered.Objects), Hooks: prepare(release.Rendered.Hooks),
		})
		release.Objects = release.parts.InOrder()
		release.warn(warnings...)
		release.warnOfLocalConfig()
	}
	addNamespaces(releases)
	return selectors.unused()
}

func (r *Release) warnOfLocalConfig() {
	var local []string
	for _, o := range r.Objects {
		if o.IsLocalConfig() {
			local = append(local, o.ID().String())
		}
	}
	if local != nil {
		r.warn(fmt.Sprintf("Helm would install what kustomize and kpt leave out for its config.kubernetes.io/local-config annotation: %s", diag.Some(local)))
	}
}

// addNamespaces emits the namespaces that releases ask for, unless a chart makes them.
func addNamespaces(releases []*Release) {
	missing := map[string]bool{}
	for _, release := range releases {
		if release.Spec.CreateNamespace {
			missing[cmp.Or(release.Spec.Namespace, "default")] = true
		}
	}
	for _, release := range releases {
		for _, o := range release.Objects {
			if o.Is("", "Namespace") {
				delete(missing, o.Name())
			}
		}
	}
	for _, release := range releases {
		if name := cmp.Or(release.Spec.Namespace, "default"); release.Spec.CreateNamespace && missing[name] {
			namespace := object.Object{"apiVersion": "v1", "kind": "Namespace"}
			namespace.Set(name, "metadata", "name")
			namespace.SetLabel("name", name) // as helm install --create-namespace does
			release.Objects = slices.Insert(release.Objects, 0, namespace)
		}
	}
}
