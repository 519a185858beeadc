package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/placement"
	"github.com/helminflator/helm-inflator/internal/release"
)

// ForCluster builds what one cluster gets, with no marks, and renders no other variant. The labels go over those
// of the inventory. If they are nil and no inventory has the cluster, a selector is a placement.ErrNeedsLabels.
func (b Builder) ForCluster(ctx context.Context, path, name string, labels map[string]string) (*Result, error) {
	one := &oneCluster{planner: newPlanner(ctx, b), name: name, labels: labels}
	b.Adjust = one.around(one.choose)
	for {
		one.undecided = nil
		result, err := b.Build(ctx, path)
		if err == nil {
			err = one.readInventoriesOf(result)
		}
		cluster := one.cluster()
		switch {
		case cluster.Labels == nil && one.inventories.All != nil:
			return nil, fmt.Errorf("%w, so %w", one.inventories.All.Check(name), placement.ErrNeedsLabels)
		case one.undecided != nil && cluster.Labels == nil:
			return nil, one.undecided
		case one.undecided != nil: // a later config has named the inventory
			continue
		case err != nil:
			return nil, err
		}
		if err := b.validate(result); err != nil {
			return nil, err
		}
		return result.viewOf(cluster, MarksUnder(result.Propagation))
	}
}

type oneCluster struct {
	planner
	name   string
	labels map[string]string
	// undecided is the first question that needed the cluster's labels before they were known.
	undecided error
}

func (c *oneCluster) cluster() *placement.Cluster {
	listed := c.inventories.All.Find(c.name)
	if listed == nil {
		return &placement.Cluster{Name: c.name, Labels: c.labels}
	}
	labels := maps.Clone(listed.Labels)
	maps.Copy(labels, c.labels)
	return &placement.Cluster{Name: c.name, Labels: labels}
}

func (c *oneCluster) choose(config *release.Config, spec *api.Release) (placement.Choice, error) {
	inventory, err := c.inventoryOf(config, spec)
	if err != nil {
		return placement.Choice{}, err
	}
	seed, err := c.builder.Pipeline.TemplateSeed(config, spec)
	if err != nil {
		return placement.Choice{}, err
	}
	var choice placement.Choice
	var selected bool
	cluster := c.cluster()
	err = c.builder.Pipeline.Watch(c.ctx, func() (err error) {
		choice, selected, err = placement.ChoiceFor(spec.Placement, inventory, cluster, seed)
		return err
	})
	switch {
	case errors.Is(err, placement.ErrNeedsLabels):
		if c.undecided == nil {
			c.undecided = (&release.Release{Spec: *spec, Config: config}).Place().At("placement").Wrap(err)
		}
	case err != nil:
		return placement.Choice{}, err
	case selected:
		return choice, nil
	}
	// The release is inflated all the same, for the patches that aim at it, and with values that some cluster has.
	if plan, err := c.plan(config, spec); err == nil {
		return placement.Choice{Overrides: plan.Choices[0].Overrides, Values: plan.Choices[0].Values}, nil
	}
	return placement.Choice{}, nil
}

// MarksUnder returns a reader of marks that falls back on the placement of a Propagation, which may be nil.
func MarksUnder(p *config.Propagation) *placement.Marks {
	if p == nil {
		return &placement.Marks{}
	}
	return &placement.Marks{Fallback: placement.MarkOf(p.Placement)}
}

// viewOf keeps the objects that a cluster gets, and the releases that make them.
func (r *Result) viewOf(cluster *placement.Cluster, marks *placement.Marks) (*Result, error) {
	objects, err := marks.View(r.Objects, cluster)
	if err != nil {
		return nil, err
	}
	view := &Result{Objects: objects, Sources: r.Sources, Warnings: slices.Clip(r.Warnings)}
	present := map[*release.Release]bool{}
	for _, o := range objects {
		present[r.Sources[o.ID()].Release] = true
	}
	view.Releases = slices.DeleteFunc(slices.Clone(r.Releases), func(each *release.Release) bool { return !present[each] })
	return view, nil
}

// ClusterResult is what one cluster gets.
type ClusterResult struct {
	Name string
	*Result
}

// PerCluster returns what each cluster gets, by name: those of the inventory, and those that a mark names.
func (f *Fleet) PerCluster() ([]ClusterResult, error) {
	marks := MarksUnder(f.Variants[0].Propagation)
	names, err := f.clusterNames(marks)
	if err != nil {
		return nil, err
	}
	index := placement.NewIndex(f.Variants, func(v Variant) placement.Set { return v.Clusters })
	results := make([]ClusterResult, len(names))
	for i, name := range names {
		cluster := f.Inventory.Find(name)
		if cluster == nil {
			cluster = &placement.Cluster{Name: name}
		}
		position, err := index.Find(cluster)
		if err == nil && position < 0 {
			err = f.Inventory.Check(name)
		}
		var view *Result
		if err == nil {
			view, err = f.Variants[position].viewOf(cluster, marks)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: list it in an inventory", err)
		}
		results[i] = ClusterResult{name, view}
	}
	return results, nil
}

func (f *Fleet) clusterNames(marks *placement.Marks) ([]string, error) {
	names, _ := f.Inventory.Names(placement.Every())
	for _, variant := range f.Variants {
		seen := map[*placement.Mark]bool{nil: true}
		for _, o := range variant.Objects {
			mark, err := marks.Of(o)
			if err != nil {
				return nil, err
			}
			if seen[mark] {
				continue
			}
			seen[mark] = true
			named, known := f.Inventory.Names(mark.Clusters.And(variant.Clusters))
			if !known {
				return nil, fmt.Errorf("%s goes to %q, and only an inventory can tell which those are: set placement.inventory", o.ID(), mark.Clusters)
			}
			names = append(names, named...)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("the build names no cluster: give a release a placement, with clusters or an inventory")
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
