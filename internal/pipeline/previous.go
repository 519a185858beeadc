package pipeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/lifecycle"
	"github.com/helminflator/helm-inflator/internal/marks"
	"github.com/helminflator/helm-inflator/internal/object"
)

// remember gives a release whose inputs are as before its previous objects again, and marks all with their inputs.
func remember(releases []*Release, previous []object.Object) {
	byMark := map[string][]object.Object{}
	dropped := map[object.ID]object.Object{}
	for _, o := range previous {
		byMark[o.Annotation(marks.Inputs)] = append(byMark[o.Annotation(marks.Inputs)], o)
		dropped[o.ID().OrDefault()] = o
	}
	// The mark counts the objects that bear it, so that a release with a file missing is written again.
	whole := map[string][]object.Object{}
	for mark, objects := range byMark {
		if len(mark) > inputsDigits && mark == inputsMark(mark[:inputsDigits], len(objects)) {
			whole[mark[:inputsDigits]] = objects
		}
	}
	hashes := make([]string, len(releases))
	for i, r := range releases {
		if r.Spec.External || r.Config.Dialect.Clusterless { // the tools that a dialect stands for remember nothing
			continue
		}
		hashes[i] = r.hashInputs()
		if objects, found := whole[hashes[i]]; found {
			r.Objects, r.Reused, r.random = r.takeBack(objects), true, nil
		}
		// Only a change to an object that was there before is worth a warning.
		if r.Spec.Random != api.RandomFail {
			r.random = slices.DeleteFunc(r.random, func(v variation) bool { return dropped[v.object.ID().OrDefault()] == nil })
		}
	}
	for _, r := range releases {
		for _, o := range r.Objects {
			delete(dropped, o.ID().OrDefault())
		}
	}
	for i, r := range releases {
		if r.Reused || hashes[i] == "" {
			continue
		}
		r.Objects = append(r.takeBack(r.outliving(dropped)), r.Objects...)
		for _, o := range r.Objects {
			o.SetAnnotation(marks.Inputs, inputsMark(hashes[i], len(r.Objects)))
		}
	}
}

const inputsDigits = 24

func inputsMark(hash string, objects int) string { return hash + "-" + strconv.Itoa(objects) }

// takeBack returns previous objects as they were before this run's stages, which may now have something else to say.
func (r *Release) takeBack(previous []object.Object) []object.Object {
	objects := make([]object.Object, len(previous))
	for i, o := range previous {
		objects[i] = o.WithOwnMetadata()
		objects[i].DeleteAnnotations(func(key string) bool { return key == marks.Wave || key == marks.Release })
	}
	r.markAgain(objects)
	if r.Spec.Applier != "" {
		lifecycle.Reset(objects, r.Objects)
	}
	return objects
}

// outliving takes from dropped the objects that the chart no longer makes because lookup found them. Helm would
// leave them on the cluster, where the next upgrade finds them again.
func (r *Release) outliving(dropped map[object.ID]object.Object) []object.Object {
	var kept []object.Object
	for _, lookup := range r.Rendered.Lookups {
		id := object.ID{Group: object.Object{"apiVersion": lookup.APIVersion}.Group(), Kind: lookup.Kind, Namespace: lookup.Namespace, Name: lookup.Name}.OrDefault()
		if o, found := dropped[id]; found && lifecycle.Outlives(o) && r.selects(o) {
			kept = append(kept, o)
			delete(dropped, id)
		}
	}
	return kept
}

// hashInputs leaves out what lookup found in the previous output, which is no input but a result. Users commit the
// hash, and a change to it replaces the random values that lookup does not keep: so its form never changes.
func (r *Release) hashInputs() string {
	spec := r.Spec
	// These count by their effect, in the chart's digest and the merged values, or do not touch what is remembered.
	spec.Chart, spec.Repo, spec.Version, spec.Devel, spec.Digest, spec.Verify = "", "", "", false, "", api.Verify{}
	spec.Values, spec.ValuesFiles, spec.ValuesFrom, spec.LookupFiles, spec.Needs, spec.Random = nil, nil, nil, nil, nil, ""
	spec.Placement = nil

	found := map[string]object.Object{}
	for _, lookup := range r.Rendered.Lookups {
		for _, o := range r.given.Find(lookup.Query) {
			found[o.ID().String()] = o
		}
	}
	// Which release emits a shared object depends on the others.
	shared := map[string]string{}
	for _, id := range r.cleaned {
		shared[id.String()] = "yielded"
	}
	for _, o := range r.Objects {
		if delete(shared, o.ID().String()); r.groundwork[o.ID()] {
			shared[o.ID().String()] = "groundwork"
		}
	}
	return hashOf(inputsDigits, r.Config.Name, r.Chart.Digest, spec, r.Rendered.Values, r.neededAPIs(), found, shared)
}

func hashOf(digits int, parts ...any) string {
	written, err := json.Marshal(parts)
	if err != nil { // a value such as .nan
		written = fmt.Append(nil, parts)
	}
	return object.ShortHash(digits, string(written))
}
