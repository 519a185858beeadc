package pipeline

import (
	"slices"

	"github.com/helminflator/helm-inflator/internal/diag"
	"github.com/helminflator/helm-inflator/internal/object"
)

// emitOnce leaves an object that several releases make to the first of them, and refuses one on which they disagree.
func emitOnce(releases []*Release) error {
	type emitted struct {
		by     *Release
		object object.Object
	}
	seen := map[object.ID]emitted{}
	var faults []error
	for _, release := range releases {
		release.Objects = slices.DeleteFunc(release.Objects, func(o object.Object) bool {
			first, repeated := seen[o.ID().OrDefault()]
			if !repeated {
				seen[o.ID().OrDefault()] = emitted{release, o}
			} else if differences := object.Differences(first.object, o); differences != nil {
				faults = append(faults, release.Place().Errorf("%s is also made by release %s, with another %s: exclude it from one of them",
					o.ID(), first.by.Spec.ID(), differences[0]))
			}
			return repeated
		})
	}
	return diag.Join(faults...)
}

// CheckNew refuses output that would stand beside another object of the same identity.
func (o *Output) CheckNew(others []object.Object) error {
	taken := make(map[object.ID]bool, len(others))
	for _, other := range others {
		taken[other.ID().OrDefault()] = true
	}
	var faults []error
	for _, release := range o.Releases {
		for _, made := range release.Objects {
			if taken[made.ID().OrDefault()] {
				faults = append(faults, release.Place().Errorf("%s is already among the other objects: remove that one, or exclude it from the release", made.ID()))
			}
		}
	}
	return diag.Join(faults...)
}
