package inflate

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/helminflator/helm-inflator/inflate/internal/funcs"
)

// MemoStore keeps what one rendering of a chart with random output has learned, so that the next takes less time.
// Give it the same files, JSON of the Request and version of this package each time. A memo has none of a result's
// random values, but may quote the request's values. With a memo, Variation.Others come from an earlier probe, and
// so may agree with the result in a part of a random field.
type MemoStore interface {
	// Load returns what was last saved, or nil.
	Load() []byte
	Save(memo []byte)
}

// memo spares a rendering its probe, its schema check, and the keys and password hashes that it would not emit.
// A rendering that does not come out as its memo says is thrown away.
type memo struct {
	Expires time.Time
	// SchemaHasURLs is set where the schema may change while the chart does not.
	SchemaHasURLs bool
	// Unused are the slow draws that reach the output only through a checksum, or not at all.
	Unused []funcs.DrawID
	// Probed is the probe's output, for the files in which it differed.
	Probed map[string]string
	// Outcome is a hash of what must not change.
	Outcome [sha256.Size]byte
}

// memoLifetime keeps the clock of a memo's probe far ahead of the real one.
const memoLifetime = 24 * time.Hour

var errStaleMemo = errors.New("the rendering differs from its memo")

// loadMemo returns nil unless there is a memo that has not expired.
func loadMemo(request Request) *memo {
	var m memo
	if request.Memo == nil || request.Seed != nil || json.Unmarshal(request.Memo.Load(), &m) != nil {
		return nil
	}
	if left := time.Until(m.Expires); left <= 0 || left > memoLifetime {
		return nil
	}
	return &m
}

// probeOutput is what the memo's probe would have given beside a rendering that is as the memo says.
func (m *memo) probeOutput(rendered map[string]string) *map[string]string {
	output := maps.Clone(rendered)
	maps.Copy(output, m.Probed)
	return &output
}

// checkMemo fails if other fields are random than the memo says, or if a stand-in reaches the output.
func (r *rendering) checkMemo(t *templates, p *probes, rendered map[string]string) error {
	if r.outcome(p, rendered, r.memo.Probed) != r.memo.Outcome || !t.leavesUnused(p.real, r.memo.Unused, rendered) {
		return errStaleMemo
	}
	return nil
}

// saveMemo is given the time that the templates took.
func (r *rendering) saveMemo(t *templates, p *probes, rendered map[string]string, took time.Duration) error {
	// A random number often decides which draws are used, and its probe would give it away.
	if r.request.Memo == nil || r.result.Repeatable || p.failed || p.called["randInt"] {
		return nil
	}
	if took > r.request.Limits.RenderTime/8 { // a stale memo costs further renderings, within the same limit
		return nil
	}
	m := memo{Expires: time.Now().Add(memoLifetime), SchemaHasURLs: r.schemaHasURLs}
	if r.request.Probe {
		m.Probed = maps.Clone(*p.outputs[0])
		maps.DeleteFunc(m.Probed, func(file, text string) bool { return rendered[file] == text })
	}
	// Each check of stand-ins is one more rendering, so they must save more than that takes.
	seen, unseen := p.real.SlowDraws(manifestsOf(rendered))
	saved := p.real.TimeOf(unseen)
	if saved > 2*(took-saved-p.real.TimeOf(seen)) && t.leavesUnused(p.real, unseen, rendered) {
		m.Unused = unseen
	}
	m.Outcome = r.outcome(p, rendered, m.Probed)
	encoded, err := json.Marshal(m)
	if err == nil {
		r.request.Memo.Save(encoded)
	}
	return err
}

// outcome hashes which fields are random, and the files that have none.
func (r *rendering) outcome(p *probes, rendered, probed map[string]string) [sha256.Size]byte {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%#v %#v %t", p.called, r.result.Lookups, p.failed)
	for _, v := range r.result.Random {
		_, _ = fmt.Fprintf(hash, "%q %q %#v", v.Template, v.Object.Kind(), v.Fields)
	}
	for _, file := range slices.Sorted(maps.Keys(rendered)) {
		if _, varies := probed[file]; r.request.Probe && !varies {
			_, _ = fmt.Fprintf(hash, "%q %d %s", file, len(rendered[file]), rendered[file])
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

var checksum = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[0-9a-f]{64}\b`) })

// leavesUnused reports whether other values for some draws change nothing but checksums. One SHA-256 of a random key
// is as good as another.
func (t *templates) leavesUnused(recorder *funcs.Recorder, draws []funcs.DrawID, rendered map[string]string) bool {
	if len(draws) == 0 {
		return true
	}
	other, err := t.render(recorder.Replay(draws))
	return err == nil && slices.EqualFunc(manifestsOf(rendered), manifestsOf(other), func(a, b string) bool {
		return a == b || slices.Equal(checksum().Split(a, -1), checksum().Split(b, -1))
	})
}

func manifestsOf(rendered map[string]string) (texts []string) {
	for _, file := range slices.Sorted(maps.Keys(rendered)) {
		if holdsManifests(file) {
			texts = append(texts, rendered[file])
		}
	}
	return texts
}
