package inflate

import (
	"crypto/rsa"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/helminflator/helm-inflator/inflate/internal/funcs"
)

// testMemos counts its saves, one for each rendering that could not use the memo.
type testMemos struct {
	saved []byte
	saves int
}

func (s *testMemos) Load() []byte { return s.saved }

func (s *testMemos) Save(encoded []byte) { s.saved, s.saves = encoded, s.saves+1 }

func (s *testMemos) read(t *testing.T) (m memo) {
	require.NoError(t, json.Unmarshal(s.saved, &m))
	return m
}

func (s *testMemos) edit(t *testing.T, change func(*memo)) {
	m := s.read(t)
	change(&m)
	var err error
	s.saved, err = json.Marshal(m)
	require.NoError(t, err)
}

func TestAMemoStandsInForTheProbe(t *testing.T) {
	chart := testChart{
		"templates/a.yaml": showing("randAlphaNum 20"),
		"templates/b.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a{{ randAlpha 20 | lower }} }}",
		"templates/c.yaml": "{apiVersion: v1, kind: Service, metadata: {name: steady}}",
	}
	memos := &testMemos{}
	first, second := chart.inflate(t, Request{Probe: true, Memo: memos}), chart.inflate(t, Request{Probe: true, Memo: memos})
	assert.Equal(t, 1, memos.saves)
	assert.NotContains(t, string(memos.saved), seenIn(first))
	assert.NotEqual(t, seenIn(first), seenIn(second))
	assert.Equal(t, []string{"ConfigMap:data.seen", "Pod:metadata.name"}, randomIn(second))
	assert.Equal(t, second.Objects[0], second.Random[0].Object)
	assert.Equal(t, first.Random[0].Others, second.Random[0].Others, "no new probe ran")
	assert.False(t, second.Repeatable)
}

func TestAValueThatEqualsTheMemosProbeIsStillFound(t *testing.T) {
	for _, expression := range []string{`randNumeric 1`, `uuidv4 | trunc 1`, `shuffle "ab"`, `randInt 0 2`} {
		memos := &testMemos{}
		for range 60 {
			result := testChart{"templates/a.yaml": showing(expression)}.inflate(t, Request{Probe: true, Memo: memos})
			require.Equal(t, []string{"ConfigMap:data.seen"}, randomIn(result), expression)
		}
	}
}

// This is how Harbor's chart makes three keys and a hash that it never emits.
func TestADrawThatOnlyAChecksumShowsGetsAStandIn(t *testing.T) {
	chart := testChart{
		"templates/secret.yaml": `{{ $ca := genCA "ca" 1 }}{{ $leaf := genSignedCert "leaf" nil nil 1 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: a}
data: {hash: {{ htpasswd "user" "word" | b64enc }} }
stringData:
  ca: {{ quote $ca.Cert }}
  cert: {{ quote $leaf.Cert }}
  key: |{{ nindent 4 $leaf.Key }}`,
		"templates/z.yaml": showing(`include (print $.Template.BasePath "/secret.yaml") . | sha256sum`),
	}
	for _, probe := range []bool{true, false} {
		memos := &testMemos{}
		first, second := chart.inflate(t, Request{Probe: probe, Memo: memos}), chart.inflate(t, Request{Probe: probe, Memo: memos})
		assert.Equal(t, 1, memos.saves)
		assert.Equal(t, []funcs.DrawID{{Function: "genCA"}, {Function: "genSignedCert"}, {Function: "htpasswd"}}, memos.read(t).Unused)
		assert.Equal(t, randomIn(first), randomIn(second))
		assert.NotEqual(t, first.Objects[1], second.Objects[1], "the checksum")

		secret := second.Objects[0]
		pair, err := tls.X509KeyPair([]byte(secret.Text("stringData", "cert")), []byte(secret.Text("stringData", "key")))
		require.NoError(t, err)
		assert.IsType(t, &rsa.PrivateKey{}, pair.PrivateKey)
		assert.Equal(t, "SHA256-RSA", pair.Leaf.SignatureAlgorithm.String())
		line, err := base64.StdEncoding.DecodeString(secret.Text("data", "hash"))
		require.NoError(t, err)
		assert.NoError(t, bcrypt.CompareHashAndPassword(line[len("user:"):], []byte("word")))
	}
}

func TestADrawThatShowsInAnyOtherWayStaysReal(t *testing.T) {
	for _, expression := range []string{
		`bcrypt "a" | b64enc | b64enc`, `bcrypt "a" | upper`, `bcrypt "a" | b32enc`, `bcrypt "a" | sha1sum`, `bcrypt "a" | encryptAES "b"`,
		`cat (include "leak" . | sha256sum) (upper .Values.hash)`,
		`(genCA "ca" 1).Key | len`, `(genSignedCert "a" nil nil 1 (genCA "ca" 1)).Cert`, `(genCAWithKey "a" 1 (genCA "ca" 1).Key).Cert`,
	} {
		memos := &testMemos{}
		testChart{
			"templates/a.yaml": showing(expression), "templates/_a.tpl": `{{ define "leak" }}{{ set .Values "hash" (bcrypt "a") }}{{ end }}`,
		}.inflate(t, Request{Memo: memos})
		assert.Empty(t, memos.read(t).Unused, expression)
	}
}

// A chart may take another branch than it took for its memo, by chance or by the clock.
func TestAStandInThatWouldBeEmittedIsReplaced(t *testing.T) {
	chart := testChart{"templates/a.yaml": showing(`bcrypt "word" | b64enc | b64enc`)}
	for _, probe := range []bool{true, false} {
		memos := &testMemos{}
		chart.inflate(t, Request{Probe: probe, Memo: memos})
		memos.edit(t, func(m *memo) { m.Unused = []funcs.DrawID{{Function: "bcrypt"}} })
		hash := []byte(seenIn(chart.inflate(t, Request{Probe: probe, Memo: memos})))
		for range 2 {
			hash, _ = base64.StdEncoding.AppendDecode(nil, hash)
		}
		assert.NoError(t, bcrypt.CompareHashAndPassword(hash, []byte("word")))
		assert.Empty(t, memos.read(t).Unused)
	}
}

func TestNotEvenTheHeaderOfAStandInIsEmitted(t *testing.T) {
	chart := testChart{"templates/a.yaml": showing(`(genCA "ca" 1).Key | splitList "\n" | first`)}
	memos := &testMemos{}
	chart.inflate(t, Request{Memo: memos})
	memos.edit(t, func(m *memo) { m.Unused = []funcs.DrawID{{Function: "genCA"}} })
	assert.Equal(t, "-----BEGIN RSA PRIVATE KEY-----", seenIn(chart.inflate(t, Request{Memo: memos})))
}

func TestAQuickKeyIsNotWorthAnotherRendering(t *testing.T) {
	memos := &testMemos{}
	testChart{"templates/a.yaml": `{{ $_ := genPrivateKey "ed25519" }}{{ range 2000000 }}{{ end }}` + showing("uuidv4")}.inflate(t, Request{Memo: memos})
	assert.Empty(t, memos.read(t).Unused)
}

func TestAMemoThatNoLongerHoldsIsReplaced(t *testing.T) {
	chart := testChart{"templates/a.yaml": showing(`cat (randAlpha 20) (lookup "v1" "Secret" "default" "a" | len)`)}
	live := clusterOf{{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "a", "namespace": "default"}}}
	for name, change := range map[string]func(*testMemos, *Request){
		"expired":      func(s *testMemos, _ *Request) { s.edit(t, func(m *memo) { m.Expires = time.Now() }) },
		"clock reset":  func(s *testMemos, _ *Request) { s.edit(t, func(m *memo) { m.Expires = m.Expires.Add(time.Hour) }) },
		"damaged":      func(s *testMemos, _ *Request) { s.saved = s.saved[:len(s.saved)/2] },
		"other lookup": func(_ *testMemos, r *Request) { r.Cluster = live },
	} {
		memos := &testMemos{}
		request := Request{Probe: true, Memo: memos}
		chart.inflate(t, request)
		change(memos, &request)
		assert.Equal(t, []string{"ConfigMap:data.seen"}, randomIn(chart.inflate(t, request)), name)
		assert.Equal(t, 2, memos.saves, name)
	}
}

func TestASchemaWithAURLIsCheckedDespiteAMemo(t *testing.T) {
	const url = "https://schemas.test/values.json"
	chart := testChart{"templates/a.yaml": showing("randAlpha 20"), "values.schema.json": `{"$ref": "` + url + `"}`}
	memos := &testMemos{}
	chart.inflate(t, Request{Memo: memos, Fetcher: documentsByURL{url: "true"}})
	require.Equal(t, 1, memos.saves)
	assert.Contains(t, chart.refusal(t, Request{Memo: memos, Fetcher: documentsByURL{url: "false"}}), "breaks the schema")
}

func TestSomeRenderingsLeaveNoMemo(t *testing.T) {
	memos := &testMemos{}
	testChart{"templates/a.yaml": showing("1")}.inflate(t, Request{Probe: true, Memo: memos})
	testChart{"templates/a.yaml": showing("randInt 0 1000000")}.inflate(t, Request{Probe: true, Memo: memos})
	testChart{"templates/a.yaml": showing("uuidv4")}.inflate(t, Request{Memo: memos, Seed: &Seed{Key: SeedKey(strings.Repeat("k", 32))}})
	testChart{"templates/a.yaml": showing("uuidv4"), "values.schema.json": "false"}.refusal(t, Request{Memo: memos})
	hurried := DefaultLimits()
	hurried.RenderTime = time.Nanosecond
	testChart{"templates/a.yaml": showing("uuidv4")}.inflate(t, Request{Memo: memos, Limits: hurried})
	assert.Zero(t, memos.saves)
}

func TestAMemoLacksARandomNameThatWasLookedUp(t *testing.T) {
	memos := &testMemos{}
	result := testChart{"templates/a.yaml": `{{ $name := randAlpha 20 }}{{ $_ := lookup "v1" "Secret" "default" $name }}` + showing("$name")}.
		inflate(t, Request{Probe: true, Memo: memos})
	require.Equal(t, 1, memos.saves)
	assert.NotContains(t, string(memos.saved), seenIn(result))
}
