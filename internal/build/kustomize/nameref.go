package kustomize

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	sigsyaml "sigs.k8s.io/yaml"
)

// kustomize points references at renamed objects by trying each field of each object against all objects. Here its own
// filter still decides, but runs only on fields that exist, and sees only the objects that once had a name in the field.

// refByMark grows with each reference to an object, and is dropped at the end of a build.
const refByMark = "internal.config.kubernetes.io/refBy"

// identity is all about an object that a reference to it depends on.
type identity struct {
	// stub has the type and the metadata alone.
	stub              *resource.Resource
	current, original resid.ResId
	previous          []resid.ResId
	// prefixes and suffixes are those that the name has gained, innermost first.
	prefixes, suffixes []string
	// source is the object's sourceMark.
	source string
	// history is all of the above as text, once a Memo has asked for it.
	history string
}

func identityOf(r *resource.Resource) *identity {
	stub := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(r.Content(), 2) {
		if key := pair[0].Value; key == yaml.APIVersionField || key == yaml.KindField || key == yaml.MetadataField {
			stub.Content = append(stub.Content, pair[0], yaml.CopyYNode(pair[1]))
		}
	}
	id := &identity{stub: &resource.Resource{RNode: *yaml.NewRNode(stub)}, current: r.CurId(), previous: r.PrevIds(), source: markOf(r)}
	id.prefixes, id.suffixes = r.GetNamePrefixes(), r.GetNameSuffixes()
	if id.original = id.current; len(id.previous) > 0 {
		id.original = id.previous[0]
	}
	return id
}

func checkDistinctIDs(all []*identity) error {
	seen := make(map[idKey]bool, len(all))
	for _, id := range all {
		if seen[keyOf(id.current)] {
			return fmt.Errorf("%w: a patch or a replacement gives two objects this name", duplicateError(id.current))
		}
		seen[keyOf(id.current)] = true
	}
	return nil
}

// backReference is a kind, and the fields that can name an object of it.
type backReference struct {
	resid.Gvk `json:",inline"`
	Referrers types.FsSlice `json:"fieldSpecs"`
}

// backReferences are kustomize's defaults, in the order in which it applies them.
var backReferences = sync.OnceValues(func() (all []backReference, err error) {
	var table struct {
		NameReference []backReference `json:"nameReference"`
	}
	if err := sigsyaml.Unmarshal([]byte(defaultFieldSpecs()["namereference"]), &table); err != nil {
		return nil, err
	}
	for _, each := range table.NameReference {
		if i := slices.IndexFunc(all, func(earlier backReference) bool { return earlier.Equals(each.Gvk) }); i < 0 {
			all = append(all, each)
		} else if all[i].Referrers, err = all[i].Referrers.MergeAll(each.Referrers); err != nil {
			return nil, err
		}
	}
	sort.SliceStable(all, func(i, j int) bool { return all[i].IsLessThan(all[j].Gvk) })
	return all, nil
})

// referents finds the objects that a field could mean.
type referents struct {
	all []*identity
	// byName and copies have the positions in all, by each previous name. Among several objects that a name could mean,
	// kustomize considers only those whose prefixes and suffixes agree with the referrer's. So byName has the first two of
	// each likeness, which show that there are several, and copies has the rest, which matter only where they agree.
	byName, copies map[string][]int
	// byNamespace has, by original namespace, one position for each namespace that its objects have moved to. A reference
	// with a namespace means the original one if any object in sight has had it, whatever that object's name.
	byNamespace map[string][]int
}

// likeness is all that kustomize tells the objects of one previous name apart by, before their prefixes and suffixes.
type likeness struct {
	name, previousKinds string
	gvk                 resid.Gvk
	move                [3]string
}

func newReferents(all []*identity) *referents {
	x := &referents{all: all, byName: map[string][]int{}, copies: map[string][]int{}, byNamespace: map[string][]int{}}
	moves, alike := map[[3]string]bool{}, map[likeness]int{}
	for i, id := range all {
		like := likeness{gvk: id.current.Gvk, move: id.move()}
		var names []string
		for _, previous := range id.previous {
			like.previousKinds += previous.Kind + ","
			if !slices.Contains(names, previous.Name) {
				names = append(names, previous.Name)
			}
		}
		for _, like.name = range names {
			if alike[like]++; alike[like] <= 2 {
				x.byName[like.name] = append(x.byName[like.name], i)
			} else {
				x.copies[like.name] = append(x.copies[like.name], i)
			}
		}
		if move := id.move(); !moves[move] {
			moves[move], x.byNamespace[move[0]] = true, append(x.byNamespace[move[0]], i)
		}
	}
	return x
}

func (id *identity) move() [3]string {
	return [3]string{id.original.EffectiveNamespace(), id.current.EffectiveNamespace(), id.current.Namespace}
}

// fixReferences updates resources, which have the given identities, to refer to the known objects by their new names.
func fixReferences(resources []*resource.Resource, identities, known []*identity) error {
	table, err := backReferences()
	if err != nil {
		return err
	}
	x, filters := newReferents(known), map[resid.Gvk][]nameref.Filter{}
	for i, r := range resources {
		kind := identities[i].original.Gvk
		if _, found := filters[kind]; !found {
			filters[kind] = filtersFor(kind, table)
		}
		for _, filter := range filters[kind] {
			if err := x.apply(filter, r, identities[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func filtersFor(kind resid.Gvk, table []backReference) (filters []nameref.Filter) {
	for _, target := range table {
		for _, field := range target.Referrers {
			if kind.IsSelected(&field.Gvk) {
				filters = append(filters, nameref.Filter{NameFieldToUpdate: field, ReferralTarget: target.Gvk})
			}
		}
	}
	return filters
}

func (x *referents) apply(filter nameref.Filter, referrer *resource.Resource, from *identity) error {
	var positions []int
	exists := false
	walk := fieldspec.Filter{FieldSpec: types.FieldSpec{Path: filter.NameFieldToUpdate.Path}, SetValue: func(field *yaml.RNode) error {
		exists, positions = true, x.named(positions, field.YNode(), from)
		return nil
	}}
	if _, err := walk.Filter(&referrer.RNode); err == nil && !exists { // the filter words an error
		return nil
	}
	slices.Sort(positions)
	id, subjects := from.current, subjectNamespaces(referrer)
	var candidates []*resource.Resource
	for _, position := range slices.Compact(positions) {
		other := x.all[position]
		if id.IsClusterScoped() || other.current.IsClusterScoped() || id.IsNsEquals(other.current) || subjects[other.current.Namespace] {
			candidates = append(candidates, other.stub)
		}
	}
	var err error
	if filter.ReferralCandidates, err = setOf(candidates...).SubsetThatCouldBeReferencedByResource(referrer); err != nil {
		return err
	}
	filter.Referrer = referrer
	err = referrer.ApplyFilter(filter)
	for _, candidate := range candidates {
		_ = candidate.PipeE(yaml.ClearAnnotation(refByMark)) // a stub's annotations are a map, or missing
	}
	return err
}

// subjectNamespaces returns the namespaces that a RoleBinding can refer to, beside its own.
func subjectNamespaces(r *resource.Resource) map[string]bool {
	if r.GetKind() != "RoleBinding" {
		return nil
	}
	namespaces := map[string]bool{}
	subjects, _ := r.GetSlice("subjects") // kustomize takes an error for none
	for _, subject := range subjects {
		fields, _ := subject.(map[string]any)
		if namespace, ok := fields[yaml.NamespaceField].(string); ok {
			namespaces[namespace] = true
		}
	}
	return namespaces
}

// named adds the positions of the objects that a name, a map with a name, or a list of either could mean.
func (x *referents) named(positions []int, field *yaml.Node, from *identity) []int {
	switch field.Kind {
	case yaml.SequenceNode:
		for _, item := range field.Content {
			positions = x.named(positions, item, from)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(field.Content, 2) {
			switch pair[0].Value {
			case yaml.NameField:
				positions = x.onceNamed(positions, pair[1].Value, from)
			case yaml.NamespaceField:
				positions = append(positions, x.byNamespace[pair[1].Value]...)
			}
		}
	default:
		positions = x.onceNamed(positions, field.Value, from)
	}
	return positions
}

func (x *referents) onceNamed(positions []int, name string, from *identity) []int {
	for _, position := range x.copies[name] {
		if other := x.all[position]; endAlike(other.prefixes, from.prefixes) && endAlike(other.suffixes, from.suffixes) {
			positions = append(positions, position)
		}
	}
	return append(positions, x.byName[name]...)
}

// endAlike reports whether one list is the end of the other.
func endAlike(a, b []string) bool {
	n := min(len(a), len(b))
	return slices.Equal(a[len(a)-n:], b[len(b)-n:])
}
