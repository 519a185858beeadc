package inflate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/helminflator/helm-inflator/inflate/internal/funcs"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/random"
)

// Variation is what random or time functions decide about one object.
type Variation struct {
	// Object is one of the result's, or one that only another rendering would make.
	Object Object
	// Template is the file that it comes from.
	Template string
	// Fields hold the empty path where the object is not always there.
	Fields []Path
	// Others are the object as further renderings made it.
	Others []Object
}

// probes are further runs of the templates, beside the real one. They start, at the latest, when that first
// calls a random or time function, unless a memo has their output.
type probes struct {
	render renderFunc
	// left are the probes that are not started. A random number gets more than one, to meet a template's thresholds.
	left    []random.Variant
	real    *funcs.Recorder
	running sync.WaitGroup
	outputs []*map[string]string // nil inside for a probe that failed
	// called has the functions that the real rendering called.
	called map[string]bool
	// failed is set when the templates failed in a probe, or gave output that cannot be read.
	failed bool
}

func newProbes(request Request, render renderFunc) *probes {
	p := &probes{render: render, called: map[string]bool{}}
	if request.Probe {
		p.left = []random.Variant{random.Changed, random.Lowest, random.Highest}
	}
	p.real = funcs.NewRecorder(request.SpareCore, p.onFirst)
	return p
}

func (p *probes) onFirst(function string) {
	for len(p.left) > 0 && (p.outputs == nil || function == "randInt") {
		p.startNext()
	}
	p.called[function] = true
}

func (p *probes) startNext() {
	source, output := p.real.Probe(p.left[0]), new(map[string]string)
	p.left = p.left[1:]
	p.outputs = append(p.outputs, output)
	p.running.Go(func() { *output, _ = p.render(source) }) // compare reports a failure, without its cause
}

// mayDraw guesses whether a second rendering will be needed, so that it can start before the first draw.
func mayDraw(files []File) bool {
	return slices.ContainsFunc(files, func(file File) bool {
		return strings.Contains(file.Name, "templates/") && slices.ContainsFunc([]string{"randAlpha", "randNumeric", "genCA", "uuidv4", " now "},
			func(name string) bool { return bytes.Contains(file.Data, []byte(name)) })
	})
}

// renderFresh renders with new random values and the real clock, as Helm does.
func (r *rendering) renderFresh(t *templates) error {
	p := newProbes(r.request, t.render)
	defer p.running.Wait()
	if r.memo != nil {
		p.left, p.real.StandIns = nil, r.memo.Unused
	}
	if len(p.left) > 0 && t.eager {
		p.startNext()
	}
	start := time.Now()
	rendered, err := t.render(p.real)
	took := time.Since(start)
	p.real.End()
	if err := cmp.Or(t.schemaVerdict(), err); err != nil {
		return err
	}
	r.result.Unread = r.findUnread(t, rendered, func(values map[string]any) (map[string]string, error) {
		return t.renderWith(values, random.Fresh{})
	})
	documents, err := r.parseRendered(rendered)
	if err != nil {
		return err
	}
	r.sortManifests(documents)
	if r.memo != nil && r.request.Probe {
		p.outputs = append(p.outputs, r.memo.probeOutput(rendered))
	}
	r.compare(p, rendered, documents)
	r.result.Repeatable, r.result.ReadsClock = len(p.called) == 0, p.called[funcs.Now]
	r.record(t.cluster.lookups)
	if r.memo != nil {
		return r.checkMemo(t, p, rendered)
	}
	return r.saveMemo(t, p, rendered, took)
}

// compare waits for the probes, and reads only the files that came out differently.
func (r *rendering) compare(p *probes, rendered map[string]string, documents []document) {
	if p.running.Wait(); len(p.called) == 0 {
		return
	}
	made := map[string][]object.Object{}
	for _, d := range documents {
		made[d.file] = append(made[d.file], d.objects...)
	}
	found := variations{position: map[variationKey]int{}}
	for _, output := range p.outputs {
		changed := maps.Clone(rendered)
		maps.DeleteFunc(changed, func(file, text string) bool { return *output != nil && (*output)[file] == text })
		for file := range changed {
			changed[file] = (*output)[file]
		}
		// The cause is not shown, since it may quote a value.
		other, err := (&rendering{request: r.request, helm: r.helm}).parseRendered(changed)
		if *output == nil || err != nil {
			r.warn("the chart fails with other random values or a later clock, so all of its objects count as random")
			other, p.failed = nil, true
		}
		remade := map[string][]object.Object{}
		for _, d := range other {
			remade[d.file] = append(remade[d.file], d.objects...)
		}
		for _, file := range slices.Sorted(maps.Keys(changed)) {
			found.addFile(file, made[file], remade[file])
		}
	}
	r.result.Random = found.list
}

type variations struct {
	list     []Variation
	position map[variationKey]int
}

type variationKey struct {
	template string
	id       object.ID
}

// addFile pairs objects by identity, and those that are left by kind and order: their names are random.
func (v *variations) addFile(template string, made, remade []object.Object) {
	byIdentity := func(o object.Object) string { return fmt.Sprintf("%#v", o.ID()) }
	for _, keyOf := range []func(object.Object) string{byIdentity, object.Object.Kind} {
		waiting := map[string][]int{}
		for i, o := range remade {
			waiting[keyOf(o)] = append(waiting[keyOf(o)], i)
		}
		made = slices.DeleteFunc(slices.Clone(made), func(o object.Object) bool {
			key := keyOf(o)
			if len(waiting[key]) == 0 {
				return false
			}
			twin := waiting[key][0]
			v.add(template, o, randomFields(o, remade[twin]), remade[twin])
			remade[twin], waiting[key] = nil, waiting[key][1:]
			return true
		})
		remade = slices.DeleteFunc(remade, func(o object.Object) bool { return o == nil })
	}
	for _, o := range slices.Concat(made, remade) {
		v.add(template, o, []object.Path{{}})
	}
}

func (v *variations) add(template string, o object.Object, fields []object.Path, others ...object.Object) {
	if len(fields) == 0 {
		return
	}
	key := variationKey{template, o.ID()}
	if _, found := v.position[key]; !found {
		v.position[key] = len(v.list)
		v.list = append(v.list, Variation{Object: o, Template: template})
	}
	entry := &v.list[v.position[key]]
	entry.Fields, entry.Others = append(entry.Fields, fields...), append(entry.Others, others...)
	slices.SortFunc(entry.Fields, slices.Compare)
	// What lies inside a map that is named as a whole must not be shown: one probe may have taken a random key for a field.
	var outermost []object.Path
	for _, path := range entry.Fields {
		if len(outermost) == 0 || !covers(outermost[len(outermost)-1], path) {
			outermost = append(outermost, path)
		}
	}
	entry.Fields = outermost
}

// covers leaves the fields beside the empty path, which says only that the object is not always there.
func covers(outer, path object.Path) bool {
	return slices.Equal(outer, path) || len(outer) > 0 && len(outer) < len(path) && slices.Equal(outer, path[:len(outer)])
}

// randomFields names a map as a whole where its keys are random: they are values then, and must not be shown.
func randomFields(a, b object.Object) []object.Path {
	paths := object.Differences(a, b)
	parentOf := func(path object.Path) string { return path[:len(path)-1].String() }
	lacksInA, lacksInB := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		_, inA := a.At(path)
		_, inB := b.At(path)
		lacksInA[parentOf(path)] = lacksInA[parentOf(path)] || !inA
		lacksInB[parentOf(path)] = lacksInB[parentOf(path)] || !inB
	}
	for i, path := range paths {
		if lacksInA[parentOf(path)] && lacksInB[parentOf(path)] {
			paths[i] = path[:len(path)-1]
		}
	}
	return paths
}
