package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/build/kustomize"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/pipeline"
	"github.com/helminflator/helm-inflator/internal/placement"
	"github.com/helminflator/helm-inflator/internal/release"
)

// Fleet builds a path once for each set of clusters that gets other values: without overrides, once.
// It is how every command builds.
func (b Builder) Fleet(ctx context.Context, path string) (*Fleet, error) {
	v := &variants{planner: newPlanner(ctx, b), partition: placement.NewPartition(), random: randomFields{}, separated: map[[2]string]bool{}, sharing: newSharing()}
	b.Adjust, b.inflated, b.memo = v.around(v.choose), v.random.settle, new(kustomize.Memo)
	fleet := &Fleet{}
	for len(fleet.Variants) < len(v.partition.Cells) {
		v.cell, v.met, v.taken = len(fleet.Variants), 0, nil
		clear(v.sharing.wider)
		result, err := b.buildNext(ctx, path, fleet.Variants)
		if err == nil {
			err = v.readInventoriesOf(result)
		}
		switch clash, isClash := errors.AsType[*pipeline.Clash](err); {
		case isClash && v.separate(clash):
			fleet.Variants = nil
		case err != nil:
			return nil, v.explain(err)
		case v.builtItsCell():
			if v.cell > 0 { // the first may stay alone, and is then printed as it is
				v.sharing.share(result)
			}
			fleet.Variants = append(fleet.Variants, newVariant(result, v.partition.Cells[v.cell].Clusters))
		}
	}
	fleet.Inventory, fleet.Warnings = v.inventories.All, v.warnings
	results := make([]*Result, len(fleet.Variants))
	for i, variant := range fleet.Variants {
		results[i] = variant.Result
	}
	if err := b.validate(results...); err != nil {
		return nil, err
	}
	if err := fleet.finish(); err != nil {
		return nil, err
	}
	return fleet, nil
}

// buildNext reads no bare folder again: its inventory and its overrides grow with the variants.
func (b Builder) buildNext(ctx context.Context, path string, built []Variant) (*Result, error) {
	if len(built) == 0 || built[0].bare == nil {
		return b.Build(ctx, path)
	}
	s := &session{Builder: b, ctx: ctx, result: Result{Sources: map[object.ID]Source{}, Propagation: built[0].Propagation, Validations: built[0].Validations}}
	return &s.result, s.inflateBare(*built[0].bare)
}

// planner makes the plans of the releases of one path.
type planner struct {
	ctx         context.Context // a Builder calls back without one
	builder     Builder
	inventories placement.Inventories
	warnings    []error
}

func newPlanner(ctx context.Context, b Builder) planner {
	return planner{ctx: ctx, builder: b, inventories: placement.Inventories{Limits: b.Pipeline.Limits}}
}

// around returns an Adjust that follows the caller's, and asks for the choice of each release that has a placement.
func (p *planner) around(choose func(*release.Config, *api.Release) (placement.Choice, error)) func(*release.Config) error {
	return func(config *release.Config) error {
		if p.builder.Adjust != nil {
			if err := p.builder.Adjust(config); err != nil {
				return err
			}
		}
		var faults []error
		for i := range config.Releases {
			if spec := &config.Releases[i]; spec.Placement != nil {
				choice, err := choose(config, spec)
				faults = append(faults, diag.Place{Release: spec.ReleaseName}.Wrap(err))
				config.Choose(i, choice)
			}
		}
		return diag.Join(faults...)
	}
}

func (p *planner) inventoryOf(config *release.Config, release *api.Release) (*placement.Inventory, error) {
	inventory, err := p.inventories.Read(config.Root, config.Dir, release.Placement.Inventory)
	if config.PathHint != "" && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %s", err, config.PathHint)
	}
	return inventory, diag.Place{Field: "placement.inventory"}.Wrap(err)
}

func (p *planner) readInventoriesOf(result *Result) error {
	if result.Propagation == nil {
		return nil
	}
	return result.Propagation.ReadInventories(&p.inventories)
}

func (p *planner) plan(config *release.Config, release *api.Release) (*placement.Plan, error) {
	inventory, err := p.inventoryOf(config, release)
	if err != nil {
		return nil, err
	}
	seed, err := p.builder.Pipeline.TemplateSeed(config, release)
	if err != nil {
		return nil, err
	}
	var plan *placement.Plan
	if err := p.builder.Pipeline.Watch(p.ctx, func() (err error) {
		plan, err = placement.NewPlan(release.Placement, inventory, seed)
		return err
	}); err != nil {
		return nil, err
	}
	return plan, nil
}

// variants finds the cells while it builds the first: only kustomize knows the configs, once it has patched them.
type variants struct {
	planner
	partition *placement.Partition
	// releases are in the order in which every build meets them.
	releases []plannedRelease
	random   randomFields
	sharing  *sharing
	// separated has the clusters of the releases that have clashed. contested are those that would get both of
	// such a pair: the inventory has none, and one that joins it gets nothing.
	separated map[[2]string]bool
	contested placement.Set

	// cell is the one that is being built, met counts its releases so far, and taken has their choices.
	cell, met int
	taken     []int
}

type plannedRelease struct {
	*placement.Plan
	// slot is the release's place in the choices of each cell.
	slot int
	// mark is for its clusters in all variants, or empty until a variant needs it.
	mark string
}

func (v *variants) choose(config *release.Config, release *api.Release) (placement.Choice, error) {
	if v.met == len(v.releases) {
		plan, err := v.plan(config, release)
		if err != nil {
			return placement.Choice{}, err
		}
		v.warnings = append(v.warnings, diag.Place{File: config.File, Release: release.ReleaseName}.Wrap(diag.Join(plan.Warnings...)))
		v.releases = append(v.releases, plannedRelease{Plan: plan, slot: len(v.partition.Cells[0].Choices)})
		if err := v.partition.Divide(plan.Choices, v.inventories.All); err != nil {
			return placement.Choice{}, err
		}
	}
	planned, cell := &v.releases[v.met], v.partition.Cells[v.cell]
	v.met, v.taken = v.met+1, append(v.taken, cell.Choices[planned.slot])
	choice := planned.Choices[cell.Choices[planned.slot]]
	choice.Clusters = planned.Clusters.And(cell.Clusters).Minus(v.contested)
	if v.cell > 0 && v.contested.IsEmpty() {
		if planned.mark == "" {
			planned.mark = markText(release, planned.Clusters)
		}
		v.sharing.wider[releaseMark{release.ID(), markText(release, choice.Clusters)}] = planned.mark
	}
	return choice, nil
}

// builtItsCell is false where an inventory has shown, in the middle of a build, that its cell has no cluster.
func (v *variants) builtItsCell() bool {
	choices := v.partition.Cells[v.cell].Choices
	return slices.EqualFunc(v.taken, v.releases[:v.met], func(taken int, r plannedRelease) bool { return choices[r.slot] == taken })
}

// separate gives two releases that disagree on an object builds of their own, if no cluster gets both.
func (v *variants) separate(clash *pipeline.Clash) bool {
	key := [2]string{clash.First.Clusters.Key(), clash.Second.Clusters.Key()}
	if v.separated[key] {
		return false
	}
	v.separated[key] = true
	both := clash.First.Clusters.And(clash.Second.Clusters)
	if names, known := v.inventories.All.Names(both); !known || len(names) > 0 {
		return false
	}
	v.contested = placement.Union(v.contested, both)
	return v.partition.Divide([]placement.Choice{{}, {Clusters: clash.Second.Clusters}}, v.inventories.All) == nil
}

// explain says which clusters a failure is about, unless it is the first build that fails.
func (v *variants) explain(err error) error {
	if v.cell == 0 {
		return err
	}
	var faults []error
	for _, fault := range diag.Faults(err) {
		faults = append(faults, fault.Errorf("%w (in the variant for %s)", fault.Err, v.partition.Cells[v.cell].Clusters))
	}
	return diag.Join(faults...)
}
