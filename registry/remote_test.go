package registry_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/registry"
)

func TestVersionRules(t *testing.T) {
	published := []string{"0.9.0", "1.2.3", "1.2.4+b.7", "1.10.0", "1.11.0-rc.1", "v0.5.0", "2.0.0-beta.1"}
	m, repo, oci := newMachine(t), newRepository(t, published...), newRegistry(t, published...)
	for _, tag := range []string{"latest", "20260101", "sha256-abc.sig"} {
		oci.publish(tag, pack("web", "9.9.9", "stray"))
	}
	for _, web := range []func(string) registry.Request{repo.web, oci.web} {
		for version, want := range map[string]string{
			"1.2.3": "1.2.3", "v1.2.3": "1.2.3", "0.5.0": "v0.5.0", "v0.5.0": "v0.5.0", "~0.5": "v0.5.0", "1.2.4": "1.2.4+b.7", "1.2.4+b.7": "1.2.4+b.7",
			"1.2": "1.2.4+b.7", "*": "1.10.0", "^1": "1.10.0", ">=0.1.0 <1.0.0": "0.9.0", "^1.0.0-0": "1.11.0-rc.1", "2.0.0-beta.1": "2.0.0-beta.1",
		} {
			assert.Equal(t, want, m.fetch(web(version)).Version, "%+v", web(version))
		}
		devel := web("*")
		devel.Devel = true
		assert.Equal(t, "2.0.0-beta.1", m.fetch(devel).Version)
		assert.Regexp(t, `^version: .* no version that matches "3.0.0"; it has 2.0.0-beta.1, 1.11.0-rc.1, 1.10.0`, m.refusal(web("3.0.0")))
		assert.Contains(t, m.refusal(web(">1.10.0")), "`devel: true` admits the prerelease 2.0.0-beta.1")
		assert.Regexp(t, `^version: is not set`, m.refusal(web("")))
		assert.Regexp(t, `^version: "latest" .*"\*" is the newest`, m.refusal(web("latest")))

		all, err := m.client().Versions(t.Context(), web("1.2.3"))
		require.NoError(t, err)
		require.Len(t, all, len(published))
		assert.Equal(t, []string{"2.0.0-beta.1", "v0.5.0"}, []string{all[0].Version, all[len(all)-1].Version})
	}
}

func TestBadReferences(t *testing.T) {
	m, repo, oci := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0")
	oci.manifest("2.0.0", "application/vnd.oci.image.config.v1+json", nil, oci.blob("application/vnd.oci.image.layer.v1.tar", "x"))
	empty, page := newRepository(t), newRepository(t)
	page.serve("index.yaml", "<!DOCTYPE html>")
	for want, request := range map[string]registry.Request{
		`^chart: .* has no chart "wbe"; it has web; did you mean "web"\?`: {Repo: repo.URL, Chart: "wbe"},
		`^chart: .*the registry has no such chart$`:                       {Repo: oci.repo(), Chart: "wbe"},
		`repo must not end in the chart's name`:                           {Repo: oci.repo() + "/web", Chart: "web"},
		`^chart: .* is not a Helm chart`:                                  {Repo: oci.repo(), Chart: "web"},
		`lower-case letters`:                                              {Repo: oci.repo(), Chart: "Web"},
		`^repo: .*/index.yaml: 404 Not Found: there is no chart repo`:     {Repo: empty.URL, Chart: "web"},
		`index.yaml: it is a web page`:                                    {Repo: page.URL, Chart: "web"},
		`^repo: .* has a login in it`:                                     {Repo: "http://user:" + secret + "@" + repo.host(), Chart: "web"},
		`^repo: "http://\*\*\*@.* is not an https`:                        {Repo: "http://user:" + secret + "%zz@" + repo.host(), Chart: "web"},
		`^repo: .*write "@stable"`:                                        {Repo: "stable", Chart: "web"},
		`^repo: .* no HTTP or OCI repository "stable"`:                    {Repo: "@stable", Chart: "web"},
		`^chart: .*write the name alone \(web\)`:                          {Repo: repo.URL, Chart: "stable/web"},
		`^version: is \*, but the tag in chart is 1.0.0`:                  {Chart: oci.repo() + "/web:1.0.0"},
		`^chart: .*/none.tgz: 404 Not Found$`:                             {Chart: repo.URL + "/none.tgz?sig=" + secret},
	} {
		request.Version = "*"
		assert.Regexp(t, want, m.refusal(request))
	}
}

func TestOCIReferences(t *testing.T) {
	m, oci := newMachine(t), newRegistry(t, "1.0.0")
	archive := pack("web", "1.1.0+b.1", "first")
	manifest := string(oci.publish("1.1.0+b.1", archive).Digest)
	for _, suffix := range []string{":1.1.0_b.1", ":1.1.0+b.1", "@" + manifest, ":1.1.0_b.1@" + manifest, ":latest@" + manifest} {
		chart := m.fetch(registry.Request{Chart: oci.repo() + "/web" + suffix})
		assert.Equal(t, digestOf(archive), chart.Digest, suffix)
		assert.Equal(t, strings.Contains(suffix, "@"), chart.Pinned, suffix)
	}
	assert.Equal(t, "1.0.0", m.fetch(registry.Request{Repo: "oci://" + oci.host(), Chart: "charts/web", Version: "1.0.0"}).Version)
	oci.requests()
	assert.Regexp(t, `^version: .* has version 1.1.0\+b.1`, m.refusal(registry.Request{Chart: oci.repo() + "/web@" + manifest, Version: "1.0.0"}))
	oci.requests()
	m.fetch(registry.Request{Chart: oci.repo() + "/web@" + manifest})
	assert.Empty(t, oci.paths())
	assert.Contains(t, m.refusal(oci.web("1.1.0+b.2")), "no version that matches")
}

func TestPagedTags(t *testing.T) {
	m, oci := newMachine(t), newRegistry(t, "1.0.0", "1.1.0", "1.2.0")
	next := map[string]string{"": "1.0.0", "1.0.0": "1.1.0", "1.1.0": "1.2.0"}
	oci.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/tags/list") {
			return false
		}
		tag := next[r.URL.Query().Get("last")]
		if next[tag] != "" {
			w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, tag))
		}
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": {tag}})
		return true
	})
	assert.Equal(t, "1.2.0", m.fetch(oci.web("^1")).Version)
}

func TestLinksOfAnIndex(t *testing.T) {
	m, repo, other, oci := newMachine(t), newRepository(t), newRepository(t, "2.0.0"), newRegistry(t, "3.0.0", "4.0.0")
	repo.serve("one.tgz", pack("web", "1.0.0", "first"))
	repo.list("web", "1.0.0", "../files/one.tgz", "")
	repo.list("web", "2.0.0", other.URL+"/web-2.0.0.tgz", digestOf(pack("web", "2.0.0", "first")))
	repo.list("web", "3.0.0", oci.repo()+"/web:3.0.0", digestOf(pack("web", "3.0.0", "first")))
	repo.list("web", "4.0.0", oci.repo()+"/web", "")
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0", "4.0.0"} {
		assert.Equal(t, version, m.fetch(registry.Request{Repo: repo.URL + "/a/b/?sig=1", Chart: "web", Version: version}).Version)
	}
	assert.Equal(t, "/a/files/one.tgz?sig=1", repo.requests()[1].RequestURI)
}

func TestDownloadsAreCheckedAgainstTheirServer(t *testing.T) {
	m, repo, oci := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0")
	repo.serve("web-1.0.0.tgz", pack("web", "1.0.0", "swapped"))
	assert.Contains(t, m.refusal(repo.web("1.0.0")), "but the index gives "+digestOf(pack("web", "1.0.0", "first")))
	repo.list("web", "1.0.0", oci.repo()+"/web:1.0.0", digestOf("other"))
	assert.Contains(t, m.refusal(repo.web("1.0.0")), "but the index gives "+digestOf("other"))

	oci.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/blobs/") {
			_, _ = w.Write(make([]byte, len(pack("web", "1.0.0", "first"))))
		}
		return strings.Contains(r.URL.Path, "/blobs/")
	})
	assert.Contains(t, m.refusal(oci.web("1.0.0")), "does not match the digest")
}

func TestArchiveLabelledAsGzipEncoded(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0")
	repo.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		return false
	})
	assert.Equal(t, digestOf(pack("web", "1.0.0", "first")), m.fetch(repo.web("1.0.0")).Digest)
}

func TestEachThingIsFetchedOnceARun(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0", "2.0.0")
	repo.serve("values.yaml", "a: 1")
	client := m.client(noCache)
	var running sync.WaitGroup
	for _, version := range slices.Repeat([]string{"1.0.0", "^1", "2.0.0", "*"}, 8) {
		running.Go(func() {
			_, err := m.try(client, repo.web(version))
			assert.NoError(t, err)
			data, err := client.Get(t.Context(), m.root, repo.URL+"/values.yaml")
			assert.NoError(t, err)
			assert.Equal(t, "a: 1", string(data))
		})
	}
	running.Wait()
	assert.ElementsMatch(t, []string{"/index.yaml", "/web-1.0.0.tgz", "/web-2.0.0.tgz", "/values.yaml"}, repo.paths())
}
