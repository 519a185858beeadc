// Package plan reports which release goes to which cluster, in what order.
package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/build"
	"github.com/helminflator/helm-inflator/internal/command/report"
	"github.com/helminflator/helm-inflator/internal/placement"
	"github.com/helminflator/helm-inflator/internal/release"
)

// Plan is the report.
type Plan struct {
	System api.System `json:"system,omitempty"`
	// Releases are by wave.
	Releases []Release `json:"releases"`
	// Others are the places of the objects that no chart has made.
	Others []Target `json:"otherObjects,omitempty"`
	report.Gaps
}

// Release is one release on all of its clusters.
type Release struct {
	// App is set in a plan of apps.
	App      string   `json:"app,omitempty"`
	ID       string   `json:"release"`
	Chart    string   `json:"chart"`
	Wave     int      `json:"wave"`
	Needs    []string `json:"needs,omitempty"`
	External bool     `json:"external,omitempty"`
	// Templated is set where a valuesTemplate gives each cluster its own values.
	Templated bool     `json:"valuesTemplate,omitempty"`
	Targets   []Target `json:"targets"`

	// cluster is that of its app, within which its Needs count.
	cluster string
}

// Target is clusters that get the same overrides.
type Target struct {
	// Selection says the clusters in words. Clusters names them, and is null where that would take an inventory.
	Selection string         `json:"selection"`
	Clusters  []string       `json:"clusters"`
	Version   string         `json:"version,omitempty"`
	Overrides []string       `json:"overrides,omitempty"`
	Weights   map[string]int `json:"weights,omitempty"`

	byLabel bool
}

type planner struct {
	*build.Fleet
	marks *placement.Marks
	// found has where the objects of each release without a placement go, and under nil where all others go.
	found map[*release.Release][]placement.Set
	onHub bool
}

// New makes the plan of a fleet.
func New(fleet *build.Fleet) (*Plan, error) {
	p, plan := &planner{Fleet: fleet, marks: build.MarksUnder(fleet.Propagation), found: map[*release.Release][]placement.Set{}}, &Plan{Releases: []Release{}}
	if fleet.Propagation != nil {
		plan.System = fleet.Propagation.To
	}
	if err := p.readMarks(); err != nil {
		return nil, err
	}
	for _, forms := range fleet.Releases() {
		plan.Releases = append(plan.Releases, p.release(forms))
	}
	slices.SortStableFunc(plan.Releases, func(a, b Release) int { return cmp.Compare(a.Wave, b.Wave) })
	if others := p.found[nil]; others != nil {
		plan.Others = append(plan.Others, p.target(placement.Union(others...)))
	}
	if p.onHub {
		plan.Others = append(plan.Others, Target{Selection: "the hub", Clusters: []string{}})
	}
	return plan, nil
}

func (p *planner) readMarks() error {
	type use struct {
		release *release.Release
		mark    *placement.Mark
	}
	for _, variant := range p.Variants {
		seen := map[use]bool{}
		for _, o := range variant.Objects {
			mark, err := p.marks.Of(o)
			if err != nil {
				return err
			}
			each := variant.Sources[o.ID()].Release
			switch {
			case seen[use{each, mark}]:
			case mark == nil:
				p.found[each] = append(p.found[each], variant.Clusters)
			case mark.OnHub:
				p.onHub = true
			default:
				p.found[each] = append(p.found[each], mark.Clusters.And(variant.Clusters))
			}
			seen[use{each, mark}] = true
		}
	}
	return nil
}

func (p *planner) release(forms []*release.Release) Release {
	first := forms[0]
	spec := &first.Spec
	planned := Release{ID: spec.ID(), Chart: first.Chart.Name, Wave: first.Wave, External: spec.External}
	for _, need := range first.Needs {
		planned.Needs = append(planned.Needs, need.Spec.ID())
	}
	planned.Needs = slices.Compact(planned.Needs)
	for _, alike := range placement.GroupBy(forms, func(r *release.Release) string { return strings.Join(r.Overrides, "\x00") }) {
		var sets []placement.Set
		for _, form := range alike {
			if spec.Placement == nil && !spec.External {
				sets = append(sets, p.found[form]...)
			} else {
				sets = append(sets, form.Clusters)
			}
		}
		target := p.target(placement.Union(sets...))
		target.Version, target.Overrides = alike[0].Chart.Version, alike[0].Overrides
		if spec.Placement != nil {
			planned.Templated, target.Weights = spec.Placement.ValuesTemplate != "", spec.Placement.Weights
		}
		planned.Targets = append(planned.Targets, target)
	}
	return planned
}

func (p *planner) target(clusters placement.Set) Target {
	_, byName := clusters.Names()
	target := Target{Selection: clusters.String(), byLabel: !byName}
	if names, known := p.Inventory.Names(clusters); known {
		target.Clusters = append([]string{}, names...)
	}
	return target
}
