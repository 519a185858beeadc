package build

import (
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/internal/diag"
	"github.com/helminflator/helm-inflator/internal/object"
	"github.com/helminflator/helm-inflator/internal/pipeline"
)

// randomFields holds, for each release, the first value that any variant had in each random field.
type randomFields map[randomOwner]map[randomField]any

type randomOwner struct{ file, dir, release string }

type randomField struct {
	id   object.ID
	path string
}

// settle gives each random field the value that it had first, so that it is no difference between clusters. It
// comes before kustomize, which may copy the value or hash it into a name.
func (r randomFields) settle(output *pipeline.Output) {
	for _, release := range output.Releases {
		if len(release.Random) == 0 {
			continue
		}
		owner := randomOwner{release.Config.File, release.Config.Dir, release.Spec.ID()}
		if r[owner] == nil {
			r[owner] = map[randomField]any{}
		}
		if fresh := settleRelease(release, r[owner]); fresh != nil {
			output.Warnings = append(output.Warnings, release.Place().At("placement").Errorf(
				"random fields take the first variant's values, but it lacks some in %s: if they must match the others, as a CA bundle must, set them through values", diag.Some(fresh)))
		}
	}
}

// settleRelease returns the objects that keep a value of their own, if others have taken an earlier variant's.
func settleRelease(release *pipeline.Release, first map[randomField]any) (fresh []string) {
	replaced := false
	for i, o := range release.Objects {
		for _, path := range release.Random[o.ID()] {
			value, found := o.At(path)
			if !found || release.HasRandomIdentity(o.ID()) {
				continue
			}
			field := randomField{o.ID(), stablePath(o, path)}
			if earlier, seen := first[field]; !seen {
				first[field], fresh = value, append(fresh, o.ID().String())
			} else if !object.EqualValues(earlier, value) {
				release.Objects[i], replaced = release.Objects[i].With(path, earlier), true
			}
		}
	}
	if !replaced {
		return nil
	}
	return slices.Compact(fresh)
}

// stablePath calls the items of a list by name, because another variant may have more of them.
func stablePath(o object.Object, path object.Path) string {
	steps := slices.Clone(path)
	for i := range path {
		parent, _ := o.At(path[:i])
		if _, isList := parent.([]any); isList {
			if name, _ := o.At(append(slices.Clone(path[:i+1]), "name")); name != nil && i+1 < len(path) && path[i+1] != "name" {
				steps[i], _ = name.(string)
			}
		}
	}
	return strings.Join(steps, "\x00")
}
