//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSourcesManyProcessesShareAnEmptyCache(t *testing.T) {
	const processes, releases = 32, 4
	var archives []string
	spec := "releases:"
	for i := range releases {
		version := fmt.Sprintf("1.%d.0", i)
		chart := markedChart(t, version, "shared")
		ballast := make([]byte, 2<<20) // so that writing it takes a moment
		_, _ = rand.Read(ballast)
		archives = append(archives, packageChart(t, writeFiles(t, chart, map[string]string{"ballast": string(ballast)})))
		spec += fmt.Sprintf("\n    web-%d: {version: %s}", i, version)
	}
	files := http.FileServer(http.Dir(indexedFolder(t, t.TempDir(), archives...)))

	// Each process has a token that names it, so that the server can kill it while it takes in its downloads.
	var victims sync.Map
	var killed atomic.Int32
	url := serveOnLoopback(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		files.ServeHTTP(w, r)
		if victim, ok := victims.Load(r.Header.Get("Authorization")); ok && strings.HasSuffix(r.URL.Path, ".tgz") {
			victim.(func())()
		}
	}))
	dir, cache := writeFiles(t, t.TempDir(), map[string]string{"web.yaml": webConfig(url, "*", spec)}), filepath.Join(t.TempDir(), "cache")
	want := command{Dir: dir, Env: withoutCache()}.ok(t, binary, "build")
	require.Equal(t, releases, strings.Count(want, "served: shared-"))

	var running sync.WaitGroup
	for i := range processes {
		process := exec.CommandContext(t.Context(), binary, "build")
		process.Dir, process.Env = dir, append(os.Environ(), "HELM_INFLATOR_CACHE="+cache)
		var stdout, stderr strings.Builder
		process.Stdout, process.Stderr = &stdout, &stderr
		started := make(chan struct{})
		if i%3 == 0 {
			process.Env = append(process.Env, "HELM_INFLATOR_AUTH_A_URL="+url, fmt.Sprint("HELM_INFLATOR_AUTH_A_TOKEN=", i))
			victims.Store(fmt.Sprint("Bearer ", i), sync.OnceFunc(func() {
				<-started
				time.Sleep(time.Duration(i) * time.Millisecond)
				_ = process.Process.Kill()
			}))
		}
		running.Go(func() {
			if !assert.NoError(t, process.Start()) {
				return
			}
			close(started)
			if err := process.Wait(); process.ProcessState.ExitCode() == -1 && i%3 == 0 {
				killed.Add(1)
			} else if assert.NoError(t, err, stderr.String()) {
				assert.Equal(t, want, stdout.String())
				assert.Empty(t, stderr.String())
			}
		})
	}
	running.Wait()
	t.Logf("%d of %d were killed", killed.Load(), processes)
	assert.Positive(t, killed.Load())

	for _, offline := range []string{"0", "1"} {
		assert.Equal(t, want, command{Dir: dir, Env: []string{"HELM_INFLATOR_CACHE=" + cache, "HELM_INFLATOR_OFFLINE=" + offline}}.ok(t, binary, "build"))
	}
}
