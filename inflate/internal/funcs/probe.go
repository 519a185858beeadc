package funcs

import (
	"time"

	"github.com/helminflator/helm-inflator/internal/lib/random"
)

// Probe returns a source whose values differ from the recorded ones, for a rendering that runs beside the recorder's.
func (r *Recorder) Probe(variant random.Variant) random.Source {
	return &probe{r, variant, map[string]int{}}
}

type probe struct {
	real    *Recorder
	variant random.Variant
	calls   map[string]int
}

func (p *probe) next(function string) recorded {
	p.calls[function]++
	return p.real.await(function, p.calls[function]-1)
}

func (p *probe) Now() time.Time {
	present := p.next(Now).time
	if present.IsZero() {
		present = time.Now()
	}
	return shifted(present)
}

func (p *probe) Draw(call *random.Call) (random.Value, error) {
	if call.IsSlow() { // no two of these are alike, so the probe need not wait
		return standIn(call)
	}
	return call.Unlike(p.next(call.Function).value, p.variant)
}

// shifted moves the year, quarter, month, week, day, weekday, half of the day, hour, minute, second and millisecond,
// from any start.
func shifted(present time.Time) time.Time {
	later := present.Add(500*24*time.Hour + 13*time.Hour + 17*time.Minute + 17*time.Second + 555555555*time.Nanosecond)
	if later.Hour()/12 == present.Hour()/12 {
		return later.Add(-3 * time.Hour)
	}
	return later
}
