package build

import (
	"maps"
	"slices"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/placement"
	"github.com/helminflator/helm-inflator/internal/release"
)

// Fleet is a path as all clusters get it.
type Fleet struct {
	// Variants share no cluster. There is at least one, and the first has the fewest overrides.
	Variants []Variant
	// Inventory joins those that the configs name. It is nil without any.
	Inventory   *placement.Inventory
	Propagation *config.Propagation
	// Warnings are those of all variants.
	Warnings []error
}

// Variant is the build for some clusters. Every variant lists every release, whose own Clusters tell which of these
// get it: maybe none. An object's mark may name other variants' clusters too, which do not count. Variants share
// objects, so these are only read. A random field has the same value in all variants.
type Variant struct {
	*Result
	Clusters placement.Set
}

// newVariant changes the releases of a result, which are the copies that settle has made.
func newVariant(result *Result, clusters placement.Set) Variant {
	for _, release := range result.Releases {
		release.Clusters = release.Clusters.And(clusters)
	}
	return Variant{result, clusters}
}

func (f *Fleet) finish() error {
	f.Propagation = f.Variants[0].Propagation
	for _, variant := range f.Variants {
		f.Warnings = append(f.Warnings, variant.Warnings...)
	}
	f.warnOfUnmetNeeds()
	var warnings []error
	for _, warning := range diag.Faults(diag.Join(f.Warnings...)) {
		warnings = append(warnings, warning)
	}
	f.Warnings = warnings
	return f.checkSelectors()
}

// Releases returns each release in every form that some cluster gets, or in the first if none gets any.
func (f *Fleet) Releases() [][]*release.Release {
	var all [][]*release.Release
	for i, first := range f.Variants[0].Releases {
		var forms []*release.Release
		for _, variant := range f.Variants {
			if i < len(variant.Releases) && !variant.Releases[i].Clusters.IsEmpty() {
				forms = append(forms, variant.Releases[i])
			}
		}
		if forms == nil {
			forms = []*release.Release{first}
		}
		all = append(all, forms)
	}
	return all
}

// checkSelectors refuses an entry of include or exclude that matches nothing in any variant.
func (f *Fleet) checkSelectors() error {
	idleIn, faultOf := map[string]int{}, map[string]error{}
	for _, variant := range f.Variants {
		idle := map[string]error{}
		for _, release := range variant.Releases {
			maps.Copy(idle, release.IdleSelectors)
		}
		for key, fault := range idle {
			idleIn[key], faultOf[key] = idleIn[key]+1, fault
		}
	}
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(idleIn)) {
		if idleIn[key] == len(f.Variants) {
			faults = append(faults, faultOf[key])
		}
	}
	return diag.Join(faults...)
}

func (f *Fleet) warnOfUnmetNeeds() {
	type need struct {
		at diag.Place
		on string
	}
	var order []need
	lacking := map[need][]placement.Set{}
	for _, variant := range f.Variants {
		for _, each := range variant.Releases {
			for _, same := range placement.GroupBy(each.Needs, func(r *release.Release) string { return r.Spec.ID() }) {
				key, without := need{each.Place().At("needs"), same[0].Spec.ID()}, each.Clusters
				for _, needed := range same {
					without = without.Minus(needed.Clusters)
				}
				if lacking[key] == nil {
					order = append(order, key)
				}
				lacking[key] = append(lacking[key], without)
			}
		}
	}
	for _, key := range order {
		clusters := placement.Union(lacking[key]...)
		if names, known := f.Inventory.Names(clusters); known {
			clusters = placement.Named(names...)
		}
		if !clusters.IsEmpty() {
			f.Warnings = append(f.Warnings, key.at.Errorf("%s does not go to all of this release's clusters: not to %s", key.on, clusters))
		}
	}
}

// CheckRepeatable is that of Result, for objects that are no longer as the charts made them.
func (f *Fleet) CheckRepeatable() error {
	var faults []error
	for _, variant := range f.Variants {
		faults = append(faults, variant.CheckRepeatable())
	}
	return diag.Join(faults...)
}

// Builds returns the objects of each variant.
func (f *Fleet) Builds() []placement.Built {
	builds := make([]placement.Built, len(f.Variants))
	for i, variant := range f.Variants {
		builds[i] = placement.Built{Clusters: variant.Clusters, Objects: variant.Objects}
	}
	return builds
}

// DiffersError names objects that have more than one form.
type DiffersError []string

func (e DiffersError) Error() string {
	return "one stream cannot hold objects that differ between clusters (" + diag.Some(e) + ")"
}

// Marked returns the fleet as one build, in which each object is marked with its clusters. It refuses an object that
// differs between clusters, since a cluster that is given both forms would keep the last.
func (f *Fleet) Marked() (*Result, error) {
	if len(f.Variants) == 1 {
		result := *f.Variants[0].Result
		result.Warnings = f.Warnings
		return &result, nil
	}
	all, err := new(placement.Marks).Collect(f.Builds())
	if err != nil {
		return nil, err
	}
	result := f.Joined(nil)
	var differing DiffersError
	for _, forms := range all {
		if result.Objects = append(result.Objects, forms[0].Marked()); len(forms) > 1 {
			differing = append(differing, forms[0].ID().String())
		}
	}
	if differing != nil {
		return nil, differing
	}
	return result, nil
}

// Joined returns objects that were made from all variants as one build, with the releases and sources of all.
func (f *Fleet) Joined(objects []object.Object) *Result {
	result := &Result{Objects: objects, Sources: map[object.ID]Source{}, Warnings: slices.Clip(f.Warnings), Propagation: f.Propagation}
	for _, variant := range slices.Backward(f.Variants) {
		maps.Copy(result.Sources, variant.Sources)
	}
	result.Releases = slices.Concat(f.Releases()...)
	return result
}
