package placement

import (
	"errors"
	"slices"
)

// Cell is clusters that get the same choice of every release, and so share one build.
type Cell struct {
	Clusters Set
	// Choices has an index for each plan that has divided the cell, in order.
	Choices []int
}

// Partition is cells that share no cluster.
type Partition struct {
	Cells []Cell
	// choices counts those of all plans so far.
	choices int
}

// mostOpenCells bounds the combinations of selectors that are built in case a cluster has them.
const mostOpenCells = 256

var errTooManyCells = errors.New("the overrides of the releases combine in too many ways to build them all: set placement.inventory, and only those of real clusters are built")

// NewPartition returns one cell of all clusters.
func NewPartition() *Partition { return &Partition{Cells: []Cell{{Clusters: Every()}}} }

// Divide splits each cell by the choices of one plan. Clusters that do not get the release go with its first choice,
// which saves a build.
func (p *Partition) Divide(choices []Choice, inventory *Inventory) error {
	parts := make([]Set, len(choices))
	for i := 1; i < len(choices); i++ {
		parts[i] = choices[i].Clusters
	}
	parts[0] = Every().Minus(Union(parts...))
	index := indexSets(parts)
	p.choices += len(choices)

	var cells []Cell
	open := 0
	for _, cell := range p.Cells {
		for _, i := range index.near(cell.Clusters) {
			clusters := inventory.settle(Union(cell.Clusters.And(parts[i])))
			if clusters.IsEmpty() {
				continue
			}
			if _, finite := clusters.candidates(); !finite {
				open++
			}
			cells = append(cells, Cell{clusters, append(slices.Clone(cell.Choices), i)})
		}
	}
	if p.Cells = cells; open <= max(mostOpenCells, p.choices) {
		return nil
	} else if inventory == nil {
		return errTooManyCells
	}
	for i, cell := range p.Cells {
		names, _ := inventory.Names(cell.Clusters)
		p.Cells[i].Clusters = Named(names...)
	}
	p.Cells = slices.DeleteFunc(p.Cells, func(cell Cell) bool { return cell.Clusters.IsEmpty() })
	return nil
}

// Index finds, among many sets, the few that a cluster can be in.
type Index struct {
	sets   []Set
	byName map[string][]int
	open   []int
}

func indexSets(sets []Set) *Index {
	index := &Index{sets: sets, byName: map[string][]int{}}
	for i, set := range sets {
		names, finite := set.candidates()
		if !finite {
			index.open = append(index.open, i)
		}
		for _, name := range names {
			index.byName[name] = append(index.byName[name], i)
		}
	}
	return index
}

// NewIndex indexes the sets of some items.
func NewIndex[T any](items []T, setOf func(T) Set) *Index {
	sets := make([]Set, len(items))
	for i, item := range items {
		sets[i] = setOf(item)
	}
	return indexSets(sets)
}

// near returns the positions of the sets that may overlap s, in order.
func (index *Index) near(s Set) []int {
	names, finite := s.candidates()
	if !finite {
		all := make([]int, len(index.sets))
		for i := range all {
			all[i] = i
		}
		return all
	}
	near := slices.Clone(index.open)
	for _, name := range names {
		near = append(near, index.byName[name]...)
	}
	slices.Sort(near)
	return slices.Compact(near)
}

// Find returns the position of the first set that has a cluster, or -1.
func (index *Index) Find(cluster *Cluster) (int, error) {
	for _, i := range index.near(Named(cluster.Name)) {
		if found, err := cluster.In(index.sets[i]); found || err != nil {
			return i, err
		}
	}
	return -1, nil
}
