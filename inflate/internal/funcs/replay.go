package funcs

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/helminflator/helm-inflator/internal/lib/random"
)

// SlowDraws returns the keys and password hashes of an ended rendering, by whether a file of output has them as they
// are or in base64. The unseen ones may be there in another form, which only a Replay can tell.
func (r *Recorder) SlowDraws(output []string) (seen, unseen []DrawID) {
	for _, function := range slices.Sorted(maps.Keys(r.values)) {
		for i, draw := range r.values[function] {
			shows := func(text string) bool { return holds(text, draw.value.Text) || holds(text, draw.value.Certificate) }
			switch {
			case draw.call == nil || !draw.call.IsSlow():
			case slices.ContainsFunc(output, shows):
				seen = append(seen, DrawID{function, i})
			default:
				unseen = append(unseen, DrawID{function, i})
			}
		}
	}
	return seen, unseen
}

// TimeOf returns how long an ended rendering waited for some of its draws.
func (r *Recorder) TimeOf(draws []DrawID) (total time.Duration) {
	for _, id := range draws {
		total += r.values[id.Function][id.Call].took
	}
	return total
}

// holds looks for a hash, or for the first line inside a PEM block, which indent leaves whole.
func holds(output, value string) bool {
	if lines := strings.SplitN(value, "\n", 3); len(lines) > 1 {
		value = lines[1]
	}
	if value == "" {
		return false
	}
	for start := range 3 { // base64 takes three bytes at a time
		part := value[start:]
		if strings.Contains(output, base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3]))) {
			return true
		}
	}
	return strings.Contains(output, value)
}

// Replay returns a source that repeats an ended rendering, but for stand-ins in place of some draws.
func (r *Recorder) Replay(standIns []DrawID) random.Source {
	return &replay{probe{real: r, calls: map[string]int{}}, standIns}
}

type replay struct {
	position probe
	standIns []DrawID
}

const errOtherCall = random.Error("the recorded rendering did not make this call")

func (r *replay) Now() time.Time { return r.position.next(Now).time }

func (r *replay) Draw(call *random.Call) (random.Value, error) {
	id := DrawID{call.Function, r.position.calls[call.Function]}
	switch draw := r.position.next(call.Function); {
	case slices.Contains(r.standIns, id):
		other := *call
		if other.KeyType != "" { // not the type of a Recorder's stand-in, so that even a key's header differs
			other.KeyType = random.Ed25519
		}
		return standIn(&other)
	case draw.call == nil || !slices.Equal(call.Inputs, draw.call.Inputs):
		return random.Value{}, errOtherCall
	case draw.value.Certificate != "": // it also depends on its CA, its names and a key that it is given
		return call.DeriveWith(draw.key, draw.private)
	default:
		return draw.value, nil
	}
}
