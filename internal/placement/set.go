package placement

import (
	"maps"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/api"
)

// Set is some clusters, present or future, given by names and labels. The zero value is no cluster.
type Set struct {
	terms []term // a cluster must meet one, and each can be met
}

// Every returns the set of all clusters.
func Every() Set { return Set{[]term{{}}} }

// Named returns the set of these clusters.
func Named(names ...string) Set {
	if len(names) == 0 {
		return Set{}
	}
	return Set{[]term{{nameKey: oneOf(names...)}}}
}

// Select returns the clusters that are among names, if there are any, that match selector, and that are not excluded.
func Select(names []string, selector *api.LabelSelector, exclude []string) Set {
	set := Every()
	require := func(key string, v values) { set = set.And(Set{[]term{term{}.with(key, v)}}) }
	if len(names) > 0 {
		require(nameKey, oneOf(names...))
	}
	require(nameKey, oneOf(exclude...).not())
	if selector == nil {
		return set
	}
	for key, value := range selector.MatchLabels {
		require(key, oneOf(value))
	}
	for _, e := range selector.MatchExpressions {
		switch e.Operator {
		case "In":
			require(e.Key, oneOf(e.Values...))
		case "NotIn":
			require(e.Key, oneOf(e.Values...).not())
		case "Exists":
			require(e.Key, oneOf(unset).not())
		default:
			require(e.Key, oneOf(unset))
		}
	}
	return set
}

// Of returns the clusters that a placement selects: all of them for nil.
func Of(p *api.Placement) Set {
	if p == nil {
		return Every()
	}
	return Select(p.Clusters, p.Selector, p.Exclude)
}

// IsEmpty reports whether no cluster can be in the set.
func (s Set) IsEmpty() bool { return len(s.terms) == 0 }

// Has reports whether a cluster is in the set.
func (s Set) Has(cluster *Cluster) bool {
	return slices.ContainsFunc(s.terms, func(t term) bool { return t.has(cluster) })
}

// HasName tells whether a cluster is in the set from its name alone, if that is certain.
func (s Set) HasName(name string) (has, certain bool) {
	only := Named(name)
	if !s.Overlaps(only) {
		return false, true
	}
	has = s.Covers(only)
	return has, has
}

// And returns the clusters that are in both sets.
func (s Set) And(other Set) Set {
	var both Set
	for _, t := range s.terms {
		for _, u := range other.terms {
			if joined, possible := t.and(u); possible {
				both.terms = append(both.terms, joined)
			}
		}
	}
	return both
}

// Minus returns the clusters that are not in other.
func (s Set) Minus(other Set) Set {
	for _, u := range other.terms {
		var left []term
		for _, t := range s.terms {
			left = append(left, t.minus(u)...)
		}
		s = Set{left}
	}
	return s
}

// Overlaps reports whether a cluster could be in both sets.
func (s Set) Overlaps(other Set) bool { return !s.And(other).IsEmpty() }

// Covers reports whether every cluster that could be in other is in s.
func (s Set) Covers(other Set) bool { return other.Minus(s).IsEmpty() }

// Names returns the clusters of the set in order, if it is given by names alone.
func (s Set) Names() (names []string, known bool) {
	if slices.ContainsFunc(s.terms, term.hasLabels) {
		return nil, false
	}
	return s.candidates()
}

// candidates returns the names that a cluster of the set can have, if there is an end to them.
func (s Set) candidates() (names []string, finite bool) {
	if len(s.terms) == 1 && s.terms[0].isFinite() {
		return s.terms[0][nameKey].listed, true
	}
	for _, t := range s.terms {
		if !t.isFinite() {
			return nil, false
		}
		names = append(names, t[nameKey].listed...)
	}
	return oneOf(names...).listed, true
}

// Key is the same for sets that are written the same.
func (s Set) Key() string {
	signatures := make([]string, len(s.terms))
	for i, t := range s.terms {
		signatures[i] = t.signature(unset) + "\r"
	}
	slices.Sort(signatures)
	return strings.Join(signatures, "")
}

// Union returns the clusters that are in any of the sets, in as few terms as it can find.
func Union(sets ...Set) Set {
	var all Set
	for _, s := range sets {
		all.terms = append(all.terms, s.terms...)
	}
	for before := 0; len(all.terms) > 1 && len(all.terms) != before; {
		before = len(all.terms)
		for _, key := range all.keys() {
			all = all.mergedOn(key)
		}
	}
	const mostToWiden = 32 // beyond it, the search may cost more than the build
	if len(all.terms) > 1 && len(all.terms) <= mostToWiden {
		return all.widened()
	}
	return all
}

func (s Set) keys() []string {
	keys := map[string]bool{nameKey: true}
	for _, t := range s.terms {
		for key := range t {
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// mergedOn joins the terms that differ only in one key.
func (s Set) mergedOn(key string) Set {
	var merged Set
	for _, alike := range GroupBy(s.terms, func(t term) string { return t.signature(key) }) {
		merged.terms = append(merged.terms, alike[0].with(key, Set{alike}.valuesAt(key)))
	}
	return merged
}

func (s Set) valuesAt(key string) values {
	all := make([]values, len(s.terms))
	for i, t := range s.terms {
		all[i] = t.at(key)
	}
	return anyOf(all)
}

// widened lets each term grow as far as the set allows, and drops those that are then of no use. A set that can be
// one term becomes one.
func (s Set) widened() Set {
	var wide Set
	for _, t := range s.terms {
		if wide.Covers(Set{[]term{t}}) {
			continue
		}
		for _, key := range t.keys() {
			if wider := t.with(key, s.valuesAt(key)); s.Covers(Set{[]term{wider}}) {
				t = wider
			}
		}
		grown := Set{[]term{t}}
		wide.terms = append(slices.DeleteFunc(wide.terms, func(u term) bool { return grown.Covers(Set{[]term{u}}) }), t)
	}
	return wide
}

// GroupBy gathers the items that have the same key, in the order in which the keys first occur.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	position := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		i, found := position[key]
		if !found {
			i, position[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
