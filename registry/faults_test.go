package registry_test

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func status(code int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
	}
}

func startBody(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "1000")
	_, _ = io.WriteString(w, "start")
	_ = http.NewResponseController(w).Flush()
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// failing answers the first requests whose path holds part with fault.
func failing(part string, times int32, fault http.HandlerFunc) func(http.ResponseWriter, *http.Request) bool {
	var count atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, part) || count.Add(1) > times {
			return false
		}
		fault(w, r)
		return true
	}
}

const shortStall = "HELM_INFLATOR_MAX_STALL=500ms"

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"429":           status(http.StatusTooManyRequests, ""),
		"503":           status(http.StatusServiceUnavailable, ""),
		"no answer":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"body cut":      func(w http.ResponseWriter, _ *http.Request) { startBody(w) },
		"silent":        hang,
		"silent midway": func(w http.ResponseWriter, r *http.Request) { startBody(w); hang(w, r) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, repo, oci := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0")
			repo.intercept(failing(".tgz", 1, fault))
			oci.intercept(failing("/blobs/", 1, fault))
			want := digestOf(pack("web", "1.0.0", "first"))
			assert.Equal(t, want, m.fetch(repo.web("1.0.0"), shortStall).Digest)
			assert.Equal(t, want, m.fetch(oci.web("1.0.0"), shortStall).Digest)
			assert.GreaterOrEqual(t, len(repo.paths()), 3)
		})
	}
}

func TestLastingFaultsEndInOneLine(t *testing.T) {
	for want, fault := range map[string]http.HandlerFunc{
		`gave up after 5 attempts: 502 Bad Gateway`:                                       status(http.StatusBadGateway, ""),
		`429 Too Many Requests, and the server asks to wait 1h0m0s`:                       status(http.StatusTooManyRequests, "3600"),
		`gave up after 2 attempts: .* stall time limit of 500ms: set HELM_INFLATOR_MAX.*`: hang,
		`400 Bad Request`: status(http.StatusBadRequest, ""),
		`more than 10 redirects`: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/index.yaml?signature="+secret, http.StatusFound)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			m, repo := newMachine(t), newRepository(t, "1.0.0")
			repo.intercept(failing("", 100, fault))
			assert.Regexp(t, `^repo: `+repo.URL+`\S*: `+want+`$`, m.refusal(repo.web("1.0.0"), shortStall))
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	m, repo := newMachine(t), newRepository(t, "1.0.0")
	repo.intercept(failing("index", 1, status(http.StatusTooManyRequests, "1")))
	start := time.Now()
	m.fetch(repo.web("1.0.0"))
	assert.GreaterOrEqual(t, time.Since(start), time.Second)
}

func TestSlowButSteadyIsNoStall(t *testing.T) {
	t.Parallel()
	m, repo := newMachine(t), newRepository(t)
	repo.intercept(failing("", 1, func(w http.ResponseWriter, _ *http.Request) {
		for range 20 {
			_, _ = io.WriteString(w, "#")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(40 * time.Millisecond)
		}
	}))
	data, err := m.client(shortStall).Get(t.Context(), m.root, repo.URL+"/values.yaml")
	require.NoError(t, err)
	assert.Len(t, data, 20)
}

func TestGivingUpDoesNotPoisonTheClient(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0")
	ctx, cancel := context.WithCancel(t.Context())
	repo.intercept(failing("", 1, func(w http.ResponseWriter, r *http.Request) { cancel(); hang(w, r) }))
	client := m.client()
	_, err := client.Fetch(ctx, inDir(repo.web("1.0.0"), m.root))
	require.ErrorIs(t, err, context.Canceled)
	_, err = m.try(client, repo.web("1.0.0"))
	require.NoError(t, err)
}

func TestDownloadLimits(t *testing.T) {
	m, repo, oci := newMachine(t), newRepository(t, "1.0.0"), newRegistry(t, "1.0.0")
	for range 2 { // cold, then warm
		assert.Contains(t, m.refusal(repo.web("1.0.0"), "HELM_INFLATOR_MAX_ARCHIVE_SIZE=50"), "HELM_INFLATOR_MAX_ARCHIVE_SIZE")
		assert.Contains(t, m.refusal(oci.web("1.0.0"), "HELM_INFLATOR_MAX_ARCHIVE_SIZE=50"), "HELM_INFLATOR_MAX_ARCHIVE_SIZE")
		assert.Contains(t, m.refusal(oci.web("*"), "HELM_INFLATOR_MAX_INDEX_SIZE=10"), "HELM_INFLATOR_MAX_INDEX_SIZE")
		m.fetch(repo.web("1.0.0"))
		m.fetch(oci.web("1.0.0"))
	}
	repo.intercept(failing("index", 1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		endless := gzip.NewWriter(w)
		for err := error(nil); err == nil; {
			_, err = endless.Write(make([]byte, 1<<16))
		}
	}))
	assert.Contains(t, m.refusal(repo.web("1.0.0"), "HELM_INFLATOR_MAX_INDEX_SIZE=1Mi"), "index size limit of 1 MiB")
}

func TestAWebPageIsNoValuesFile(t *testing.T) {
	m, repo := newMachine(t), newRepository(t)
	repo.intercept(failing("values.yaml", 1, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "\n<!DOCTYPE html><title>Sign in: Example</title>")
	}))
	_, err := m.client().Get(t.Context(), m.root, repo.URL+"/values.yaml")
	require.ErrorContains(t, err, "values.yaml is a web page")
}

func TestABrokenRedirectShowsNoQuery(t *testing.T) {
	m, repo := newMachine(t), newRepository(t, "1.0.0")
	repo.intercept(failing("index.yaml", 1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/%zz?signature=presigned")
		w.WriteHeader(http.StatusFound)
	}))
	message := m.refusal(repo.web("1.0.0"))
	assert.Contains(t, message, "Location")
	assert.NotContains(t, message, "presigned")
}
