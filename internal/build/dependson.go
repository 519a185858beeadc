package build

import (
	"slices"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/lifecycle"
	"github.com/helminflator/helm-inflator/internal/object"
	"github.com/helminflator/helm-inflator/internal/pipeline"
)

// renames knows what became of the objects of the releases for kpt.
type renames struct {
	// makers has several releases for one identity where a base is used more than once.
	makers map[object.ID][]*pipeline.Release
	made   map[Source]object.Object
	final  map[Source][]object.ID
}

// followRenames points kpt's depends-on, which kustomize takes for plain text, at the objects as they finally are.
func (r *Result) followRenames() {
	known := renames{makers: map[object.ID][]*pipeline.Release{}, made: map[Source]object.Object{}, final: map[Source][]object.ID{}}
	for _, release := range r.Releases {
		if release.Spec.Applier != api.ApplierKpt {
			continue
		}
		for _, o := range release.Objects {
			known.makers[o.ID()] = append(known.makers[o.ID()], release)
			known.made[Source{release, o.ID()}] = o
		}
	}
	if len(known.made) == 0 {
		return
	}
	for id, source := range r.Sources {
		known.final[source] = []object.ID{id}
	}
	for _, o := range r.Objects {
		if source, found := r.Sources[o.ID()]; found {
			lifecycle.Retarget(o, func(id object.ID) []object.ID { return known.follow(source.Release, id) })
		}
	}
}

// follow replaces an object that a patch has deleted with those that it depended on.
func (n renames) follow(from *pipeline.Release, id object.ID) []object.ID {
	makers := n.makers[id]
	i := slices.IndexFunc(makers, func(maker *pipeline.Release) bool {
		return len(makers) == 1 || reaches(from, maker, map[*pipeline.Release]bool{})
	})
	if i < 0 {
		return []object.ID{id}
	}
	source := Source{makers[i], id}
	if _, found := n.final[source]; !found {
		n.final[source] = nil // ends a cycle that a chart wrote
		var inherited []object.ID
		seen := map[object.ID]bool{}
		for _, dependency := range lifecycle.Dependencies(n.made[source]) {
			for _, target := range n.follow(source.Release, dependency) {
				if !seen[target] {
					inherited, seen[target] = append(inherited, target), true
				}
			}
		}
		n.final[source] = inherited
	}
	return n.final[source]
}

func reaches(from, to *pipeline.Release, seen map[*pipeline.Release]bool) bool {
	if seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(from.Needs, func(need *pipeline.Release) bool { return reaches(need, to, seen) })
}
