//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestCatalogEntryNamesTheImageAndAWorkingPackage(t *testing.T) {
	t.Parallel()
	var entry struct {
		Image, SourceURL   string
		ExamplePackageURLs []string
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, projectPath(t, "metadata.yaml"))), &entry))
	assert.Equal(t, inflatorImage, entry.Image+":dev")
	require.Len(t, entry.ExamplePackageURLs, 1)

	example := copyTree(t, projectPath(t, strings.TrimPrefix(entry.ExamplePackageURLs[0], entry.SourceURL+"/tree/main/")))
	run(t, "kpt", "fn", "render", "--allow-exec", example)
	assert.Contains(t, readFile(t, example, "greeter.yaml"), "Hello, kpt")
}
