package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// job is a build of our own making, at any size.
type job struct {
	// name chooses the job on the command line.
	name, unit   string
	usual, large int
	at           func(b *bench, charts []chart, size int) (entrant, error)
}

var jobs = []job{
	{"releases", "releases of 25 objects", 20, 200, func(b *bench, _ []chart, size int) (entrant, error) {
		releases := fields{}
		for i := range size {
			releases["r"+strconv.Itoa(i)] = fields{}
		}
		return b.synthetic(25, fields{"releases": releases}, ""), nil
	}},
	{"index", "MB of index", usualIndex / 1e6, 10 * usualIndex / 1e6, (*bench).largeIndex},
	{"objects", "objects in one chart", 500, 5000, func(b *bench, _ []chart, size int) (entrant, error) {
		return b.synthetic(size, fields{}, ""), nil
	}},
	{"edited", "objects under labels, images, a patch, a namespace, a base and a Component", 500, 5000, (*bench).edited},
	{"entries", "apps with an image, a patch and a replica count each", 50, 500, (*bench).editedEach},
	{"tenants", "overlays of one base, each with a prefix", 50, 500, (*bench).tenants},
	{"overrides", "releases with one override each, under a label", 4, 40, (*bench).overridden},
	{"more-overrides", "releases with one override each, under a label", 10, 100, (*bench).overridden},
	{"clusters", "clusters in 5 variants, to Karmada", 1000, 10000, func(b *bench, _ []chart, size int) (entrant, error) {
		return b.fleet(size), nil
	}},
	{"variants", "clusters of one large chart with a `valuesTemplate`", 3, 100, (*bench).templated},
	{"migrate", "Flux releases, migrated", 20, 200, (*bench).migrated},
}

func jobNames() (names []string) {
	for _, j := range jobs {
		names = append(names, j.name)
	}
	return names
}

// scale times each job at its usual size and at a large one.
func (b *bench) scale(charts []chart) error { return b.scaleRows(charts, jobs...) }

func (b *bench) scaleRows(charts []chart, rows ...job) error {
	fmt.Print("\n| Job | Usual | Large | Time grows | Memory grows |\n|---|---|---|---|---|\n")
	for _, j := range rows {
		usual, usualErr := j.at(b, charts, j.usual)
		large, largeErr := j.at(b, charts, j.large)
		if err := errors.Join(usualErr, largeErr); err != nil {
			return err
		}
		best, err := b.race(1, usual, large)
		if err != nil {
			return err
		}
		from, to := best[0][0], best[1][0]
		fmt.Printf("| %d to %d %s | %.2f s | %.2f s | %.1f× | %.1f× |\n", j.usual, j.large, j.unit,
			from.seconds, to.seconds, to.seconds/from.seconds, to.megabytes/from.megabytes)
	}
	return nil
}

// references times plain files with a prefix, beside stock kustomize. That would take many minutes, so it is stopped.
func (b *bench) references([]chart) error {
	const objects, lead = 5000, 20
	var file strings.Builder
	for i := range objects / objectsPerApp {
		file.WriteString(strings.NewReplacer("NAME", "app-"+strconv.Itoa(i), "TIER", "plain").Replace(app))
	}
	ours := entrant{args: []string{b.binary, "build"}, files: map[string]string{
		"kustomization.yaml": "resources: [apps.yaml]\nnamePrefix: shop-", "apps.yaml": file.String(),
	}}
	best, err := b.race(1, ours)
	if err != nil {
		return err
	}
	took := best[0][0].seconds
	stock := entrant{args: []string{"kustomize", "build"}, files: ours.files, patience: time.Duration(lead * took * float64(time.Second))}
	start, over := time.Now(), ""
	if _, err := b.once(stock); errors.Is(err, context.DeadlineExceeded) {
		over = "over "
	} else if err != nil {
		return err
	}
	theirs := time.Since(start).Seconds()
	fmt.Printf("\n%d objects with name references and a prefix: %.2f s, stock kustomize %s%.1f s, speed %s%.0f×\n", objects, took, over, theirs, over, theirs/took)
	return nil
}
