package main

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/helminflator/helm-inflator/"

// rows lists the folders from the top down, as docs/architecture.md does.
var rows = [][]string{
	{"internal/cli"},
	{"internal/command"},
	{"internal/output"},
	{"function", "internal/build"},
	{"internal/config", "internal/pipeline"},
	{"internal/release"},
	{"registry", "inflate", "internal/lifecycle", "internal/placement"},
	{"api"},
	{"internal/kube"},
	{"internal/lib"},
}

// unlinked are the folders with Go code that is no part of the program.
var unlinked = []string{"e2e", "hack", "testdata"}

func below(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

// rowOf returns a package's row, and the folder that it is or lies below. That is empty if it has no row.
func rowOf(pkg string) (row int, folder string) {
	for row, folders := range rows {
		if i := slices.IndexFunc(folders, func(folder string) bool { return below(pkg, folder) }); i >= 0 {
			return row, folders[i]
		}
	}
	return 0, ""
}

// imports returns the imports of the packages that go list finds, by package.
func imports(t *testing.T, args ...string) map[string][]string {
	listed, err := exec.Command("go", append([]string{"list", "-f", `{{.ImportPath}} {{join .Imports " "}}`}, args...)...).Output()
	require.NoError(t, err)
	all := map[string][]string{}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		all[paths[0]] = paths[1:]
	}
	return all
}

func TestImportsPointDown(t *testing.T) {
	checked := 0
	for path, imported := range imports(t, "./...") {
		pkg, isBelowMain := strings.CutPrefix(path, module)
		if !isBelowMain || slices.ContainsFunc(unlinked, func(folder string) bool { return below(pkg, folder) }) {
			continue
		}
		row, folder := rowOf(pkg)
		if !assert.NotEmpty(t, folder, "%s has no row: add one here and in docs/architecture.md", pkg) {
			continue
		}
		for _, path := range imported {
			if other, ours := strings.CutPrefix(path, module); ours {
				otherRow, otherFolder := rowOf(other)
				assert.True(t, otherRow > row || otherFolder == folder, "%s imports %s", pkg, other)
				checked++
			}
			if path == "sigs.k8s.io/kustomize/api/krusty" {
				assert.Equal(t, "internal/build/kustomize", pkg, "imports krusty")
			}
		}
	}
	assert.Greater(t, checked, 50)
}

func TestInternalHasFewFolders(t *testing.T) {
	entries, err := os.ReadDir("internal")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(entries), 12)
	for _, entry := range entries {
		_, folder := rowOf("internal/" + entry.Name())
		assert.NotEmpty(t, folder, "internal/%s has no row", entry.Name())
	}
}

// These cost more start-up time than all the rest.
func TestHelmsHeavyPackagesAreNotLinked(t *testing.T) {
	linked := slices.Collect(maps.Keys(imports(t, "-deps", ".")))
	require.Contains(t, linked, "helm.sh/helm/v4/pkg/engine")
	for _, heavy := range []string{"action", "cli", "kube", "registry"} {
		for _, helm := range []string{"helm.sh/helm/v3/pkg/", "helm.sh/helm/v4/pkg/"} {
			assert.False(t, slices.Contains(linked, helm+heavy), "%s is linked in", helm+heavy)
		}
	}
}

func TestFewPackagesUseLinkname(t *testing.T) {
	users := map[string]bool{}
	for path := range imports(t, "./...") {
		pkg := strings.TrimPrefix(path+"/", module)
		files, err := filepath.Glob(pkg + "*.go")
		require.NoError(t, err)
		for _, file := range files {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			if bytes.Contains(source, []byte("\n//go:linkname ")) {
				users[pkg] = true
			}
		}
	}
	assert.Equal(t, map[string]bool{"internal/build/kustomize/": true, "internal/cli/memguard/": true}, users)
}
