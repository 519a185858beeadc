package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/helminflator/helm-inflator/"

// layers lists the packages from the top down, as docs/architecture.md does. Any other package is a leaf, below them all.
var layers = [][]string{
	{"internal/cli"},
	{"internal/update", "internal/migrate", "internal/argocd"},
	{"internal/diff"},
	{"internal/audit", "internal/plan", "internal/fluxtree"},
	{"internal/survey"},
	{"function", "internal/build"},
	{"internal/config"},
	{"internal/foreign"},
	{"internal/pipeline"},
	{"registry", "inflate", "internal/lifecycle", "internal/placement"},
}

// layerOf returns a package's layer, and the entry that it is or lies below.
func layerOf(pkg string) (layer int, entry string) {
	for layer, entries := range layers {
		for _, entry := range entries {
			if pkg == entry || strings.HasPrefix(pkg, entry+"/") {
				return layer, entry
			}
		}
	}
	return len(layers), ""
}

func TestImportsPointDown(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	require.NoError(t, err)
	checked := 0
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		// These cost more start-up time than all the rest.
		for _, heavy := range []string{"action", "cli", "kube", "registry"} {
			assert.False(t, slices.Contains([]string{"helm.sh/helm/v3/pkg/" + heavy, "helm.sh/helm/v4/pkg/" + heavy}, paths[0]), "%s is linked in", paths[0])
		}
		pkg, ours := strings.CutPrefix(paths[0], module)
		if !ours {
			continue
		}
		layer, entry := layerOf(pkg)
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours {
				importedLayer, importedEntry := layerOf(imported)
				assert.True(t, importedLayer > layer || importedEntry == entry, "%s imports %s", pkg, imported)
				checked++
			}
		}
	}
	assert.Greater(t, checked, 50)
}
