//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A test that a login works proves nothing unless the registry refuses strangers.
func TestHarnessRegistryIsGuarded(t *testing.T) {
	t.Parallel()
	guarded := startRegistry(t, registryOptions{TLS: true, Username: "user", Password: "secret"})
	archive := packageChart(t, writeFiles(t, t.TempDir(), map[string]string{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}))
	show := []string{"show", "chart", guarded.push(t, archive, "charts") + "/web", "--version=1.0.0"}

	assert.Contains(t, command{}.fails(t, "helm", show...).Stderr, "unknown authority")
	show = append(show, "--ca-file="+guarded.CAFile)
	assert.Contains(t, command{}.fails(t, "helm", show...).Stderr, "credential")
	assert.Contains(t, run(t, "helm", append(show, "--username=user", "--password=secret")...), "name: web")
}
