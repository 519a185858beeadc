package registry_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/registry"
)

const lockName = "helm-inflator.lock"

func everything(string) bool { return true }

// publisher is either kind of server.
type publisher struct {
	*server
	web     func(version string) registry.Request
	publish func(version, mark string)
}

func eachPublisher(t *testing.T, test func(*testing.T, *machine, publisher)) {
	t.Run("http", func(t *testing.T) {
		repo := newRepository(t, "1.0.0")
		test(t, newMachine(t), publisher{repo.server, repo.web, func(version, mark string) { repo.publish("web", version, pack("web", version, mark)) }})
	})
	t.Run("oci", func(t *testing.T) {
		oci := newRegistry(t, "1.0.0")
		test(t, newMachine(t), publisher{oci.server, oci.web, func(version, mark string) { oci.publish(version, pack("web", version, mark)) }})
	})
}

func TestLockHoldsARange(t *testing.T) {
	eachPublisher(t, func(t *testing.T, m *machine, p publisher) {
		m.write(files{"apps/prod/x": ""})
		web := inDir(p.web("^1"), "apps/prod")
		assert.Regexp(t, "REQUIRE_LOCK is set: run `helm-inflator lock`", m.refusal(web, "HELM_INFLATOR_REQUIRE_LOCK=1"))
		m.lock(registry.Relock{}, web)
		p.publish("1.1.0", "first")
		p.requests()

		chart := m.fetch(web, "HELM_INFLATOR_REQUIRE_LOCK=1")
		assert.Equal(t, "1.0.0", chart.Version)
		assert.True(t, chart.Pinned)
		assert.Regexp(t, `^chart: web 1.1.0 of \S+ is not in //helm-inflator.lock: run .helm-inflator lock`, m.refusal(p.web("1.1.0")))
		assert.Empty(t, m.lock(registry.Relock{}, web))
		assert.Empty(t, p.paths())
		assert.Equal(t, "1.0.0", m.fetch(web, noCache).Version)

		assert.Equal(t, []registry.LockChange{{File: lockName, Action: "change", Entry: "web ^1 of " + web.Repo, From: "1.0.0", To: "1.1.0"}},
			m.lock(registry.Relock{Update: everything}, web))
		assert.Equal(t, "1.1.0", m.fetch(web).Version)
	})
}

func TestRepublishedChartIsRefused(t *testing.T) {
	eachPublisher(t, func(t *testing.T, m *machine, p publisher) {
		m.lock(registry.Relock{}, p.web("1.0.0"))
		before := m.read(lockName)
		p.publish("1.0.0", "swapped")
		assert.Equal(t, digestOf(pack("web", "1.0.0", "first")), m.fetch(p.web("1.0.0")).Digest)
		require.NoError(t, os.RemoveAll(m.cache()))
		assert.Regexp(t, "has changed since it was locked.*"+digestOf(pack("web", "1.0.0", "swapped")), m.refusal(p.web("1.0.0")))

		for _, attempt := range []struct {
			relock  registry.Relock
			version string
		}{{registry.Relock{}, "1.0.0"}, {registry.Relock{Update: everything}, "1.0.0"}, {registry.Relock{}, "^1"}} {
			_, err := m.relock(attempt.relock, p.web(attempt.version))
			require.ErrorContains(t, err, "has changed since it was locked")
		}
		assert.Equal(t, before, m.read(lockName))
	})
}

func TestDigestPinsWithoutALock(t *testing.T) {
	eachPublisher(t, func(t *testing.T, m *machine, p publisher) {
		web := p.web("^1")
		web.Digest = digestOf(pack("web", "1.0.0", "first"))
		p.publish("1.1.0", "first")
		assert.Equal(t, "1.0.0", m.fetch(web).Version)
		p.requests()
		assert.True(t, m.fetch(web).Pinned)
		assert.Empty(t, p.paths())

		web.Version = "1.1.0"
		assert.Regexp(t, "^digest: .* not "+web.Digest, m.refusal(web))
		m.lock(registry.Relock{}, p.web("1.1.0"))
		assert.Regexp(t, "^digest: is .*, but //helm-inflator.lock pins", m.refusal(web))
	})
}

func TestSpellingsShareAnEntry(t *testing.T) {
	m, repo, oci := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0")
	m.lock(registry.Relock{}, repo.web("1.0.0"), oci.web("1.0.0"))
	m.fetch(registry.Request{Repo: repo.URL + "/", Chart: "web", Version: "1.0.0", Devel: true})
	m.fetch(registry.Request{Chart: oci.repo() + "/web", Version: "1.0.0"})
	m.fetch(registry.Request{Chart: oci.repo() + "/web:1.0.0"})
}

func TestWhichLockIsWritten(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0", "2.0.0", "3.0.0")
	m.write(files{"a/x": "", "b/x": "", "own/x": ""})
	one, two, three := inDir(repo.web("1.0.0"), "a"), inDir(repo.web("2.0.0"), "b"), inDir(repo.web("3.0.0"), "own")

	_, err := m.relock(registry.Relock{Dir: "a"}, two)
	require.ErrorContains(t, err, "it is fetched from //b, where a lock in //a would not be found")

	m.lock(registry.Relock{Dir: "own"}, three)
	m.lock(registry.Relock{}, one, two, three)
	assert.NotContains(t, m.read(lockName), "3.0.0")
	assert.Contains(t, m.read("own/"+lockName), "3.0.0")

	assert.Empty(t, m.lock(registry.Relock{Dir: "a"}, one), "the lock above keeps what others need")
	assert.NoFileExists(t, filepath.Join(m.root, "a", lockName))
	assert.Equal(t, []registry.LockChange{{File: lockName, Action: "remove", Entry: "web 2.0.0 of " + repo.URL, From: "2.0.0"}}, m.lock(registry.Relock{}, one))
}

func TestRemoteFilesArePinned(t *testing.T) {
	m, repo := newMachine(t), newRepository(t)
	repo.serve("values.yaml", "a: 1")
	url := repo.URL + "/values.yaml?ref=main"
	options := m.options(nil)
	options.Relock = &registry.Relock{Dir: m.root, Vendor: true}
	client, err := registry.New(options)
	require.NoError(t, err)
	_, err = client.Get(t.Context(), m.root, url)
	require.NoError(t, err)
	plan, err := client.PlanLock()
	require.NoError(t, err)
	require.NoError(t, plan.Write())

	repo.serve("values.yaml", "a: 2")
	repo.requests()
	get := func(env ...string) (string, error) {
		data, err := m.client(env...).Get(t.Context(), m.root, url)
		return string(data), err
	}
	vendored, _ := get(noCache)
	require.NoError(t, os.RemoveAll(filepath.Join(m.root, "helm-inflator.vendor")))
	cached, _ := get()
	assert.Equal(t, []string{"a: 1", "a: 1"}, []string{vendored, cached})
	assert.Empty(t, repo.paths())
	_, err = get(noCache)
	require.ErrorContains(t, err, "has changed since it was locked")
	_, err = m.client().Get(t.Context(), m.root, repo.URL+"/other.yaml")
	require.ErrorContains(t, err, "is not in //helm-inflator.lock")
}

func TestVendor(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0", "2.0.0")
	byURL := registry.Request{Chart: repo.URL + "/web-2.0.0.tgz"}
	m.lock(registry.Relock{Vendor: true}, repo.web("1.0.0"), byURL)
	repo.requests()
	m.fetch(repo.web("1.0.0"), noCache)
	m.fetch(byURL, noCache)
	assert.Empty(t, repo.paths())

	copied := "helm-inflator.vendor/web-1.0.0-" + digestOf(pack("web", "1.0.0", "first"))[7:19] + ".tgz"
	m.write(files{copied: pack("web", "1.0.0", "swapped"), "helm-inflator.vendor/README.md": "ours"})
	assert.Regexp(t, "^chart: //"+copied+": it has sha256", m.refusal(repo.web("1.0.0")))

	changes := m.lock(registry.Relock{}, repo.web("1.0.0"))
	assert.Contains(t, changes, registry.LockChange{File: copied, Action: "change"})
	m.fetch(repo.web("1.0.0"), noCache, offline)
	entries, err := os.ReadDir(filepath.Join(m.root, "helm-inflator.vendor"))
	require.NoError(t, err)
	assert.Len(t, entries, 3, "the archive, .gitattributes and the user's file")
}

func TestLockResolvesAMergeConflict(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0", "2.0.0")
	m.lock(registry.Relock{}, repo.web("^1"))
	ours := m.read(lockName)
	m.lock(registry.Relock{}, repo.web("^2"))
	m.write(files{lockName: "<<<<<<< HEAD\n" + ours + "=======\n" + m.read(lockName) + ">>>>>>> other\n"})
	repo.publish("web", "1.1.0", pack("web", "1.1.0", "first"))

	assert.Contains(t, m.refusal(repo.web("^1")), "conflict markers")
	m.lock(registry.Relock{}, repo.web("^1"), repo.web("^2"))
	assert.Equal(t, "1.0.0", m.fetch(repo.web("^1")).Version)

	m.write(files{lockName: strings.Replace(m.read(lockName), "version: 1.0.0", "version: 3.0.0", 1)})
	assert.Contains(t, m.refusal(repo.web("^1")), "at 3.0.0, which does not match")
}
