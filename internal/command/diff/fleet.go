package diff

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/build"
	"github.com/helminflator/helm-inflator/internal/command/audit"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/placement"
)

// Compare compares what each cluster gets. It names the clusters of a difference unless it holds on all.
// Either fleet may be nil, for a path that does not exist.
func Compare(oldFleet, newFleet *build.Fleet) (*Report, error) {
	before, after := sideOf(oldFleet), sideOf(newFleet)
	cells := cellsOf(before, after)
	all := new(Report)
	var everywhere []placement.Set
	for _, c := range cells {
		oldView, err := before.view(c.before, c.clusters)
		if err != nil {
			return nil, err
		}
		newView, err := after.view(c.after, c.clusters)
		if err != nil {
			return nil, err
		}
		part := compare(oldView, newView, c.clusters)
		all.Dangers, all.Releases, all.Objects = append(all.Dangers, part.Dangers...), append(all.Releases, part.Releases...), append(all.Objects, part.Objects...)
		all.Folded = Folded{max(all.Folded.Random, part.Folded.Random), max(all.Folded.VersionLabels, part.Folded.VersionLabels)}
		everywhere = append(everywhere, c.clusters)
	}
	whole := placement.Union(everywhere...)
	all.Dangers = append(merge(all.Dangers, whole, func(d *Danger) *Where { return &d.Where }), movedReleases(before, after)...)
	all.Releases = merge(all.Releases, whole, func(r *Release) *Where { return &r.Where })
	all.Objects = merge(all.Objects, whole, func(o *Object) *Where { return &o.Where })
	all.sort()
	return all, nil
}

// Where says where a difference holds.
type Where struct {
	// Path is set in a report of several.
	Path string `json:"path,omitempty"`
	// App is set in a report of apps.
	App string `json:"app,omitempty"`
	// Clusters is empty if it holds on all.
	Clusters []string `json:"clusters,omitempty"`
	reach    placement.Set
}

// merge joins the entries that differ only in their clusters.
func merge[T any](entries []T, whole placement.Set, whereOf func(*T) *Where) (merged []T) {
	for _, alike := range placement.GroupBy(entries, func(entry T) string {
		encoded, _ := json.Marshal(entry) // objects hold nothing that JSON cannot
		return string(encoded)
	}) {
		var reaches []placement.Set
		for i := range alike {
			reaches = append(reaches, whereOf(&alike[i]).reach)
		}
		if reach := placement.Union(reaches...); !reach.IsEmpty() && !reach.Covers(whole) {
			whereOf(&alike[0]).Clusters = audit.ClusterNames(reach, nil)
		}
		merged = append(merged, alike[0])
	}
	return merged
}

// side is the old or the new fleet.
type side struct {
	*build.Fleet
	marks *placement.Marks
}

func sideOf(fleet *build.Fleet) side {
	if fleet == nil {
		fleet = new(build.Fleet)
	}
	return side{fleet, build.MarksUnder(fleet.Propagation)}
}

// named goes by the side's own inventory, since a selector that stays may come to mean other clusters.
func (s side) named(clusters placement.Set) placement.Set {
	if names, known := s.Inventory.Names(clusters); known {
		return placement.Named(names...)
	}
	return clusters
}

// cell is some clusters that get one old and one new variant. A variant is zero for clusters that a side lacks.
type cell struct {
	clusters      placement.Set
	before, after build.Variant
}

func cellsOf(before, after side) (cells []cell) {
	var oldSets, newSets []placement.Set
	same := map[string]int{}
	for j, variant := range after.Variants {
		newSets = append(newSets, after.named(variant.Clusters))
		same[newSets[j].Key()] = j
	}
	for _, variant := range before.Variants {
		clusters := before.named(variant.Clusters)
		oldSets = append(oldSets, clusters)
		if j, found := same[clusters.Key()]; found {
			cells = append(cells, cell{clusters, variant, after.Variants[j]})
			continue
		}
		for j, other := range after.Variants {
			cells = append(cells, cell{clusters.And(newSets[j]), variant, other})
		}
	}
	// Clusters that only one inventory has: no inventory stands for all clusters, and is not held to that.
	oldAll, newAll := placement.Union(oldSets...), placement.Union(newSets...)
	for i, variant := range before.Variants {
		if before.Inventory != nil || after.Variants == nil {
			cells = append(cells, cell{clusters: oldSets[i].Minus(newAll), before: variant})
		}
	}
	for j, variant := range after.Variants {
		if after.Inventory != nil || before.Variants == nil {
			cells = append(cells, cell{clusters: newSets[j].Minus(oldAll), after: variant})
		}
	}
	return slices.DeleteFunc(cells, func(c cell) bool { return c.clusters.IsEmpty() })
}

// view is what some clusters get of a build.
type view struct {
	*build.Result
	located []located
}

// view takes the clusters out of the objects' marks, since a change of those is told once for the whole release.
func (s side) view(variant build.Variant, clusters placement.Set) (view, error) {
	result := variant.Result
	if result == nil {
		return view{Result: new(build.Result)}, nil
	}
	v := view{Result: &build.Result{Sources: result.Sources}}
	for _, release := range result.Releases {
		if !release.Spec.External && s.named(release.Clusters).Overlaps(clusters) {
			v.Releases = append(v.Releases, release)
		}
	}
	if s.Propagation != nil {
		v.located = append(v.located, located{Object: asObject(s.Propagation.Propagation), reach: clusters})
	}
	reaches := map[*placement.Mark]placement.Set{nil: clusters}
	for _, o := range result.Objects {
		mark, err := s.marks.Of(o)
		if err != nil {
			return view{}, err
		}
		if _, known := reaches[mark]; !known {
			if reaches[mark] = clusters; !mark.OnHub && !mark.Claimed {
				reaches[mark] = s.named(mark.Clusters.And(variant.Clusters)).And(clusters)
			}
		}
		l := located{Object: o, Source: result.Sources[o.ID()], reach: reaches[mark]}
		if l.reach.IsEmpty() {
			continue
		}
		if mark != nil {
			l.Object = withPlacement(l, *mark)
		}
		v.Objects, v.located = append(v.Objects, l.Object), append(v.located, l)
	}
	return v, nil
}

// asObject lets a Propagation stand for the fleet system's objects, which follow from it and from all the others.
// Its clusters are left out: they show on the objects that it places.
func asObject(p api.Propagation) object.Object {
	p.Placement, p.Inventory = nil, ""
	spec, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&p) // it holds only text, numbers and flags
	return object.Object{"apiVersion": api.APIVersion, "kind": api.KindPropagation, "metadata": map[string]any{"name": p.Name}, "spec": spec}
}

// withPlacement returns the object with no marks, and with a field for what its release's clusters do not tell.
func withPlacement(l located, mark placement.Mark) object.Object {
	o := placement.Unmarked(l.Object).WithOwnMetadata()
	if l.Release != nil && !mark.OnHub && mark.Clusters.Covers(l.Release.Clusters) {
		if mark.Clusters = placement.Every(); mark.Weights == nil {
			return o
		}
	}
	o["(placement)"] = mark.String()
	return o
}

// movedReleases finds the clusters that gain or lose a release.
func movedReleases(before, after side) (dangers []Danger) {
	placed := map[string]bool{}
	clustersOf := func(s side) map[string][]placement.Set {
		sets := map[string][]placement.Set{}
		for _, variant := range s.Variants {
			for _, r := range variant.Releases {
				if name := releaseName(r); !r.Spec.External {
					sets[name], placed[name] = append(sets[name], s.named(r.Clusters)), placed[name] || r.Spec.Placement != nil
				}
			}
		}
		return sets
	}
	oldSets, newSets := clustersOf(before), clustersOf(after)
	for _, name := range slices.Sorted(maps.Keys(placed)) {
		from, to := placement.Union(oldSets[name]...), placement.Union(newSets[name]...)
		for danger, clusters := range map[string]placement.Set{clusterLoses: from.Minus(to), clusterGains: to.Minus(from)} {
			if placed[name] && !clusters.IsEmpty() {
				names := audit.ClusterNames(placement.Union(clusters), nil)
				dangers = append(dangers, Danger{Name: danger, Subject: strings.Join(names, ", "), Detail: "release " + name})
			}
		}
	}
	return dangers
}
