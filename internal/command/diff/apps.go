package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helminflator/helm-inflator/internal/build"
	"github.com/helminflator/helm-inflator/internal/build/apps"
	"github.com/helminflator/helm-inflator/internal/command/report"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/placement"
	"github.com/helminflator/helm-inflator/internal/release"
)

// App is an app that is added or removed, or that could not be compared.
type App struct {
	Action string `json:"action"`
	App    string `json:"app"`
	Kind   string `json:"kind"`
}

const notCompared = "not compared"

// owner is the app that applies an object. Both sides of an app share one.
type owner struct{ name string }

func (o *owner) String() string {
	if o == nil {
		return ""
	}
	return o.name
}

// CompareApps compares the objects of each cluster, and those of each app that stands alone. old names the old side
// in messages. An app whose comparison fails gets that error too.
func CompareApps(changes *apps.Changes, old string) *Report {
	all := &Report{Unchanged: new(len(changes.Unchanged))}
	var clusters []string
	views := map[string]*[2]view{}
	for _, change := range changes.Apps {
		app := cmp.Or(change.New, change.Old)
		if fleets, comparable := all.noteApp(change); comparable && app.Cluster == "" {
			part, err := Compare(fleets[0], fleets[1])
			if app.Fail(err); err == nil {
				all.join(part, func(w *Where) { w.App = app.FullName() })
			}
		} else if comparable {
			own := &owner{app.FullName()}
			for i, built := range []*apps.Built{change.Old, change.New} {
				if built == nil {
					continue
				}
				if views[built.Cluster] == nil {
					clusters, views[built.Cluster] = append(clusters, built.Cluster), &[2]view{{Result: new(build.Result)}, {Result: new(build.Result)}}
				}
				built.Fail(views[built.Cluster][i].add(fleets[i], own))
			}
		}
		if change.Old != nil && (change.New == nil || fmt.Sprint(change.Old.Errors) != fmt.Sprint(change.New.Errors)) {
			all.AddFailures(app.FullName(), old+": ", change.Old.Errors)
		}
		if change.New != nil {
			all.AddFailures(app.FullName(), "", change.New.Errors)
		}
		report.AddPlaceholders(&all.Gaps, app.FullName(), app.AllPlaceholders())
	}
	for _, app := range changes.Failing {
		for _, fault := range diag.Faults(app.Errors) {
			all.UnchangedFailures = append(all.UnchangedFailures, report.Note{App: app.FullName(), Text: fault.Error()})
		}
	}
	for _, cluster := range clusters {
		all.join(compare(views[cluster][0], views[cluster][1], placement.Every()), func(w *Where) { w.Clusters = []string{cluster} })
	}
	all.sort()
	return all
}

// noteApp returns the two sides without the releases that fail on either.
func (r *Report) noteApp(change apps.Change) (fleets [2]*build.Fleet, comparable bool) {
	app := cmp.Or(change.New, change.Old)
	note := func(action string) { r.Apps = append(r.Apps, App{action, app.FullName(), string(app.Kind)}) }
	switch isPaired := change.Old != nil && change.New != nil; {
	case change.Uncertain, !isPaired && app.Errors != nil, isPaired && (change.Old.Fleet == nil || change.New.Fleet == nil):
		note(notCompared)
		return fleets, false
	case change.Old == nil:
		note(added)
		return [2]*build.Fleet{nil, app.Fleet}, true
	case change.New == nil:
		note(removed)
		return [2]*build.Fleet{app.Fleet, nil}, true
	}
	// A release that fails may not know its namespace.
	failed := slices.Concat(change.Old.Failed, change.New.Failed)
	isFailed := func(made *release.Release) bool { return made != nil && slices.Contains(failed, made.Spec.ReleaseName) }
	for i, built := range []*apps.Built{change.Old, change.New} {
		fleet := *built.Fleet
		fleet.Variants, fleets[i] = slices.Clone(fleet.Variants), &fleet
		for j, variant := range fleet.Variants {
			rest := *variant.Result
			rest.Releases = slices.DeleteFunc(slices.Clone(rest.Releases), isFailed)
			rest.Objects = slices.DeleteFunc(slices.Clone(rest.Objects), func(o object.Object) bool { return isFailed(rest.Sources[o.ID()].Release) })
			fleet.Variants[j].Result = &rest
		}
	}
	return fleets, true
}

// add takes in the objects of one of a cluster's apps.
func (v *view) add(fleet *build.Fleet, app *owner) error {
	own, err := sideOf(fleet).view(fleet.Variants[0], placement.Every())
	if err != nil {
		return err
	}
	for _, l := range own.located {
		l.app = app
		v.located = append(v.located, l)
	}
	v.Objects, v.Releases = append(v.Objects, own.Objects...), append(v.Releases, own.Releases...)
	return nil
}

// moveDangers names, for each two apps, the objects that go from one to the other.
func moveDangers(pairs []pair) (dangers []Danger) {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.isMove() })
	for _, alike := range placement.GroupBy(pairs, func(p pair) [2]*owner { return [2]*owner{p.old.app, p.new.app} }) {
		var names []string
		for _, p := range alike {
			names = append(names, p.name())
		}
		from, to := alike[0].old.app, alike[0].new.app
		dangers = append(dangers, Danger{Name: objectMoved, Subject: diag.Some(names), Where: Where{App: to.name}, Detail: fmt.Sprintf(
			"moved from app %s, which may prune it before or after %s applies it: turn pruning off there until the move is done", from, to)})
	}
	return dangers
}

func (p pair) isMove() bool {
	return p.old.Object != nil && p.new.Object != nil && p.old.app != p.new.app
}
