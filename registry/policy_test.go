package registry_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/registry"
)

const denied = "is not under any prefix of HELM_INFLATOR_ALLOW"

func redirectTo(url string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, url+r.URL.Path, http.StatusFound)
		return true
	}
}

func TestAllowListGovernsEveryRequest(t *testing.T) {
	m, repo, other, oci, moved := newMachine(t), newRepository(t, "1.0.0"), newRepository(t, "2.0.0"), newRegistry(t, "1.0.0"), newRepository(t)
	repo.list("web", "2.0.0", other.URL+"/web-2.0.0.tgz", "")
	moved.intercept(redirectTo(other.URL))
	tokens := oci.demandToken(nil)
	m.write(files{"app/Chart.yaml": chartYAML("app", "1.0.0", `{name: web, version: 2.0.0, repository: "`+other.URL+`"}`)})
	allow := "HELM_INFLATOR_ALLOW=" + repo.URL + ", " + moved.host() + "," + oci.repo()

	cached := other.web("2.0.0")
	cached.Digest = m.fetch(cached).Digest
	other.requests()
	m.fetch(repo.web("1.0.0"), allow)
	for _, request := range []registry.Request{
		cached, repo.web("2.0.0"), moved.web("2.0.0"), oci.web("1.0.0"), {Chart: "app"}, {Chart: other.URL + "/web-2.0.0.tgz"},
		{Repo: oci.repo() + "-of-others", Chart: "web", Version: "1.0.0"},
	} {
		assert.Contains(t, m.refusal(request, allow), denied)
	}
	_, err := m.client(allow).Get(t.Context(), m.root, other.URL+"/values.yaml")
	require.ErrorContains(t, err, denied)
	assert.Empty(t, append(other.paths(), tokens.paths()...))
	m.fetch(oci.web("1.0.0"), allow+","+tokens.URL+"/token")
}

func TestMirrors(t *testing.T) {
	m, origin, storage, mirror, oci := newMachine(t), newRepository(t), newRepository(t), newRepository(t, "1.0.0"), newRegistry(t, "3.0.0")
	mirror.serve("web-2.0.0.tgz", pack("web", "2.0.0", "first"))
	mirror.list("web", "2.0.0", storage.URL+"/dl/web-2.0.0.tgz", "")
	mirror.serve("values.yaml", "a: 1")
	env := []string{
		"HELM_INFLATOR_MIRRORS=" + origin.URL + "=" + mirror.URL + "/a, " + storage.URL + "/=" + mirror.URL + "/b," + origin.URL + "/moved=" + oci.repo(),
		"HELM_INFLATOR_ALLOW=" + mirror.URL + "," + oci.repo(),
	}
	mirror.intercept(demandLogin)
	env = append(env, login("A", mirror.URL)...)
	m.fetch(origin.web("1.0.0"), env...)
	m.fetch(origin.web("2.0.0"), env...)
	_, err := m.client(env...).Get(t.Context(), m.root, origin.URL+"/x/values.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{"/a/index.yaml", "/a/web-1.0.0.tgz", "/a/index.yaml", "/b/dl/web-2.0.0.tgz", "/a/x/values.yaml"}, mirror.paths())
	assert.Equal(t, "3.0.0", m.fetch(registry.Request{Repo: origin.URL + "/moved", Chart: "web", Version: "*"}, env...).Version)
	assert.Equal(t, "3.0.0", m.fetch(registry.Request{Chart: origin.URL + "/moved/web-3.0.0.tgz"}, env...).Version)

	moved := newRepository(t)
	moved.intercept(redirectTo(origin.URL))
	m.fetch(moved.web("1.0.0"), append(env, "HELM_INFLATOR_ALLOW=")...)
	assert.Empty(t, append(origin.paths(), storage.paths()...))
}

func TestMirroredTokenServer(t *testing.T) {
	m, oci, mirror := newMachine(t), newRegistry(t, "1.0.0"), newRepository(t)
	tokens := oci.demandToken(nil)
	mirror.serve("token", `{"token": "token-`+secret+`"}`)
	m.fetch(oci.web("1.0.0"), "HELM_INFLATOR_MIRRORS="+tokens.URL+"="+mirror.URL)
	assert.Empty(t, tokens.paths())
}

func TestCheckRemote(t *testing.T) {
	m := newMachine(t)
	client := m.client("HELM_INFLATOR_ALLOW=git.example/team/base,https://files.example/pub,https://dotted.example/base.git")
	for url, allowed := range map[string]bool{
		"https://git.example/team/base//deploy?ref=v1": true, "git.example/team/base/deploy": true, "git@git.example:team/base.git": true,
		"ssh://git@git.example:22/team/base.git//x": true, "git::https://git.example/team/base": true, "https://files.example/pub/a.yaml": true,
		"https://dotted.example/base.git//x": true,
		"https://git.example/team/base-two":  false, "git@files.example:pub/x": false, "https://git.example.evil/team/base": false,
		"https://git.example@evil.example/team/base": false, "https://git.example/other/x//../../../team/base": false, "file:///team/base": false,
	} {
		assert.Equal(t, allowed, client.CheckRemote(url) == nil, url)
		assert.NoError(t, m.client().CheckRemote(url))
		assert.Error(t, m.client(offline).CheckRemote(url))
	}
}
