package lockfile

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
)

// Every later release must read this file, and find these vendored names.
//
//go:embed testdata/v1.lock
var version1 string

func TestVersion1(t *testing.T) {
	for _, text := range []string{version1, "\uFEFF---\r\n" + strings.ReplaceAll(version1, "\n", "\r\n") + "---\r\n", strings.Replace(version1, `"1.10"`, "1.10", 1)} {
		lock, err := Parse([]byte(text), limits.Default())
		require.NoError(t, err)
		assert.Equal(t, "1.10.2+b.7", lock[Key{Repo: "@team", Chart: "db", Requested: "1.10"}].Version)
		assert.Equal(t, version1, string(lock.Marshal()))
		var names []string
		for _, key := range lock.Keys() {
			names = append(names, VendorName(key, lock[key]))
		}
		assert.Equal(t, []string{"db-1.10.2+b.7-111111111111.tgz", "web-v1.3.0-rc.1-222222222222.tgz", "web-1.0.0-333333333333.tgz", "values.yaml-444444444444.data"}, names)
	}
}

func TestBadLocks(t *testing.T) {
	for want, text := range map[string]string{
		"lockVersion 2, and this release reads up to 1: upgrade": "charts: {a: b}\nnew: field\nlockVersion: 2\n",
		"does not say `lockVersion: 1`":                          "",
		"line 7: field chrat not found here":                     strings.Replace(version1, "chart: db", "chrat: db", 1),
		"entry 1 needs":                                          strings.Replace(version1, "  chart: db\n", "", 1),
		"db 1.10 of @team: digest":                               strings.Replace(version1, "sha256:1", "sha256:", 1),
		"pinned in two ways":                                     version1 + "- {url: 'https://files.example/Web-1.0.0.tgz', digest: " + strings.Repeat("a", 64) + "}",
		"HELM_INFLATOR_MAX_YAML_ALIAS_NODES":                     "---\n---\nlockVersion: 1\nfiles: [&f {url: " + strings.Repeat("x", 64_000) + "}" + strings.Repeat(", *f", 1000) + "]",
		"more than one document":                                 version1 + "---\n" + version1,
	} {
		_, err := Parse([]byte(text), limits.Default())
		assert.ErrorContains(t, err, want)
	}
}

const conflicted = "<<<<<<< ours\n  version: 1.10.3\n||||||| base\n  version: 1.10.2\n=======\n  version: 1.10.4\n>>>>>>> theirs\n"

func TestMergeDropsOnlyWhatIsDisputed(t *testing.T) {
	lock, err := ParseMerged([]byte(strings.Replace(version1, "  version: 1.10.2+b.7\n", conflicted, 1)), limits.Default())
	require.NoError(t, err)
	assert.Len(t, lock, 3)
	assert.NotContains(t, lock, Key{Repo: "@team", Chart: "db", Requested: "1.10"})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(version1))
	f.Add([]byte(strings.Replace(version1, "  version: 1.10.2+b.7\n", conflicted, 1)))
	f.Add([]byte(strings.Replace(version1, "chart: db", `chart: "../\n: #"`, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		lock, err := ParseMerged(data, limits.Default())
		if err != nil {
			return
		}
		again, err := Parse(lock.Marshal(), limits.Default())
		require.NoError(t, err)
		require.Equal(t, lock, again)
		for key, pin := range lock {
			name := VendorName(key, pin)
			require.True(t, IsCopyName(name, pin.Digest) && !strings.ContainsAny(name, `/\:`), name)
		}
	})
}
