package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/config/discover"
	"github.com/helminflator/helm-inflator/internal/kube/marks"
	"github.com/helminflator/helm-inflator/internal/kube/object"
)

// Memo is what the first build of a fleet made of each object that a chart gave it. The variants of a fleet differ in
// few objects, and nearly all that kustomize does to an object depends on that object alone. So a later build skips
// the objects that are as they were, and takes their final form from here. The zero value is ready for a first build.
type Memo struct {
	objects map[memoKey]*memoized
	// skippable is false where one object can change another, other than by its name.
	skippable bool
	// names holds all that name references depend on.
	names map[string]bool
	// files has the documents of each file of configs, by its content. They are only read.
	files map[string][]*yaml.Node
}

// memoKey tells an object by its identity, and the number of the output that held it.
type memoKey struct {
	output int
	id     object.ID
}

type memoized struct {
	// given has a placement mark that differs in every variant. final is nil for an object that was dropped.
	given, final object.Object
	identity     *identity
	// required is set where the build would fail without the object.
	required bool
}

// reuse is one build's use of the Memo.
type reuse struct {
	skipping bool
	// forbidden is set where an edit may read other objects, or our marks.
	forbidden bool
	// skipped are positions in the kustomizer's sources.
	skipped []int
}

var errNotReusable = errors.New("the variant needs a whole build")

// readsPlacement finds a patch or selector whose effect may depend on the placement mark.
var readsPlacement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`inflator\.krm(/|~1)placement|from["']?:\s*["']?/metadata`)
})

func (m *Memo) canSkip() bool { return m != nil && m.skippable }

// documents parses a file of configs once for all variants, since it grows with their number.
func (k *kustomizer) documents(data []byte) ([]*yaml.Node, error) {
	if documents, found := k.Memo.documentsOf(data); found {
		return documents, nil
	}
	documents, err := config.Documents(data, k.Limits)
	if k.Memo != nil && err == nil {
		if k.Memo.files == nil {
			k.Memo.files = map[string][]*yaml.Node{}
		}
		k.Memo.files[string(data)] = documents
	}
	return documents, err
}

func (m *Memo) documentsOf(data []byte) (documents []*yaml.Node, found bool) {
	if m != nil {
		documents, found = m.files[string(data)]
	}
	return documents, found
}

func (k *kustomizer) holdsConfig(data []byte) bool {
	if documents, found := k.Memo.documentsOf(data); found {
		return slices.ContainsFunc(documents, discover.IsConfig)
	}
	return discover.HoldsConfig(data, k.Limits)
}

func (k *kustomizer) noteText(data []byte) {
	mayMatch := bytes.Contains(data, []byte("placement")) || bytes.Contains(data, []byte("/metadata"))
	if mayMatch && readsPlacement().Match(data) {
		k.reuse.forbidden = true
	}
}

func (k *kustomizer) require(resources ...*resource.Resource) {
	for _, r := range resources {
		if source := k.sourceOf(markOf(r)); source != nil {
			source.required = true
		}
	}
}

// skips reports whether the object that was handed over last can stay out of this build.
func (k *kustomizer) skips() bool {
	if !k.reuse.skipping {
		return false
	}
	source := &k.sources[len(k.sources)-1]
	first := k.Memo.objects[source.key()]
	if first == nil || first.required || !first.given.EqualApartFrom(source.given, marks.Placement) {
		return false
	}
	k.reuse.skipped = append(k.reuse.skipped, len(k.sources)-1)
	return true
}

// withSkipped adds the identities of the skipped objects. Their references are those of the first build, so it fails
// if any could now mean something else.
func (k *kustomizer) withSkipped(identities []*identity) ([]*identity, error) {
	if !k.reuse.skipping {
		return identities, nil
	}
	identities = slices.Clone(identities)
	for _, position := range k.reuse.skipped {
		identities = append(identities, k.Memo.objects[k.sources[position].key()].identity)
	}
	if k.reuse.forbidden || !maps.Equal(namesOf(identities), k.Memo.names) {
		return nil, errNotReusable
	}
	return identities, nil
}

func namesOf(identities []*identity) map[string]bool {
	names := map[string]bool{}
	for _, id := range identities {
		if id.history == "" {
			id.history = fmt.Sprint(id.move())
			if len(id.previous) > 0 {
				id.history = fmt.Sprint(id.previous, id.current, id.prefixes, id.suffixes)
			}
		}
		names[id.history] = true
	}
	return names
}

// exchangeWithMemo fills the Memo from a first build. To a later one it adds the skipped objects, and has the others
// share what is equal. identities is nil where kustomize has finished the build.
func (k *kustomizer) exchangeWithMemo(objects []object.Object, identities []*identity) []object.Object {
	isPlaced := func(source handedOver) bool { return source.Release.Spec.Placement != nil }
	switch {
	case k.Memo == nil || !slices.ContainsFunc(k.sources, isPlaced):
		return objects
	case k.Memo.objects == nil:
		k.memoize(objects, identities)
		return objects
	}
	for _, o := range objects {
		if source := k.sourceOf(o.Annotation(sourceMark)); source != nil && k.Memo.objects[source.key()] != nil {
			o.ShareEqualFields(k.Memo.objects[source.key()].final)
		}
	}
	for _, position := range k.reuse.skipped {
		source := &k.sources[position]
		if final := k.Memo.objects[source.key()].final; final != nil {
			o := final.WithOwnMetadata()
			o.SetAnnotation(sourceMark, strconv.Itoa(position))
			if o.Annotation(marks.Placement) != "" {
				o.SetAnnotation(marks.Placement, source.given.Annotation(marks.Placement))
			}
			objects = append(objects, o)
		}
	}
	return objects
}

func (k *kustomizer) memoize(objects []object.Object, identities []*identity) {
	m := k.Memo
	m.objects, m.names = make(map[memoKey]*memoized, len(k.sources)), namesOf(identities)
	m.skippable = identities != nil && !k.reuse.forbidden && (k.top.SortOptions == nil || k.top.SortOptions.Order != types.FIFOSortOrder)
	for _, source := range k.sources {
		// Where two versions of a kind share a name, the key cannot tell them apart.
		m.objects[source.key()] = &memoized{given: source.given.WithOwnMetadata(), required: source.required || m.objects[source.key()] != nil}
	}
	for _, o := range objects {
		if source := k.sourceOf(o.Annotation(sourceMark)); source != nil {
			m.objects[source.key()].final = o.WithOwnMetadata()
		}
	}
	for _, id := range identities {
		if source := k.sourceOf(id.source); source != nil {
			m.objects[source.key()].identity = id
		}
	}
	for _, each := range m.objects {
		// It was deleted, or a patch has removed its mark, so that it is among the others.
		each.required = each.required || each.identity == nil
	}
}
