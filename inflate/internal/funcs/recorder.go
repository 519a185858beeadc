package funcs

import (
	"crypto"
	"slices"
	"sync"
	"time"

	"github.com/helminflator/helm-inflator/internal/lib/random"
	"github.com/helminflator/helm-inflator/internal/lib/seed"
)

// Recorder is the random.Source of a rendering with no seed. It keeps its values, so that a probe can take others.
type Recorder struct {
	// StandIns are the slow draws that get a quick value in place of a real one, which must not reach the output.
	StandIns []DrawID

	// onFirst is called before the first call of each function.
	onFirst func(function string)
	// keys gets the RSA keys of the searches, which run on a spare core too.
	keys      chan crypto.Signer
	searches  int
	spareCore func() bool

	changed *sync.Cond
	values  map[string][]recorded
	ended   bool
}

// DrawID is a random function, and how many of its calls came before.
type DrawID struct {
	Function string
	Call     int
}

type recorded struct {
	call  *random.Call
	value random.Value
	// key and private are what value was made from.
	key     seed.Key
	private crypto.Signer
	took    time.Duration

	time time.Time
}

// Now is the name under which a Recorder reports every reading of the clock.
const Now = "now"

// keySearches is how many keys are looked for at once. The search for primes ends by luck, so the first of two takes
// much less time than one, and the other serves the next call.
const keySearches = 2

// NewRecorder returns a Recorder. Whenever there is a spare core, it spends that on private keys.
func NewRecorder(spareCore func() bool, onFirst func(function string)) *Recorder {
	return &Recorder{
		onFirst: onFirst, keys: make(chan crypto.Signer, keySearches), spareCore: spareCore,
		changed: sync.NewCond(new(sync.Mutex)), values: map[string][]recorded{},
	}
}

// Now implements random.Source.
func (r *Recorder) Now() time.Time {
	r.announce(Now)
	present := time.Now()
	r.update(func() { r.values[Now] = append(r.values[Now], recorded{time: present}) })
	return present
}

// Draw implements random.Source.
func (r *Recorder) Draw(call *random.Call) (random.Value, error) {
	r.announce(call.Function)
	draw, start := recorded{call: call, key: seed.Random()}, time.Now()
	var err error
	switch {
	case slices.Contains(r.StandIns, DrawID{call.Function, len(r.values[call.Function])}):
		draw.value, err = standIn(call)
	case call.KeyType == random.DSA:
		draw.value, err = random.Fresh{}.Draw(call)
	default:
		if draw.private, err = r.privateKey(call); err == nil {
			draw.value, err = call.DeriveWith(draw.key, draw.private)
		}
	}
	draw.took = time.Since(start)
	r.update(func() { r.values[call.Function] = append(r.values[call.Function], draw) })
	return draw.value, err
}

func standIn(call *random.Call) (random.Value, error) {
	return call.Unlike(random.Value{}, random.Changed)
}

func (r *Recorder) privateKey(call *random.Call) (crypto.Signer, error) {
	if call.KeyType != random.RSA2048 {
		return call.PrivateKey(seed.Random())
	}
	for ; r.searches == 0 || r.searches < keySearches && r.spareCore(); r.searches++ {
		go func() {
			private, err := call.PrivateKey(seed.Random())
			if err != nil {
				private = nil
			}
			r.keys <- private
		}()
	}
	r.searches--
	if private := <-r.keys; private != nil {
		return private, nil
	}
	return call.PrivateKey(seed.Random())
}

func (r *Recorder) announce(function string) {
	if r.values[function] == nil { // only this goroutine writes
		r.onFirst(function)
	}
}

// End tells the probes that no more values will come.
func (r *Recorder) End() { r.update(func() { r.ended = true }) }

func (r *Recorder) update(change func()) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	change()
	r.changed.Broadcast()
}

// await returns what one call of a function gave, or zero if the rendering ends without that call.
func (r *Recorder) await(function string, call int) recorded {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	for len(r.values[function]) <= call {
		if r.ended {
			return recorded{}
		}
		r.changed.Wait()
	}
	return r.values[function][call]
}
