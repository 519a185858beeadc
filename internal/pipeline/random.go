package pipeline

import (
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/inflate"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lifecycle"
	"github.com/helminflator/helm-inflator/internal/release"
)

var namePath = object.Path{"metadata", "name"}

// variation is an inflate.Variation of an object that is emitted, or sometimes would be.
type variation struct {
	object   object.Object
	template string
	fields   []object.Path
	// name is the object's before an applier's annotations, which can change it.
	name string
}

func (p *Pipeline) wantsProbe(spec *api.Release, input release.Input) bool {
	switch {
	case spec.External:
		return false
	case p.AlwaysProbe, spec.Random == api.RandomFail, spec.Placement.Varies(): // a random value must not pass for a difference
		return true
	case input.Remember: // under Allow too, for keepFirstDraws
		return len(input.Previous) > 0
	}
	return spec.Random != api.RandomAllow
}

// comparesDraws reports whether Release.Redrawn will tell the random words of a field from the rest. That takes a probe
// that differs from this rendering in each of them, which the one in a memo need not.
func (p *Pipeline) comparesDraws() bool { return p.AlwaysProbe || p.hasVariants.Load() }

// mayReuse reports whether a later run may take a rendering from the cache: whether nothing that the release emits
// would differ. A test hook with a random name, or a random default that the values replace, does not stand in the way.
func (r *job) mayReuse(result *inflate.Result, request inflate.Request) bool {
	if result.Repeatable {
		return true
	}
	// A clock that shows nowhere today may be compared with a date.
	if !request.Probe || result.ReadsClock && len(result.Random) == 0 {
		return false
	}
	return !slices.ContainsFunc(result.Random, func(v inflate.Variation) bool {
		return v.Object.HookEvents() == nil || lifecycle.Emits(&r.Spec, v.Object) || len(r.Spec.HooksAsObjects) > 0
	})
}

// traceRandom follows the rendering's variations to the release's objects.
func (r *job) traceRandom(kinds *object.Kinds, copies map[chartCopy]object.Object) {
	if len(r.Rendered.Random) == 0 {
		return
	}
	emitted := make(map[object.ID]object.Object, len(r.Objects))
	for _, o := range r.Objects {
		emitted[o.ID()] = o
	}
	for _, v := range r.Rendered.Random {
		o := r.placed(v.Object, kinds)
		// A hook may share its name with the object that is emitted in its place.
		if twin, own := emitted[o.ID()], copies[copyOf(o)]; own != nil && own.Equal(emitted[own.ID()]) {
			o = emitted[own.ID()] // which may have another name by now, or be no hook
		} else if twin != nil && slices.Equal(twin.HookEvents(), o.HookEvents()) {
			o = twin
		} else if twin != nil || len(v.Fields[0]) > 0 || !r.selects(o) || !lifecycle.Emits(&r.Spec, o) {
			continue
		}
		r.random = append(r.random, variation{o, v.Template, v.Fields, o.Name()})
	}
}

// judgeRandom fills in Random, and applies the release's policy.
func (r *job) judgeRandom(input release.Input) error {
	fix := "derive it from a seed in HELM_INFLATOR_SEED, set it in the values, supply the live object in lookupFiles, or set random: Allow"
	change := "changes on every run"
	if r.Config.Dialect.Clusterless {
		fix = "derive it from a seed in HELM_INFLATOR_SEED, or set it in the values"
	} else if input.Remember && r.Spec.Random != api.RandomFail {
		change, fix = "changes with every change to the release", "set it in the values, or set random: Allow"
	}
	var faults []error
	for _, v := range r.random {
		if r.Random == nil {
			r.Random = map[object.ID][]object.Path{}
		}
		id := v.object.ID()
		r.Random[id] = append(r.Random[id], v.fields...)
		// A hook that is named after its spec takes on the spec's randomness.
		if id.Name != v.name && !r.HasRandomIdentity(id) && slices.ContainsFunc(v.fields, func(p object.Path) bool { return p[0] == "spec" }) {
			r.Random[id] = append(r.Random[id], namePath)
		}
		name := id.String()
		if slices.ContainsFunc(v.fields, isPartOfID) {
			name = id.Kind + " of " + v.template
		}
		faults = append(faults, r.Place().At("random").Errorf("%s %s, in %s: %s", name, change, DescribeRandom(v.fields), fix))
	}
	switch r.Spec.Random {
	case api.RandomFail:
		return diag.Join(faults...)
	case api.RandomAllow:
	default:
		r.warnings = append(r.warnings, faults...)
	}
	return nil
}

// isPartOfID reports whether a message would give away a random field by naming the object.
func isPartOfID(path object.Path) bool {
	return slices.Equal(path, namePath) || slices.Equal(path, object.Path{"metadata", "namespace"})
}

// DescribeRandom words the paths of Release.Random.
func DescribeRandom(fields []object.Path) string {
	words := make([]string, len(fields))
	for i, field := range fields {
		if words[i] = field.String(); len(field) == 0 {
			words[i] = "whether it exists"
		}
	}
	return strings.Join(words, ", ")
}
