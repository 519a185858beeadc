package kustomize

import (
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// linearSet is kustomize's list of resources, for patches and replicas. kustomize would read the identities of all
// objects from their YAML for each entry. These transformers change only the objects that they have asked for, so only
// those are read again. It also notes the objects that they ask for by name, since they would fail without them.
type linearSet struct {
	resourceSet
	k       *kustomizer
	members []member
	// distinct is set from a check for duplicates until an identity changes.
	distinct bool
}

type member struct {
	*resource.Resource
	// ids go from the original to the current one. A deleted object has none.
	ids   []resid.ResId
	fresh bool
}

func newLinearSet(resources resourceSet, k *kustomizer) *linearSet {
	s := &linearSet{resourceSet: resources, k: k, members: make([]member, resources.Size())}
	for i := range s.members {
		s.members[i].Resource = resources.GetByIndex(i)
	}
	return s
}

func (s *linearSet) refresh() {
	for i := range s.members {
		m := &s.members[i]
		if m.fresh {
			continue
		}
		before := m.ids
		if m.ids, m.fresh = nil, true; !m.IsNilOrEmpty() {
			current := m.CurId()
			m.ids = append(m.PrevIds(), current)
			s.distinct = s.distinct && before != nil && before[len(before)-1] == current
		}
	}
}

// find returns the members whose identities match.
func (s *linearSet) find(matches func([]resid.ResId) bool) (found []*member) {
	s.refresh()
	for i := range s.members {
		if m := &s.members[i]; m.ids != nil && matches(m.ids) {
			found = append(found, m)
		}
	}
	return found
}

// take returns the objects of members, for the caller to change.
func take(members []*member) (resources []*resource.Resource) {
	for _, m := range members {
		resources, m.fresh = append(resources, m.Resource), false
	}
	return resources
}

func (s *linearSet) Select(selector types.Selector) ([]*resource.Resource, error) {
	patterns, err := types.NewSelectorRegex(&selector)
	if err != nil {
		return nil, err
	}
	candidates := s.find(func(ids []resid.ResId) bool {
		current := &ids[len(ids)-1]
		return (patterns.MatchName(current.Name) || len(ids) > 1 && patterns.MatchName(ids[0].Name)) && patterns.MatchGvk(current.Gvk)
	})
	resources := make([]*resource.Resource, len(candidates))
	for i, m := range candidates {
		resources[i] = m.Resource
	}
	copies, err := setOf(resources...).Select(selector)
	selected := make([]*member, len(copies))
	for i, r := range copies { // a patch must replace the content of the original
		candidates = candidates[slices.IndexFunc(candidates, func(m *member) bool { return m.YNode() == r.YNode() }):]
		selected[i] = candidates[0]
	}
	return take(selected), err
}

func (s *linearSet) ApplySmPatch(selected *resource.IdSet, patch *resource.Resource) error {
	targets := take(s.find(func(ids []resid.ResId) bool { return selected.Contains(ids[len(ids)-1]) }))
	for _, r := range targets {
		if err := setOf(r).ApplySmPatch(selected, patch); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(targets, (*resource.Resource).IsNilOrEmpty) {
		s.DropEmpties()
	}
	if s.refresh(); s.distinct {
		return nil
	}
	err := checkDistinctResources(s.Resources())
	s.distinct = err == nil
	return err
}

func (s *linearSet) GetById(id resid.ResId) (*resource.Resource, error) { //nolint:revive,staticcheck // kustomize's spelling
	found := s.GetMatchingResourcesByAnyId(func(other resid.ResId) bool { return other.Name == id.Name && id.Equals(other) })
	if len(found) != 1 {
		return s.resourceSet.GetById(id) // it words the error
	}
	return found[0], nil
}

func (s *linearSet) GetMatchingResourcesByAnyId(matches resmap.IdMatcher) []*resource.Resource { //nolint:revive,staticcheck // as above
	found := take(s.find(func(ids []resid.ResId) bool { return slices.ContainsFunc(ids, matches) }))
	s.k.require(found...)
	return found
}
