package pipeline

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/cache"
	"github.com/helminflator/helm-inflator/internal/lib/parallel"
	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
)

// slotsPerRelease bounds the cache, though a release's inputs change with every commit.
const slotsPerRelease = 32

// renderStore keeps renderings between runs. An entry may hold Secrets, so it is encrypted with the hash of its
// inputs and of this binary: only a run that could render the same can open it. Every failure is a miss.
type renderStore struct{ cache *cache.Cache }

// storedHead is the first part of an entry. Each object follows as YAML, after a zero byte, which YAML always escapes.
type storedHead struct {
	Rendering     rendering
	CRDs, Objects int
}

func (s renderStore) slot(subject string, key renderKey) (name string, seal cipher.AEAD) {
	if s.isOff() {
		return "", nil
	}
	secret := sha256.Sum256(slices.Concat(key[:], binaryIdentity()))
	block, err := aes.NewCipher(secret[:])
	if err != nil {
		return "", nil
	}
	seal, _ = cipher.NewGCMWithRandomNonce(block) // nil after an error
	return fmt.Sprint("rendering ", subject, " ", key[0]%slotsPerRelease), seal
}

func (s renderStore) isOff() bool { return s.cache.Dir() == "" || binaryIdentity() == nil }

func (s renderStore) write(subject string, key renderKey, entry []byte) {
	if name, seal := s.slot(subject, key); seal != nil {
		s.cache.PutRecord(name, seal.Seal(nil, nil, entry, nil))
	}
}

// read returns nil for a miss.
func (s renderStore) read(subject string, key renderKey) []byte {
	name, seal := s.slot(subject, key)
	if seal == nil {
		return nil
	}
	sealed, _ := s.cache.Record(name)
	entry, _ := seal.Open(sealed[:0], nil, sealed, nil)
	return entry
}

func (s renderStore) save(subject string, key renderKey, r *rendering) {
	if s.isOff() {
		return
	}
	bare := *r.Result
	bare.CRDs, bare.Objects, bare.Hooks = nil, nil, nil
	head, err := json.Marshal(storedHead{rendering{&bare, r.Fetched}, len(r.Result.CRDs), len(r.Result.Objects)})
	entry := append(make([]byte, 0, len(head)+int(bare.Size)), head...)
	for _, o := range slices.Concat(r.Result.CRDs, r.Result.Objects, r.Result.Hooks) {
		if err == nil {
			entry, err = yamlio.Append(append(entry, 0), map[string]any(o))
		}
	}
	if err == nil {
		s.write(subject, key, entry)
	}
}

func (s renderStore) load(subject string, key renderKey) (*rendering, bool) {
	entry := s.read(subject, key)
	if entry == nil {
		return nil, false
	}
	parts := bytes.Split(entry, []byte{0})
	var head storedHead
	objects, err := parallel.Map(parts[1:], func(document []byte) (object.Object, error) {
		value, err := yamlio.Parse(string(document)) // a copy, or one object that is kept would keep the whole entry
		fields, _ := value.(map[string]any)
		return fields, err
	})
	if err != nil || json.Unmarshal(parts[0], &head) != nil {
		return nil, false
	}
	result, firstHook := head.Rendering.Result, head.CRDs+head.Objects
	result.CRDs, result.Objects, result.Hooks = slices.Clip(objects[:head.CRDs]), slices.Clip(objects[head.CRDs:firstHook]), objects[firstHook:]
	return &head.Rendering, true
}

// storedMemo is the inflate.MemoStore of a rendering. A new memo waits for commit, since a stored rendering needs none.
type storedMemo struct {
	store   renderStore
	subject string
	key     renderKey
	pending []byte
}

func (m *storedMemo) Load() []byte { return m.store.read(m.subject, m.key) }

func (m *storedMemo) Save(memo []byte) { m.pending = memo }

func (m *storedMemo) commit() {
	if m.pending != nil {
		m.store.write(m.subject, m.key, m.pending)
	}
}

// binaryIdentity differs between any two builds, or is nil: the linker puts a hash of the whole near a binary's start.
var binaryIdentity = sync.OnceValue(func() []byte {
	const start = 64 << 10
	path, err := os.Executable()
	if err != nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	hash := sha256.New()
	if _, copyErr := io.CopyN(hash, file, start); err != nil || copyErr != nil {
		return nil
	}
	return fmt.Append(hash.Sum(nil), info.Size(), info.ModTime().UnixNano())
})
