package build

import (
	"slices"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/kube/marks"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/placement"
)

// sharing lets the variants of a fleet hold an equal object once. Each build marks a release's objects with the
// clusters that get it in that variant, so no two would be equal. A mark counts only within its variant, though, so
// the release's clusters in all variants can take its place.
type sharing struct {
	// wider has that mark for each release of the current build.
	wider map[releaseMark]string
	// made and final are the latest form of each object, as its release made it and as the build ended with it.
	made, final map[object.ID]object.Object
}

type releaseMark struct{ release, mark string }

func newSharing() *sharing {
	return &sharing{map[releaseMark]string{}, map[object.ID]object.Object{}, map[object.ID]object.Object{}}
}

func markText(spec *api.Release, clusters placement.Set) string {
	return placement.Mark{Clusters: clusters, Weights: spec.Placement.Weights}.String()
}

// share changes a result whose releases are the copies that settle has made.
func (s *sharing) share(result *Result) {
	result.Objects = s.shared(result.Objects, s.final)
	for _, release := range result.Releases {
		release.Objects = s.shared(release.Objects, s.made)
	}
}

func (s *sharing) shared(objects []object.Object, latest map[object.ID]object.Object) []object.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		wider, widens := s.wider[releaseMark{o.Annotation(marks.Release), o.Annotation(marks.Placement)}]
		id := o.ID()
		switch earlier := latest[id]; {
		case !widens && o.Equal(earlier), widens && earlier.Annotation(marks.Placement) == wider && o.EqualApartFrom(earlier, marks.Placement):
			o = earlier
		case widens:
			o = o.WithOwnMetadata()
			o.SetAnnotation(marks.Placement, wider)
		}
		objects[i], latest[id] = o, o
	}
	return objects
}
