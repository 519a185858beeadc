package registry_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	ggcr "github.com/google/go-containerregistry/pkg/registry"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/registry"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// ociRegistry is a registry in the test's process, with the referrers API.
type ociRegistry struct {
	*server
	t *testing.T
}

// newRegistry starts a registry that has the given versions of charts/web.
func newRegistry(t *testing.T, versions ...string) *ociRegistry {
	r := &ociRegistry{newServer(t, ggcr.New(ggcr.Logger(log.New(io.Discard, "", 0)), ggcr.WithReferrersSupport(true))), t}
	r.Start()
	for _, version := range versions {
		r.publish(version, pack("web", version, "first"))
	}
	return r
}

func (r *ociRegistry) send(method, path, mediaType, body string) {
	request := httptest.NewRequest(method, "/v2/charts/web/"+path, strings.NewReader(body))
	request.Header.Set("Content-Type", mediaType)
	response := httptest.NewRecorder()
	r.handle.ServeHTTP(response, request)
	require.Equal(r.t, http.StatusCreated, response.Code, response.Body.String())
}

func (r *ociRegistry) blob(mediaType, data string) ocispec.Descriptor {
	r.send(http.MethodPost, "blobs/uploads/?digest="+digestOf(data), "application/octet-stream", data)
	return ocispec.Descriptor{MediaType: mediaType, Digest: digest.Digest(digestOf(data)), Size: int64(len(data))}
}

func (r *ociRegistry) manifest(tag, configType string, subject *ocispec.Descriptor, layers ...ocispec.Descriptor) ocispec.Descriptor {
	manifest := ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Config: r.blob(configType, "{}"), Layers: layers, Subject: subject}
	manifest.SchemaVersion = 2
	data, err := json.Marshal(manifest)
	require.NoError(r.t, err)
	if tag == "" {
		tag = digestOf(string(data))
	}
	r.send(http.MethodPut, "manifests/"+tag, manifest.MediaType, string(data))
	return ocispec.Descriptor{MediaType: manifest.MediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
}

// publish pushes a chart as helm does, with any other layers in front, and returns its manifest.
func (r *ociRegistry) publish(version, archive string, others ...ocispec.Descriptor) ocispec.Descriptor {
	return r.manifest(strings.ReplaceAll(version, "+", "_"), "application/vnd.cncf.helm.config.v1+json", nil, append(others, r.blob(chartLayer, archive))...)
}

func (r *ociRegistry) repo() string { return "oci://" + r.host() + "/charts" }

func (r *ociRegistry) web(version string) registry.Request {
	return registry.Request{Repo: r.repo(), Chart: "web", Version: version}
}

// demandToken makes the registry want a bearer token, from a new token server that lets guard check the request.
func (r *ociRegistry) demandToken(guard func(http.ResponseWriter, *http.Request) bool) *server {
	const token = "token-" + secret
	tokens := newServer(r.t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"access_token": "`+token+`"}`)
	}))
	tokens.guard = guard
	tokens.Start()
	r.intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("Authorization") == "Bearer "+token {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+tokens.URL+`/token",service="test",scope="repository:charts/web:pull"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	return tokens
}
