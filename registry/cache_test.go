package registry_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWarmRunOnlyRevalidates(t *testing.T) {
	m, repo, oci := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0")
	m.fetch(repo.web("^1"))
	m.fetch(oci.web("1.0.0"))
	_, _ = repo.requests(), oci.requests()

	m.fetch(repo.web("^1"))
	requests := repo.requests()
	require.Len(t, requests, 1)
	assert.NotEmpty(t, requests[0].Header.Get("If-None-Match"))
	m.fetch(oci.web("1.0.0"))
	assert.Equal(t, []string{"/v2/charts/web/manifests/1.0.0"}, oci.paths())

	repo.publish("web", "1.1.0", pack("web", "1.1.0", "first"))
	assert.Equal(t, "1.1.0", m.fetch(repo.web("^1")).Version)
	repo.requests()
	assert.Equal(t, "1.1.0", m.fetch(repo.web("^1"), offline).Version)
	assert.Equal(t, "1.0.0", m.fetch(oci.web("1.0.0"), offline).Version)
	assert.Contains(t, m.refusal(repo.web("3.0.0"), offline), "web 3.0.0 of "+repo.URL+" is neither vendored nor cached")
	assert.Empty(t, append(repo.paths(), oci.paths()...))
}

func TestRevalidationByDate(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0")
	modified := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	repo.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		stored, _ := repo.content.Load(filepath.Base(r.URL.Path))
		w.Header().Set("Date", "Wed, 01 Jan 2025 00:00:00 GMT")
		http.ServeContent(w, r, "", modified, strings.NewReader(stored.(string)))
		return true
	})
	m.fetch(repo.web("*"))
	m.fetch(repo.web("*"))
	assert.Equal(t, "Mon, 01 Jan 2024 00:00:00 GMT", repo.requests()[2].Header.Get("If-Modified-Since"))

	// Two changes within the second of the response share one date.
	modified = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, version := range []string{"1.1.0", "1.2.0"} {
		repo.publish("web", version, pack("web", version, "first"))
		assert.Equal(t, version, m.fetch(repo.web("*")).Version)
	}
}

func TestAnyDamagedEntryIsFetchedAgain(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0", "2.0.0")
	want := m.fetch(repo.web("1.0.0")).Digest
	entries, err := filepath.Glob(filepath.Join(m.cache(), "*", "*", "*"))
	require.NoError(t, err)
	require.Greater(t, len(entries), 3)
	for _, path := range entries {
		require.NoError(t, os.WriteFile(path, []byte("damaged"), 0o600))
		assert.Equal(t, want, m.fetch(repo.web("1.0.0")).Digest)
	}
	// The index is current by its ETag, but its copy is damaged.
	blobs, err := filepath.Glob(filepath.Join(m.cache(), "*", "blobs", "*"))
	require.NoError(t, err)
	for _, path := range blobs {
		require.NoError(t, os.Truncate(path, 3))
	}
	assert.Contains(t, m.refusal(withChart(repo.web("1.0.0"), "other")), "it has web")
	assert.Equal(t, want, m.fetch(repo.web("1.0.0")).Digest)
	assert.Equal(t, want, m.fetch(repo.web("1.0.0"), offline).Digest)
}

func TestRunsWithoutAWritableCache(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0")
	m.write(files{"file": ""})
	m.fetch(repo.web("1.0.0"), "HELM_INFLATOR_CACHE="+filepath.Join(m.root, "file", "cache"))
	require.Len(t, m.warnings, 1)
	assert.Contains(t, m.warnings[0], "nothing is cached")
}

func TestPrivateChartIsNotServedFromTheCacheToStrangers(t *testing.T) {
	m, repo, oci, public := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0"), newRepository(t)
	repo.intercept(demandLogin)
	oci.intercept(demandLogin)
	digest := digestOf(pack("web", "1.0.0", "first"))
	// A public index may link to a private archive, or just claim its digest.
	public.list("web", "1.0.0", repo.URL+"/web-1.0.0.tgz", digest)
	env := append(login("A", repo.URL), login("B", oci.repo())...)
	wrong := append(append([]string{}, env...), "HELM_INFLATOR_AUTH_A_PASSWORD=guess", "HELM_INFLATOR_AUTH_B_PASSWORD=guess")

	for _, url := range []string{repo.URL, oci.repo(), public.URL} {
		for _, pin := range []string{"", digest} {
			web := repo.web("1.0.0")
			web.Repo, web.Digest = url, pin
			m.fetch(web, env...)
			m.fetch(web, append(env, offline)...)
			assert.Contains(t, m.refusal(web), "401")
			assert.Contains(t, m.refusal(web, wrong...), "401")
			assert.Contains(t, m.refusal(web, offline), "neither vendored nor cached")
		}
	}
	liar := newRepository(t)
	liar.list("web", "1.0.0", "absent.tgz", digest)
	assert.Contains(t, m.refusal(liar.web("1.0.0"), env...), "404")

	require.NoError(t, filepath.WalkDir(m.cache(), func(path string, entry os.DirEntry, err error) error {
		if data, readErr := os.ReadFile(path); readErr == nil {
			assert.NotContains(t, string(data), secret, entry.Name())
		}
		return err
	}))
}
